// The criteria that an expert adds, each met or not by each run.
import { answers, onChange, setAnswer } from "./answers.js";
import { goTo } from "./cursor.js";
import { all, onClick, setup, sides, toast } from "./page.js";

const list = document.getElementById("criteria");
const criteria = () => answers.get("criteria") ?? [];

function newRow(index) {
  const row = document.getElementById("criterion").content.firstElementChild.cloneNode(true);
  const name = `Criterion ${index + 1}`;
  row.querySelector("[data-question=text]").dataset.path = `criteria.${index}`;
  row.querySelector("[type=text]").setAttribute("aria-label", name);
  row.querySelector("[data-remove]").setAttribute("aria-label", `Remove ${name.toLowerCase()}`);
  for (const question of all("[data-question=met]", row)) {
    question.dataset.path = `criteria.${index}.met.${question.dataset.on}`;
    question.querySelector(".options").setAttribute("aria-label", sides.length > 1 ? `${name}, ${question.dataset.on}` : `${name}, result`);
    for (const radio of all("input", question)) radio.name = question.dataset.path;
  }
  return row;
}

function readRow(row) {
  const marks = all("[type=radio]:checked", row).map((radio) => [radio.name.at(-1), radio.value === "true"]);
  return { text: row.querySelector("[type=text]").value, met: Object.fromEntries(marks) };
}

function show() {
  while (list.children.length > criteria().length) list.lastElementChild.remove();
  criteria().forEach(({ text, met }, index) => {
    const row = list.children[index] ?? list.appendChild(newRow(index));
    const box = row.querySelector("[type=text]");
    if (box.value !== text) box.value = text;
    for (const radio of all("[type=radio]", row)) radio.checked = radio.value === String(met[radio.name.at(-1)]);
  });
}

export function addCriterion() {
  if (criteria().length >= setup.maxCriteria) return toast(`A judgment holds at most ${setup.maxCriteria} criteria.`);
  setAnswer("criteria", [...criteria(), { text: "", met: {} }]);
  goTo(list.lastElementChild.firstElementChild);
}

export function bindCriteria() {
  onChange((paths) => paths.includes("criteria") && show());
  list.addEventListener("input", () => setAnswer("criteria", [...list.children].map(readRow)));
  onClick("[data-action=criterion]", addCriterion);
  onClick("[data-remove]", (button) => {
    const removed = [...list.children].indexOf(button.closest(".criterion"));
    setAnswer("criteria", criteria().filter((_, index) => index !== removed));
    document.querySelector("[data-action=criterion]").focus();
  });
}
