// Controls for a value of any JSON Schema, so that nobody has to type JSON.
//
// An editor is { element, value() }. A `place` says where the value stands, and helps to ask for it:
//   label        what a screen reader calls it
//   definitions  the schema's `$defs`
//   noun, parts  what one item is called, and the parts of a pair
//   names        what its keys or its words may be
//   start        what a list or a map first holds, once the user leaves the default
//   isFixed      that list keeps its length
//   own          an editor of such a list or map, in place of the general one
//   learner      makes an editor for a learner

import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { numberIn, numberInput, requiredSelect, select } from "./fields.js";
import { listControl } from "./list-control.js";

const OWN_TITLES = { number: "A number…", integer: "A number…", string: "Words…" };
// What a schema that says nothing may stand for.
const ANYTHING = [{ type: "string" }, { type: "number" }, { type: "boolean" }];

/** The shapes that a schema allows, with null set apart. */
export function shapesOf(schema, definitions = {}) {
  const resolved = (shape) => definitions[shape.$ref?.split("/").at(-1)] ?? shape;
  const { anyOf, oneOf, ...whole } = resolved(schema);
  const isKnown = whole.type || whole.enum || "const" in whole;
  const all = (anyOf ?? oneOf ?? (isKnown ? [whole] : ANYTHING)).map(resolved);
  const shapes = all.filter((shape) => shape.type !== "null");
  return { shapes, optional: shapes.length < all.length };
}

export const isNumeric = ({ type }) => type === "number" || type === "integer";

export const isMap = (value) => value?.constructor === Object;

const named = (shape) =>
  shape.enum ?? ("const" in shape ? [shape.const] : shape.type === "boolean" ? [true, false] : []);

export function schemaControl(schema, initial, place) {
  const { shapes, optional } = shapesOf(schema, place.definitions);
  const [shape] = shapes;
  const blank = optional && (schema.default == null ? "Default" : "None");
  const isScalar = isNumeric(shape) || shape.type === "string";
  if (shapes.length > 1 || named(shape).length || (optional && !isScalar)) {
    return chooser(shapes, blank, initial, place);
  }
  if (isScalar) return scalar(shape, blank, initial, place);
  if (shape.format === "learner") return place.learner(initial, place.label);
  if (place.own) return place.own(initial);
  if (shape.prefixItems) return tuple(shape.prefixItems, initial, place);
  if (shape.type === "array") return list(shape, initial, place);
  return shape.properties ? record(shape, initial, place) : map(shape, initial, place);
}

const within = ({ definitions, learner, names, parts }, label) => ({
  definitions,
  learner,
  names,
  parts,
  label,
});

function scalar(shape, blank, initial, { label, names, placeholder = "" }) {
  const common = { ariaLabel: label, required: !blank, placeholder: blank || placeholder };
  if (isNumeric(shape)) {
    const isWhole = shape.type === "integer";
    // A browser has no bounds that exclude themselves, but whole numbers need none.
    const step = isWhole ? 1 : 0;
    const bound = (number) => (Number.isFinite(number) ? number : undefined);
    const element = numberInput({
      ...common,
      value: typeof initial === "number" ? initial : "",
      min: shape.minimum ?? bound(shape.exclusiveMinimum + step),
      max: shape.maximum ?? bound(shape.exclusiveMaximum - step),
      step: isWhole ? 1 : "any",
    });
    return { element, value: () => numberIn(element) };
  }
  const element = names
    ? Object.assign(requiredSelect(names, initial), { ariaLabel: label })
    : h("input", { ...common, value: initial ?? "", pattern: shape.pattern, spellcheck: false });
  return { element, value: () => (blank && !element.value.trim() ? null : element.value) };
}

