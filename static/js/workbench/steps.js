// Citing and labelling steps, and showing both in the form and on the trace.
import { answers, onChange, setAnswer } from "./answers.js";
import { markedQuestion } from "./cursor.js";
import { all, element, form, sides, toast } from "./page.js";
import { viewerOf } from "./traces.js";

const dialog = document.getElementById("label-step");
const labelNames = new Map(all("[data-label]", dialog).map((button) => [button.value, button.dataset.label]));
const toneOf = (label) => (label === "good" ? "good" : "bad");
const stepName = (side, step) => `step ${step}${sides.length > 1 ? ` of ${side}` : ""}`;
const subjectOf = (box) => box.closest(".block[data-dimension]")?.querySelector("h3").textContent ?? "the run as a whole";

// A step goes to the marked dimension's reason for that step's run, or else to the run's own reason.
function citationsFor(side) {
  const within = (block) => block?.querySelector(`[data-on="${side}"] [data-citations]`);
  return within(markedQuestion().closest(".block[data-dimension]")) ?? within(form.querySelector(`[data-run="${side}"]`));
}

function toggleCitation(box, side, step) {
  const cited = answers.get(box.dataset.citations) ?? [];
  const isCited = cited.includes(step);
  setAnswer(box.dataset.citations, isCited ? cited.filter((other) => other !== step) : [...cited, step].sort((a, b) => a - b));
  toast(`${isCited ? "No longer citing" : "Cited"} ${stepName(side, step)} for ${subjectOf(box)}.`);
}

function cite(side, step) {
  const box = citationsFor(side);
  toggleCitation(box, side, step);
  box.closest("[data-question]").scrollIntoView({ block: "nearest" });
}

function label(side, step) {
  const path = `runs.${side}.labels.${step}`;
  dialog.querySelector("h2").textContent = `Label ${stepName(side, step)}`;
  dialog.onsubmit = ({ submitter: { value } }) => {
    if (value) setAnswer(path, value === "none" ? null : value);
  };
  dialog.showModal();
  all("button", dialog).find((button) => button.value === answers.get(path))?.focus();
}

function chip(side, step, text, tone, remove) {
  const jump = element("button", { type: "button", ariaLabel: `Go to ${stepName(side, step)}${text && `: ${text}`}` }, `#${step} ${text}`.trim());
  Object.assign(jump.dataset, { side, step });
  const what = `Remove the ${text ? "label on" : "citation of"} ${stepName(side, step)}`;
  const onclick = ({ currentTarget }) => {
    const question = currentTarget.closest("[data-question]");
    remove();
    question.tabIndex = -1;
    question.focus();
  };
  return element("span", { className: `chip ${tone}` }, jump, element("button", { type: "button", ariaLabel: what, title: what, onclick }, "×"));
}

function showSide(side) {
  const marks = {};
  const prefix = `runs.${side}.labels.`;
  const labelled = [...answers.keys()].filter((path) => path.startsWith(prefix)).map((path) => Number(path.slice(prefix.length)));
  const labelChips = labelled.sort((a, b) => a - b).map((step) => {
    const value = answers.get(prefix + step);
    marks[step] = [{ text: labelNames.get(value) ?? "Unknown label", tone: toneOf(value) }];
    return chip(side, step, marks[step][0].text, toneOf(value), () => setAnswer(prefix + step, null));
  });
  form.querySelector(`[data-labels="${side}"]`).replaceChildren(...labelChips);
  for (const box of all(`[data-on="${side}"] [data-citations]`, form)) {
    const cited = answers.get(box.dataset.citations) ?? [];
    for (const step of cited) (marks[step] ??= []).push({ text: `Cited for ${subjectOf(box)}`, tone: "info" });
    box.replaceChildren(...cited.map((step) => chip(side, step, "", "info", () => toggleCitation(box, side, step))));
  }
  viewerOf(side).setMarks(marks);
}

export function bindSteps() {
  document.addEventListener("viewer:action", ({ detail }) => ({ cite, label })[detail.action](detail.key, detail.step));
  dialog.addEventListener("keydown", (event) => {
    const button = all("[data-key]", dialog).find((button) => button.dataset.key === event.key);
    if (!button || !dialog.open || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    button.click();
  });
  onChange((paths) => paths.some((path) => /\.labels\.\d+$|\.citations$/.test(path)) && sides.forEach(showSide));
}
