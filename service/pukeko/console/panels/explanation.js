// Why a row got its answer: the sentence, the contributions, and this form of model's own reason.

import { bars, signedBars } from "../components/bars.js";
import { dataColumns, table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { count, counted, number, percent } from "../lib/format.js";

const MAX_ITEMS = 10;
const LONGEST_VALUE = 60;

export function explanation(data, model) {
  return [
    h("p", data.text),
    data.path?.length > 0 && steps(data.path),
    data.rules?.slice(0, MAX_ITEMS).map(rule),
    contributions(data),
    data.contributions.map(words),
    data.neighbours && neighbours(data.neighbours, model),
    data.votes && votes(data.votes),
  ];
}

function steps(conditions) {
  const step = (condition) =>
    h(
      "li",
      h("code", condition.text ?? `${condition}`),
      condition.observed !== undefined &&
        h("span.note", "This row: ", h("bdi", condition.observed ?? "missing")),
    );
  return h("ol.steps", conditions.map(step));
}

function rule({ number: place, conditions }) {
  return conditions?.length > 0 && [h("p.note", `Rule ${place}`), steps(conditions)];
}

function contributions(data) {
  const items = data.contributions.slice(0, MAX_ITEMS).map(({ feature, value, contribution }) => ({
    name: `${feature} = ${shortened(`${value ?? "missing"}`)}`,
    value: contribution,
  }));
  return items.length > 0 && [caption(data), signedBars(items), sum(data)];
}

/** The contributions lead from the answer with nothing known to this row's. */
function sum({ baseline, score, scale, contributions: all }) {
  const write = scale === "probability" ? percent : number;
  const hidden = all.length - MAX_ITEMS;
  const together = hidden > 0 ? `With ${counted(hidden, "smaller one")}, they` : "Together they";
  return h(
    "p.note",
    `${together} lead from ${write(baseline)}, with no column known, to ${write(score)}.`,
  );
}

function caption({ label, against, scale, method, sampling_error: error }) {
  const subject = {
    probability: ["the probability of ", h("bdi", label)],
    log_odds: ["the log-odds of ", h("bdi", label), " against ", h("bdi", against)],
    value: "the answer",
  }[scale];
  const within = method === "sampled" && `, to within ${number(error)}`;
  return h("p.note", "What each column adds to ", subject, within);
}

function words({ feature, words: found }) {
  const items = found?.map(({ word, effect }) => ({ name: shortened(word), value: effect }));
  return items?.length > 0 && [h("p.note", "Words of ", h("bdi", feature)), signedBars(items)];
}

function shortened(text) {
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

function neighbours(found, { target, features }) {
  // A model keeps no text, nor a category that scores have replaced.
  const kept = features.filter(({ name }) => Object.hasOwn(found[0]?.values ?? {}, name));
  const columns = [
    { title: target, look: "datum", cell: (each) => each.label ?? each.value },
    { title: "Distance", look: "num", cell: (each) => number(each.distance) },
    ...dataColumns(kept.slice(0, MAX_ITEMS), (each) => each.values),
  ];
  return table("The nearest training rows", columns, found.slice(0, MAX_ITEMS));
}

/** Either a count for each class, or each member's own answer. */
function votes(cast) {
  if (!Array.isArray(cast)) {
    const counts = Object.entries(cast).sort((a, b) => b[1] - a[1]);
    const total = counts.reduce((sum, [, each]) => sum + each, 0);
    const bar = ([name, each]) => ({ name, share: each / total, text: count(each) });
    return [h("h3", "Votes"), bars(counts.slice(0, MAX_ITEMS).map(bar))];
  }
  const columns = [
    { title: "Member", cell: (vote) => vote.member },
    { title: "Answer", look: "datum", cell: (vote) => vote.label ?? number(vote.value) },
    cast[0]?.label != null && {
      title: "Sureness",
      look: "num",
      cell: (vote) => percent(vote.probabilities?.[vote.label]),
    },
    { title: "Weight", look: "num", cell: (vote) => number(vote.weight) },
  ];
  return table("Votes", columns.filter(Boolean), cast.slice(0, MAX_ITEMS));
}
