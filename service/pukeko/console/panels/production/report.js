// A report on rows that a model has met: a verdict, its figures, and the drift of each column.

import { meter } from "../../components/bars.js";
import { warnings } from "../../components/messages.js";
import { card, stat } from "../../components/page.js";
import { finding, quotedList } from "../../components/prose.js";
import { table, withNote } from "../../components/table.js";
import { lookUp } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, counted, fixed, percent } from "../../lib/format.js";
import { metricRange, metricInWords, metricValue } from "../../lib/metrics.js";

const MAX_COLUMNS = 15;
const MAX_NAMED = 3;
// The verdict and the table of columns tell of these.
const TOLD = [
  "column_drifted",
  "answers_drifted",
  "worse_than_estimated",
  "worse_than_tested",
  "not_logging",
];

export const drifted = ({ columns }) => columns.filter((column) => column.drifted);

export const headlineOf = ({ estimated }) => ("accuracy" in estimated ? "accuracy" : "rmse");

/**
 * rows: a title and a note for their count. periods: the reports on parts of them, oldest first.
 * isRuled: a threshold or costs gave the answers, unlike those of the test. next: the step to offer.
 */
export async function reportCards(report, model, options) {
  const {
    title,
    rows: [noun, note],
    periods = [],
    isRuled,
    next,
  } = options;
  const { estimated, measured } = report;
  const test = model.evaluation && (await lookUp(`/evaluations/${model.evaluation}`));
  const metric = headlineOf(report);
  const figure = (name) =>
    measured?.metrics[name] != null &&
    stat(
      `Measured ${metricInWords(name)}`,
      metricValue(name, measured.metrics[name]),
      metricRange(name, measured.intervals[name]),
      !isRuled &&
        test?.metrics[name] != null &&
        `${metricValue(name, test.metrics[name])} in its test`,
    );
  const figures = h(
    "dl.stats",
    stat(noun, count(report.rows), note),
    estimated.accuracy != null &&
      stat("Estimated accuracy", percent(estimated.accuracy), "From its probabilities alone"),
    figure(metric),
    figure(metric === "rmse" ? "mae" : "cost"),
  );
  return [
    card({ title }, verdict(report, periods, next), figures),
    warnings(report.warnings.filter(({ code }) => !TOLD.includes(code))),
    driftCard(report),
  ];
}

const has = (report, wanted) => report.warnings.some(({ code }) => code === wanted);

function verdict(report, periods, next) {
  // A long quiet past can hide a change in the latest period. Outcomes come later than their rows.
  const lastMeasured = periods.findLast(({ measured }) => measured);
  for (const [trouble, latest] of [
    [worseThanExpected, lastMeasured],
    [worseThanTested, lastMeasured],
    [hasDrifted, periods.at(-1)],
  ]) {
    const [found, lately] = [report, latest].map((own) => own && trouble(own));
    if (!found && !lately) continue;
    const [tone, headline, text] = found || lately;
    return finding(tone, found ? headline : `${headline} of late`, h("p", text), next);
  }
  if (has(report, "no_reference")) return finding("", "Drift cannot be judged for this model");
  if (has(report, "few_rows")) return finding("", "There are too few rows to tell much");
  const unknown = !report.measured && [
    h("p", "Whether its answers are right is not known without outcomes."),
    next,
  ];
  return finding("good", "The rows look like those that it learnt from", unknown);
}

const worseThanExpected = (report) =>
  has(report, "worse_than_estimated") && [
    "error",
    "It does worse than it expects",
    "The outcomes are worse than its probabilities imply, so what it learnt no longer holds.",
  ];

const worseThanTested = (report) =>
  has(report, "worse_than_tested") && [
    "error",
    "It does worse than in its test",
    "It misses the outcomes by more than it missed its test rows, and beyond chance.",
  ];

function hasDrifted(report) {
  const names = drifted(report).map(({ name }) => name);
  if (!names.length && !report.predictions.drifted) return null;
  const text = [
    "The change is in ",
    names.length ? quotedList(names, MAX_NAMED) : "its answers",
    report.measured
      ? ". See below what the outcomes show."
      : ". Only outcomes can show how much that matters.",
  ];
  return ["warning", "The rows have drifted from its training", text];
}

function driftCard({ columns, predictions }) {
  const hidden = columns.slice(MAX_COLUMNS);
  const lines = [...columns.slice(0, MAX_COLUMNS), { ...predictions, name: null }];
  const furthest = Math.max(0.2, ...lines.map(({ distance }) => distance));
  const state = (line) =>
    h(`span.badge.${line.drifted ? "failed" : "succeeded"}`, line.drifted ? "Drifted" : "Steady");
  const parts = [
    {
      title: "Column",
      cell: ({ name, change }) =>
        withNote(name == null ? h("em", "The answers") : h("bdi", name), change),
    },
    { title: "State", cell: state },
    {
      title: "Distance",
      look: "minor",
      cell: ({ distance }) => h("span.gauge", meter(distance / furthest), fixed(distance)),
    },
    { title: "Missing", look: "num minor", cell: ({ missing }) => percent(missing) },
    { title: "Unseen", look: "num minor", cell: ({ unseen }) => percent(unseen) },
  ];
  return card(
    {
      title: "Drift",
      note: "How far each column has moved from the training rows, from 0 to 1. Worst first.",
    },
    table("Drift", parts, lines),
    hidden.length > 0 &&
      h(
        "p.note",
        `and ${counted(hidden.length, "more column")}, of which ${drifted({ columns: hidden }).length} drifted`,
      ),
  );
}
