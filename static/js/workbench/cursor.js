// The marked question. It takes the number keys and citations, also while the focus is in a trace.
import { controlOf, isAnswered, isAsked, needsReason } from "./fields.js";
import { all, form, onClick, toast } from "./page.js";
import { goToStep, isOneAtATime, showSide } from "./traces.js";

let marked = null;

const questions = () => all("[data-question]:not([hidden])", form);
const isOpen = (question) => isAsked(question) && !isAnswered(question);
export const markedQuestion = () => (marked?.isConnected ? marked : questions()[0]);

function showLevels(inside) {
  const key = inside.closest("[data-dimension]")?.dataset.dimension;
  if (!key) return;
  for (const levels of all("[data-levels]")) levels.classList.toggle("is-shown", levels.dataset.levels === key);
}

function mark(question) {
  if (!question || question === marked) return;
  const [before, turn] = [marked, question.closest(".turn")];
  marked = question;
  before?.classList.remove("is-marked");
  question.classList.add("is-marked");
  showLevels(question);
  if (question.dataset.on) showSide(question.dataset.on);
  if (before && turn && !turn.contains(before)) goToStep(question.dataset.on, turn.firstElementChild.dataset.step, { focus: false });
}

export function goTo(question, field = controlOf(question)) {
  mark(question);
  field.closest(".reason")?.removeAttribute("hidden");
  if (field === question) question.tabIndex = -1;
  field.focus({ preventScroll: true });
  question.scrollIntoView({ block: "nearest" });
}

// With one trace in view, its questions come first, so that the trace does not change after every score.
function inAnsweringOrder() {
  if (!isOneAtATime()) return questions();
  const rank = (question) => (question.closest("[data-run], [data-question=score]") ? question.dataset.on : "~").charCodeAt(0);
  return questions().sort((one, other) => rank(one) - rank(other));
}

// A text box does not take the focus, or the next w or s would be typed into it.
export function move(by) {
  const list = questions();
  const next = list[list.indexOf(markedQuestion()) + by];
  if (!next) return;
  goTo(next, ["text", "count"].includes(next.dataset.question) ? next : controlOf(next));
}

export function goToOpenQuestion() {
  const list = inAnsweringOrder();
  const start = list.indexOf(markedQuestion()) + 1;
  const next = [...list.slice(start), ...list.slice(0, start)].find(isOpen);
  if (next) return goTo(next, needsReason(next) ? next.querySelector("textarea") : controlOf(next));
  document.querySelector("[data-submit].primary").focus();
  toast("Every question is answered. Ctrl+Enter submits.");
}

// A criterion's marks are not counted as open, so they are walked in order.
export function moveOn() {
  const following = markedQuestion().closest(".criterion") && markedQuestion().nextElementSibling;
  if (following?.matches("[data-question]")) goTo(following);
  else goToOpenQuestion();
}

export function writeReason(question = markedQuestion()) {
  const box = question.querySelector("textarea, [type=text]") ?? question.closest(".block").querySelector("textarea");
  if (box) goTo(box.closest("[data-question]"), box);
}

// False if the marked question has no such option.
export function answerByKey(key) {
  const question = markedQuestion();
  const option = all("[data-key]", question).find((option) => option.dataset.key === key);
  const count = /^\d$/.test(key) && question.querySelector("[type=number]");
  const field = count || option?.closest("input, select");
  if (!field || field.disabled) return false;
  if (field.type === "radio") field.checked = true;
  else field.value = count ? key : option.value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  if (count) goTo(question);
  else if (needsReason(question) && !isAnswered(question)) writeReason();
  else moveOn();
  return true;
}

export function bindCursor() {
  form.addEventListener("focusin", ({ target }) => mark(target.closest("[data-question]")));
  form.addEventListener("click", ({ target }) => mark(target.closest("[data-question]")));
  form.addEventListener("pointermove", ({ target }) => showLevels(target));
  form.addEventListener("pointerleave", () => showLevels(markedQuestion()));
  onClick("[data-action=reason]", (button) => writeReason(button.closest("[data-question]")));
  onClick("[data-action=unanswered]", goToOpenQuestion);
  showLevels(questions()[0]);
  mark(inAnsweringOrder().find(isOpen) ?? questions()[0]);
  if (marked !== questions()[0]) marked.scrollIntoView({ block: "nearest" });
}
