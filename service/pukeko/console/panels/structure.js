// What a model learnt, as a picture or as text, and which features it leans on.

import { bars } from "../components/bars.js";
import { chartCard } from "../components/chart.js";
import { drawing } from "../components/drawing.js";
import { field, inlineField, numberIn, numberInput, select } from "../components/fields.js";
import { card, disclosure } from "../components/page.js";
import { region } from "../components/region.js";
import { scroller } from "../components/table.js";
import { choice, remember } from "../lib/address.js";
import { get, readText } from "../lib/api.js";
import { h, whenSettled } from "../lib/dom.js";
import { modelName, percent } from "../lib/format.js";

const MAX_FEATURES = 20;
const FORMS = [
  ["picture", "Picture"],
  ["text", "Text"],
];

export function structurePanel(model) {
  return [learntCard(model), importanceCard(model), regionsCard(model)];
}

function learntCard(model) {
  const { leaves, rules, edges, weights, members, trees } = model.size;
  const parts = members ?? trees;
  const whole = (name, placeholder, max) =>
    numberInput({ value: choice(name) ?? "", min: 0, max, step: 1, placeholder });
  const form = select(FORMS);
  let chosenForm = choice("as");
  form.addEventListener("input", () => (chosenForm = form.value));
  const depth = whole("depth", "Automatic");
  const member = whole("member", "Overview", parts && parts - 1);

  const content = region(async () => {
    const query = { depth: numberIn(depth), member: numberIn(member) };
    const path = `/models/${model.id}/structure`;
    // The picture of any other model, and of an ensemble as a whole, is only its text in a box.
    const isDrawn =
      (leaves ?? rules ?? edges ?? weights) != null && (!parts || query.member != null);
    form.value = chosenForm ?? (isDrawn ? "picture" : "text");
    if (form.value === "picture")
      return drawing({ path, query }, `What ${modelName(model)} learnt`);
    const text = await readText({ path, query: { ...query, format: "text" } });
    return scroller("The model as text", h("pre.listing", text));
  });

  const tools = h(
    "div.actions",
    parts > 0 && inlineField("Member", member),
    (leaves ?? rules) > 0 && inlineField(leaves ? "Levels" : "Rules", depth),
    inlineField("Show as", form),
  );
  const update = () => {
    if (!depth.reportValidity() || !member.reportValidity()) return;
    remember({ as: chosenForm, depth: depth.value, member: member.value });
    content.reload();
  };
  tools.addEventListener("input", whenSettled(tools, update));
  return card({ title: "What it learnt", tools }, content);
}

function importanceCard({ id }) {
  const weights = region(async () => {
    const { items } = await get(`/models/${id}/importance`);
    const heaviest = items[0]?.importance;
    if (!heaviest) return h("p.note", "This model uses none of its features.");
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
  });
  return card({ title: "Feature importance", note: "Each feature's share of the model." }, weights);
}

/** Drawn only once it is opened, as it takes thousands of predictions. */
function regionsCard({ id, features, classes }) {
  const names = features.filter(({ type }) => type === "numeric").map(({ name }) => name);
  if (names.length < 2 || !classes.length) return null;
  let chart = null;
  const [x, y] = ["x", "y"].map(() =>
    select([["", "Automatic"], ...names], "", () => chart.reload()),
  );
  const place = h("div.stack", h("div.fields", field("Across", x), field("Up", y)));
  const details = disclosure("Decision regions over two features", place);
  const draw = () => {
    chart = chartCard(() => ({
      path: `/models/${id}/boundary`,
      query: { x: x.value, y: y.value },
    }));
    place.append(chart);
  };
  details.addEventListener("toggle", draw, { once: true });
  return details;
}
