// A model in plain words: how good it is, what drives it, and what to do next.

import { meter } from "../components/bars.js";
import { warnings } from "../components/messages.js";
import { card } from "../components/page.js";
import { joined } from "../components/prose.js";
import { region } from "../components/region.js";
import { get } from "../lib/api.js";
import { h, link } from "../lib/dom.js";
import { counted, percent } from "../lib/format.js";
import { metricInWords, metricValue } from "../lib/metrics.js";
import { effectWords, hasEffect } from "./effects.js";
import { nextSteps } from "./next-steps.js";
import { judge } from "./quality.js";
import { sliceWords } from "./slices.js";

const MAX_DRIVERS = 4;
const MIN_IMPORTANCE = 0.03;
const MAX_WEAK_SLICES = 2;

export async function summaryPanel(source, aliases) {
  const { id, model, dataset } = source;
  const evaluation = id && (await get(`/evaluations/${id}`));
  const notices = noticesOf(model, evaluation);
  const { standing, words, told } = judge(model, evaluation, notices);
  return [
    card(
      { title: "How good it is" },
      words,
      evaluation && dataset && region(() => weakSpots(source)),
    ),
    card(
      {
        title: "What drives it",
        note: "This is what the model goes by, which need not be what causes the outcome.",
      },
      standing === "useless" &&
        h("p", "Since it predicts so poorly, these patterns may be chance."),
      region(() => drivers(model)),
    ),
    card({ title: "What to do next" }, nextSteps(source, { standing, notices, aliases })),
    warnings(notices.filter((notice) => !told.includes(notice))),
  ];
}

/** A model's warnings and its evaluation's, each once. */
export function noticesOf(model, evaluation) {
  const all = [...model.warnings, ...(evaluation?.warnings ?? [])];
  return [...new Map(all.map((notice) => [notice.message, notice])).values()];
}

async function weakSpots({ id, model }) {
  const { items, metric, overall } = await get(`/evaluations/${id}/slices`);
  if (!items.length) return h("p", "No part of the rows stands out as worse than the rest.");
  const spot = (item) => [sliceWords(item), ` (${metricValue(metric, item.metrics[metric])})`];
  return h(
    "p",
    `Its ${metricInWords(metric)} of ${metricValue(metric, overall[metric])} is worse where `,
    joined(items.slice(0, MAX_WEAK_SLICES).map(spot), ", and where "),
    ". ",
    link("See the slices", `#/models/${model.id}/slices`),
    ".",
  );
}

async function drivers(model) {
  const { items } = await get(`/models/${model.id}/importance`, { by: "answers" });
  if (!items[0]?.importance)
    return h("p", "It uses none of the columns: every row gets the same answer.");
  const leading = items
    .slice(0, MAX_DRIVERS)
    .filter((item, at) => !at || item.importance >= MIN_IMPORTANCE);
  const story = async (name) =>
    hasEffect(model, name)
      ? effectWords(await get(`/models/${model.id}/effect`, { feature: name }))
      : "The words in this text move the answer. Try a row to see which.";
  const driver = ({ name, importance }) =>
    h(
      "li",
      h("strong", h("bdi", name)),
      meter(importance / leading[0].importance),
      h("span.num.note", percent(importance)),
      region(async () => h("p", await story(name))),
    );
  const rest = items.slice(leading.length);
  const share = rest.reduce((sum, { importance }) => sum + importance, 0);
  return [
    h("ol.drivers", leading.map(driver)),
    h(
      "p.note",
      rest.length > 0 &&
        `That leaves ${percent(share)} to ${counted(rest.length, "other column")}. `,
      link("See each column's effect", `#/models/${model.id}/effects`),
    ),
  ];
}
