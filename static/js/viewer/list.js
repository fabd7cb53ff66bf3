import { parse } from "./markup.js";

const LOAD_MARGIN = 600;

// A scrolling list of loaded items, and of gaps that fill as they come near.
export class LazyList {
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
