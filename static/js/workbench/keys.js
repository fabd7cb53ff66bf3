// The keyboard. Keys that the workbench does not use go to the active trace.
import { all, onClick, storage } from "./page.js";
import { nextSide, switchLayout, viewerOf } from "./traces.js";

const KEYS_OFF = "jurybox.keys-off";
const help = document.getElementById("help");
const isOn = document.getElementById("keys-on");

function fold(selector) {
  const sections = all(selector);
  const open = !sections.some((section) => section.open);
  for (const section of sections) section.open = open;
}

const READING = {
  "?": () => help.showModal(),
  x: nextSide,
  z: switchLayout,
  i: () => fold("#task"),
  p: () => fold(".brief-panel"),
  m: () => fold("#guide"),
};

const isTyping = (target) => target.matches("textarea, input:not([type=radio], [type=checkbox]), trace-viewer select");

function pressMainButton({ shiftKey }) {
  const stay = shiftKey && document.querySelector("[data-submit=stay]");
  (stay || document.querySelector(".bench-actions .primary")).click();
  return true;
}

// Each of `answering` returns whether it took the key.
export function bindKeys(answering = { inText: () => false, outsideText: () => false }) {
  function handle(event) {
    if (event.ctrlKey || event.metaKey) return event.key === "Enter" && !event.repeat && pressMainButton(event);
    if (event.altKey) return false;
    if (isTyping(event.target)) return answering.inText(event);
    if (!isOn.checked) return false;
    if (!Object.hasOwn(READING, event.key)) return answering.outsideText(event) || viewerOf().press(event.key);
    READING[event.key]();
    return true;
  }

  document.addEventListener("keydown", (event) => {
    // A dialog that has just closed may still hold the focus.
    const isTaken = event.isComposing || event.target.closest(event.defaultPrevented ? "dialog" : "dialog[open]");
    if (!isTaken && handle(event)) event.preventDefault();
  });
  onClick("[data-action=help]", () => help.showModal());
  for (const dialog of all("dialog")) dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  isOn.checked = !storage.get(KEYS_OFF);
  isOn.addEventListener("change", () => storage.set(KEYS_OFF, !isOn.checked));
}
