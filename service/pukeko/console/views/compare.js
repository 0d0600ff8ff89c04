// Several models side by side, and which of them to trust.

import { chartCard } from "../components/chart.js";
import { datasetOptions, readyDatasets } from "../components/dataset-list.js";
import { field, select, wideField } from "../components/fields.js";
import { emptyState, failure, notice, told, warnings } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { quoted, quotedList } from "../components/prose.js";
import { region } from "../components/region.js";
import { table, withNote } from "../components/table.js";
import { choice, href, remember } from "../lib/address.js";
import { lookUp, read } from "../lib/api.js";
import { button, fill, h, link, linkButton } from "../lib/dom.js";
import { counted, duration, modelName, pValue, size, words } from "../lib/format.js";
import { learnerNote, loadAlgorithms } from "../lib/learners.js";
import { leadingMetrics, metricOptions, metricTitle, metricValue } from "../lib/metrics.js";

export const MAX_COMPARED = 20;

export async function compareView() {
  const asked = [
    ...new Set(
      choice("models")
        ?.split(",")
        .map((id) => id.trim()),
    ),
  ].filter(Boolean);
  const [algorithms, datasets, ...found] = await Promise.all([
    loadAlgorithms(),
    readyDatasets(),
    ...asked.map((id) => lookUp(`/models/${encodeURIComponent(id)}`)),
  ]);
  // An alias is sent by its name, as its threshold then counts.
  const present = found
    .map((model, at) => model?.id && { ...model, askedAs: asked[at] })
    .filter(Boolean);
  const distinct = present.filter(
    (model, at) => present.findIndex(({ id }) => id === model.id) === at,
  );
  const models = distinct.filter(({ status }) => status === "succeeded");
  const unready = distinct.filter(({ status }) => status !== "succeeded");
  const gone = asked.length - present.length;

  const list = href("/models", { ticked: models.map(({ id }) => id).join() });
  const head = {
    title: "Compare models",
    back: ["Models", list],
    actions: models.length > 1 && linkButton("Change the models", list),
  };
  const leftOut = [
    gone > 0 && notice(`Left out, as no longer here: ${counted(gone, "model")} of this link.`),
    unready.length > 0 &&
      notice(["Left out, as not trained to the end: ", quotedList(unready.map(modelName)), "."]),
  ];
  if (models.length < 2) {
    const choose = linkButton("Choose models", list, "primary");
    return page(
      head,
      leftOut,
      emptyState("Nothing to compare yet", "Tick two models or more.", choose),
    );
  }
  return page(head, leftOut, obstacle(models) ?? comparison(models, datasets, algorithms));
}

/** Why these models cannot all be compared, with links to those that can. Null if they can. */
function obstacle(models) {
  const compare = (text, some) =>
    link(
      text,
      href("/compare", {
        models: some.map(({ askedAs }) => askedAs).join(),
        dataset: choice("dataset"),
      }),
    );
  const groups = [
    ...Map.groupBy(models, ({ target, task }) => JSON.stringify([target, task])).values(),
  ];
  if (groups.length > 1) {
    const point = (group) => [
      quotedList(group.map(modelName)),
      group.length > 1 ? " predict " : " predicts ",
      quoted(group[0].target),
      group[0].task === "regression" ? " as a number. " : " as classes. ",
      group.length > 1 && compare(`Compare these ${group.length}`, group),
    ];
    return notice("Only models that predict the same thing can be compared.", groups.map(point));
  }
  if (models.length <= MAX_COMPARED) return null;
  const merit = ({ metrics }) => metrics?.accuracy ?? -(metrics?.rmse ?? Number.MAX_VALUE);
  const best = models.toSorted((a, b) => merit(b) - merit(a)).slice(0, MAX_COMPARED);
  const text = `At most ${MAX_COMPARED} models can be compared, and these are ${models.length}. `;
  return notice([text, compare(`Compare the best ${MAX_COMPARED}`, best)]);
}

function comparison(models, datasets, algorithms) {
  const entries = new Map(models.map((model) => [model.id, entryOf(model, models, algorithms)]));
  const changed = () => {
    remember({ metric: metric.value, dataset: dataset.value });
    fill(remarks);
    result.reload();
  };
  const metrics = models.find((model) => model.metrics)?.metrics;
  const metric = metrics
    ? select(
        metricOptions(metrics),
        Object.hasOwn(metrics, choice("metric")) ? choice("metric") : leadingMetrics(metrics)[0],
        changed,
      )
    : select([["", "Default"]]);
  const own = ["", "Their own evaluations"];
  const dataset = select([own, ...datasetOptions(datasets)], choice("dataset"), changed);
  const isLost = (name, list) => Boolean(choice(name)) && choice(name) !== list.value;
  const remarks = h(
    "div.region",
    isLost("dataset", dataset) &&
      warnings([
        {
          message:
            "The dataset that this link tested the models on is no longer here. The figures below are from their own evaluations instead, and may differ.",
        },
      ]),
    isLost("metric", metric) &&
      notice("The metric of this link does not apply to these models, so another is shown."),
  );
  const call = () => ({
    method: "POST",
    path: "/compare",
    body: {
      models: models.map(({ askedAs }) => askedAs),
      metric: metric.value || undefined,
      dataset: dataset.value || undefined,
    },
  });

  const result = region(async () => {
    try {
      return [findings(await read(call()), entries), chartCard(call)];
    } catch (error) {
      if (error.code !== "not_comparable") throw error;
      error.message = withNames(error.message, entries);
      return failure(error, !dataset.value && button("Choose a dataset", () => dataset.focus()));
    }
  });
  const help = "A dataset with rows that none of them has learnt from is the fairest.";
  return [
    remarks,
    h("div.fields", field("Metric", metric), wideField("Judge them on", dataset, help)),
    result,
  ];
}

/** Namesakes are told apart by a number. */
function entryOf(model, models, algorithms) {
  const name = modelName(model);
  const namesakes = models.filter((other) => modelName(other) === name);
  const suffix = namesakes.length > 1 ? ` (${namesakes.indexOf(model) + 1})` : "";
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
    {
      title: "Pair",
      look: "lead",
      cell: ({ a, b }) => [h("bdi", name(a)), " against ", h("bdi", name(b))],
    },
    {
      title: "Difference",
      look: "num minor",
      cell: (pair) => metricValue(metric, pair.difference),
    },
    {
      title: "p",
      look: "num",
      cell: (pair) => (pair.test === "none" ? "–" : pValue(pair.p_value)),
    },
    { title: "Test", look: "minor", cell: (pair) => words(pair.test) },
    { title: "Verdict", cell: verdict },
  ];
  return [
    h(
      recommended.beats_baseline ? "div.message.good" : "div.message",
      h("strong", "Recommended: ", h("bdi", name(recommended.id))),
      h("p", told(withNames(recommended.reason, entries))),
    ),
    warnings(
      notices
        .filter(({ message }) => !recommended.reason.includes(message))
        .map(({ message }) => ({ message: withNames(message, entries) })),
    ),
    card({ title: "Ranking" }, table("Ranking", standings, ranking)),
    card(
      { title: "Are the differences real?", note: "The p-values allow for the number of pairs." },
      table("Pairs", tests, pairs),
    ),
  ];
}
