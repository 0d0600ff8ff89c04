// Where a form differs from what its user may expect: from an earlier model, or from their choices.

import { h } from "../lib/dom.js";
import { nameOf, protocolName } from "../lib/format.js";
import { describeLearner } from "../lib/learners.js";
import { quoted, quotedList } from "./prose.js";
import { DERIVED, ROLE_TITLES, TASKS } from "./roles-editor.js";

// The warnings that name a column which a model was not given.
const LEFT_OUT = ["id_like_column", "empty_column", "text_column"];

/** A sentence for each wish that `roles` could not meet. */
export function unmetWishes(roles, columns) {
  return roles.unmet.map(([role, name]) => {
    if (role === "positive") return ["The target has no class ", quoted(name), "."];
    const title = ROLE_TITLES[role].toLowerCase();
    const why = columns.some((column) => column.name === name)
      ? [quoted(name), ` cannot be the ${title} here`]
      : ["This dataset has no column ", quoted(name)];
    return [
      why,
      ", so ",
      role === "target" ? ["the target is ", quoted(roles.target)] : `no column is the ${title}`,
      ".",
    ];
  });
}

/**
 * A sentence for each way in which `now` differs from the model `earlier`.
 *
 * Both have `dataset`, with its columns; the earlier one's may be gone. `now` also has `roles`,
 * `learner`, `evaluation` and `seed`; `earlier` has `model` and the `choices` that it was made by.
 */
export function differences(earlier, now, algorithms) {
  const { model, choices } = earlier;
  const { roles } = now;
  const changed = (title, was, is) =>
    was !== is && [`${title}: `, h("bdi", is), ", in place of ", h("bdi", was), "."];
  const named = (name) => (name === true ? "the order of the file" : name ? `“${name}”` : "none");
  const role = (name, was) => changed(ROLE_TITLES[name], named(was), named(roles[name]));
  const task = (name) => new Map(TASKS).get(name).toLowerCase();
  const derived = (kinds) =>
    kinds
      .map((kind) => new Map(DERIVED).get(kind).toLowerCase())
      .sort()
      .join(", ") || "nothing";
  const described = (learner) => describeLearner(learner, algorithms, roles.task);
  const was = earlier.dataset ? named(nameOf(earlier.dataset)) : "one that is no longer here";
  const isNamesake = earlier.dataset && nameOf(earlier.dataset) === nameOf(now.dataset);
  return [
    now.dataset.id !== model.dataset &&
      changed("Dataset", isNamesake ? "another of that name" : was, named(nameOf(now.dataset))),
    role("target", model.target),
    changed("It is treated as", task(model.task), task(roles.task)),
    roles.target === model.target && roles.classes && role("positive", model.positive),
    ...["group", "time", "weight"].map((name) => role(name, choices[name])),
    ...columnDifferences(earlier, now),
    changed("Features are derived from", derived(choices.derive), derived(roles.derive)),
    changed("Learner", described(model.learner), described(now.learner)),
    changed("Test", testOf(earlier), testName(now.evaluation)),
    changed("Seed", `${model.seed}`, `${now.seed}`),
  ].filter(Boolean);
}

function testName(evaluation) {
  if (evaluation === undefined) return "automatic";
  return evaluation
    ? protocolName(evaluation).replace(/^[A-Z]/, (first) => first.toLowerCase())
    : "none";
}

/** Some protocols cannot be chosen in the form, and so always differ from it. */
function testOf({ model: { requested, group, time }, choices }) {
  const protocol = requested?.evaluation;
  if (protocol?.method === "given_folds" && !protocol.column)
    return "a list of folds for the earlier rows";
  const isPlain = (group && protocol?.group === null) || (time && protocol?.ordered === false);
  return testName(choices.evaluation) + (isPlain ? " that ignored the group or the time" : "");
}

function columnDifferences({ model, dataset }, now) {
  const before = new Map(model.features.map(({ name, type }) => [name, type]));
  const typesBefore = dataset && new Map(dataset.columns.map(({ name, type }) => [name, type]));
  const present = new Map(now.dataset.columns.map(({ name, type }) => [name, type]));
  const used = new Set(now.roles.features.map(({ name }) => name));
  const left = now.roles.candidates.map(({ name }) => name).filter((name) => !used.has(name));
  const ignored = new Set([
    ...(model.requested?.ignore ?? []),
    ...model.warnings.filter(({ code }) => LEFT_OUT.includes(code)).map(({ column }) => column),
    model.target,
    model.group,
    model.weight,
  ]);
  const isNew = (name) =>
    !before.has(name) && (typesBefore ? !typesBefore.has(name) : !ignored.has(name));
  const added = [...used].filter((name) => !before.has(name));
  const retyped = (name) =>
    before.has(name) && (typesBefore ?? before).get(name) !== present.get(name);
  return [
    ["New, and learnt from", added.filter(isNew)],
    [dataset ? "New, and left out" : "Left out, and perhaps new", left.filter(isNew)],
    ["Now learnt from", added.filter((name) => !isNew(name))],
    [
      "No longer learnt from",
      [...before.keys()].filter((name) => present.has(name) && !used.has(name)),
    ],
    ["Not in this dataset", [...before.keys()].filter((name) => !present.has(name))],
    ["Of another type now", [...used].filter(retyped)],
  ].map(([title, names]) => names.length > 0 && [`${title}: `, quotedList(names), "."]);
}
