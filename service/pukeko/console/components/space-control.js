// Choosing which parameters of a learner a search varies, and over what.

import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { parametersOf } from "../lib/learners.js";
import { checkbox, labelled, select } from "./fields.js";
import { listControl } from "./list-control.js";
import { entriesControl, isMap, isNumeric, schemaControl, shapesOf } from "./schema-controls.js";

/** What one item of a list is called. */
export const ITEM_NOUNS = { hidden: "layer", structure: "edge", weights: "member" };

/** A Map from each path, such as "base.min_leaf", to its title, schema and present value. */
export function parameterPaths(learner, catalogue, path = "", title = "") {
  const algorithm = catalogue.algorithms.get(learner?.algorithm);
  const paths = new Map();
  for (const [name, schema] of algorithm ? parametersOf(algorithm, catalogue.task) : []) {
    const value = name in learner ? learner[name] : schema.default;
    const definitions = algorithm.parameters.$defs;
    paths.set(path + name, {
      title: title + words(name),
      schema,
      value,
      definitions,
      noun: ITEM_NOUNS[name],
    });
    const inner = Array.isArray(value)
      ? value.map((each, at) => [each, `${name}.${at}.`, `${words(name)} ${at + 1}: `])
      : [[value, `${name}.`, `${words(name)}: `]];
    for (const [each, step, lead] of inner) {
      parameterPaths(each, catalogue, path + step, title + lead).forEach((about, key) =>
        paths.set(key, about),
      );
    }
  }
  return paths;
}

/** paths: from `parameterPaths`. learner: as for `schemaControl`. */
export function spaceControl(paths, initial, learner) {
  function item([path, values], label) {
    const options = [...paths].map(([each, { title }]) => [each, title]);
    const parameter = select(options, path, () => show());
    parameter.ariaLabel = label;
    const rest = h("div.contents");
    let tried;
    function show(given) {
      tried = valuesControl({ ...paths.get(parameter.value), learner }, given);
      fill(rest, tried.element);
    }
    show(values);
    return {
      element: h("div.parts.space", parameter, rest),
      value: () => [parameter.value, tried.value()],
    };
  }
  const fresh = (pairs) => [[...paths.keys()].find((path) => !pairs.some(([key]) => key === path))];
  return entriesControl(
    { label: "Space", noun: "parameter", least: 1, most: Math.min(paths.size, 20), item, fresh },
    initial,
  );
}

/** A list of values or, for a number, a range. */
function valuesControl({ title, schema, value, definitions, learner, noun }, initial) {
  const item = (each, label) => schemaControl(schema, each, { label, definitions, learner, noun });
  const listed = listControl({ label: title, least: 1, item, fresh: () => value }, initial);
  const numeric = shapesOf(schema, definitions).shapes.find(isNumeric);
  if (!numeric) return listed;

  const range = rangeControl(title, numeric, isMap(initial) ? initial : {});
  const rest = h("div.contents");
  const chosen = () => (kind.value === "range" ? range : listed);
  const show = () => fill(rest, chosen().element);
  const kinds = [
    ["list", "These values"],
    ["range", "A range"],
  ];
  const kind = select(kinds, isMap(initial) ? "range" : "list", show);
  kind.ariaLabel = `${title}, what to try`;
  show();
  return { element: [kind, rest], value: () => chosen().value() };
}

function rangeControl(title, shape, initial) {
  const [low, high] = [
    ["low", "from"],
    ["high", "to"],
  ].map(([end, word]) =>
    schemaControl(shape, initial[end], { label: `${title}, ${word}`, placeholder: words(word) }),
  );
  const log = checkbox({ checked: initial.log, ariaLabel: `${title}, spread by ratio` });
  const integer = shape.type === "integer" || initial.integer || undefined;
  return {
    element: h("div.parts.range", low.element, high.element, labelled(log, "Spread by ratio")),
    value: () => ({ low: low.value(), high: high.value(), log: log.checked || undefined, integer }),
  };
}
