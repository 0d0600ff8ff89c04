// How each metric is named and written.

import { fixed, number, percent, words } from "./format.js";

const METRICS = new Map([
  ["overall", ["Overall", fixed]],
  ["accuracy", ["Accuracy", percent]],
  ["error_rate", ["Error rate", percent]],
  ["balanced_accuracy", ["Balanced accuracy", percent]],
  ["mcc", ["Matthews correlation", fixed]],
  ["macro_f1", ["Macro F1", fixed]],
  ["weighted_f1", ["Weighted F1", fixed]],
  ["auc", ["Area under ROC", fixed]],
  ["brier", ["Brier score", fixed]],
  ["mae", ["Mean absolute error", number]],
  ["rmse", ["Root mean squared error", number]],
  ["rae", ["Relative absolute error", percent]],
  ["rrse", ["Root relative squared error", percent]],
  ["r2", ["R squared", fixed]],
]);

/** Those that settings are chosen by, for each task. */
export const SEARCH_METRICS = {
  classification: [
    "accuracy",
    "balanced_accuracy",
    "auc",
    "log_loss",
    "brier",
    "kappa",
    "macro_f1",
  ],
  regression: ["rmse", "mae", "r2"],
};

export const metricTitle = (name) => METRICS.get(name)?.[0] ?? words(name);

/** Its title within a sentence, where "ROC" and "R squared" keep their capitals. */
export const metricInWords = (name) =>
  metricTitle(name).replace(/^(?!Brier|Matthews)[A-Z](?=[a-z])/, (first) => first.toLowerCase());

export const metricValue = (name, value) => (METRICS.get(name)?.[1] ?? fixed)(value);

/** An interval, such as "81.0% to 88.2%". */
export const metricRange = (name, ends) => ends?.map((end) => metricValue(name, end)).join(" to ");

export const metricOptions = (metrics) =>
  Object.keys(metrics).map((name) => [name, metricTitle(name)]);

/** Those to show first, the headline leading. */
export const leadingMetrics = (metrics) =>
  "accuracy" in metrics
    ? ["accuracy", "balanced_accuracy", "auc", "kappa"]
    : ["rmse", "mae", "r2", "correlation"];

/** Such as ["89.0%", "accuracy"]. */
export function headline(metrics) {
  if (!metrics) return ["–"];
  const [name] = leadingMetrics(metrics);
  return [metricValue(name, metrics[name]), name === "rmse" ? "RMSE" : name];
}
