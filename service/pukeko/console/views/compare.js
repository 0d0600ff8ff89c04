// Several models side by side, and which of them to trust.

import { chartCard } from "../components/chart.js";
import { datasetOptions, readyDatasets } from "../components/dataset-list.js";
import { field, select } from "../components/fields.js";
import { emptyState, failure, warnings } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { region } from "../components/region.js";
import { table, withNote } from "../components/table.js";
import { choice, remember } from "../lib/address.js";
import { read } from "../lib/api.js";
import { h, link, linkButton } from "../lib/dom.js";
import { duration, modelName, pValue, size, words } from "../lib/format.js";
import { learnerNote, loadAlgorithms } from "../lib/learners.js";
import { leadingMetrics, metricOptions, metricTitle, metricValue } from "../lib/metrics.js";

export async function compareView() {
  const head = { title: "Compare models", back: ["Models", "#/models"] };
  const ids = choice("models")?.split(",") ?? [];
  if (ids.length < 2) {
    const choose = linkButton("Choose models", "#/models", "primary");
    return page(head, emptyState("Nothing to compare yet", "Tick two models or more.", choose));
  }
  const [algorithms, datasets, ...models] = await Promise.all([
    loadAlgorithms(),
    readyDatasets(),
    ...ids.map((id) => read({ path: `/models/${encodeURIComponent(id)}` }, { unlisted: true })),
  ]);
  const entries = new Map(models.map((model) => [model.id, entryOf(model, models, algorithms)]));

  const changed = () => {
    remember({ metric: metric.value, dataset: dataset.value });
    result.reload();
  };
  const metrics = models.find((model) => model.metrics)?.metrics;
  const metric = metrics
    ? select(metricOptions(metrics), choice("metric") ?? leadingMetrics(metrics)[0], changed)
    : select([["", "Default"]]);
  const own = ["", "Their own evaluations"];
  const dataset = select([own, ...datasetOptions(datasets)], choice("dataset"), changed);
  const call = () => ({
    method: "POST",
    path: "/compare",
    body: { models: ids, metric: metric.value || undefined, dataset: dataset.value || undefined },
  });

  const result = region(async () => {
    try {
      return [findings(await read(call()), entries), chartCard(call)];
    } catch (error) {
      if (error.code !== "not_comparable") throw error;
      error.message = withNames(error.message, entries);
      return failure(error, h("p", "Choose that dataset under “Judge them on”."));
    }
  });
  const controls = h("div.fields", field("Metric", metric), field("Judge them on", dataset));
  return page(head, controls, result);
}

/** Namesakes are told apart by the ends of their ids. */
function entryOf(model, models, algorithms) {
  const name = modelName(model);
  const isShared = models.some((other) => other !== model && modelName(other) === name);
  const suffix = isShared ? ` (…${model.id.slice(-4)})` : "";
  return { name: name + suffix, suffix, learner: learnerNote(model, algorithms) };
}

/** The server's sentences call a model "c45 (mod_…)". */
function withNames(text, entries) {
  let named = text;
  for (const [id, { suffix }] of entries) named = named.replaceAll(` (${id})`, suffix);
  return named;
}

function verdict({ test, significant }) {
  if (test === "none") return "Not tested";
  return significant ? h("strong", "Significant") : "May be chance";
}

function findings({ metric, ranking, pairs, recommended, warnings: notices }, entries) {
  const name = (id) => entries.get(id).name;
  const title = (id) => [
    link(name(id), `#/models/${id}`),
    id === recommended.id && h("span.badge.succeeded", "Recommended"),
  ];
  const standings = [
    {
      title: "Model",
      look: "lead",
      cell: ({ id }) => withNote(title(id), entries.get(id).learner),
    },
    { title: metricTitle(metric), look: "num", cell: ({ score }) => metricValue(metric, score) },
    { title: "Size", look: "num", cell: (each) => size(each.size) },
    { title: "Readability", look: "minor", cell: (each) => words(each.readability ?? "–") },
    { title: "Time to fit", look: "num minor", cell: (each) => duration(each.fit_seconds) },
  ];
  const tests = [
    { title: "Pair", cell: ({ a, b }) => [h("bdi", name(a)), " against ", h("bdi", name(b))] },
    { title: "Difference", look: "num", cell: (pair) => metricValue(metric, pair.difference) },
    { title: "p", look: "num", cell: (pair) => (pair.test === "none" ? "–" : pValue(pair.p_value)) },
    { title: "Test", look: "minor", cell: (pair) => words(pair.test) },
    { title: "Verdict", cell: verdict },
  ];
  return [
    h(
      recommended.beats_baseline ? "div.message.good" : "div.message",
      h("strong", "Recommended: ", h("bdi", name(recommended.id))),
      h("p", withNames(recommended.reason, entries)),
    ),
    warnings(notices.map(({ message }) => ({ message: withNames(message, entries) }))),
    card({ title: "Ranking" }, table("Ranking", standings, ranking)),
    card(
      { title: "Are the differences real?", note: "The p-values allow for the number of pairs." },
      table("Pairs", tests, pairs),
    ),
  ];
}
