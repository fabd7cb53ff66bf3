// Sends the run sheet's forms in the background, so that one run's upload never clears what was typed for another.
// Each answer is the whole sheet. The parts marked data-live are swapped, and those that the form names in data-updates.
const POLL_MILLISECONDS = 700;
const SIGNED_OUT = "You are signed out. Sign in again in another tab, then try again.";
const FAILED = "That did not work, and nothing was saved. Reload the page and try again.";

const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
let pollTimer;
let newestRequest = 0;

function swap(sheet, selector) {
  for (const part of document.querySelectorAll(selector)) {
    const fresh = sheet.getElementById(part.id);
    if (fresh) part.replaceChildren(...fresh.cloneNode(true).childNodes);
  }
}

function pollWhileReading() {
  clearTimeout(pollTimer);
  if (!document.querySelector("[data-reading]")) return;
  pollTimer = setTimeout(async () => {
    const request = newestRequest;
    const sheet = parse(await fetch(location.pathname).then((response) => response.text(), () => ""));
    const waiting = (root) => root.querySelectorAll("[data-reading]").length;
    if (request === newestRequest && waiting(sheet) !== waiting(document)) swap(sheet, "[data-live]");
    pollWhileReading();
  }, POLL_MILLISECONDS);
}

function tell(form, ...children) {
  form.querySelector(".sending")?.remove();
  if (!children.length) return;
  form.append(make("div", { className: "sending" }));
  form.lastChild.append(...children);
}

const refuse = (form, message) => tell(form, make("p", { className: "notice bad", role: "alert", textContent: message }));

function post(form, onProgress) {
  // Signing in again changes the token, and the cookie has the new one.
  const token = document.cookie.match(/(?:^|; )[\w-]*csrftoken=(\w+)/)?.[1];
  if (token) form.elements.csrfmiddlewaretoken.value = token;
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "text/html");
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onload = () => resolve(parse(request.responseText));
    request.onerror = () => reject(new Error("It could not be sent. Check your connection, choose the file anew and try again."));
    request.send(new FormData(form));
  });
}

async function send(form) {
  if (form.ariaBusy) return;
  const files = [...form.querySelectorAll("input[type=file]")].filter((input) => input.files.length);
  const bar = make("progress", { ariaLabel: "Upload", value: 0 });
  const text = make("span", { className: "muted" });
  form.ariaBusy = "true";
  try {
    if (files.some((input) => input.files[0].size > form.dataset.limit)) throw new Error(form.dataset.tooLarge);
    tell(form, ...(files.length ? [text, bar] : []));
    const sheet = await post(form, (share) => {
      bar.value = share;
      text.textContent = `Uploading: ${Math.floor(share * 100)}%`;
    });
    if (sheet.querySelector("input[type=password]")) throw new Error(SIGNED_OUT);
    if (!sheet.getElementById("progress")) throw new Error(sheet.querySelector("main p")?.textContent ?? FAILED);
    tell(form);
    show(sheet, form, files);
  } catch (error) {
    refuse(form, error.message);
  }
  form.ariaBusy = null;
  form.querySelectorAll("[data-sends-at-once]").forEach((input) => (input.value = ""));
}

function show(sheet, form, files) {
  const holder = form.closest("[id]");
  const hadFocus = form.contains(document.activeElement);
  newestRequest += 1;
  swap(sheet, ["[data-live]", form.dataset.updates].filter(Boolean).join());
  if (holder.querySelector(".form-errors")) files.forEach((input) => document.getElementById(input.id)?.replaceWith(input));
  else if (form.dataset.draft) sessionStorage.removeItem(form.dataset.draft);
  if (hadFocus && !form.isConnected) document.getElementById(holder.id).querySelector("[aria-invalid], button")?.focus();
  pollWhileReading();
}

document.addEventListener("submit", (event) => {
  if (!("updates" in event.target.dataset)) return;
  event.preventDefault();
  send(event.target);
});
document.addEventListener("change", ({ target }) => target.matches("[data-sends-at-once]") && target.files.length && send(target.form));

// A file dropped beside its target must not take the browser away from the sheet.
const dropZone = (event) => event.target.closest?.(".drop, .attachments > div");
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    dropZone(event)?.classList.toggle("is-dropping", type === "dragover");
    if (type === "drop" && dropZone(event)) take(dropZone(event).querySelector("input"), event.dataTransfer);
  });
}

function take(input, { files, items }) {
  if (files.length !== 1 || items[0].webkitGetAsEntry()?.isDirectory) {
    return refuse(input.form, "Drop one file. If your tool keeps a trace as a folder, drop a ZIP of that folder.");
  }
  input.files = files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

// An unsaved note survives a reload.
document.addEventListener("input", ({ target }) => target.name === "note" && sessionStorage.setItem(target.form.dataset.draft, target.value));
for (const form of document.querySelectorAll("[data-draft]")) {
  form.elements.note.value = sessionStorage.getItem(form.dataset.draft) ?? form.elements.note.value;
}
addEventListener("beforeunload", (event) => document.querySelector("form[aria-busy]") && event.preventDefault());
pollWhileReading();