/** A list of the named values and of the other shapes, each of which then shows its own controls. */
function chooser(shapes, blank, initial, place) {
  const values = [...(blank ? [null] : []), ...shapes.flatMap(named)];
  const others = shapes.filter((shape) => !named(shape).length);
  const title = (value) =>
    value === null ? blank : ({ true: "Yes", false: "No" }[value] ?? value);
  const titles = [
    ...values.map(title),
    ...others.map(({ type }) => OWN_TITLES[type] ?? "Your own…"),
  ];
  const holder = others.findIndex((shape) => holds(shape, initial));
  const chosen =
    values.includes(initial) || holder < 0 ? values.indexOf(initial) : values.length + holder;

  const lead = select(
    titles.map((text, at) => [`${at}`, text]),
    `${chosen}`,
    show,
  );
  lead.ariaLabel = place.label;
  const rest = h("div.own");
  const editors = new Map();
  const editor = () => editors.get(others[lead.value - values.length]);
  function show() {
    const shape = others[lead.value - values.length];
    if (shape && !editors.has(shape)) {
      const label = OWN_TITLES[shape.type] ? `${place.label}, value` : place.label;
      const start = holds(shape, initial) ? initial : place.start;
      editors.set(shape, schemaControl(shape, start, { ...place, label }));
    }
    fill(rest, editor()?.element);
  }
  show();
  const value = () => (editor() ? editor().value() : values[lead.value]);
  return { element: h("div.chooser", lead, rest), lead, rest, value };
}

function holds(shape, value) {
  if (shape.type === "array") return Array.isArray(value);
  if (shape.type === "object") return isMap(value);
  return typeof value === (isNumeric(shape) ? "number" : shape.type);
}

function list({ items = {}, minItems, maxItems }, initial, place) {
  const item = (value, label) => schemaControl(items, value, within(place, label));
  const fresh = (values) => (typeof values.at(-1) === "number" ? values.at(-1) : undefined);
  const [least, most] = place.isFixed ? [initial.length, initial.length] : [minItems, maxItems];
  return listControl({ ...place, least, most, item, fresh }, initial);
}

/** places: what differs from `place` for each part. */
function tuple(schemas, initial, place, places = []) {
  const editors = schemas.map((schema, at) => {
    const part = place.parts?.[at] ?? `part ${at + 1}`;
    const own = { ...within(place, `${place.label}, ${part}`), placeholder: words(part) };
    return schemaControl(schema, initial?.[at], { ...own, ...places[at] });
  });
  return {
    element: h(
      "div.parts",
      editors.map(({ element }) => element),
    ),
    value: () => editors.map((editor) => editor.value()),
  };
}

function record({ properties }, initial, place) {
  const names = Object.keys(properties);
  const values = names.map((name) => initial?.[name] ?? properties[name].default);
  const { element, value } = tuple(Object.values(properties), values, { ...place, parts: names });
  [...element.children].forEach((control, at) => {
    const titled = h("div.field", h("span.note", words(names[at])));
    control.replaceWith(titled);
    titled.append(control);
  });
  return { element, value: () => Object.fromEntries(value().map((each, at) => [names[at], each])) };
}

function map({ additionalProperties, minProperties, maxProperties }, initial, place) {
  const { noun = "entry", parts = ["name", "value"], names } = place;
  const schemas = [{ type: "string" }, isMap(additionalProperties) ? additionalProperties : {}];
  const ofValue =
    additionalProperties?.type === "object" ? { parts: parts.slice(1) } : { names: null };
  const item = (pair, label) => tuple(schemas, pair, { ...place, parts, label }, [{}, ofValue]);
  const fresh = (pairs) => [names?.find((name) => !pairs.some(([key]) => key === name))];
  const bounds = { least: minProperties, most: maxProperties };
  return entriesControl({ label: place.label, noun, ...bounds, item, fresh }, initial);
}

/** As `listControl`, for a map. Each item's value is a pair, and its first control holds the key. */
export function entriesControl(options, initial) {
  const pairs = listControl(options, isMap(initial) ? Object.entries(initial) : []);
  pairs.element.addEventListener("change", () => {
    const keys = pairs.value().map(([key]) => key);
    [...pairs.element.firstChild.children].forEach((item, at) => {
      const fault = keys.indexOf(keys[at]) < at ? "This one is already in the list." : "";
      item.querySelector("input, select").setCustomValidity(fault);
    });
  });
  return { element: pairs.element, value: () => Object.fromEntries(pairs.value()) };
}
