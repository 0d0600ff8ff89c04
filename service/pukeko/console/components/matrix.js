// Tables with a row for each actual class and a column for each predicted one.

import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { scroller } from "./table.js";

const MAX_ROOMY = 4;
const MAX_DENSE = 12;

/** `cell(actual, predicted)` takes the places of two classes. */
export function classMatrix(label, classes, cell, answers = classes) {
  const title = (name, scope) => h("th", { scope, title: name }, h("bdi", name));
  const head = h(
    "thead",
    h("tr", h("td"), h("th.axis", { colSpan: answers.length, scope: "colgroup" }, "Predicted")),
    h(
      "tr",
      h("th.axis", { scope: "col" }, "Actual"),
      answers.map((name) => title(name, "col")),
    ),
  );
  const rows = classes.map((name, actual) =>
    h(
      "tr",
      title(name, "row"),
      answers.map((_, predicted) => h("td", cell(actual, predicted))),
    ),
  );
  const grid = h("table.matrix", head, h("tbody", rows));
  grid.classList.toggle("dense", classes.length > MAX_ROOMY);
  grid.classList.toggle("large", classes.length > MAX_DENSE);
  return scroller(label, grid);
}

/** Weights and repeats make fractions, and a small one must not pass for 0. */
export const amount = (rows) => (rows < 0.1 ? number(Number(rows.toPrecision(1))) : count(rows));

/** Shaded by the share of the actual class. With `onPick`, each cell with rows is a button. */
export function confusionMatrix({ classes, matrix }, onPick) {
  const totals = matrix.map((line) => line.reduce((sum, rows) => sum + rows, 0));
  return classMatrix("Confusion matrix", classes, (actual, predicted) => {
    const rows = matrix[actual][predicted];
    const look = `cell.${actual === predicted ? "right" : "wrong"}`;
    const style = { "--share": rows / (totals[actual] || 1) };
    if (!rows && classes.length > MAX_DENSE) return null;
    if (!onPick || !rows) return h(`span.${look}`, { style }, amount(rows));
    const title = `${amount(rows)} of ${classes[actual]} predicted ${classes[predicted]}`;
    const onclick = () => onPick(actual, predicted);
    const value = `${actual},${predicted}`;
    const props = { type: "button", style, title, ariaLabel: title, value, onclick };
    return h(`button.${look}`, props, amount(rows));
  });
}
