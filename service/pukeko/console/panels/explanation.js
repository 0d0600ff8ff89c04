// Why a row got its answer: the sentence, and whatever data this form of model gives with it.

import { bars, signedBars } from "../components/bars.js";
import { dataColumns, table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { count, number, percent } from "../lib/format.js";

const MAX_ITEMS = 10;

export function explanation(data, model) {
  const effects = data.evidence ?? data.effects ?? data.contributions;
  return [
    h("p", data.text),
    data.path?.length > 0 && steps(data.path),
    data.rules?.slice(0, MAX_ITEMS).map(rule),
    Array.isArray(effects) && effectBars(effects, data.label),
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

function effectBars(effects, label) {
  const items = effects
    .map((each) => ({
      name: `${each.feature} = ${each.value ?? "missing"}`,
      value: each.effect ?? each.contribution ?? each.log_odds,
    }))
    .filter(({ value }) => Math.abs(value) > 1e-9);
  const caption = label !== undefined && h("p.note", "For and against ", h("bdi", label));
  return items.length > 0 && [caption, signedBars(items.slice(0, MAX_ITEMS))];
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
    { title: "Sureness", look: "num", cell: (vote) => percent(vote.probabilities?.[vote.label]) },
    { title: "Weight", look: "num", cell: (vote) => number(vote.weight) },
  ];
  return table("Votes", columns, cast.slice(0, MAX_ITEMS));
}
