// A page that shows one trace.
const viewer = document.querySelector("trace-viewer");
const box = document.querySelector("[data-takes-selection]");

// The viewer's keys work before anything has the focus.
document.addEventListener("keydown", (event) => {
  const isPlain = event.target === document.body && !(event.ctrlKey || event.metaKey || event.altKey);
  if (isPlain && viewer.press(event.key)) event.preventDefault();
});

// Text selected in the trace goes into the box that asks for it.
document.addEventListener("selectionchange", () => {
  const text = getSelection().toString().trim();
  if (box && text && viewer.contains(getSelection().anchorNode)) box.value = text;
});
