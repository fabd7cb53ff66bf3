// The answers on screen, as a map from a path such as "runs.A.reason" to its value. An unanswered path is absent.
import { form, setup, sides } from "./page.js";

export const answers = new Map();
const listeners = [];

export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const isEmpty = (value) => value === undefined || value === null || value.length === 0;
const sortKeys = (_, value) => (isObject(value) ? Object.fromEntries(Object.entries(value).sort()) : value);
export const spell = (value) => JSON.stringify(value ?? null, sortKeys);
export const same = (one, other) => one === other || spell(one) === spell(other);

export function onChange(listener) {
  listeners.push(listener);
}

export function put(map, path, value) {
  if (isEmpty(value)) map.delete(path);
  else map.set(path, value);
}

export function setAnswer(path, value) {
  put(answers, path, value);
  for (const listener of listeners) listener([path]);
}

export function replaceAnswers(next) {
  const changed = differences(answers, next);
  for (const path of changed) put(answers, path, next.get(path));
  for (const listener of listeners) listener(changed);
}

export function differences(one, other) {
  return [...new Set([...one.keys(), ...other.keys()])].filter((path) => !same(one.get(path), other.get(path)));
}

const fieldNames = new Set([...(form?.elements ?? [])].map((field) => field.name));
const citationPaths = new Set([...document.querySelectorAll("[data-citations]")].map((box) => box.dataset.citations));

// Only what this form can show and change is taken, since a script may have saved anything.
export function flatten(value, path = "", flat = new Map()) {
  const isLabel = /^runs\.[A-Z]\.labels\.\d+$/.test(path) && sides.includes(path[5]);
  if (path && (fieldNames.has(path) || isLabel)) {
    put(flat, path, isObject(value) && "ranks" in value ? { ranks: value.ranks, tie: value.tie ?? "" } : value);
  } else if (citationPaths.has(path) && Array.isArray(value)) {
    put(flat, path, value.filter(Number.isInteger));
  } else if (path === "criteria" && Array.isArray(value)) {
    put(flat, path, value.filter(isObject).map(({ text, met }) => ({ text: String(text ?? ""), met: { ...met } })));
  } else if (isObject(value)) {
    for (const [key, child] of Object.entries(value)) flatten(child, path ? `${path}.${key}` : key, flat);
  }
  return flat;
}

export function nest(flat) {
  const nested = Object.create(null);
  const stamps = sides.map((side) => [`runs.${side}.trace`, setup.stamps[side]]);
  for (const [path, value] of [...flat, ...stamps]) {
    const keys = path.split(".");
    const last = keys.pop();
    keys.reduce((parent, key) => (parent[key] ??= Object.create(null)), nested)[last] = value;
  }
  return nested;
}
