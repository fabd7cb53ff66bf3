// Defines the viewer, and follows links to its steps from anywhere on the page.
import { pageReady, TraceViewer } from "./element.js";

const STEP_LINK = /^#step-(\w+)-(\d+)$/;

function follow(hash) {
  const [, key, number] = STEP_LINK.exec(hash) ?? [];
  const viewer = key && document.getElementById(`trace-${key}`);
  if (!viewer) return false;
  viewer.tell("jump", { step: Number(number) });
  viewer.scrollIntoView({ block: "nearest" });
  viewer.goTo(number, { focus: true });
  return true;
}

customElements.define("trace-viewer", TraceViewer);
pageReady.then(() => setTimeout(() => follow(location.hash)));
addEventListener("hashchange", () => follow(location.hash));
document.addEventListener("click", (event) => {
  const hash = event.target.closest('a[href^="#step-"]')?.getAttribute("href");
  if (!hash || event.ctrlKey || event.metaKey || !follow(hash)) return;
  event.preventDefault();
  history.replaceState(history.state, "", hash);
});
