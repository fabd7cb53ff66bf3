// Changes that the server has not confirmed wait in this browser, so that a crash or a reload loses nothing.
import { isText } from "./merge.js";
import { setup, storage } from "./page.js";

const PREFIX = "jurybox.unsaved.";
const KEPT_FOR_MS = 30 * 24 * 3600 * 1000;
const prefix = `${PREFIX}${setup.id}.`;
const ownKey = prefix + Math.random().toString(36).slice(2); // each tab has its own

for (const key of storage.keys()) {
  if (key.startsWith(PREFIX) && !(Date.now() - storage.get(key)?.at < KEPT_FOR_MS)) storage.remove(key);
}

// True if the changes are safe.
export function backUp(changes) {
  if (changes.length) return storage.set(ownKey, { at: Date.now(), stamps: setup.stamps, changes });
  storage.remove(ownKey);
  return true;
}

export function earlierBackups() {
  const keys = storage.keys().filter((key) => key.startsWith(prefix) && key !== ownKey);
  const backups = keys.map((key) => storage.get(key)).filter(Boolean);
  backups.sort((one, other) => one.at - other.at);
  return { lists: backups.map(stillMeaningful), discard: () => keys.forEach(storage.remove) };
}

// Step and turn numbers mean nothing once their trace has been replaced.
function stillMeaningful({ stamps, changes }) {
  return changes.filter(({ path }) => {
    const side = /^runs\.([A-Z])\.(?:labels\.|turns\.|(?:.+\.)?citations$)/.exec(path)?.[1];
    return !side || stamps[side] === setup.stamps[side];
  });
}

// On a submitted judgment: offer text that never reached it.
export function showLeftovers() {
  const { lists, discard } = earlierBackups();
  const submitted = JSON.stringify(setup.draft.answers);
  const textsOf = ({ path, mine }) => (path === "criteria" ? (mine ?? []).map((row) => row.text) : isText(path) ? [mine ?? ""] : []);
  const typed = lists.flat().flatMap(textsOf).map((text) => text.trim());
  const lost = [...new Set(typed)].filter((text) => !submitted.includes(JSON.stringify(text).slice(1, -1)));
  if (!lost.length) return discard();
  const box = document.getElementById("leftovers");
  box.querySelector(".text").textContent = lost.join("\n\n");
  box.querySelector("button").onclick = () => {
    discard();
    box.hidden = true;
  };
  box.hidden = false;
}
