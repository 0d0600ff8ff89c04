import { button, fill, h } from "../lib/dom.js";
import { mayPass } from "../lib/problems.js";
import { failure } from "./messages.js";

/**
 * A part of a view that loads by itself, and fails by itself.
 *
 * `reload()` loads it again. The old content stays until the new is there, and the last call wins.
 */
export function region(load) {
  const element = h("div.region");
  let latest = 0;
  const explain = (error) => failure(error, mayPass(error) && button("Try again", element.reload));
  element.reload = async () => {
    const turn = ++latest;
    element.ariaBusy = "true";
    const content = await load().catch(explain);
    if (turn !== latest) return;
    fill(element, content);
    element.ariaBusy = "false";
  };
  element.reload();
  return element;
}
