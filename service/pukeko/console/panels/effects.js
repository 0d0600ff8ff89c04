// Which columns a model leans on, and how its answer moves with each.

import { bars } from "../components/bars.js";
import { chartCard } from "../components/chart.js";
import { field, select, sorted } from "../components/fields.js";
import { card, columns } from "../components/page.js";
import { datum, quoted } from "../components/prose.js";
import { region } from "../components/region.js";
import { choice, remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h, link } from "../lib/dom.js";
import { number, percent } from "../lib/format.js";

const MAX_FEATURES = 20;
// A curve that turns back by less than this share of its height is told as a plain rise or fall.
const WOBBLE = 0.2;
const MIN_ROWS_TOLD = 5;

const IMPORTANCE_NOTES = {
  answers: "Each column's share in moving the answers.",
  weights: "Each column's share of the model.",
};

export const hasEffect = (model, name) =>
  model.features.some((each) => each.name === name && each.type !== "text");

export async function effectsPanel(model) {
  const { by, items } = await get(`/models/${model.id}/importance`, { by: "answers" });
  const names = items.map(({ name }) => name).filter((name) => hasEffect(model, name));
  const weights = card(
    { title: "Feature importance", note: IMPORTANCE_NOTES[by] },
    importanceBars(items),
  );
  if (!names.length) return weights;

  const changed = () => {
    remember({ column: feature.value, class: label?.value });
    inWords.reload();
    chart.reload();
  };
  const feature = select(names, choice("column"), changed);
  const label =
    model.classes.length > 0 &&
    select([["", "Automatic"], ...sorted(model.classes)], choice("class"), changed);
  const call = () => ({
    path: `/models/${model.id}/effect`,
    query: { feature: feature.value, positive: label ? label.value : null },
  });
  const inWords = region(async () => h("p", effectWords(await get(call().path, call().query))));
  const chart = chartCard(call);
  const note = [
    "Every row is given one value, and the answers are averaged. This is what the model does, ",
    "and not what a change would do in the world. For one row's reasons, ",
    link("try a row", `#/models/${model.id}/predict`),
    ".",
  ];
  const chooser = card(
    { title: "What one column does", note },
    h("div.fields.compact", field("Column", feature), label && field("Class", label)),
    inWords,
  );
  return [columns(weights, chooser), chart];
}

function importanceBars(items) {
  const heaviest = items[0]?.importance;
  if (!heaviest) return h("p.note", "This model uses none of its columns.");
  const bar = ({ name, importance }) => ({
    name,
    share: importance / heaviest,
    text: percent(importance),
  });
  const hidden = items.length - MAX_FEATURES;
  return [
    bars(items.slice(0, MAX_FEATURES).map(bar)),
    hidden > 0 && h("p.note", `and ${hidden} more`),
  ];
}

/** An effect curve as a sentence. */
export function effectWords({ type, target, label, baseline, points }) {
  const subject =
    label == null ? ["The predicted ", h("bdi", target)] : ["The chance of ", quoted(label)];
  const level = ({ effect }) => (label == null ? number : percent)(baseline + effect);
  const place = ({ value }) =>
    type === "nominal"
      ? ["for ", quoted(value)]
      : type === "date"
        ? `on ${value.slice(0, 10)}`
        : `at ${datum(value)}`;
  const reading = (point) => [level(point), " ", place(point)];

  const known = points.filter(({ value }) => value != null);
  const common = known.filter(
    ({ rows }) => type !== "nominal" || (rows ?? Infinity) >= MIN_ROWS_TOLD,
  );
  const told = common.length > 1 ? common : known;
  const ranked = told.toSorted((a, b) => a.effect - b.effect);
  const [lowest, highest] = [ranked[0], ranked.at(-1)];
  const blank = points.find(({ value }) => value == null);
  const ifBlank = blank && ` With no value it is ${level(blank)}.`;
  if (!lowest || level(lowest) === level(highest)) {
    return [subject, " hardly moves with this column's values alone.", ifBlank];
  }
  const [first, last] = [told[0], told.at(-1)];
  const height = highest.effect - lowest.effect;
  if (
    type !== "nominal" &&
    furthestBack(told, Math.sign(last.effect - first.effect) || 1) < WOBBLE * height
  ) {
    const verb = last.effect > first.effect ? "rises" : "falls";
    return [subject, ` ${verb} from `, reading(first), " to ", reading(last), ".", ifBlank];
  }
  return [
    subject,
    " is highest, ",
    level(highest),
    ", ",
    place(highest),
    ", and lowest, ",
    level(lowest),
    ", ",
    place(lowest),
    ".",
    ifBlank,
  ];
}

/** How far the curve ever goes against its direction, which is 1 or -1. */
function furthestBack(points, direction) {
  let [peak, furthest] = [-Infinity, 0];
  for (const { effect } of points) {
    peak = Math.max(peak, direction * effect);
    furthest = Math.max(furthest, peak - direction * effect);
  }
  return furthest;
}
