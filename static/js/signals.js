// Marks the steps behind a trace's signals, and lets a person correct the label of a reaction.
const viewer = document.querySelector("trace-viewer");
const panel = () => document.getElementById("signals");
const read = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "{}");
let labels = {};
let saving = Promise.resolve();

function offerLabel(step) {
  const label = labels[step.dataset.step];
  if (!label) return;
  const facts = step.querySelector(".tv-facts");
  if (!facts.querySelector(".relabel")) facts.append(panel().querySelector("template").content.cloneNode(true));
  const select = facts.querySelector(".relabel select");
  select.ariaLabel = `Label of step ${step.dataset.step}`;
  select.options[0].textContent = `Classifier's: ${label.predicted}`;
  select.value = label.corrected;
}

function show() {
  labels = read("reaction-labels");
  viewer.setMarks(read("signal-marks"));
  viewer.querySelectorAll(".tv-step").forEach(offerLabel);
}

async function save(step, label) {
  const { url, token } = panel().dataset;
  const headers = { "X-CSRFToken": token, Accept: "application/json" };
  const response = await fetch(url, { method: "POST", headers, body: new URLSearchParams({ step, label }) }).catch(() => null);
  if (response?.ok && !response.redirected) {
    panel().replaceWith(new DOMParser().parseFromString(await response.text(), "text/html").getElementById("signals"));
  } else {
    const refusal = await response?.json().catch(() => null);
    viewer.say(`The label was not saved. ${refusal?.error.message ?? "Check that you are online and signed in."}`);
  }
}

await customElements.whenDefined("trace-viewer");
show();
viewer.addEventListener("viewer:steps", (event) => event.detail.elements.forEach(offerLabel));
viewer.addEventListener("change", ({ target }) => {
  if (!target.closest(".relabel")) return;
  const [step, label] = [target.closest(".tv-step").dataset.step, target.value];
  // In order, and redrawn only after the last, since arrow keys change a list several times in a row.
  const mine = (saving = saving.then(() => save(step, label)).then(() => mine === saving && show()));
});
