// One model: how well it does, what it learnt, and what it says of a row.

import { preloadVega } from "../components/chart.js";
import { datasetOptions, likelyDataset, readyDatasets } from "../components/dataset-list.js";
import { ask } from "../components/dialog.js";
import { field, select } from "../components/fields.js";
import { liveList } from "../components/live-list.js";
import { emptyState, warnings } from "../components/messages.js";
import { card, page, tabbed } from "../components/page.js";
import { unfinishedWork } from "../components/progress.js";
import { joined } from "../components/prose.js";
import { deleteButton, renameButton, tagBadges } from "../components/resource-actions.js";
import { may } from "../lib/access.js";
import { go, href } from "../lib/address.js";
import { change, everything, get } from "../lib/api.js";
import { decisionOf } from "../lib/decision.js";
import { button, h, link, linkButton } from "../lib/dom.js";
import { duration, modelName, moment, nameOf, protocolName, size } from "../lib/format.js";
import { learnerNote, loadAlgorithms } from "../lib/learners.js";
import { driftPanel } from "../panels/drift.js";
import { effectsPanel } from "../panels/effects.js";
import { evidencePanel } from "../panels/evidence.js";
import { exportsPanel } from "../panels/exports.js";
import { predictPanel } from "../panels/predict.js";
import { resultsPanel } from "../panels/results.js";
import { scoringPanel } from "../panels/scoring.js";
import { structurePanel } from "../panels/structure.js";
import { noticesOf, summaryPanel } from "../panels/summary.js";
import { evaluationTabs, ruledTab } from "./evaluation.js";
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
  const aliases = await everything("/aliases", { model: model.id });
  const dataset = datasets.find((each) => each.id === model.dataset);
  const isReady = model.status === "succeeded";
  const title = modelName(model);
  const consequence = "Its own evaluation goes with it.";
  const retrain = (text) =>
    model.learner && may("write") && linkButton(text, href("/train", { from: model.id }));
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
      aliases.length > 0 && h("span", "In production as ", joined(aliases.map(aliasLink))),
      tagBadges(model),
    ],
    actions: [
      renameButton(`/models/${model.id}`, model),
      deleteButton(`/models/${model.id}`, { name: title, consequence, thenGoTo: "/models" }),
      isReady && dataset && linkButton("Compare", `#/datasets/${dataset.id}/models`),
      retrain("Train another"),
      isReady &&
        may("write") &&
        linkButton("Put in production", href("/promote", { model: model.id }), "primary"),
    ],
  };
  if (!isReady)
    return page(head, unfinishedWork(model, "Training", retrain("Change the settings")));

  const source = { id: model.evaluation, model, dataset, decision: decisionOf(model) };
  const tabs = [
    ruledTab(source, "summary", "Summary", "figures", () => summaryPanel(source, aliases)),
    ruledTab(source, "results", "Results", "figures", () => results(source, datasets)),
    ...(model.evaluation ? evaluationTabs(source, model.classes) : []),
    ["effects", "Effects", () => effectsPanel(model)],
    ["structure", "Structure", () => structurePanel(model)],
    ruledTab(source, "predict", "Try a row", "here", () => predictPanel(source)),
    ruledTab(source, "score", "Predict a dataset", "here", () =>
      scoringPanel({ ...source, datasets }),
    ),
    ruledTab(source, "drift", "Drift", "figures", () => driftPanel(model, datasets)),
    isNetwork(model) && ["evidence", "Evidence", () => evidencePanel(model)],
    ruledTab(source, "export", "Export", "export", () => exportsPanel(model)),
  ];
  // Whoever chose a learner has come for its figures.
  const first = model.learner?.algorithm === "auto" ? "summary" : "results";
  return page(head, await tabbed(path, tabs, tab ?? first));
}

const aliasLink = ({ name }) => link(name, `#/aliases/${name}`);
const datasetLink = (dataset) => link(nameOf(dataset), `#/datasets/${dataset.id}`);

async function results(source, datasets) {
  const { model } = source;
  const [own, others] = await Promise.all([
    source.id && get(`/evaluations/${source.id}`),
    otherTests(model, datasets),
  ]);
  const advice = "Test it on a dataset to see how well it does.";
  return [
    warnings(noticesOf(model, own)),
    own ? resultsPanel(own, source) : emptyState("This model has no evaluation of its own", advice),
    others,
    may("write") && model.learner && source.dataset && sweepCard(model),
  ];
}

const sweepCard = ({ id }) =>
  card({
    title: "Could it do better?",
    note: "A sweep shows whether it overfits, and whether more rows would help.",
    tools: linkButton("Sweep a parameter", href("/sweeps/new", { from: id })),
  });

async function otherTests(model, datasets) {
  async function test() {
    const list = select(datasetOptions(datasets), likelyDataset(datasets).id);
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
      tools: may("write") && datasets.length > 0 && button("Test on a dataset", test),
    },
    await liveList({
      label: "Tests on other rows",
      columns,
      path: "/evaluations",
      query: { model: model.id },
      prepare: (evaluations) => evaluations.filter(({ id }) => id !== model.evaluation),
      empty: null,
    }),
  );
}
