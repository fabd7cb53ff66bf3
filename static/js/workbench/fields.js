// Binds the form's fields to the answers.
import { answers, onChange, same, setAnswer, spell } from "./answers.js";
import { all, form, setup, sides } from "./page.js";

const fields = new Map();

export const levelsOf = (key) => all(`[data-levels="${key}"] li`);
export const controlOf = (question) => question.querySelector("input:checked") ?? question.querySelector("input, select, textarea");
const answerOf = (question) => answers.get(controlOf(question).name);

function read(field) {
  if (field.matches("textarea")) return field.value;
  if (field.value === "") return null;
  return field.type === "number" ? Number(field.value) : JSON.parse(field.value);
}

function write(field, value) {
  if (field.type === "radio") field.checked = field.value === spell(value);
  else if (field.matches("select")) field.value = value === undefined ? "" : spell(value);
  else if (!same(read(field) ?? "", value ?? "")) field.value = value ?? "";
}

export function needsReason(question) {
  if (!setup.needsExtremeReason || question.dataset.question !== "score") return false;
  return [1, levelsOf(question.closest("[data-dimension]").dataset.dimension).length].includes(answerOf(question));
}

const scoresBeside = (question) => all("[data-question=score]", question.closest(".block")).map(answerOf);

// Runs cannot be compared on a dimension that one of them has no score for.
export function isAsked(question) {
  if (question.dataset.question === "comparison") return !scoresBeside(question).some((score) => typeof score === "string");
  return !("optional" in question.dataset);
}

export function isAnswered(question) {
  const hasText = () => Boolean(question.querySelector("textarea").value.trim());
  if (question.dataset.question === "text") return hasText();
  return answerOf(question) !== undefined && (!needsReason(question) || hasText());
}

function impliedBy([a, b]) {
  if (typeof a !== "number" || typeof b !== "number" || a === b) return undefined;
  return { ranks: { A: a > b ? 1 : 2, B: a > b ? 2 : 1 }, tie: "" };
}

// Different scores already say which run is better. A choice that the expert made themselves is left alone.
function answerScore(field) {
  const comparison = field.closest(".block").querySelector("[data-question=comparison]");
  const before = comparison && impliedBy(scoresBeside(comparison));
  setAnswer(field.name, read(field));
  if (comparison && (answerOf(comparison) === undefined || same(answerOf(comparison), before))) {
    setAnswer(comparison.dataset.path, impliedBy(scoresBeside(comparison)));
  }
}

function showDimension(block) {
  const levels = levelsOf(block.dataset.dimension);
  const scores = all("[data-question=score]", block);
  const labels = scores.map((question) => {
    const [reason, text] = [question.querySelector(".reason"), question.querySelector("textarea")];
    reason.hidden = !(text.value || needsReason(question) || reason.contains(document.activeElement));
    text.placeholder = needsReason(question) ? `Why a ${answerOf(question)}? This score needs a reason.` : "What did you see?";
    return question.querySelector("input:checked")?.getAttribute("aria-label").replace(/^\d+ /, "");
  });
  block.querySelector(".chosen").textContent = scores.length === 1 ? (labels[0] ?? "") : "";
  levels.forEach((level, index) => {
    const given = scores.filter((question) => answerOf(question) === index + 1);
    level.classList.toggle("is-chosen", given.length > 0);
    level.dataset.given = scores.length > 1 ? given.map((question) => question.dataset.on).join("") : "";
  });
  const comparison = block.querySelector("[data-question=comparison]");
  if (!comparison) return;
  const [implied, given] = [impliedBy(scoresBeside(comparison)), answerOf(comparison)];
  comparison.hidden = !isAsked(comparison) && given === undefined;
  if (implied && given && !given.tie && !same(implied, given)) block.querySelector(".chosen").textContent = "Scores say otherwise";
}

function showRanking() {
  const places = sides.map((side) => answers.get(`preferences.overall.ranks.${side}`));
  if (sides.length < 3 || places.includes(undefined)) return;
  const groups = [...new Set(places)].sort().map((place) => sides.filter((_, index) => places[index] === place));
  document.getElementById("ranking").textContent = groups.map((group) => group.join(" = ")).join(" > ");
}

function showProgress() {
  const asked = all("[data-question]", form).filter(isAsked);
  const value = asked.filter(isAnswered).length;
  Object.assign(document.getElementById("progress"), { max: asked.length, value });
  document.getElementById("progress-text").textContent = `${value} of ${asked.length}`;
}

export function bindFields() {
  for (const field of all("[name]", form)) fields.set(field.name, [...(fields.get(field.name) ?? []), field]);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (!fields.has(target.name)) return;
    if (target.matches("[data-question=score] [type=radio]")) answerScore(target);
    else setAnswer(target.name, read(target));
  });
  onChange((paths) => {
    for (const path of paths) fields.get(path)?.forEach((field) => write(field, answers.get(path)));
    all(".block[data-dimension]", form).forEach(showDimension);
    showRanking();
    showProgress();
  });
}
