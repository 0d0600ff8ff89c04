// Controls that narrow or sort a list. Their choices stand in the address.

import { choice, remember } from "../lib/address.js";
import { h, whenSettled } from "../lib/dom.js";
import { select } from "./fields.js";
import { liveList } from "./live-list.js";
import { card } from "./page.js";

/**
 * A `liveList` in a card, with a search box.
 *
 * menus: for further parameters of the query, each one's [label, options]. after: what follows the
 * table. `columns` may read the query from `choice()`.
 */
export async function searchedList({ title, note, hint, menus = {}, after, ...options }) {
  const controls = {
    q: h("input", {
      type: "search",
      maxLength: 200,
      value: choice("q") ?? "",
      placeholder: hint,
      ariaLabel: "Search",
    }),
  };
  for (const [name, [ariaLabel, entries]] of Object.entries(menus)) {
    controls[name] = Object.assign(select(entries, choice(name)), { ariaLabel });
  }
  const chosen = () =>
    Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value.trim()]));
  const isNarrowed = () =>
    Object.entries(chosen()).some(([name, value]) => value && name !== "sort");
  const bar = h("div.list-search", { role: "search" }, Object.values(controls));
  const nothing = h("p.note", { role: "status" });

  const list = await liveList({
    ...options,
    query: () => ({ ...options.query, ...chosen() }),
    frame: (table) => card({ title, note }, bar, table, nothing, after),
    empty: () => (isNarrowed() ? undefined : options.empty),
    onShow(items) {
      nothing.textContent = items.length ? "" : "Nothing matches.";
      nothing.hidden = items.length > 0;
    },
  });
  bar.addEventListener("input", () => remember(chosen()));
  bar.addEventListener(
    "input",
    whenSettled(bar, () => list.reload()),
  );
  return list;
}
