// Tables of records. A column is { title, cell(record), look }; a look is a class, such as "num".

import { get } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { failure } from "./messages.js";

/** Wide content scrolls within this, and the keyboard can reach it to do so. */
export const scroller = (label, ...content) =>
  h("div.scroller", { tabIndex: 0, role: "group", ariaLabel: label }, content);

export function table(label, columns, records) {
  const titles = columns.map(({ title, look }) =>
    h("th", { scope: "col", className: look }, title),
  );
  const body = h(
    "tbody",
    records.map((record) => row(columns, record)),
  );
  return scroller(label, h("table", h("thead", h("tr", titles)), body));
}

export function row(columns, record) {
  return h(
    "tr",
    columns.map(({ cell, look }) => h("td", { className: look }, cell(record))),
  );
}

/** first: { items, next }. `more(next)` gives the page after it. */
export function pagedTable(label, columns, first, more) {
  const element = table(label, columns, first.items);
  const outcome = h("div.region");
  let { next } = first;
  const extend = button("Show more", async () => {
    if (extend.ariaBusy) return;
    extend.ariaBusy = "true";
    try {
      const page = await more(next);
      element.querySelector("tbody").append(...page.items.map((record) => row(columns, record)));
      next = page.next;
      extend.hidden = next == null;
      fill(outcome);
    } catch (error) {
      fill(outcome, failure(error));
    }
    extend.ariaBusy = null;
  });
  extend.hidden = next == null;
  return h("div.stack.paged", element, outcome, extend);
}

/** One of the API's lists, a page at a time. Null if it is empty. */
export async function listing(label, columns, path, query) {
  const page = (after) => get(path, { ...query, limit: 50, after });
  const first = await page();
  return first.items.length ? pagedTable(label, columns, first, page) : null;
}

export const withNote = (main, note) => [h("div", main), note && h("div.note", note)];

/** A column for each of a dataset's. */
export function dataColumns(columns, valuesOf = (record) => record) {
  return columns.map(({ name, type }) => ({
    title: name,
    look: type === "numeric" ? "num datum" : "datum",
    cell: (record) => valuesOf(record)[name] ?? h("span.missing", "missing"),
  }));
}
