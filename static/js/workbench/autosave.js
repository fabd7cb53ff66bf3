// Keeps the server's draft in step with the form, and says truly whether it is.
import { answers, differences, flatten, nest, onChange, replaceAnswers } from "./answers.js";
import { backUp, earlierBackups } from "./backup.js";
import { activeSeconds, catchUp } from "./clock.js";
import { changesSince, merge } from "./merge.js";
import { all, dismissibleAlert, element, form, onClick, setAlert, setup, toast } from "./page.js";
import { request } from "./server.js";

const SAVE_AFTER_MS = 800;
const RETRY_AFTER_MS = 5000;
const HEARTBEAT_MS = 45_000;
const MAX_UNCONFIRMED = 8;

let draft = setup.draft; // the server's last word
let confirmed = flatten(draft.answers);
let unconfirmed = [];
let trouble = null;
let isBackedUp = true;
let isFinished = false;
let timer = null;
let queue = Promise.resolve();

const changes = () => changesSince([confirmed, ...unconfirmed], answers);
const isDirty = () => differences(confirmed, answers).length > 0;

// Resolves to "saved", "merged" (saved, with changes from another tab), "closed" or "failed". Saves never overlap.
export function save() {
  clearTimeout(timer);
  timer = null;
  return (queue = queue.then(exchange, exchange));
}

function saveSoon(delay) {
  timer ??= setTimeout(save, delay);
}

function payload(snapshot) {
  const body = { revision: draft.revision, active_seconds: activeSeconds() };
  return isDirty() ? { ...body, answers: nest(snapshot) } : body;
}

async function exchange() {
  let result = "saved";
  while (!isFinished) {
    const snapshot = new Map(answers);
    if (isDirty() && !unconfirmed.some((sent) => !differences(sent, snapshot).length)) {
      // The first is the likeliest to have arrived, so it is the last to be forgotten.
      unconfirmed = [...unconfirmed.slice(0, MAX_UNCONFIRMED - 1), snapshot];
      backUp(changes());
    }
    let reply = await request("PUT", setup.draftPath, payload(snapshot));
    if (reply.outcome === "ok") {
      accept(reply.body, snapshot);
      return result;
    }
    if (reply.outcome === "conflict") reply = await request("GET", setup.draftPath);
    if (reply.outcome !== "ok") return fail(reply);
    if (!reply.body.is_open) return close();
    if (takeIn(reply.body)) result = "merged";
  }
  return "failed";
}

function accept(state, saved) {
  [draft, confirmed, unconfirmed, trouble] = [state, saved, [], null];
  catchUp(state.active_seconds);
  isBackedUp = backUp(changes());
  show();
}

// True if that changed the form.
function takeIn(state) {
  const saved = flatten(state.answers);
  const { merged, clashes } = merge(saved, changes());
  const isNews = differences(merged, answers).length > 0;
  [confirmed, unconfirmed] = [saved, []];
  replaceAnswers(merged);
  accept(state, saved);
  if (clashes.length) tellOfClashes();
  else if (isNews) toast("Brought in your changes from another tab.");
  return isNews;
}

function tellOfClashes() {
  dismissibleAlert("clash", "You also edited this in another tab. Both texts are kept. Where choices differ, this tab's stand.");
}

export function fail({ outcome, body }) {
  trouble = { outcome, message: body?.error?.message };
  if (outcome === "unreachable" || outcome === "signedOut") saveSoon(RETRY_AFTER_MS);
  show();
  return "failed";
}

// Submitted by another tab, or by this one when the reply was lost. With nothing unsaved, show what was submitted.
function close() {
  if (isFinished) return "closed";
  isFinished = true;
  if (!isDirty()) {
    location.reload();
    return "closed";
  }
  for (const field of all("textarea, input, select", form)) field[field.matches("textarea, [type=text]") ? "readOnly" : "disabled"] = true;
  return fail({ outcome: "submitted" });
}

// After this tab's own submit.
export function finish() {
  isFinished = true;
  [confirmed, unconfirmed] = [new Map(answers), []];
  backUp([]);
}

function timeOf(moment) {
  const date = new Date(moment);
  const day = date.toDateString() === new Date().toDateString() ? {} : { day: "numeric", month: "short" };
  return date.toLocaleString("en-GB", { ...day, hour: "2-digit", minute: "2-digit" });
}

function troubleAlert() {
  const kept = isBackedUp ? "What you typed is kept in this browser." : "Keep this tab open.";
  const link = (text, properties) => element("a", { href: location.pathname, ...properties }, text);
  return {
    unreachable: [`${trouble.message ?? "The server does not answer."} ${kept} It is saved when the server is back.`],
    signedOut: [`You are signed out. ${kept}`, link("Sign in again", { target: "_blank" })],
    gone: [`This assignment is no longer open to you, or someone else signed in. ${kept}`],
    refused: [`${trouble.message} ${kept}`],
    submitted: ["This judgment has been submitted, so changes here are not part of it.", link("See what was submitted")],
  }[trouble.outcome];
}

function show() {
  const saved = draft.saved_at ? ["saved", `Saved ${timeOf(draft.saved_at)}`] : ["empty", "No changes yet"];
  const unsaved = trouble ? ["failed", "Not saved"] : ["saving", "Saving…"];
  const [state, text] = isDirty() ? unsaved : saved;
  const badge = document.getElementById("save-state");
  badge.dataset.state = state;
  if (badge.textContent !== text) badge.textContent = text;
  setAlert("save", ...(trouble ? troubleAlert() : []));
  document.getElementById("lease").textContent = draft.lease_expires_at ? `Yours until ${timeOf(draft.lease_expires_at)}` : "";
  // Only a reply to a save tells: the save itself wins an expired seat back if it can.
  const isLost = draft !== setup.draft && ["expired", "returned"].includes(draft.status) && !("answers" in draft);
  setAlert("lease", isLost ? "This seat is no longer yours. You can still submit: the judgment is stored, but may not count." : "");
}

function restore() {
  const { lists, discard } = earlierBackups();
  let restored = confirmed;
  for (const list of lists) {
    const { merged, clashes } = merge(restored, list);
    restored = merged;
    if (clashes.length) tellOfClashes();
  }
  replaceAnswers(restored);
  if (isDirty()) toast("Restored changes that had not been saved.");
  if (backUp(changes())) discard();
}

export function startAutosave() {
  restore();
  onChange(() => {
    isBackedUp = backUp(changes());
    if (isDirty()) saveSoon(SAVE_AFTER_MS);
    show();
  });
  setInterval(() => activeSeconds() > draft.active_seconds && save(), HEARTBEAT_MS);
  addEventListener("online", save);
  addEventListener("focus", save);
  document.addEventListener("visibilitychange", save);
  addEventListener("pagehide", () => isFinished || request("PUT", setup.draftPath, payload(answers), { keepalive: true }));
  addEventListener("beforeunload", (event) => isDirty() && !isBackedUp && event.preventDefault());
  onClick("a[data-leaves]", async (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || trouble) return;
    event.preventDefault();
    await save();
    location.assign(link.href);
  });
  show();
  save();
}
