// What every module of the workbench needs of the page.
export const setup = JSON.parse(document.getElementById("setup").textContent);
export const sides = Object.keys(setup.stamps);
export const form = document.getElementById("answers"); // null once the judgment is submitted

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function onClick(selector, handle) {
  document.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) handle(target, event);
  });
}

const toastBox = document.getElementById("toast");
let toastTimer;

export function toast(text) {
  toastBox.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toastBox.textContent = ""), 2500 + 40 * text.length);
}
toast(toastBox.textContent.trim());

// Alerts stay until their cause is gone. Each cause has one line.
const alerts = new Map();

export function setAlert(cause, text = "", ...controls) {
  if ((alerts.get(cause)?.firstChild.data ?? "") === text) return;
  if (text) alerts.set(cause, element("p", {}, text, " ", ...controls));
  else alerts.delete(cause);
  const box = document.getElementById("alert");
  box.replaceChildren(...alerts.values());
  box.hidden = !alerts.size;
}

export function dismissibleAlert(cause, text) {
  setAlert(cause, text, element("button", { className: "btn small", onclick: () => setAlert(cause) }, "OK"));
}

// A browser may forbid storage, or have none left.
export const storage = {
  keys: () => attempt(() => Object.keys(localStorage)) ?? [],
  get: (key) => attempt(() => JSON.parse(localStorage.getItem(key))),
  set: (key, value) => attempt(() => localStorage.setItem(key, JSON.stringify(value)) ?? true) ?? false,
  remove: (key) => attempt(() => localStorage.removeItem(key)),
};

function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}
