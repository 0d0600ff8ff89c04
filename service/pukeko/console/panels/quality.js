// How good a model is, in words that claim no more than its test shows.

import { told } from "../components/messages.js";
import { finding, quoted } from "../components/prose.js";
import { h } from "../lib/dom.js";
import { counted, number, percent } from "../lib/format.js";
import { metricRange } from "../lib/metrics.js";

// Each of these warnings means that the test flatters the model.
const FLATTERING = [
  "target_leak",
  "repeated_entities",
  "duplicate_rows",
  "optimistic_estimate",
  "test_overlaps_training",
];
// The least share of the baseline's error that a model must remove, to be called so.
const GRADES = [
  [0.75, "far better than"],
  [0.3, "clearly better than"],
  [-Infinity, "a little better than"],
];

/**
 * Gives the `words`, the notices that they have `told`, and a `standing`: "untested", "flattered",
 * "useless", "ranks" (its probabilities are of use, though its answers are not) or "useful".
 */
export function judge(model, evaluation, notices) {
  if (!evaluation) {
    const advice = h("p", "So nothing can be said of how well it does on new rows.");
    return {
      standing: "untested",
      words: finding("warning", "It has not been tested", advice),
      told: [],
    };
  }
  const flattering = notices.filter(({ code }) => FLATTERING.includes(code));
  const poor = notices.filter(({ code }) => code === "no_better_than_baseline");
  const isClassifier = evaluation.classes.length > 0;
  const ranks = isClassifier && evaluation.intervals.auc?.[0] > 0.5;
  const standing = flattering.length
    ? "flattered"
    : !poor.length
      ? "useful"
      : ranks
        ? "ranks"
        : "useless";

  const guess = () =>
    isClassifier
      ? ["always answering ", quoted(evaluation.baseline.label)]
      : "always guessing the mean";
  const headline = {
    flattered: () =>
      finding(
        "warning",
        "These figures may be too good to be true",
        flattering.map(({ message, options }) => h("p", told(message, options))),
      ),
    useless: () => finding("error", ["It is not shown to be better than ", guess()]),
    ranks: () =>
      finding(
        "warning",
        ["Its answers are not shown to be better than ", guess()],
        h(
          "p",
          "But its probabilities do tell the rows apart, so costs or a threshold can make it useful.",
        ),
      ),
    useful: () => finding("good", [`It is ${grade(model, evaluation)} `, guess()]),
  }[standing]();
  const facts = isClassifier ? classFacts(evaluation, guess()) : amountFacts(model, evaluation);
  const words = [headline, facts.filter(Boolean).map((fact) => h("p", fact))];
  return { standing, words, told: [...flattering, ...poor] };
}

function grade({ classes }, { metrics, baseline }) {
  const error = classes.length ? "error_rate" : "rmse";
  const removed = 1 - metrics[error] / baseline.metrics[error];
  // Only a model that is built for costs passes the baseline with more errors.
  if (!(removed > 0)) return "cheaper, by its own costs, than";
  return GRADES.find(([least]) => removed >= least)[1];
}

function tested({ rows, protocol: { method } }) {
  const unseen = !["training_set", "bootstrap"].includes(method);
  return `Tested on ${counted(rows, "row")}${unseen ? " that it had not learnt from" : ""}, `;
}

const likely = (name, { intervals }) =>
  intervals[name] && ` (likely ${metricRange(name, intervals[name])})`;

function classFacts(evaluation, guess) {
  const { metrics, baseline, classes, positive, per_class: measures } = evaluation;
  const hardest = classes
    .filter((name) => measures[name]?.tpr != null)
    .sort((a, b) => measures[a].tpr - measures[b].tpr)[0];
  const label = positive ?? hardest;
  const { tpr, precision, auc } = measures[label] ?? {};
  return [
    [
      tested(evaluation),
      "it was right for ",
      h("strong", percent(metrics.accuracy)),
      likely("accuracy", evaluation),
      ". By ",
      guess,
      `, you would be right for ${percent(baseline.metrics.accuracy)}.`,
    ],
    tpr != null && [
      positive == null && tpr < 1 && ["It finds ", quoted(label), " hardest. "],
      "Of the rows that really are ",
      quoted(label),
      ", it finds ",
      h("strong", percent(tpr)),
      precision == null
        ? ": it never gives that answer."
        : [". When it gives that answer, it is right for ", h("strong", percent(precision)), "."],
    ],
    positive != null &&
      auc != null && [
        "Shown one row that is ",
        quoted(label),
        ` and one that is not, it rates the right one higher ${percent(auc)} of the time. A coin would manage 50%.`,
      ],
  ];
}

function amountFacts({ target }, evaluation) {
  const { metrics, baseline } = evaluation;
  return [
    [
      tested(evaluation),
      "it missed ",
      h("bdi", target),
      " by ",
      h("strong", number(metrics.mae)),
      " on average",
      likely("mae", evaluation),
      `. Always guessing the mean would miss by ${number(baseline.metrics.mae)}.`,
    ],
    metrics.r2 > 0 && [
      "It accounts for ",
      h("strong", percent(metrics.r2)),
      " of how the rows differ (R squared).",
    ],
  ];
}
