// Choosing how rows are held out.

import { fill, h } from "../lib/dom.js";
import { field, select } from "./fields.js";
import { schemaField } from "./schema-field.js";

const integer = (initial, minimum) => ({ type: "integer", default: initial, minimum });
const SHARE = { type: "number", default: 0.3, minimum: 0, maximum: 1, description: "A share." };

// A method, its title, and its parameters.
const METHODS = [
  ["", "Automatic", {}],
  ["cross_validation", "Cross-validation", { folds: integer(10, 2), repeats: integer(1, 1) }],
  ["holdout", "Holdout", { test: SHARE, repeats: integer(1, 1) }],
  ["bootstrap", ".632 bootstrap", { rounds: integer(50, 1) }],
  ["leave_one_out", "Leave one out", {}],
  ["training_set", "The training rows (optimistic)", {}],
];

/** Its value is undefined for the server's default, and null for no evaluation. */
export function protocolEditor({ mayBeNone = false } = {}) {
  const methods = mayBeNone ? [...METHODS, ["none", "No evaluation", {}]] : METHODS;
  const list = select(methods, "", show);
  const help = "Automatic is 10 folds, or a holdout for a large table.";
  const settings = h("div.contents");
  let editors = [];

  function show(method) {
    const [, , parameters] = methods.find(([name]) => name === method);
    editors = Object.entries(parameters).map(([name, schema]) => [name, schemaField(name, schema)]);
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

  return { fields: [field("Method", list, help), settings], value };
}
