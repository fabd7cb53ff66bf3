// Search within a trace. The server finds the steps, and this marks the matches in those that are drawn.
import { numberOf } from "./markup.js";

export async function search(viewer, text) {
  viewer.query = text;
  viewer.matches.element.hidden = !text;
  viewer.outline.element.hidden = viewer.filter.hidden = Boolean(text);
  viewer.matches.element.replaceChildren();
  highlightMatches();
  if (!text) return viewer.followInOutline();
  viewer.say("Searching…");
  await viewer.matches.reset({ text });
  if (viewer.query !== text || viewer.matches.params.text !== text) return;
  if (!viewer.matches.items().length) {
    viewer.matches.element.replaceChildren(Object.assign(document.createElement("p"), { textContent: "No match." }));
    return viewer.say("No step holds this text.");
  }
  await showMatch(viewer, viewer.matches.items()[0], { focus: false });
}

export async function nextMatch(viewer, { backwards = false, focus = true }) {
  const here = viewer.currentStep ?? 0;
  const gap = viewer.matches.element.querySelector(".tv-gap");
  if (gap && here >= gap.dataset.after) await viewer.matches.queue(() => gap.isConnected && viewer.matches.fill(gap, {}));
  const hits = viewer.matches.items();
  const hit = backwards ? hits.findLast((row) => numberOf(row) < here) : hits.find((row) => numberOf(row) > here);
  if (hits.length) await showMatch(viewer, hit ?? hits.at(backwards ? -1 : 0), { focus });
}

export function showMatch(viewer, hit, { focus }) {
  const hits = viewer.matches.items();
  const more = viewer.matches.element.querySelector(".tv-gap") ? " or more" : "";
  viewer.say(`Match ${hits.indexOf(hit) + 1} of ${hits.length}${more}`);
  return viewer.steps.queue(async () => {
    const step = await viewer.moveTo(numberOf(hit), { focus });
    if (!step) return;
    if (!rangesOf(step, viewer.query).length) await viewer.unfold(step, { text: viewer.query });
    const [range] = rangesOf(step, viewer.query);
    if (range) viewer.steps.reveal(range);
  });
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

export function highlightMatches() {
  const viewers = [...document.querySelectorAll("trace-viewer")].filter((viewer) => viewer.query);
  CSS.highlights?.set("trace-match", new Highlight(...viewers.flatMap((viewer) => rangesOf(viewer, viewer.query))));
}
