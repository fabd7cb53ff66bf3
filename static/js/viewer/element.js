// <trace-viewer>. traces/viewer/__init__.py describes its methods and events.
import { clicked, edited, keyed, press } from "./input.js";
import { LazyList } from "./list.js";
import { numberOf, parse } from "./markup.js";
import { highlightMatches } from "./search.js";

const NARROW = 700;
const MAP_HEIGHT = 200;

// Scripts that come later in the page are listening by then.
export const pageReady = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));

export class TraceViewer extends HTMLElement {
  currentStep = null;
  marks = {};
  query = "";
  foldedBodies = new WeakMap();

  connectedCallback() {
    if (this.steps) return;
    this.searchBox = this.querySelector(".tv-search");
    this.filter = this.querySelector(".tv-filter");
    this.actions = this.querySelector(".tv-actions").content;
    this.steps = new LazyList(this, "steps", (elements) => this.stepsDrawn(elements));
    this.outline = new LazyList(this, "outline", (rows) => rows.forEach((row) => this.markRow(row)));
    this.matches = new LazyList(this, "search", () => {});
    this.addEventListener("click", (event) => clicked(this, event));
    this.addEventListener("keydown", (event) => keyed(this, event));
    this.addEventListener("toggle", (event) => event.target.open && this.loadOnce(event.target.lastElementChild), true);
    // The viewer may stand inside a form, which should not take these controls for its own.
    for (const type of ["input", "change"]) this.addEventListener(type, (event) => edited(this, event));
    this.steps.element.addEventListener("scroll", () => this.scrolled(), { passive: true });
    new ResizeObserver(() => this.resized()).observe(this);
    this.resized();
    this.outline.drawn([...this.outline.element.children]);
    pageReady.then(() => this.steps.drawn([...this.steps.element.children]));
  }

  async fetch(part, params = {}) {
    const url = new URL(this.dataset.url, location.href);
    for (const [name, value] of Object.entries({ part, ...params })) url.searchParams.set(name, value);
    const response = await fetch(url).catch(() => null);
    if (!response) throw new Error("The server cannot be reached. Check your connection and try again.");
    if (response.redirected) throw new Error("You are signed out. Sign in again in another tab, then try again.");
    if (!response.ok) throw new Error("This part of the trace could not be loaded. Reload the page.");
    return response.text();
  }

  say(message, { isError = false } = {}) {
    const status = this.querySelector(".tv-status");
    status.textContent = message;
    status.classList.toggle("error", isError);
    clearTimeout(this.statusTimer);
    this.statusTimer = setTimeout(() => (status.textContent = ""), isError ? 12000 : 4000);
  }

  report(error) {
    this.say(error.message, { isError: true });
    this.querySelectorAll(".tv-gap").forEach((gap) => (gap.textContent = "Not loaded. Click to try again."));
  }

  tell(name, detail) {
    this.dispatchEvent(new CustomEvent(`viewer:${name}`, { bubbles: true, detail: { key: this.dataset.key, ...detail } }));
  }

  // Moving about

  goTo(number, { focus = false, isNear = false } = {}) {
    return this.steps.queue(() => this.moveTo(Number(number), { focus, isNear }));
  }

  async moveTo(number, { focus, isNear }) {
    this.showPanel("steps");
    const step = await this.steps.load(number);
    if (!step) return this.say(`There is no step ${number} to show.`);
    this.steps.reveal(step, { toTop: !isNear });
    this.setCurrent(step);
    if (focus) step.focus({ preventScroll: true });
    return step;
  }

  // To the next step of a kind, going round at the end. Without a kind, to the very next step.
  advance({ only = "", backwards = false, from }) {
    return this.steps.queue(async () => {
      const here = from ?? this.currentStep ?? 0;
      const beside = this.steps.find(here)?.[backwards ? "previousElementSibling" : "nextElementSibling"];
      const ask = async (limit) => JSON.parse(await this.fetch("next", { only, ...limit, ...(backwards && { backwards }) })).step;
      let number = !only && beside?.dataset.step ? numberOf(beside) : await ask(backwards ? { before: here } : { after: here });
      if (!number && only) {
        number = await ask({});
        this.say(number ? `Went round to the ${backwards ? "last" : "first"} one.` : "This trace has no step of that kind.");
      }
      if (number) await this.moveTo(number, { focus: true, isNear: !only && from === undefined });
    });
  }

  press(key) {
    return press(this, key);
  }

  focusSteps() {
    this.showPanel("steps");
    (this.steps.find(this.currentStep) ?? this.steps.element).focus({ preventScroll: true });
  }

  setCurrent(step) {
    const number = numberOf(step);
    if (number === this.currentStep) return;
    this.currentStep = number;
    this.querySelectorAll("[aria-current]").forEach((element) => element.removeAttribute("aria-current"));
    step.setAttribute("aria-current", "true");
    this.querySelector(".tv-map .here").setAttribute("y", ((number - 1) * MAP_HEIGHT) / this.dataset.last);
    this.followInOutline();
    this.tell("current", { step: number, turn: Number(step.dataset.turn) });
  }

