import { form } from "./page.js";
import { startAutosave } from "./autosave.js";
import { showLeftovers } from "./backup.js";
import { addCriterion, bindCriteria } from "./criteria.js";
import { answerByKey, bindCursor, goTo, goToOpenQuestion, markedQuestion, move, moveOn, writeReason } from "./cursor.js";
import { bindFields } from "./fields.js";
import { bindKeys } from "./keys.js";
import { bindSteps } from "./steps.js";
import { bindSubmit } from "./submit.js";
import { bindTraces } from "./traces.js";

const ANSWERING = { w: () => move(-1), s: () => move(1), q: goToOpenQuestion, r: () => writeReason(), a: addCriterion };

function outsideText({ key, repeat }) {
  if (form.inert) return false;
  if (!Object.hasOwn(ANSWERING, key)) return !repeat && answerByKey(key);
  ANSWERING[key]();
  return true;
}

function inText({ key, shiftKey, target }) {
  if (!form.contains(target)) return false;
  const isDone = key === "Enter" && (shiftKey || !target.matches("textarea"));
  if (isDone) moveOn();
  else if (key === "Escape") goTo(markedQuestion(), markedQuestion());
  return isDone || key === "Escape";
}

bindTraces();
if (form) {
  bindFields();
  bindCriteria();
  bindSteps();
  bindSubmit();
  startAutosave();
  form.inert = false;
  bindCursor();
  bindKeys({ inText, outsideText });
} else {
  showLeftovers();
  bindKeys();
}
