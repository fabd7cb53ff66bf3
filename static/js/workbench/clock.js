// Active time: the tab is in view, and the expert touched it in the last two minutes.
import { setup } from "./page.js";

const IDLE_AFTER_MS = 120_000;
const TICK_MS = 1000;
let seconds = setup.draft.active_seconds;
let lastTouch = performance.now();

export const activeSeconds = () => Math.round(seconds);

// Another tab may have counted further.
export function catchUp(savedSeconds) {
  seconds = Math.max(seconds, savedSeconds);
}

for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) {
  addEventListener(type, () => (lastTouch = performance.now()), { capture: true, passive: true });
}

let lastTick = performance.now();
setInterval(() => {
  const now = performance.now();
  // A long gap between ticks is a computer that slept.
  if (!document.hidden && now - lastTouch < IDLE_AFTER_MS) seconds += Math.min(now - lastTick, 5 * TICK_MS) / 1000;
  lastTick = now;
}, TICK_MS);
