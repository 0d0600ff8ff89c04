// One sweep: the training and test scores at each value, and what they say.

import { chartCard, preloadVega } from "../components/chart.js";
import { warnings } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { unfinishedWork } from "../components/progress.js";
import { finding } from "../components/prose.js";
import { deleteButton, renameButton, tagBadges } from "../components/resource-actions.js";
import { table, withNote } from "../components/table.js";
import { get } from "../lib/api.js";
import { h, link } from "../lib/dom.js";
import { count, counted, duration, percent, protocolName, size, sweepName } from "../lib/format.js";
import { describeLearner, loadAlgorithms } from "../lib/learners.js";
import { metricRange, metricTitle, metricValue } from "../lib/metrics.js";
import { nameBehind } from "../lib/names.js";

export function valueText({ parameter }, value) {
  if (parameter === "rows")
    return value > 1 ? counted(value, "row") : `${percent(value)} of the rows`;
  if (value === null) return "Default";
  return value.algorithm ?? (Array.isArray(value) ? value.join(", ") : `${value}`);
}

export async function sweepView(id) {
  preloadVega();
  const path = `/sweeps/${id}`;
  const [sweep, algorithms] = await Promise.all([get(path), loadAlgorithms()]);
  const [title, dataset] = [sweepName(sweep), await nameBehind(sweep.dataset)];
  const head = {
    title,
    back: ["Sweeps", "#/sweeps"],
    facts: [
      describeLearner(sweep.learner, algorithms),
      dataset && h("span", "On ", link(dataset, `#/datasets/${sweep.dataset}`)),
      protocolName(sweep.protocol),
      tagBadges(sweep),
    ],
    actions: [
      renameButton(path, sweep),
      deleteButton(path, { name: title, consequence: "The dataset stays.", thenGoTo: "/sweeps" }),
    ],
  };
  if (sweep.status !== "succeeded") return page(head, unfinishedWork(sweep, "Sweeping"));
  return page(
    head,
    reading(sweep),
    warnings(sweep.warnings),
    chartCard(() => ({ path })),
    pointsCard(sweep),
  );
}

const isBest = ({ best }, { value }) => JSON.stringify(value) === JSON.stringify(best);
const covers = ({ interval }, score) => interval && interval[0] <= score && score <= interval[1];

function reading(sweep) {
  const { parameter, metric, points } = sweep;
  const best = points.find((point) => isBest(sweep, point));
  if (best.test == null)
    return finding("warning", `${metricTitle(metric)} is undefined on these rows`);
  const score = (value) => metricValue(metric, value);
  const close = points.filter((point) => point !== best && covers(best, point.test));
  const others = new Intl.ListFormat("en-GB").format(
    close.map(({ value }) => `${valueText(sweep, value)}`),
  );
  const about = close.length > 0 && `${others} did as well, within its 95% interval. `;
  if (parameter !== "rows") {
    const caveat =
      "Having been chosen on these rows, the best score is a little optimistic. The learner “tuned” gives an honest one.";
    return finding(
      "",
      `The best value is ${valueText(sweep, best.value)}, which scores ${score(best.test)}`,
      h("p", about, caveat),
    );
  }
  const bySize = points.toSorted((a, b) => a.training_rows - b.training_rows);
  const most = bySize.at(-1);
  const half = bySize.findLast((point) => point.training_rows <= 0.55 * most.training_rows);
  if (!half || !most.interval)
    return finding("", `With the most rows it scores ${score(most.test)}`);
  const gains = best !== half && !covers(most, half.test);
  const told = `From ${counted(Math.round(half.training_rows), "row")} to ${count(Math.round(most.training_rows))}, its score goes from ${score(half.test)} to ${score(most.test)}.`;
  return gains
    ? finding("good", "More rows are likely to help", h("p", told))
    : finding("", "There is no clear gain from more rows", h("p", told, " That is within chance."));
}

function pointsCard(sweep) {
  const { metric, parameter, points } = sweep;
  const value = (point) => [
    valueText(sweep, point.value),
    " ",
    isBest(sweep, point) && h("span.badge.succeeded", "Best"),
  ];
  const columns = [
    { title: parameter, cell: value },
    {
      title: "On test rows",
      look: "num",
      cell: ({ test, interval }) =>
        withNote(metricValue(metric, test), metricRange(metric, interval)),
    },
    { title: "On training rows", look: "num", cell: ({ train }) => metricValue(metric, train) },
    { title: "Size", look: "num minor", cell: (point) => size(point.size) },
    { title: "Time to fit", look: "num minor", cell: (point) => duration(point.fit_seconds) },
  ];
  const note = "A wide gap between the two scores is overfitting. Ranges are 95% intervals.";
  return card(
    { title: `${metricTitle(metric)} at each value`, note },
    table("Scores", columns, points),
  );
}
