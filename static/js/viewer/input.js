// What keys and clicks do in a viewer.
import { numberOf } from "./markup.js";
import { nextMatch, search, showMatch } from "./search.js";

const JUMPS = { f: "failure", t: "person", e: "edit" };

export function press(viewer, key) {
  const backwards = key !== key.toLowerCase();
  const step = viewer.steps.find(viewer.currentStep) ?? viewer.steps.items()[0];
  const action = [...viewer.actions.children].find((button) => button.dataset.hotkey === key);
  if (action) {
    // After any move that is still under way, so that a quick "j c" cites the step moved to.
    viewer.steps.queue(() => {
      const target = viewer.steps.find(viewer.currentStep) ?? step;
      if (target) viewer.act(target.querySelector(`[data-action="${action.dataset.action}"]`), target);
    });
  } else if (key === "j" || key === "k") viewer.advance({ backwards: key === "k" });
  else if (Object.hasOwn(JUMPS, key.toLowerCase())) viewer.advance({ only: JUMPS[key.toLowerCase()], backwards });
  else if (key === "g" || key === "G") viewer.advance({ backwards, from: backwards ? Number(viewer.dataset.last) + 1 : 0 });
  else if (key === "n" || key === "N") nextMatch(viewer, { backwards });
  else if (key === "o") viewer.steps.pending.then(() => step && viewer.toggleFold(viewer.steps.find(viewer.currentStep) ?? step));
  else if (key === "O") {
    viewer.showPanel("steps");
    viewer.showOutline(viewer.dataset.outline === "hidden");
  } else if (key === "/") {
    viewer.searchBox.focus();
    viewer.searchBox.select();
  } else if (key === "v") {
    const tab = viewer.querySelector('[data-tab][aria-pressed="true"]').nextElementSibling;
    if (tab) viewer.showPanel(tab.dataset.tab).focus({ preventScroll: true });
    else viewer.focusSteps();
  } else return false;
  return true;
}

export function keyed(viewer, event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  let isHandled = false;
  if (event.target === viewer.searchBox) isHandled = keyedInSearch(viewer, event);
  else if (!event.target.closest("input, textarea, select, dialog")) isHandled = viewer.press(event.key);
  if (!isHandled) return;
  event.preventDefault();
  event.stopPropagation();
}

function keyedInSearch(viewer, { key, shiftKey }) {
  const text = viewer.searchBox.value.trim();
  const number = /^#(\d{1,9})$/.exec(text)?.[1];
  if (key === "Escape") viewer.focusSteps();
  else if (key !== "Enter") return false;
  else if (number) viewer.goTo(number, { focus: true });
  else if (text !== viewer.query) search(viewer, text);
  else nextMatch(viewer, { backwards: shiftKey, focus: false });
  return true;
}

export function edited(viewer, event) {
  if (event.target !== viewer.searchBox && event.target !== viewer.filter) return;
  event.stopPropagation();
  if (event.type !== "input") return;
  if (event.target === viewer.filter) viewer.outline.reset({ only: viewer.filter.value }).then(() => viewer.followInOutline());
  else if (!viewer.searchBox.value) search(viewer, "");
}

export function clicked(viewer, event) {
  const on = (selector) => event.target.closest(selector);
  const step = on(".tv-step");
  if (step) viewer.setCurrent(step);
  if (on("[data-action]")) viewer.act(on("[data-action]"), step);
  else if (on("[data-unfold]")) viewer.toggleFold(step);
  else if (on("[data-press]")) viewer.press(on("[data-press]").dataset.press);
  else if (on("[data-tab]")) viewer.showPanel(on("[data-tab]").dataset.tab);
  else if (on("[data-page]")) viewer.turnPage(step ?? on("[data-paged]"), on("[data-page]").dataset.page);
  else if (on(".tv-gap")) {
    const list = [viewer.steps, viewer.outline, viewer.matches].find(({ element }) => element.contains(event.target));
    list.queue(() => list.fillIfNear(on(".tv-gap")));
  } else if (on("[data-go]")) {
    if (viewer.isNarrow) viewer.showOutline(false);
    if (on(".hit")) showMatch(viewer, on(".hit"), { focus: true });
    else viewer.goTo(numberOf(on("[data-go]")), { focus: true });
  } else if (on(".tv-map")) {
    const box = on(".tv-map").getBoundingClientRect();
    viewer.advance({ from: Math.max(0, Math.floor(((event.clientY - box.top) / box.height) * viewer.dataset.last)) });
  }
}
