// What has been chosen in a form that starts work. It stands in the address, so it outlasts Back, a
// reload and a change of key.
//
// Beside the wishes of lib/roles.js there are `learners`, `evaluation`, `seed` and `name`.

import { jsonChoice, remember } from "./address.js";
import { withoutDefaults } from "./learners.js";

const isText = (value) => typeof value === "string";
const isObject = (value) => value?.constructor === Object;
const listOf = (fits) => (value) => Array.isArray(value) && value.every(fits);
const arePairs = listOf(listOf(isText));

const SHAPES = {
  ...{ dataset: isText, target: isText, group: isText, weight: isText, name: isText },
  time: (value) => value === true || isText(value),
  ...{ tasks: arePairs, positives: arePairs },
  ...{ use: listOf(isText), skip: listOf(isText), only: listOf(isText), derive: listOf(isText) },
  learners: listOf((each) => isText(each?.algorithm)),
  evaluation: (value) => value === null || isObject(value),
  seed: Number.isInteger,
  datasets: listOf(isObject),
};

/** Leaves out whatever an edited address has broken. */
function checked(choices) {
  const fits = ([name, value]) => Object.hasOwn(SHAPES, name) && SHAPES[name](value);
  const kept = Object.fromEntries(Object.entries(choices).filter(fits));
  if (kept.datasets) kept.datasets = kept.datasets.map(checked);
  return kept;
}

/** Null if the address has none. */
export function choicesInAddress() {
  const choices = jsonChoice("choices");
  return isObject(choices) ? checked(choices) : null;
}

export const rememberChoices = (choices) =>
  remember({ choices: Object.keys(choices).length ? choices : null });

/** The choices that would train a model again. columns: those of its dataset, if that is there. */
export function choicesOf(model, columns, algorithms) {
  const { target, requested } = model;
  const features = model.features.map(({ name }) => name);
  const used = new Set([...features, target, model.group, model.weight]);
  const unused = columns?.map(({ name }) => name).filter((name) => !used.has(name));
  const { group, ordered, ...protocol } = requested?.evaluation ?? {};
  const isKnown =
    requested &&
    !requested.default_evaluation &&
    (protocol.method !== "given_folds" || protocol.column);
  return checked({
    target,
    tasks: [[target, model.task]],
    positives: model.positive && [[target, model.positive]],
    group: model.group ?? group,
    time: model.time ?? ordered,
    weight: model.weight,
    derive: model.derive ?? [],
    use: features,
    skip: unused ?? requested?.ignore,
    // Without the dataset, a column that was not named cannot be told from a new one.
    only: !columns && (!requested || requested.features) ? features : null,
    learners: [withoutDefaults(model.learner, algorithms, model.task)],
    evaluation: isKnown ? requested.evaluation && protocol : undefined,
    seed: model.seed,
  });
}
