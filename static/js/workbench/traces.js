// Which traces are in view, and which of them takes the reading keys.
import { all, onClick, sides, storage } from "./page.js";

const READABLE_WIDTH = 440;
const LAYOUT_KEY = `jurybox.layout.${sides.length}`;
const frame = document.getElementById("sides");
let active = sides[0];
let chosenLayout = storage.get(LAYOUT_KEY);

export const viewerOf = (side = active) => document.getElementById(`trace-${side}`);
export const isOneAtATime = () => sides.length > 1 && frame.dataset.shows === "single";

function show() {
  frame.dataset.shows = chosenLayout ?? (frame.offsetWidth / sides.length < READABLE_WIDTH ? "single" : "beside");
  for (const pane of all("[data-pane]")) {
    pane.classList.toggle("is-active", pane.dataset.pane === active);
    pane.inert = isOneAtATime() && pane.dataset.pane !== active;
  }
  for (const button of all("[data-show-side]")) button.setAttribute("aria-pressed", button.dataset.showSide === active);
  for (const button of all("[data-layout]")) button.setAttribute("aria-pressed", button.dataset.layout === frame.dataset.shows);
}

export function showSide(side) {
  if (side === active || !sides.includes(side)) return;
  active = side;
  show();
}

export function nextSide() {
  showSide(sides[(sides.indexOf(active) + 1) % sides.length]);
  viewerOf().focusSteps();
}

function chooseLayout(layout) {
  storage.set(LAYOUT_KEY, (chosenLayout = layout));
  show();
}

export const switchLayout = () => chooseLayout(isOneAtATime() ? "beside" : "single");

export function goToStep(side, step, options = { focus: true }) {
  showSide(side);
  return viewerOf(side)?.goTo(step, options);
}

export function bindTraces() {
  for (const type of ["focusin", "pointerdown", "wheel"]) {
    frame.addEventListener(type, ({ target }) => showSide(target.closest("[data-pane]")?.dataset.pane), { passive: true });
  }
  frame.addEventListener("viewer:jump", ({ detail }) => showSide(detail.key));
  onClick("[data-show-side]", (button) => showSide(button.dataset.showSide));
  onClick("[data-layout]", (button) => chooseLayout(button.dataset.layout));
  onClick("[data-side][data-step]", (button) => goToStep(button.dataset.side, button.dataset.step));
  new ResizeObserver(show).observe(frame);
  show();
}
