// How a stored dataset differs from the rows that a model learnt from.

import { datasetOptions, noDatasets } from "../components/dataset-list.js";
import { requiredSelect, wideField } from "../components/fields.js";
import { notice } from "../components/messages.js";
import { card } from "../components/page.js";
import { quoted } from "../components/prose.js";
import { region } from "../components/region.js";
import { may } from "../lib/access.js";
import { choice, href, remember } from "../lib/address.js";
import { read, showCall } from "../lib/api.js";
import { h, linkButton } from "../lib/dom.js";
import { count, nameOf } from "../lib/format.js";
import { reportCards } from "./production/report.js";

export function driftPanel(model, datasets) {
  if (!datasets.length) return noDatasets();
  const list = requiredSelect(datasetOptions(datasets), choice("dataset"), (dataset) => {
    remember({ dataset });
    report.reload();
  });
  const report = region(async () => {
    const dataset = datasets.find(({ id }) => id === list.value);
    const body = { dataset: dataset?.id ?? "DATASET" };
    const call = { method: "POST", path: `/models/${model.id}/drift`, body };
    if (dataset) return reportOn(dataset, model, await read(call));
    showCall(call);
    return choice("dataset") && notice("The dataset of this link is no longer here.");
  });
  const note = [
    "See whether newer rows are like those that it learnt from. If they have ",
    quoted(model.target),
    ", it is also scored on them.",
  ];
  return [
    card(
      { title: "Other rows against its training", note },
      h("div.fields", wideField("Dataset", list)),
    ),
    report,
  ];
}

async function reportOn(dataset, model, report) {
  const { measured } = report;
  const again = href("/train", { from: model.id, dataset: dataset.id });
  return [
    dataset.id === model.dataset &&
      notice("It learnt from these very rows, so they cannot drift, and its scores flatter it."),
    await reportCards(report, model, {
      title: h("bdi", nameOf(dataset)),
      rows: ["Rows", `${measured ? count(measured.rows) : "None"} with an outcome`],
      next: measured && model.learner && may("write") && linkButton("Train on these rows", again),
    }),
  ];
}
