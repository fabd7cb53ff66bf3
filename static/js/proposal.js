// Shows the difficulty that the checklist suggests, before the form is sent.
const { difficulties, tiers, isGraded } = JSON.parse(document.getElementById("grading").textContent);
const suggestion = document.getElementById("suggestion");
const form = suggestion.closest("form");

function suggest() {
  const answers = [...suggestion.parentElement.querySelectorAll("fieldset")].map((set) => set.querySelector(":checked"));
  suggestion.hidden = answers.includes(null);
  if (suggestion.hidden) return;
  const difficulty = difficulties[answers.reduce((points, answer) => points + Number(answer.value), 0)];
  const stack = form.elements.stack.selectedOptions[0];
  const isTooHard = Boolean(stack.value) && (tiers[stack.value] ?? 0) < difficulty;
  const next = isTooHard ? `That is above your tier in ${stack.text}, so you cannot own it.` : isGraded ? "A manager confirms it." : "";
  suggestion.textContent = `This suggests difficulty ${difficulty} of 5. ${next}`;
  suggestion.classList.toggle("warn", isTooHard);
}

form.addEventListener("change", suggest);
suggest();
