// What a model learnt, as a picture or as text.

import { chartCard } from "../components/chart.js";
import { drawing } from "../components/drawing.js";
import { field, inlineField, numberIn, numberInput, select } from "../components/fields.js";
import { card, disclosure } from "../components/page.js";
import { region } from "../components/region.js";
import { scroller } from "../components/table.js";
import { choice, remember } from "../lib/address.js";
import { get, readText } from "../lib/api.js";
import { button, h, whenSettled } from "../lib/dom.js";
import { modelName } from "../lib/format.js";

const FORMS = [
  ["picture", "Picture"],
  ["text", "Text"],
];

export function structurePanel(model) {
  return [learntCard(model), regionsCard(model)];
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
  let node = Number(choice("node")) || null;

  async function openNode(number) {
    node = number || null;
    remember({ node });
    await content.reload();
    content.querySelector(".scroller")?.focus({ preventScroll: true });
    content.scrollIntoView({ block: "nearest" });
  }

  const content = region(async () => {
    const query = { depth: numberIn(depth), member: numberIn(member), node };
    const path = `/models/${model.id}/structure`;
    // The picture of any other model, and of an ensemble as a whole, is only its text in a box.
    const isDrawn =
      (leaves ?? rules ?? edges ?? weights) != null && (!parts || query.member != null);
    form.value = chosenForm ?? (isDrawn ? "picture" : "text");
    const above = node && (await get(path, { ...query, depth: 0 })).path;
    const trail = above && trailTo(above, openNode);
    if (form.value === "picture") {
      return [trail, await drawing({ path, query }, `What ${modelName(model)} learnt`, openNode)];
    }
    const text = await readText({ path, query: { ...query, format: "text" } });
    return [trail, scroller("The model as text", h("pre.listing", text))];
  });

  const tools = h(
    "div.actions",
    parts > 0 && inlineField("Member", member),
    (leaves ?? rules) > 0 && inlineField(leaves ? "Levels" : "Rules", depth),
    inlineField("Show as", form),
  );
  const update = () => {
    if (!depth.reportValidity() || !member.reportValidity()) return;
    remember({ as: chosenForm, depth: depth.value, member: member.value, node });
    content.reload();
  };
  member.addEventListener("input", () => (node = null));
  tools.addEventListener("input", whenSettled(tools, update));
  return card({ title: "What it learnt", tools }, content);
}

/** The conditions that lead to the branch that is shown. Each goes back up to its place. */
function trailTo(path, onOpen) {
  const steps = [{ node: 0, text: "The whole tree" }, ...path];
  const step = ({ node, text }, at) =>
    h(
      "li",
      at === path.length
        ? h("strong", h("bdi", text))
        : button(h("bdi", text), () => onOpen(node), "quiet"),
    );
  return h("nav", { ariaLabel: "The way to this branch" }, h("ol.trail", steps.map(step)));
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