  followInOutline() {
    const list = this.query ? this.matches : this.outline;
    if (!list.element.offsetParent || !this.currentStep) return;
    list.queue(async () => {
      const number = this.currentStep;
      const row = this.query || this.filter.value ? list.find(number) : await list.load(number);
      if (!row || number !== this.currentStep) return;
      row.setAttribute("aria-current", "true");
      list.reveal(row);
    });
  }

  // Keys act on the current step, so it must never be one that has scrolled out of sight.
  scrolled() {
    cancelAnimationFrame(this.scrollFrame);
    this.scrollFrame = requestAnimationFrame(() => {
      const frame = this.steps.element.getBoundingClientRect();
      const isInSight = (step) => {
        const box = step.getBoundingClientRect();
        return box.bottom > frame.top + 12 && box.top < frame.bottom - 12;
      };
      const current = this.steps.find(this.currentStep);
      const first = current && isInSight(current) ? null : this.steps.items().find(isInSight);
      if (first) this.setCurrent(first);
    });
  }

  // Panels

  resized() {
    const isNarrow = this.offsetWidth < NARROW;
    if (!this.offsetWidth || isNarrow === this.isNarrow) return;
    this.isNarrow = isNarrow;
    this.showOutline(!isNarrow);
  }

  showOutline(isShown) {
    this.dataset.outline = isShown ? "shown" : "hidden";
    this.querySelector('[data-press="O"]').setAttribute("aria-expanded", isShown);
    this.followInOutline();
  }

  showPanel(name) {
    this.querySelectorAll("[data-tab]").forEach((tab) => tab.setAttribute("aria-pressed", tab.dataset.tab === name));
    this.querySelectorAll("[data-panel]").forEach((panel) => (panel.hidden = panel.dataset.panel !== name));
    const panel = this.querySelector(`[data-panel="${name}"]`);
    this.loadOnce(panel);
    return panel;
  }

  async loadOnce(holder) {
    if (!holder.dataset.part || holder.dataset.loaded) return;
    holder.dataset.loaded = "true";
    holder.textContent = "Loading…";
    try {
      await this.loadPage(holder, holder.dataset.part, 1);
    } catch (error) {
      holder.dataset.loaded = "";
      holder.textContent = error.message;
    }
  }

  async loadPage(holder, part, page) {
    holder.replaceChildren(parse(await this.fetch(part, { file: holder.dataset.file ?? 0, page })));
    highlightMatches();
  }

  // Steps

  stepsDrawn(elements) {
    for (const step of elements) {
      if (this.actions.children.length) {
        const buttons = Object.assign(document.createElement("div"), { className: "tv-buttons" });
        buttons.append(this.actions.cloneNode(true));
        step.prepend(buttons);
      }
      this.markStep(step);
    }
    if (this.query) highlightMatches();
    this.tell("steps", { elements });
  }

  async unfold(step, params = {}) {
    const html = await this.fetch("body", { step: numberOf(step), ...params });
    const body = step.querySelector(".tv-body");
    if ("folded" in body.dataset) this.foldedBodies.set(step, body);
    body.replaceWith(parse(html));
    highlightMatches();
  }

  toggleFold(step) {
    return this.steps.queue(async () => {
      const body = step.querySelector(".tv-body");
      if ("folded" in body.dataset) await this.unfold(step);
      else if (this.foldedBodies.has(step)) {
        body.replaceWith(this.foldedBodies.get(step));
        this.steps.reveal(step);
      }
      step.focus({ preventScroll: true });
    });
  }

  setMarks(marks) {
    this.marks = marks;
    this.steps.items().forEach((step) => this.markStep(step));
    this.outline.items().forEach((row) => this.markRow(row));
  }

  markStep(step) {
    step.querySelector(".tv-marks")?.remove();
    const marks = this.marks[numberOf(step)];
    if (!marks?.length) return;
    const holder = Object.assign(document.createElement("div"), { className: "tv-marks" });
    for (const { text, tone = "info" } of marks) {
      holder.append(Object.assign(document.createElement("span"), { className: `badge ${tone}`, textContent: text }));
    }
    step.querySelector(".tv-head").after(holder);
  }

  markRow(row) {
    const [mark] = this.marks[numberOf(row)] ?? [];
    if (mark) row.dataset.mark = mark.tone ?? "info";
    else delete row.dataset.mark;
  }

  act(button, step) {
    const detail = { action: button.dataset.action, step: numberOf(step), turn: Number(step.dataset.turn) };
    this.tell("action", { ...detail, element: step, button });
  }

  turnPage(holder, page) {
    return this.steps.queue(async () => {
      if (holder.dataset.step) await this.unfold(holder, { page });
      else await this.loadPage(holder, "page", page);
      holder.scrollTop = 0;
      holder.scrollIntoView({ block: "start" });
      holder.closest("[tabindex]").focus({ preventScroll: true });
    });
  }
}
