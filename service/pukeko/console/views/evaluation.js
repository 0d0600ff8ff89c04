// An evaluation by itself: a test on other rows, or a cell of an experiment.

import { MAX_CLASSES_WITH_COSTS } from "../components/cost-editor.js";
import { readyDatasets } from "../components/dataset-list.js";
import { warnings } from "../components/messages.js";
import { page, tabbed } from "../components/page.js";
import { unfinishedWork } from "../components/progress.js";
import { deleteButton, renameButton } from "../components/resource-actions.js";
import { ruleNotice } from "../components/rule.js";
import { get, lookUp } from "../lib/api.js";
import { decisionOf } from "../lib/decision.js";
import { h, link } from "../lib/dom.js";
import { modelName, nameOf, protocolName } from "../lib/format.js";
import { describeLearner, loadAlgorithms } from "../lib/learners.js";
import { costsPanel } from "../panels/costs.js";
import { curvesPanel } from "../panels/curves.js";
import { resultsPanel } from "../panels/results.js";
import { slicesPanel } from "../panels/slices.js";

/** A tab that names the rule in force above its content. `reach` is as for `ruleNotice`. */
export const ruledTab = ({ model, decision }, name, title, reach, show) => [
  name,
  title,
  async () => [model?.classes.length > 0 && ruleNotice(decision, reach), await show()],
];

/** source: the evaluation's `id`, a `decision`, and the `model` and `dataset` if they exist. */
export function evaluationTabs(source, classes) {
  const reach = classes.length > MAX_CLASSES_WITH_COSTS ? "figures" : "elsewhere";
  return [
    ruledTab(source, "slices", "Slices", "figures", () => slicesPanel(source)),
    classes.length > 0 && ["curves", "Curves", () => curvesPanel(source)],
    classes.length > 0 && ruledTab(source, "costs", "Costs", reach, () => costsPanel(source)),
  ];
}

export async function evaluationView(id, tab) {
  const path = `/evaluations/${id}`;
  const [evaluation, algorithms, datasets] = await Promise.all([
    get(path),
    loadAlgorithms(),
    readyDatasets(),
  ]);
  const model = evaluation.model && (await lookUp(`/models/${evaluation.model}`));
  const dataset = datasets.find((each) => each.id === evaluation.dataset);
  const title =
    evaluation.name ?? (evaluation.protocol ? protocolName(evaluation.protocol) : "Evaluation");
  const thenGoTo = model ? `/models/${model.id}` : "/models";
  const head = {
    title,
    back: [model ? modelName(model) : "Models", `#${thenGoTo}`],
    facts: [
      evaluation.learner && describeLearner(evaluation.learner, algorithms),
      dataset && h("span", "On ", link(nameOf(dataset), `#/datasets/${dataset.id}`)),
    ],
    actions: [
      renameButton(path, evaluation),
      deleteButton(path, { name: title, consequence: "The model stays.", thenGoTo }),
    ],
  };
  if (evaluation.status !== "succeeded") return page(head, unfinishedWork(evaluation, "Testing"));
  const source = { id, model, dataset, decision: decisionOf(model ?? evaluation) };
  const results = () => [warnings(evaluation.warnings), resultsPanel(evaluation, source)];
  const tabs = [
    ruledTab(source, "results", "Results", "figures", results),
    ...evaluationTabs(source, evaluation.classes),
  ];
  return page(head, await tabbed(path, tabs, tab));
}
