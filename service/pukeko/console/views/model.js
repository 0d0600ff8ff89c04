// One model: how well it does, what it learnt, and what it says of a row.

import { preloadVega } from "../components/chart.js";
import { datasetOptions, readyDatasets } from "../components/dataset-list.js";
import { ask } from "../components/dialog.js";
import { field, select } from "../components/fields.js";
import { emptyState, warnings } from "../components/messages.js";
import { card, page, tabbed } from "../components/page.js";
import { unfinishedWork } from "../components/progress.js";
import {
  deleteButton,
  exportButton,
  renameButton,
  tagBadges,
} from "../components/resource-actions.js";
import { table } from "../components/table.js";
import { go, href } from "../lib/address.js";
import { change, everything, get } from "../lib/api.js";
import { button, h, link, linkButton } from "../lib/dom.js";
import { duration, modelName, moment, nameOf, protocolName, size } from "../lib/format.js";
import { learnerNote, loadAlgorithms } from "../lib/learners.js";

import { evidencePanel } from "../panels/evidence.js";
import { predictPanel } from "../panels/predict.js";
import { resultsPanel } from "../panels/results.js";
import { structurePanel } from "../panels/structure.js";
import { evaluationTabs } from "./evaluation.js";
import { resultCell } from "./models.js";

// Only an imported network has no learner.
const isNetwork = ({ learner }) => !learner || learner.algorithm === "bayes_net";

export async function modelView(id, tab) {
  preloadVega();
  const path = `/models/${id}`;
  const [model, algorithms, datasets] = await Promise.all([
    get(path),
    loadAlgorithms(),
    readyDatasets(),
  ]);
  const dataset = datasets.find((each) => each.id === model.dataset);
  const isReady = model.status === "succeeded";
  const title = modelName(model);
  const consequence = "Its own evaluation goes with it.";
  const retrain = (text) => model.learner && linkButton(text, href("/train", { from: model.id }));
  const head = {
    title,
    back: ["Models", "#/models"],
    facts: [
      learnerNote(model, algorithms),
      h(
        "span",
        "Predicts ",
        h("strong", h("bdi", model.target)),
        dataset && [" in ", datasetLink(dataset)],
      ),
      model.size && size(model.size),
      model.fit_seconds != null && `Fitted in ${duration(model.fit_seconds)}`,
      tagBadges(model),
    ],
    actions: [
      renameButton(`/models/${model.id}`, model),
      isReady && exportButton(`${path}/export`, formatsOf(model)),
      deleteButton(`/models/${model.id}`, { name: title, consequence, thenGoTo: "/models" }),
      isReady && dataset && linkButton("Compare", `#/datasets/${dataset.id}/models`),
      retrain("Train another"),
    ],
  };
  if (!isReady)
    return page(head, unfinishedWork(model, "Training", retrain("Change the settings")));

  const source = { id: model.evaluation, model, dataset };
  const tabs = [
    ["results", "Results", () => results(source, datasets)],
    ["structure", "Structure", () => structurePanel(model)],
    ...(model.evaluation ? evaluationTabs(source, model.classes) : []),
    ["predict", "Try a row", () => predictPanel(model, dataset, datasets)],
    isNetwork(model) && ["evidence", "Evidence", () => evidencePanel(model)],
  ];
  return page(head, await tabbed(path, tabs, tab));
}

const datasetLink = (dataset) => link(nameOf(dataset), `#/datasets/${dataset.id}`);

const FORMATS = {
  pukeko: "pukeko, to import on another server",
  onnx: "ONNX, to run without pukeko",
  sql: "SQL expression",
  bif: "BIF",
  xmlbif: "XMLBIF",
  joblib: "joblib, a scikit-learn estimator",
};

const formatsOf = ({ formats }) => (formats ?? ["pukeko"]).map((name) => [name, FORMATS[name]]);

async function results(source, datasets) {
  const { model } = source;
  const [own, others] = await Promise.all([
    source.id && get(`/evaluations/${source.id}`),
    everything("/evaluations", { model: model.id }),
  ]);
  const notices = [...model.warnings, ...(own?.warnings ?? [])];
  const advice = "Test it on a dataset to see how well it does.";
  return [
    warnings([...new Map(notices.map((notice) => [notice.message, notice])).values()]),
    own ? resultsPanel(own, source) : emptyState("This model has no evaluation of its own", advice),
    otherTests(
      model,
      others.filter(({ id }) => id !== source.id),
      datasets,
    ),
  ];
}

function otherTests(model, evaluations, datasets) {
  async function test() {
    const list = select(datasetOptions(datasets));
    const call = () => ({
      method: "POST",
      path: `/models/${model.id}/evaluate`,
      body: { dataset: list.value },
    });
    await ask({
      title: "Test on a dataset",
      body: field("Dataset", list, "It needs the target column, and rows the model has not seen."),
      verb: "Test",
      act: async () => go(`/evaluations/${(await change(call())).id}`),
    });
  }

  const title = (each) => each.name ?? protocolName(each.protocol);
  const columns = [
    { title: "Test", cell: (each) => link(title(each), `#/evaluations/${each.id}`) },
    {
      title: "Dataset",
      cell: (each) => datasets.find(({ id }) => id === each.dataset)?.name ?? "–",
    },
    {
      title: "Result",
      look: "num",
      cell: resultCell,
    },
    { title: "Made", look: "num minor", cell: (each) => moment(each.created_at) },
  ];
  return card(
    {
      title: "Tests on other rows",
      note: "Newer rows show whether the model still holds.",
      tools: datasets.length > 0 && button("Test on a dataset", test),
    },
    evaluations.length > 0 && table("Tests on other rows", columns, evaluations),
  );
}
