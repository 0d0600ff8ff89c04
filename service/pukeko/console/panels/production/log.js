// Taking rows out of an alias's log: as a dataset, or for good.

import { ask } from "../../components/dialog.js";
import { actionForm, checkbox, field, labelled, select } from "../../components/fields.js";
import { card } from "../../components/page.js";
import { isUnfinished } from "../../components/progress.js";
import { finding } from "../../components/prose.js";
import { go } from "../../lib/address.js";
import { change, read, showCall } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { ApiError } from "../../lib/problems.js";
import { stretchField } from "./stretch.js";

const WAIT_SECONDS = 30;

export const logPanel = (alias) => [datasetCard(alias), eraseCard(alias)];

export const logDatasetCall = ({ name }, body) => ({
  method: "POST",
  path: `/aliases/${name}/dataset`,
  body,
});

/** The dataset, once it is made. The wait outlives the view, so that what follows it is done too. */
export async function logDataset(alias, body) {
  let dataset = await change(logDatasetCall(alias, body));
  while (isUnfinished(dataset)) {
    const call = { path: `/datasets/${dataset.id}`, query: { wait: WAIT_SECONDS } };
    dataset = await read(call, { lasting: true, unlisted: true });
  }
  if (dataset.status !== "succeeded")
    throw new ApiError(dataset.error ?? { detail: "Reading the log was cancelled." });
  return dataset;
}

function datasetCard(alias) {
  const stretch = stretchField();
  const [outcomes, answers] = [checkbox(), checkbox({ checked: true })];
  const call = () =>
    logDatasetCall(alias, {
      since: stretch.since(),
      with_outcomes: outcomes.checked,
      with_predictions: answers.checked,
    });
  const form = actionForm({
    body: [
      h("div.fields", field("Logged rows", stretch.control)),
      labelled(outcomes, "Only the rows that have an outcome"),
      labelled(answers, "Add each prediction's id, time and answer"),
    ],
    verb: "Make a dataset",
    act: async () => go(`/datasets/${(await change(call())).id}/rows`),
  });
  form.addEventListener("change", () => showCall(call()));
  showCall(call());
  return card(
    { title: "The log as a dataset", note: "To read, to export, or to train any model on." },
    form,
  );
}

function eraseCard({ name, key }) {
  const keys = h("textarea", { rows: 3, required: true });
  const day = h("input", { type: "date", required: true });
  const listed = () =>
    keys.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  const ways = [
    key && {
      title: "Rows by their key",
      control: field("Keys", keys, "One on each line."),
      query: () => ({ key: listed() }),
      told: () => `the rows of ${counted(listed().length, "key")}`,
    },
    {
      title: "Old rows",
      control: field("Logged before", day, "In UTC."),
      query: () => ({ until: day.value }),
      told: () => `every row logged before ${day.value}`,
    },
    { title: "Every row", query: () => ({}), told: () => "the whole log" },
  ].filter(Boolean);
  const place = h("div.contents");
  const way = () => ways[which.selectedIndex];
  const which = select(
    ways.map(({ title }) => title),
    null,
    () => fill(place, way().control),
  );
  fill(place, way().control);
  const result = h("div.region", { role: "status" });

  async function erase() {
    const { erased } = await change({
      method: "DELETE",
      path: `/aliases/${name}/log`,
      query: way().query(),
    });
    fill(result, finding("", `${counted(erased, "prediction")} erased`));
  }
  const form = actionForm({
    body: h("div.fields", field("What to erase", which), place),
    verb: "Erase…",
    look: "",
    async act() {
      // With no key in the query, the call would erase everything.
      if (keys.isConnected && !listed().length)
        throw new ApiError({ detail: "Type at least one key." });
      const body = h("p", "Their outcomes go too. This cannot be undone.");
      ask({ title: `Erase ${way().told()}?`, body, verb: "Erase", look: "danger", act: erase });
    },
  });
  return card(
    {
      title: "Erase rows",
      note: "Datasets and backups that were made from the log stay as they are.",
    },
    form,
    result,
  );
}
