// One of the API's lists as a table, which follows whatever is added, changed or deleted.

import { read } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { keepingFocus, keepLive } from "./live.js";
import { row, table } from "./table.js";

const PAGE = 50;
const LONGEST_PAGE = 1000;

/**
 * An element with `reload()`.
 *
 * query: an object, or a function that gives one. frame(list): what stands around the table, such
 * as a card. empty: what stands in place of both while there are no items, or a function that gives it. prepare(items): loads
 * what the cells need besides, and may give other items to show. onShow(items): after each change.
 */
export async function liveList(options) {
  const { label, columns, path, query, frame = (list) => list, empty, prepare, onShow } = options;
  const scroller = table(label, columns, []);
  const body = scroller.querySelector("tbody");
  const more = button("Show more", () => {
    wanted += PAGE;
    reload();
  });
  const framed = h("div.stack", frame(h("div.stack.paged", scroller, more)));
  const content = h("div.region");
  let wanted = PAGE;
  let rows = new Map();

  async function load(options) {
    const filters = typeof query === "function" ? query() : query;
    const items = [];
    let after = null;
    do {
      const limit = Math.min(wanted - items.length, LONGEST_PAGE);
      const page = await read({ path, query: { ...filters, limit, after } }, options);
      items.push(...page.items);
      after = page.next;
    } while (after && items.length < wanted);
    return { items: (await prepare?.(items)) ?? items, hasMore: after != null };
  }

  function show({ items, hasMore }) {
    // A row whose item is as it was stays in place, and so does a click that has begun on it.
    const entries = items.map((item) => [JSON.stringify(item), item]);
    rows = new Map(entries.map(([key, item]) => [key, rows.get(key) ?? row(columns, item)]));
    keepingFocus(body, () => arrange(body, [...rows.values()]));
    more.hidden = !hasMore;
    const instead = typeof empty === "function" ? empty() : empty;
    if (!items.length && instead !== undefined) fill(content, instead);
    else if (framed.parentElement !== content) fill(content, framed);
    onShow?.(items);
  }

  const { trouble, reload } = await keepLive(load, show);
  return Object.assign(h("div.stack.live-list", trouble, content), { reload });
}

/** Makes these the children, and moves none that need not move. */
function arrange(parent, children) {
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
