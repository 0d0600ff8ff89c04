// Choosing how rows are held out.

import { fill, h } from "../lib/dom.js";
import { field, select } from "./fields.js";
import { schemaField } from "./schema-field.js";

const integer = (initial, minimum, maximum) => ({
  type: "integer",
  default: initial,
  minimum,
  maximum,
});
const SHARE = {
  type: "number",
  default: 0.3,
  minimum: 0,
  maximum: 1,
  description: "A share of the rows.",
};
const REPEATS = integer(1, 1, 100);

// A method, its title, and its parameters.
const METHODS = [
  ["", "Automatic", {}],
  ["cross_validation", "Cross-validation", { folds: integer(10, 2, 10_000), repeats: REPEATS }],
  ["holdout", "Holdout", { test: SHARE, repeats: REPEATS }],
  ["bootstrap", ".632 bootstrap", { rounds: integer(50, 1, 1000) }],
  ["leave_one_out", "Leave one out", {}],
  ["training_set", "The training rows (optimistic)", {}],
];
const GIVEN_FOLDS = [
  "given_folds",
  "Folds from a column",
  { column: { type: "string", description: "It is not learnt from." } },
];

/**
 * Its value, like `initial`, is undefined for the server's default, and null for no evaluation.
 * columns: the names of those that could hold the folds.
 */
export function protocolEditor({ mayBeNone = false, initial, columns } = {}) {
  const methods = [
    ...METHODS,
    columns && GIVEN_FOLDS,
    mayBeNone && ["none", "No evaluation", {}],
  ].filter(Boolean);
  const list = select(methods, initial === null ? "none" : initial?.method, () => show());
  const help = "Automatic is 10 folds, 5 with a time, or a holdout for a large table.";
  const settings = h("div.contents");
  let editors = [];

  function show(given) {
    const [, , parameters] = methods.find(([name]) => name === list.value);
    editors = Object.entries(parameters).map(([name, schema]) => [
      name,
      schemaField(name, schema, given?.[name], { names: columns }),
    ]);
    fill(
      settings,
      editors.map(([, editor]) => editor.element),
    );
  }

  function value() {
    if (!list.value) return undefined;
    if (list.value === "none") return null;
    const parameters = editors.map(([name, editor]) => [name, editor.value()]);
    return { method: list.value, ...Object.fromEntries(parameters) };
  }

  show(initial);
  return { fields: [field("Method", list, help), settings], value };
}
