// One experiment: its cells as they end, and then the ranking.

import { readyDatasets } from "../components/dataset-list.js";
import { warnings } from "../components/messages.js";
import { page } from "../components/page.js";
import { isUnfinished, jobProgress, unfinishedWork } from "../components/progress.js";
import { region } from "../components/region.js";
import { deleteButton, renameButton, tagBadges } from "../components/resource-actions.js";
import { everything, get } from "../lib/api.js";
import { whenSettled } from "../lib/dom.js";
import { experimentName, moment, nameOf, protocolName } from "../lib/format.js";
import { describeLearner, loadAlgorithms } from "../lib/learners.js";
import { cellsCard } from "../panels/cells.js";
import { rankingPanel } from "../panels/ranking.js";

export async function experimentView(id) {
  const path = `/experiments/${id}`;
  const loadCells = () => everything(`${path}/cells`, {}, { unlisted: false });
  const [experiment, algorithms, datasets] = await Promise.all([
    get(path),
    loadAlgorithms(),
    readyDatasets(),
  ]);
  // Where all the targets are numbers, the learners had their defaults for that.
  const task = experiment.datasets.every((each) => each.task === "regression")
    ? "regression"
    : undefined;
  const names = {
    learners: experiment.learners.map((learner) => describeLearner(learner, algorithms, task)),
    datasets: datasetNames(experiment, datasets),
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
  return page(
    head,
    experiment.status !== "succeeded" && unfinishedWork(experiment),
    warnings(experiment.warnings),
    cells.some((cell) => cell.metrics) ? rankingPanel(path, names, cells) : cellsCard(cells, names),
  );
}

/** A dataset that is in it twice is told apart by its target. */
function datasetNames(experiment, datasets) {
  return experiment.datasets.map(({ dataset: id, target }, at) => {
    const dataset = datasets.find((each) => each.id === id);
    const then = experiment.dataset_names[at];
    if (!dataset) return then.includes(id) ? "A deleted dataset" : `${then} (deleted)`;
    const isRepeated = experiment.datasets.filter((each) => each.dataset === id).length > 1;
    return nameOf(dataset) + (isRepeated && target ? ` (${target})` : "");
  });
}
