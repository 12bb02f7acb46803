// Usage events. They go no further than the browser's performance timeline.

import { planted } from "./planted.js";

const EVENTS = ["cart_added", planted("list-view-event") ? "layout_change" : "layout_changed"];

/** @param {string} event */
export function track(event) {
  if (!EVENTS.includes(event)) {
    console.error(`Analytics: unknown event "${event}"`);
    return;
  }
  performance.clearMarks(event);
  performance.mark(event);
}
