// Parts of a view that keep up with the server.
//
// They ask again and again. A stream for each would use up the few connections that a browser allows.

import { viewSignal } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { mayPass } from "../lib/problems.js";
import { failure } from "./messages.js";

const POLL_MILLISECONDS = 2000;

/**
 * Calls `show(data)` now, and again whenever `load(options)` gives something else, until the view
 * is left. `options` are for `read`, and keep the repeats out of the curl calls.
 *
 * Gives `reload()`, to ask at once, and `trouble`: an element that says why the data may be stale.
 */
export async function keepLive(load, show) {
  const left = viewSignal();
  const trouble = h("div.region");
  let [shown, timer, latest] = [];

  function accept(data) {
    const written = JSON.stringify(data);
    if (written !== shown) show(data);
    shown = written;
  }

  async function reload(options = {}) {
    clearTimeout(timer);
    if (left.aborted) return;
    const turn = (latest = Symbol());
    try {
      const data = await load(options);
      if (turn !== latest) return;
      fill(trouble);
      accept(data);
    } catch (error) {
      if (turn !== latest) return;
      const again = !mayPass(error) && button("Try again", () => reload());
      // An alert that is made afresh is read out afresh.
      if (trouble.textContent !== error.message) fill(trouble, failure(error, again));
      if (again) return;
    }
    wait();
  }

  const poll = () => document.hidden || reload({ unlisted: true });
  const wait = () => (timer = setTimeout(poll, POLL_MILLISECONDS));
  accept(await load({}));
  document.addEventListener("visibilitychange", poll, { signal: left });
  wait();
  return { trouble, reload };
}

/** An element with the content that `draw(data)` gives, drawn again when the data changes. */
export async function live(load, draw) {
  const content = h("div.region");
  const { trouble, reload } = await keepLive(load, (data) =>
    keepingFocus(content, () => fill(content, draw(data))),
  );
  return Object.assign(h("div.stack", trouble, content), { reload });
}

/** If `redraw` replaces the control that has the focus, the one in its place gets it. */
export function keepingFocus(element, redraw) {
  const controls = () => [...element.querySelectorAll("a, button, input, select, [tabindex]")];
  const focused = document.activeElement;
  const place = controls().indexOf(focused);
  redraw();
  if (place >= 0 && !focused.isConnected) controls()[place]?.focus({ preventScroll: true });
}
