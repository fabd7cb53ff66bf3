// Text selected in the trace goes into the box that asks for it.
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const box = document.querySelector("[data-takes-selection]");
  const text = selection.toString().trim();
  if (box && text && selection.anchorNode.parentElement?.closest("trace-viewer")) box.value = text;
});
