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
import { cellsCard } from "./cells.js";

const LEVEL = 0.05;
const WEIGHTS = {
  time_weight: "speed",
  memory_weight: "memory",
  readability_weight: "readability",
};
const OVERALL =
  "Overall is the mean of accuracy, F1, and the true positive and true negative rates; for a number it is R squared. ";
const SCALE =
  "Success, speed, memory and readability are mean ranks too, from 0 for always last to 1 for always first. ";
const FORMATS = [
  ["csv", "CSV"],
  ["markdown", "Markdown"],
];

/** The table, the grid and the charts, which all go by one order. */
export function rankingPanel(experimentPath, names, cells) {
  const path = `${experimentPath}/ranking`;
  const { learners } = names;
  const metrics = Object.assign({ overall: null }, ...cells.map((cell) => cell.metrics));
  const metric = select(metricOptions(metrics), choice("metric"));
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
    scale: "places",
    ...Object.fromEntries(weights.map(({ name, slider }) => [name, slider.value])),
    baseline: baseline.value,
  });

  let ranking = null;
  const standings = region(async () => findings(await (ranking = get(path, query())), learners));
  const grid = region(async () => cellsCard(cells, names, await ranking.catch(() => null)));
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
    remember({ ...query(), scale: null });
    for (const part of [standings, grid, ...charts]) part.reload();
  };
  controls.addEventListener("input", showWeights);
  controls.addEventListener("input", whenSettled(controls, update));
  showWeights();
  const tools = exportButton(path, FORMATS, { query });
  return [card({ title: "Ranking", tools }, controls, formula, standings), grid, charts];
}

function findings(ranking, learners) {
  const { metric, baseline, items, friedman, warnings: notices } = ranking;
  const record = (item) =>
    item.learner === baseline ? "–" : `${item.wins} / ${item.ties} / ${item.losses}`;
  const columns = [
    { title: "Learner", look: "lead", cell: (item) => learners[item.learner] },
    { title: "Z", look: "num", cell: (item) => h("strong", fixed(item.z)) },
    { title: "Mean rank", look: "num", cell: (item) => number(item.mean_rank) },
    {
      title: `${metricTitle(metric)}, mean`,
      look: "num minor",
      cell: (item) => metricValue(metric, item.mean),
    },
    { title: "Success", look: "num minor", cell: (item) => fixed(item.success_rank) },
    { title: "Speed", look: "num minor", cell: (item) => fixed(item.time_rank) },
    { title: "Memory", look: "num minor", cell: (item) => fixed(item.memory_rank) },
    { title: "Readability", look: "num minor", cell: (item) => fixed(item.readability_rank) },
    { title: "Wins / ties / losses", look: "num", cell: record },
  ];
  return [
    items[0].z != null && h("p", order(ranking, learners)),
    table("Ranking", columns, items),
    h("p.note", metric === "overall" && OVERALL, SCALE, verdict(friedman)),
    warnings(notices),
  ];
}

function order(ranking, learners) {
  const { metric, items } = ranking;
  const leaders = items.filter(({ z }) => fixed(z) === fixed(items[0].z));
  const named = leaders.map(({ learner }, at) => [
    at > 0 && " and ",
    h("strong", h("bdi", learners[learner])),
  ]);
  const lead = [named, leaders.length > 1 ? " share the lead. " : " leads. "];
  const ranked = `On each dataset the learners are ranked by “${metricTitle(metric)}”. `;
  return Object.keys(WEIGHTS).some((name) => ranking[name] > 0)
    ? [
        lead,
        ranked,
        "The order is by Z, which also weighs what the sliders say. Only the chart of critical differences ignores them.",
      ]
    : [
        lead,
        ranked,
        "The table, the grid and the charts go by the mean rank, so that no one dataset outweighs the others.",
      ];
}

function verdict({ p_value: p, critical_difference: difference }) {
  if (p == null) return "It takes two learners and two datasets to test the ranks.";
  const test = `Friedman's test gives a p-value of ${pValue(p)}`;
  return p < LEVEL
    ? `${test}: mean ranks more than ${number(difference)} apart really differ.`
    : `${test}, so the differences in rank may be chance.`;
}
