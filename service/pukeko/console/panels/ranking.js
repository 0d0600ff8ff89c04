// An experiment's learners, ranked by their success and, as far as they matter, their speed,
// memory and readability.

import { chartCard } from "../components/chart.js";
import { field, select } from "../components/fields.js";
import { warnings } from "../components/messages.js";
import { card } from "../components/page.js";
import { region } from "../components/region.js";
import { exportButton } from "../components/resource-actions.js";
import { table } from "../components/table.js";
import { choice, remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { fill, h, whenSettled } from "../lib/dom.js";
import { fixed, number, pValue } from "../lib/format.js";
import { metricOptions, metricTitle, metricValue } from "../lib/metrics.js";

const LEVEL = 0.05;
const WEIGHTS = { time_weight: "speed", memory_weight: "memory", readability_weight: "readability" };
const FORMATS = [
  ["csv", "CSV"],
  ["markdown", "Markdown"],
];

export function rankingPanel(experimentPath, learners, metrics) {
  const path = `${experimentPath}/ranking`;
  const metric = select([["", "Overall"], ...metricOptions(metrics)], choice("metric"));
  const baseline = select(
    learners.map((name, at) => [`${at}`, name]),
    choice("baseline"),
  );
  const weights = Object.entries(WEIGHTS).map(([name, count]) => {
    const slider = h("input", { type: "range", min: 0, max: 2, step: 0.1 });
    slider.value = choice(name) ?? 0;
    return { name, count, slider };
  });
  const formula = h("p.note");
  const term = ({ slider, count }) => ` + ${slider.value} × ${count}`;
  const showWeights = () => fill(formula, `Z = success${weights.map(term).join("")}`);
  const query = () => ({
    metric: metric.value,
    ...Object.fromEntries(weights.map(({ name, slider }) => [name, slider.value])),
    baseline: baseline.value,
  });

  const standings = region(async () => findings(await get(path, query()), learners));
  const charts = ["frontier", "critical_difference", "z"].map((chart) =>
    chartCard(() => ({ path, query: { ...query(), chart } })),
  );
  const controls = h(
    "div.fields",
    field("Metric", metric),
    field("Count wins against", baseline),
    weights.map(({ count, slider }) => field(`How much ${count} matters`, slider)),
  );
  const update = () => {
    remember(query());
    for (const part of [standings, ...charts]) part.reload();
  };
  controls.addEventListener("input", showWeights);
  controls.addEventListener("input", whenSettled(controls, update));
  showWeights();
  const tools = exportButton(path, FORMATS, { query });
  return { ranking: card({ title: "Ranking", tools }, controls, formula, standings), charts };
}

function findings({ metric, baseline, items, friedman, warnings: notices }, learners) {
  const record = (item) =>
    item.learner === baseline ? "–" : `${item.wins} / ${item.ties} / ${item.losses}`;
  const columns = [
    { title: "Learner", cell: (item) => learners[item.learner] },
    { title: "Z", look: "num", cell: (item) => h("strong", fixed(item.z)) },
    { title: metricTitle(metric), look: "num", cell: (item) => metricValue(metric, item.mean) },
    { title: "Mean rank", look: "num minor", cell: (item) => number(item.mean_rank) },
    { title: "Success", look: "num minor", cell: (item) => fixed(item.success_rank) },
    { title: "Speed", look: "num minor", cell: (item) => fixed(item.time_rank) },
    { title: "Memory", look: "num minor", cell: (item) => fixed(item.memory_rank) },
    { title: "Readability", look: "num minor", cell: (item) => fixed(item.readability_rank) },
    { title: "Wins / ties / losses", look: "num", cell: record },
  ];
  const scale = "Success, speed, memory and readability run from 0, always worst, to 1, always best. ";
  return [
    table("Ranking", columns, items),
    h("p.note", scale, verdict(friedman)),
    warnings(notices),
  ];
}

function verdict({ p_value: p, critical_difference: difference }) {
  if (p == null) return "It takes two learners and two datasets to test the ranks.";
  const test = `Friedman's test gives a p-value of ${pValue(p)}`;
  return p < LEVEL
    ? `${test}: mean ranks more than ${number(difference)} apart really differ.`
    : `${test}, so the differences in rank may be chance.`;
}
