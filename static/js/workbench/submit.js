// Submitting, and showing a refusal's problems beside their questions.
import { answers, nest, onChange } from "./answers.js";
import { fail, finish, save } from "./autosave.js";
import { activeSeconds } from "./clock.js";
import { goTo } from "./cursor.js";
import { controlOf } from "./fields.js";
import { all, dismissibleAlert, element, form, onClick, setAlert, setup, toast } from "./page.js";
import { csrfToken, request } from "./server.js";

const problems = new Map(); // by path
let isSubmitting = false;

function setBusy(isBusy) {
  isSubmitting = form.inert = isBusy;
  for (const button of all("[data-submit]")) button.setAttribute("aria-disabled", isBusy);
}

async function submit(then) {
  if (isSubmitting) return;
  setBusy(true);
  setAlert("submit");
  const saving = await save();
  const body = { answers: nest(answers), active_seconds: activeSeconds() };
  const reply = saving === "saved" ? await request("POST", setup.submitPath, body) : { outcome: saving };
  if (reply.outcome === "ok") return leave(reply.body.counts ? then : "stay");
  if (reply.outcome === "closed") return;
  setBusy(false);
  if (reply.outcome === "merged") dismissibleAlert("submit", "Not submitted yet: changes came in from another tab. Check them, and submit again.");
  else if (reply.outcome === "refused") showProblems(reply.body.error);
  else if (reply.outcome === "conflict") save();
  else {
    if (reply.outcome !== "failed") fail(reply);
    toast("The submit was not confirmed. Your answers are still here.");
  }
}

function leave(then) {
  finish();
  if (then === "stay") return location.reload();
  const claim = document.getElementById("claim");
  claim.elements.csrfmiddlewaretoken.value = csrfToken();
  claim.submit();
}

const isWithin = (path, outer) => path === outer || path.startsWith(`${outer}.`);

function placeOf(path) {
  const places = all("[data-path]", form);
  const around = places.filter((place) => isWithin(path, place.dataset.path));
  const closest = around.sort((one, other) => other.dataset.path.length - one.dataset.path.length)[0];
  return closest ?? places.find((place) => isWithin(place.dataset.path, path));
}

function clearProblem(path) {
  const { note, field } = problems.get(path);
  note.remove();
  field?.removeAttribute("aria-describedby");
  problems.delete(path);
}

function showProblems({ message, fields }) {
  [...problems.keys()].forEach(clearProblem);
  const unplaced = [];
  Object.entries(fields).forEach(([path, text], index) => {
    const place = placeOf(path);
    if (!place) return unplaced.push(text);
    const note = place.appendChild(element("p", { className: "problem", id: `problem-${index}` }, text));
    const field = path.endsWith(".reason") ? place.querySelector("textarea") : controlOf(place);
    field?.setAttribute("aria-describedby", note.id);
    problems.set(path, { note, field });
  });
  if (unplaced.length || !problems.size) dismissibleAlert("submit", [message, ...unplaced].join(" "));
  else toast(`Not submitted. ${message}`);
  const first = form.querySelector("[data-question] [aria-describedby]");
  if (first) goTo(first.closest("[data-question]"), first);
}

export function bindSubmit() {
  onClick("[data-submit]", (button) => submit(button.dataset.submit));
  onChange((paths) => {
    for (const [path, { note }] of problems) {
      const isOnScore = (changed) => changed === path.replace(/reason$/, "value");
      const isTouched = paths.some((changed) => isWithin(path, changed) || isWithin(changed, path) || isOnScore(changed));
      if (isTouched || note.closest("[hidden]")) clearProblem(path);
    }
  });
}
