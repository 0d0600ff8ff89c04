// An evaluation in figures.

import { chartCard } from "../components/chart.js";
import { card, columns, disclosure, stat } from "../components/page.js";
import { quoted } from "../components/prose.js";
import { table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { count, counted, fixed, percent, protocolName } from "../lib/format.js";
import { leadingMetrics, metricRange, metricTitle, metricValue } from "../lib/metrics.js";
import { confusionExplorer, MAX_CLASSES_AT_A_GLANCE } from "./confusion.js";

export function resultsPanel(evaluation, source) {
  const { id, protocol, rows, classes, metrics, baseline } = evaluation;
  const interval = (name) => metricRange(name, evaluation.intervals[name]);
  const floor = (name) => metricValue(name, baseline.metrics[name]);
  const tile = (name) =>
    stat(
      metricTitle(name),
      metricValue(name, metrics[name]),
      interval(name),
      baseline.metrics[name] != null && `Baseline ${floor(name)}`,
    );
  const every = [
    { title: "Metric", cell: metricTitle },
    { title: "Value", look: "num", cell: (name) => metricValue(name, metrics[name]) },
    { title: "95% interval", look: "num", cell: (name) => interval(name) ?? "–" },
    { title: "Baseline", look: "num", cell: floor },
  ];
  const note = [
    `${protocolName(protocol)}, over ${counted(rows, "row")}. Ranges are 95% intervals. `,
    "The baseline always answers ",
    baseline.label == null ? "the mean." : [quoted(baseline.label), "."],
  ];
  const summary = card(
    { title: "How well it does", note },
    h("dl.stats", leadingMetrics(metrics).map(tile)),
    disclosure("All metrics", table("All metrics", every, Object.keys(metrics))),
  );
  if (!classes.length)
    return [summary, chartCard(() => ({ path: `/evaluations/${id}/residuals` }))];
  const { matrix, pickedRows } = confusionExplorer(evaluation, source);
  if (classes.length > MAX_CLASSES_AT_A_GLANCE)
    return [summary, matrix, pickedRows, byClass(evaluation)];
  return [summary, columns(matrix, byClass(evaluation)), pickedRows];
}

function byClass({ classes, per_class: measures }) {
  const measure = (title, name, write) => ({
    title,
    look: "num",
    cell: (label) => write(measures[label]?.[name]),
  });
  const parts = [
    { title: "Class", look: "datum", cell: (label) => label },
    measure("Rows", "support", count),
    measure("Recall", "tpr", percent),
    measure("Precision", "precision", percent),
    measure("F1", "f", fixed),
    measure("AUC", "auc", fixed),
  ];
  const note = "Recall is how much of a class is found; precision, how often that answer is right.";
  return card({ title: "By class", note }, table("By class", parts, classes));
}
