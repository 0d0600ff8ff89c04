// One experiment: its cells as they end, and then the ranking.

import { readyDatasets } from "../components/dataset-list.js";
import { statusBadge, warnings } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { isUnfinished, jobProgress, unfinishedWork } from "../components/progress.js";
import { region } from "../components/region.js";
import { deleteButton, renameButton, tagBadges } from "../components/resource-actions.js";
import { table } from "../components/table.js";
import { everything, get } from "../lib/api.js";
import { link, whenSettled } from "../lib/dom.js";
import { experimentName, moment, nameOf, protocolName } from "../lib/format.js";
import { describeLearner, loadAlgorithms } from "../lib/learners.js";
import { leadingMetrics, metricTitle, metricValue } from "../lib/metrics.js";
import { rankingPanel } from "../panels/ranking.js";

export async function experimentView(id) {
  const path = `/experiments/${id}`;
  const loadCells = () => everything(`${path}/cells`, {}, { unlisted: false });
  const [experiment, algorithms, datasets] = await Promise.all([
    get(path),
    loadAlgorithms(),
    readyDatasets(),
  ]);
  const names = {
    learners: experiment.learners.map((learner) => describeLearner(learner, algorithms)),
    datasets: experiment.datasets.map(({ dataset }) =>
      nameOf(datasets.find((each) => each.id === dataset) ?? { id: dataset }),
    ),
  };
  const title = experimentName(experiment);
  const consequence = "The evaluations in its cells go with it.";
  const head = {
    title,
    back: ["Experiments", "#/experiments"],
    facts: [
      experiment.protocol && protocolName(experiment.protocol),
      `Started ${moment(experiment.created_at)}`,
      tagBadges(experiment),
    ],
    actions: [
      renameButton(path, experiment),
      deleteButton(path, { name: title, consequence, thenGoTo: "/experiments" }),
    ],
  };

  if (isUnfinished(experiment)) {
    const grid = region(async () => cellsCard(await loadCells(), names));
    grid.classList.add("live");
    return page(head, jobProgress(experiment.job, "Running", whenSettled(grid, grid.reload)), grid);
  }
  const cells = await loadCells();
  const metrics = cells.find((cell) => cell.metrics)?.metrics;
  const { ranking, charts } = metrics ? rankingPanel(path, names.learners, metrics) : {};
  return page(
    head,
    experiment.status !== "succeeded" && unfinishedWork(experiment),
    warnings(experiment.warnings),
    ranking,
    cellsCard(cells, names),
    charts,
  );
}

function cellsCard(cells, names) {
  const byPlace = new Map(cells.map((cell) => [`${cell.dataset_index} ${cell.learner}`, cell]));
  const leading = (cell) => leadingMetrics(cell.metrics)[0];
  function score(cell) {
    if (!cell?.evaluation) return cell ? statusBadge(cell.status) : "–";
    const value = metricValue(leading(cell), cell.metrics[leading(cell)]);
    return link(value, `#/evaluations/${cell.evaluation}`);
  }

  const columns = [
    { title: "Dataset", cell: (dataset) => names.datasets[dataset] },
    ...names.learners.map((title, learner) => ({
      title,
      look: "num",
      cell: (dataset) => score(byPlace.get(`${dataset} ${learner}`)),
    })),
  ];
  const shown = new Set(cells.filter((cell) => cell.metrics).map(leading));
  const note =
    shown.size > 0 && `${[...shown].map(metricTitle).join(", or ")}. Open a cell for more.`;
  const why = (cell) => ({
    message: `${names.learners[cell.learner]} on ${names.datasets[cell.dataset_index]}: ${cell.error.detail}`,
  });
  return card(
    { title: "Each learner on each dataset", note },
    table("Cells", columns, [...names.datasets.keys()]),
    warnings(cells.filter((cell) => cell.status === "failed").map(why)),
  );
}
