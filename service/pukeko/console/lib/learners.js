// What the server's learners are, and how to write one briefly.

import { lookUp } from "./api.js";
import { SEARCH_METRICS } from "./metrics.js";

let known = null;

/** A Map from each algorithm's name to its description. */
export async function loadAlgorithms() {
  known ??= new Map((await lookUp("/algorithms")).items.map((each) => [each.name, each]));
  return known;
}

/** [name, schema] pairs, with the defaults that the server would use for the task. */
export function parametersOf(algorithm, task) {
  const defaults = task === "regression" ? algorithm.regression_defaults : {};
  return Object.entries(algorithm.parameters.properties)
    .filter(([name]) => name !== "algorithm")
    .map(([name, schema]) => [name, name === "metric" ? suitedMetrics(schema, task) : schema])
    .map(([name, schema]) => [
      name,
      name in defaults ? { ...schema, default: defaults[name] } : schema,
    ]);
}

const isOtherTasks = (metric, task) =>
  Object.entries(SEARCH_METRICS).some(([own, names]) => own !== task && names.includes(metric));

/** A search lists the metrics of each task apart. */
function suitedMetrics(schema, task) {
  const isOther = ({ enum: names }) => task && names?.some((name) => isOtherTasks(name, task));
  return schema.anyOf
    ? { ...schema, anyOf: schema.anyOf.filter((each) => !isOther(each)) }
    : schema;
}

/** The learner without the parameters that are at their defaults, at any depth. */
export function withoutDefaults(value, algorithms, task) {
  const trimmed = (inner) => withoutDefaults(inner, algorithms, task);
  if (Array.isArray(value)) return value.map(trimmed);
  const algorithm = algorithms.get(value?.algorithm);
  if (!algorithm) return value;
  const written = (inner) => JSON.stringify(trimmed(inner) ?? null);
  const changed = parametersOf(algorithm, task)
    .filter(([name, schema]) => name in value && written(value[name]) !== written(schema.default))
    .map(([name]) => [name, trimmed(value[name])]);
  return { algorithm: value.algorithm, ...Object.fromEntries(changed) };
}

/** catalogue: { algorithms, task }. With no task, any algorithm suits. */
export function suits({ algorithms, task }, name) {
  return algorithms.has(name) && (!task || algorithms.get(name).tasks.includes(task));
}

/** The learner without the inner learners and the metric that do not suit. Null if it does not itself. */
export function suitedLearner(learner, catalogue) {
  if (!suits(catalogue, learner?.algorithm)) return null;
  const entries = Object.entries(learner).flatMap(([name, value]) => {
    if (name === "metric" && catalogue.task && isOtherTasks(value, catalogue.task)) return [];
    if (![value].flat()[0]?.algorithm) return [[name, value]];
    const inner = [value]
      .flat()
      .map((each) => suitedLearner(each, catalogue))
      .filter(Boolean);
    return inner.length ? [[name, Array.isArray(value) ? inner : inner[0]]] : [];
  });
  return Object.fromEntries(entries);
}

/** Such as "adaboost(base=stump, rounds=50)". */
export const describeLearner = (learner, algorithms, task) =>
  brief(withoutDefaults(learner, algorithms, task));

/** A model's learner, unless the name that stands in for an unnamed model says as much. */
export function learnerNote({ name, learner, task }, algorithms) {
  const described = learner && describeLearner(learner, algorithms, task);
  return name || described !== learner?.algorithm ? described : null;
}

export function brief(value) {
  if (Array.isArray(value)) return `[${value.map(brief).join(", ")}]`;
  if (value?.constructor !== Object) return `${value ?? "none"}`;
  const { algorithm = "", ...parameters } = value;
  const settings = Object.entries(parameters)
    .filter(([, inner]) => inner !== undefined)
    .map(([name, inner]) => `${name}=${brief(inner)}`);
  return settings.length ? `${algorithm}(${settings.join(", ")})` : algorithm;
}
