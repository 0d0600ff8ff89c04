// Choosing a learner and its parameters, some of which are learners in turn.
//
// catalogue: { algorithms, task, classes, columns }. With a task, only the algorithms that can do it
// are offered, with their defaults for it. The names of classes and columns fill lists and maps.

import { button, fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { brief, parametersOf, suits, withoutDefaults } from "../lib/learners.js";
import { field, option } from "./fields.js";
import { disclosure } from "./page.js";
import { hintFor } from "./parameter-hints.js";
import { shapesOf } from "./schema-controls.js";
import { helpText, schemaField } from "./schema-field.js";

// The order of the list, from the models that are easiest to read. A plug-in's family comes last.
const FAMILIES = ["trees", "rules", "bayes", "linear", "neighbours", "svm", "neural", "ensembles"];

const plainLearner = ({ task }) => ({ algorithm: task === "regression" ? "cart" : "c45" });

function algorithmList(catalogue, optional) {
  const groups = new Map(FAMILIES.map((family) => [family, []]));
  for (const { name, family } of catalogue.algorithms.values()) {
    if (suits(catalogue, name)) groups.set(family, [...(groups.get(family) ?? []), option(name)]);
  }
  const filled = [...groups].filter(([, options]) => options.length);
  return h(
    "select",
    optional && option(["", "Default"]),
    filled.map(([family, options]) => h("optgroup", { label: words(family) }, options)),
  );
}

export function learnerEditor(catalogue, initial, { title = "Algorithm", optional = false } = {}) {
  const { algorithms, task } = catalogue;
  const list = algorithmList(catalogue, optional);
  const summary = h("span");
  const settings = h("div.stack");
  const editors = new Map();
  let folded = null;

  function add(algorithm, name, schema, value) {
    const peer = (other) => editors.get(other)?.value();
    const learner = (inner, label) => learnerEditor(catalogue, inner, { title: label });
    const hint = hintFor(name, catalogue, peer, learner);
    const place = { definitions: algorithm.parameters.$defs, learner, ...hint };
    const editor = parameterEditor(
      catalogue,
      name,
      schema,
      hint.fit ? hint.fit(value) : value,
      place,
    );
    const follow = () =>
      editor.element.replaceWith(add(algorithm, name, schema, editor.value()).element);
    editors.set(name, { ...editor, follow: hint.fit && follow });
    return editor;
  }

  function show(learner) {
    const algorithm = algorithms.get(learner?.algorithm);
    list.value = algorithm?.name ?? "";
    fill(
      summary,
      helpText(algorithm?.summary),
      !task && algorithm && defaultsForNumbers(algorithm, algorithms),
    );
    editors.clear();
    for (const [name, schema] of algorithm ? parametersOf(algorithm, task) : []) {
      add(algorithm, name, schema, name in learner ? learner[name] : schema.default);
    }
    const elements = (nested) =>
      [...editors.values()]
        .filter((editor) => Boolean(editor.isNested) === nested)
        .map(({ element }) => element);
    const plain = elements(false);
    const changed = Object.keys((algorithm && withoutDefaults(learner, algorithms, task)) ?? {});
    const isOpen =
      folded?.open || changed.some((name) => editors.has(name) && !editors.get(name).isNested);
    folded = disclosure(`Parameters (${plain.length})`, h("div.fields", plain));
    folded.open = isOpen;
    // The inner learners come first where other parameters are about them.
    const nested = h("div.stack", { onchange: followInner }, elements(true));
    const parts = [plain.length > 0 && folded, nested.children.length > 0 && nested];
    fill(settings, [...editors.values()].some((editor) => editor.follow) ? parts.reverse() : parts);
  }

  /** Only a choice of algorithm, or a member more or less, changes what the others can be. */
  function followInner({ target }) {
    if (!target.matches(".learner > .field > select, .learners")) return;
    for (const { follow } of [...editors.values()]) if (follow) follow();
  }

  list.addEventListener("change", () => show({ algorithm: list.value }));
  if (suits(catalogue, initial?.algorithm)) show(initial);
  else show(optional ? null : plainLearner(catalogue));

  const parameters = () =>
    Object.fromEntries([...editors].map(([name, { value }]) => [name, value()]));
  return {
    element: h("div.stack.learner", field(title, list, summary), settings),
    value: () => (list.value ? { algorithm: list.value, ...parameters() } : null),
  };
}

function defaultsForNumbers({ regression_defaults: defaults }, algorithms) {
  const settings = Object.entries(defaults).map(
    ([name, value]) => `${words(name).toLowerCase()} ${brief(withoutDefaults(value, algorithms))}`,
  );
  return (
    settings.length > 0 && ` Unless you change them, a numeric target gets: ${settings.join("; ")}.`
  );
}

function parameterEditor(catalogue, name, schema, initial, place) {
  const { shapes, optional } = shapesOf(schema, place.definitions);
  const isList = shapes[0].items?.format === "learner";
  if (!isList && shapes[0].format !== "learner") return schemaField(name, schema, initial, place);
  const { element, value } = isList
    ? learnerListEditor(catalogue, Array.isArray(initial) ? initial : [], "Member")
    : learnerEditor(catalogue, initial, { title: `${words(name)} algorithm`, optional });
  const about = [h("legend", words(name)), h("p.note", helpText(schema.description))];
  return { element: h("fieldset.nested", about, element), value, isNested: true };
}

/** One learner or more, each called a `noun`. */
export function learnerListEditor(catalogue, initial, noun) {
  const list = h("ol.learners");
  const editors = new Map();

  function changed() {
    [...list.children].forEach((item, at) => {
      item.querySelector("label").textContent = `${noun} ${at + 1}`;
      item.lastChild.ariaLabel = `Remove ${noun.toLowerCase()} ${at + 1}`;
      item.lastChild.hidden = editors.size === 1;
    });
    list.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function add(learner) {
    const editor = learnerEditor(catalogue, learner);
    const remove = () => {
      editors.delete(item);
      item.remove();
      adder.focus();
      changed();
    };
    const item = h("li", editor.element, button("Remove", remove, "quiet"));
    editors.set(item, editor);
    list.append(item);
    changed();
    return item;
  }

  const adder = button(`Add a ${noun.toLowerCase()}`, () => add().querySelector("select").focus());
  const suitable = initial.filter((learner) => suits(catalogue, learner?.algorithm));
  for (const learner of suitable.length ? suitable : [null]) add(learner);
  return {
    element: h("div.stack", list, h("div.actions", adder)),
    value: () => [...editors.values()].map((editor) => editor.value()),
  };
}
