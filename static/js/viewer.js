// <trace-viewer>. traces/viewer/__init__.py describes its methods and events.
(() => {
  const STEP_LINK = /^#step-(\w+)-(\d+)$/;
  const JUMPS = { f: "failure", t: "person", e: "edit" };
  const NARROW = 700;
  const MAP_HEIGHT = 200;
  const LOAD_MARGIN = 600;

  const numberOf = (element) => Number(element.dataset.step ?? element.dataset.go);
  const parse = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;

  // A scrolling list of loaded items, and of gaps that fill as they come near.
  class LazyList {
    constructor(viewer, name, onDrawn) {
      this.viewer = viewer;
      this.name = name;
      this.onDrawn = onDrawn;
      this.element = viewer.querySelector(`[data-list="${name}"]`);
      this.params = {};
      this.pending = Promise.resolve();
      this.observer = new IntersectionObserver(
        (entries) => entries.forEach((entry) => entry.isIntersecting && this.queue(() => this.fillIfNear(entry.target))),
        { root: this.element, rootMargin: `${LOAD_MARGIN}px 0px` },
      );
    }

    // One change at a time, so that two answers never fill the same gap.
    queue(work) {
      this.pending = this.pending.then(work).catch((error) => this.viewer.report(error));
      return this.pending;
    }

    items() {
      return [...this.element.querySelectorAll(":scope > :is([data-step], [data-go])")];
    }

    find(number) {
      return this.element.querySelector(`:scope > :is([data-step="${number}"], [data-go="${number}"])`);
    }

    drawn(elements) {
      const gaps = elements.filter((element) => element.matches(".tv-gap"));
      gaps.forEach((gap) => this.observer.observe(gap));
      this.onDrawn(elements.filter((element) => element.matches("[data-step], [data-go]")));
    }

    async fillIfNear(gap) {
      const box = gap.getBoundingClientRect();
      const frame = this.element.getBoundingClientRect();
      if (!box.height || box.bottom < frame.top - LOAD_MARGIN || box.top > frame.bottom + LOAD_MARGIN) return;
      const isAbove = gap.nextElementSibling && box.top < frame.top + frame.height / 2;
      await this.fill(gap, isAbove ? { backwards: 1 } : {});
    }

    async fill(gap, params) {
      const { after, before } = gap.dataset;
      const content = parse(await this.viewer.fetch(this.name, { ...this.params, after, before, ...params }));
      const elements = [...content.children];
      const frame = this.element.getBoundingClientRect();
      const isAbove = gap.getBoundingClientRect().top < frame.top + frame.height / 2;
      const anchor = isAbove ? gap.nextElementSibling : null;
      const top = anchor?.getBoundingClientRect().top;
      this.observer.unobserve(gap);
      gap.replaceWith(content);
      this.drawn(elements);
      if (anchor) this.element.scrollTop += anchor.getBoundingClientRect().top - top;
    }

    // Call inside `queue`.
    async load(number) {
      const holds = (gap) => gap.dataset.after < number && number < gap.dataset.before;
      const gap = [...this.element.querySelectorAll(".tv-gap")].find(holds);
      if (gap) await this.fill(gap, { step: number });
      return this.find(number);
    }

    reset(params) {
      return this.queue(async () => {
        const content = parse(await this.viewer.fetch(this.name, params));
        this.params = params;
        this.observer.disconnect();
        this.element.replaceChildren(content);
        this.element.scrollTop = 0;
        this.drawn([...this.element.children]);
      });
    }

    // Unlike scrollIntoView, this never moves the page around the list.
    reveal(element, { toTop = false } = {}) {
      const box = element.getBoundingClientRect();
      const frame = this.element.getBoundingClientRect();
      const toStart = box.top - frame.top - Math.min(48, frame.height / 8);
      if (box.top >= frame.top && box.bottom <= frame.bottom) return;
      this.element.scrollTop += toTop || box.top < frame.top ? toStart : Math.min(toStart, box.bottom - frame.bottom + 24);
    }
  }

  class TraceViewer extends HTMLElement {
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
      this.addEventListener("click", (event) => this.clicked(event));
      this.addEventListener("keydown", (event) => this.keyed(event));
      this.addEventListener("toggle", (event) => event.target.open && this.loadOnce(event.target.lastElementChild), true);
      // The viewer may stand inside a form, which should not take these controls for its own.
      for (const type of ["input", "change"]) this.addEventListener(type, (event) => this.edited(event));
      this.steps.element.addEventListener("scroll", () => this.scrolled(), { passive: true });
      new ResizeObserver(() => this.resized()).observe(this);
      this.resized();
      this.outline.drawn([...this.outline.element.children]);
      // Scripts that come later in the page are listening by then.
      const start = () => this.steps.drawn([...this.steps.element.children]);
      if (document.readyState === "complete" || isPageReady) queueMicrotask(start);
      else document.addEventListener("DOMContentLoaded", start);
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
          this.say(number ? `Went round to the ${backwards ? "last" : "first"} one.` : "This trace has none.");
        }
        if (number) await this.moveTo(number, { focus: true, isNear: !only && from === undefined });
      });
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

    // Search

    async search(text) {
      this.query = text;
      this.matches.element.hidden = !text;
      this.outline.element.hidden = this.filter.hidden = Boolean(text);
      this.matches.element.replaceChildren();
      highlightMatches();
      if (!text) return this.followInOutline();
      this.say("Searching…");
      await this.matches.reset({ text });
      if (this.query !== text || this.matches.params.text !== text) return;
      if (!this.matches.items().length) {
        this.matches.element.replaceChildren(Object.assign(document.createElement("p"), { textContent: "No match." }));
        return this.say("No step holds this text.");
      }
      await this.showMatch(this.matches.items()[0], { focus: false });
    }

    async nextMatch({ backwards = false, focus = true }) {
      const here = this.currentStep ?? 0;
      const gap = this.matches.element.querySelector(".tv-gap");
      if (gap && here >= gap.dataset.after) await this.matches.queue(() => gap.isConnected && this.matches.fill(gap, {}));
      const hits = this.matches.items();
      const hit = backwards ? hits.findLast((row) => numberOf(row) < here) : hits.find((row) => numberOf(row) > here);
      if (hits.length) await this.showMatch(hit ?? hits.at(backwards ? -1 : 0), { focus });
    }

    showMatch(hit, { focus }) {
      const hits = this.matches.items();
      const more = this.matches.element.querySelector(".tv-gap") ? " or more" : "";
      this.say(`Match ${hits.indexOf(hit) + 1} of ${hits.length}${more}`);
      return this.steps.queue(async () => {
        const step = await this.moveTo(numberOf(hit), { focus });
        if (!step) return;
        if (!rangesOf(step, this.query).length) await this.unfold(step, { text: this.query });
        const [range] = rangesOf(step, this.query);
        if (range) this.steps.reveal(range);
      });
    }

    // Input

    press(key) {
      const backwards = key !== key.toLowerCase();
      const step = this.steps.find(this.currentStep) ?? this.steps.items()[0];
      const action = [...this.actions.children].find((button) => button.dataset.hotkey === key);
      if (action) {
        // After any move that is still under way, so that a quick "j c" cites the step moved to.
        this.steps.queue(() => {
          const target = this.steps.find(this.currentStep) ?? step;
          if (target) this.act(target.querySelector(`[data-action="${action.dataset.action}"]`), target);
        });
      } else if (key === "j" || key === "k") this.advance({ backwards: key === "k" });
      else if (Object.hasOwn(JUMPS, key.toLowerCase())) this.advance({ only: JUMPS[key.toLowerCase()], backwards });
      else if (key === "g" || key === "G") this.advance({ backwards, from: backwards ? Number(this.dataset.last) + 1 : 0 });
      else if (key === "n" || key === "N") this.nextMatch({ backwards });
      else if (key === "o") this.steps.pending.then(() => step && this.toggleFold(this.steps.find(this.currentStep) ?? step));
      else if (key === "O") {
        this.showPanel("steps");
        this.showOutline(this.dataset.outline === "hidden");
      } else if (key === "/") {
        this.searchBox.focus();
        this.searchBox.select();
      } else if (key === "v") {
        const tab = this.querySelector('[data-tab][aria-pressed="true"]').nextElementSibling;
        if (tab) this.showPanel(tab.dataset.tab).focus({ preventScroll: true });
        else this.focusSteps();
      } else return false;
      return true;
    }

    keyed(event) {
      if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      let isHandled = false;
      if (event.target === this.searchBox) isHandled = this.keyedInSearch(event);
      else if (!event.target.closest("input, textarea, select, dialog")) isHandled = this.press(event.key);
      if (!isHandled) return;
      event.preventDefault();
      event.stopPropagation();
    }

    keyedInSearch({ key, shiftKey }) {
      const text = this.searchBox.value.trim();
      const number = /^#(\d{1,9})$/.exec(text)?.[1];
      if (key === "Escape") this.focusSteps();
      else if (key !== "Enter") return false;
      else if (number) this.goTo(number, { focus: true });
      else if (text !== this.query) this.search(text);
      else this.nextMatch({ backwards: shiftKey, focus: false });
      return true;
    }

    edited(event) {
      if (event.target !== this.searchBox && event.target !== this.filter) return;
      event.stopPropagation();
      if (event.type !== "input") return;
      if (event.target === this.filter) this.outline.reset({ only: this.filter.value }).then(() => this.followInOutline());
      else if (!this.searchBox.value) this.search("");
    }

    clicked(event) {
      const on = (selector) => event.target.closest(selector);
      const step = on(".tv-step");
      if (step) this.setCurrent(step);
      if (on("[data-action]")) this.act(on("[data-action]"), step);
      else if (on("[data-unfold]")) this.toggleFold(step);
      else if (on("[data-press]")) this.press(on("[data-press]").dataset.press);
      else if (on("[data-tab]")) this.showPanel(on("[data-tab]").dataset.tab);
      else if (on("[data-page]")) this.turnPage(step ?? on("[data-paged]"), on("[data-page]").dataset.page);
      else if (on(".tv-gap")) {
        const list = [this.steps, this.outline, this.matches].find(({ element }) => element.contains(event.target));
        list.queue(() => list.fillIfNear(on(".tv-gap")));
      } else if (on("[data-go]")) {
        if (this.isNarrow) this.showOutline(false);
        if (on(".hit")) this.showMatch(on(".hit"), { focus: true });
        else this.goTo(numberOf(on("[data-go]")), { focus: true });
      } else if (on(".tv-map")) {
        const box = on(".tv-map").getBoundingClientRect();
        this.advance({ from: Math.max(0, Math.floor(((event.clientY - box.top) / box.height) * this.dataset.last)) });
      }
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

  // A match may span the elements of highlighted code, so it is sought in their joined text.
  function rangesOf(root, query) {
    const ranges = [];
    const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu");
    for (const block of root.querySelectorAll(".tv-what code, .tv-prose, .tv-lines, .tv-rows")) {
      const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
      let node = walker.nextNode();
      let passed = 0;
      const seek = (offset) => {
        for (; passed + node.length < offset; node = walker.nextNode()) passed += node.length;
        return [node, offset - passed];
      };
      for (const match of block.textContent.matchAll(pattern)) {
        const range = new Range();
        range.setStart(...seek(match.index));
        range.setEnd(...seek(match.index + match[0].length));
        if (ranges.push(range) >= 2000) return ranges;
      }
    }
    return ranges;
  }

  function highlightMatches() {
    const viewers = [...document.querySelectorAll("trace-viewer")].filter((viewer) => viewer.query);
    CSS.highlights?.set("trace-match", new Highlight(...viewers.flatMap((viewer) => rangesOf(viewer, viewer.query))));
  }

  function follow(hash) {
    const [, key, number] = STEP_LINK.exec(hash) ?? [];
    const viewer = key && document.getElementById(`trace-${key}`);
    if (!viewer) return false;
    viewer.tell("jump", { step: Number(number) });
    viewer.scrollIntoView({ block: "nearest" });
    viewer.goTo(number, { focus: true });
    return true;
  }

  let isPageReady = false;
  customElements.define("trace-viewer", TraceViewer);
  document.addEventListener("DOMContentLoaded", () => {
    isPageReady = true;
    setTimeout(() => follow(location.hash));
  });
  addEventListener("hashchange", () => follow(location.hash));
  document.addEventListener("click", (event) => {
    const hash = event.target.closest('a[href^="#step-"]')?.getAttribute("href");
    if (!hash || event.ctrlKey || event.metaKey || !follow(hash)) return;
    event.preventDefault();
    history.replaceState(history.state, "", hash);
  });
})();
