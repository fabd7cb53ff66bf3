// Adds, moves and removes a rubric's dimensions. The server draws the preview.
const form = document.getElementById("rubric");
const list = document.getElementById("dimensions");
const preview = document.getElementById("preview");
let isUnsaved = Boolean(form.querySelector(".form-errors"));

// Each returns what takes the focus.
const CHANGES = {
  add: () => list.appendChild(document.getElementById("new-dimension").content.firstElementChild.cloneNode(true)).querySelector("input"),
  up: (row, button) => (row.previousElementSibling?.before(row), button),
  down: (row, button) => (row.nextElementSibling?.after(row), button),
  remove: (row) => (row.remove(), form.querySelector("[data-change=add]")),
};

function followInPreview() {
  const block = preview.children[[...list.children].indexOf(document.activeElement.closest(".rubric-row"))];
  if (block) preview.scrollTop = block.offsetTop;
}

form.addEventListener("click", ({ target }) => {
  if (!target.dataset.change) return;
  CHANGES[target.dataset.change](target.closest(".rubric-row"), target).focus();
  form.dispatchEvent(new Event("input"));
});
form.addEventListener("input", () => (isUnsaved = true));
form.addEventListener("submit", () => (isUnsaved = false));
form.addEventListener("focusin", followInPreview);
preview.addEventListener("htmx:afterSettle", followInPreview);
// A lapsed sign-in answers with the sign-in page, which is no preview.
preview.addEventListener("htmx:beforeSwap", (event) => event.detail.xhr.responseURL.endsWith(preview.getAttribute("hx-post")) || event.preventDefault());
addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
