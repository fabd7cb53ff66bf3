// Joins what this tab changed with what was saved elsewhere. Text is never dropped.
import { differences, put, same } from "./answers.js";

export const DIVIDER = "\n\n[From another tab]\n";
export const isText = (path) => path === "comment" || path.endsWith(".reason");

// `seen` starts with the last confirmed save. The rest were sent without a reply, so the server may hold any of them.
export function changesSince(seen, mine) {
  const paths = new Set(seen.flatMap((earlier) => differences(earlier, mine)));
  return [...paths].map((path) => ({ path, mine: mine.get(path), seen: seen.map((earlier) => earlier.get(path)) }));
}

export function merge(saved, changes) {
  const merged = new Map(saved);
  const clashes = [];
  for (const { path, mine, seen } of changes) {
    const theirs = saved.get(path);
    if (seen.some((value) => same(value, theirs))) {
      put(merged, path, mine);
    } else if (!same(mine, theirs) && !same(mine, seen[0])) {
      put(merged, path, combine(path, mine, theirs));
      clashes.push(path);
    }
  }
  return { merged, clashes };
}

function combine(path, mine, theirs) {
  if (mine == null || theirs == null) return mine ?? theirs;
  if (isText(path)) return joinTexts(String(mine), String(theirs));
  if (path === "criteria") return [...mine, ...theirs.filter((row) => !mine.some(({ text }) => text.includes(row.text)))];
  if (Array.isArray(mine)) return [...new Set([...mine, ...theirs])].sort((a, b) => a - b);
  return mine;
}

function joinTexts(mine, theirs) {
  if (mine.includes(theirs)) return mine;
  return theirs.includes(mine) ? theirs : mine + DIVIDER + theirs;
}
