// Small charts made of plain elements, which fit any width.

import { h } from "../lib/dom.js";
import { count, counted, fixed, number, percent } from "../lib/format.js";

const MAX_CATEGORIES = 5;

export const meter = (share) => h("span.meter", { style: { "--share": share } });

/** items: { name, share, text, strong? }, with shares from 0 to 1. */
export function bars(items) {
  const line = ({ name, share, text, strong }) =>
    h(
      "li",
      { className: strong ? "strong" : "" },
      h("bdi.name", { title: name }, name),
      meter(share),
      h("span.num", text),
    );
  return h("ul.bars", items.map(line));
}

/** Bars to either side of zero. items: { name, value }. */
export function signedBars(items) {
  const largest = Math.max(...items.map(({ value }) => Math.abs(value))) || 1;
  const write = largest > 0.01 && largest < 100 ? fixed : number;
  const line = ({ name, value }) =>
    h(
      "li",
      h("bdi.name", { title: name }, name),
      h(`span.meter.${value < 0 ? "against" : "for"}`, {
        style: { "--share": Math.abs(value) / largest },
      }),
      h("span.num", (value > 0 ? "+" : "") + write(value)),
    );
  return h("ul.bars", items.map(line));
}

export function histogram({ edges, counts }, min, max) {
  const tallest = Math.max(...counts);
  const bin = (rows, at) =>
    h("span", {
      title: `From ${number(edges[at])}: ${counted(rows, "row")}`,
      style: { height: rows ? `max(2px, ${(100 * rows) / tallest}%)` : "0" },
    });
  const ariaLabel = `Histogram from ${number(min)} to ${number(max)}`;
  return h(
    "div.histogram",
    h("div.bins", { role: "img", ariaLabel }, counts.map(bin)),
    h("div.ends.note", h("span", number(min)), h("span", number(max))),
  );
}

/** The commonest categories; ordered ones keep their order where all of them fit. */
export function categoryBars({ values, counts, ordered }) {
  const total = counts.reduce((sum, rows) => sum + rows, 0) || 1;
  const all = values.map((name, at) => ({ name, share: counts[at] / total }));
  const hidden = all.length - MAX_CATEGORIES;
  if (!ordered || hidden > 0) all.sort((a, b) => b.share - a.share);
  const shown = all.slice(0, MAX_CATEGORIES);
  return [
    bars(shown.map((item) => ({ ...item, text: percent(item.share) }))),
    hidden > 0 && h("p.note", `and ${count(hidden)} more`),
  ];
}
