// Choosing an alias's decision rule. The editor is { element, value() }.

import { lookUp } from "../lib/api.js";
import { h, whenSettled } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { costEditor, MAX_CLASSES_WITH_COSTS } from "./cost-editor.js";
import { field, numberInput, select, sorted } from "./fields.js";
import { quoted } from "./prose.js";
import { region } from "./region.js";

export function ruleEditor(model, initial) {
  const { classes } = model;
  const bars = Object.entries(initial.threshold ?? {}).filter(([name]) => classes.includes(name));
  const [[initialLabel, initialBar] = [model.positive, 0.5], ...others] = bars;
  const takesCosts = classes.length <= MAX_CLASSES_WITH_COSTS;
  const costsFit =
    initial.costs &&
    Object.keys(initial.costs).length === classes.length &&
    classes.every((name) => Object.hasOwn(initial.costs, name));
  const ways = [
    ["model", "The model's own choice"],
    ["threshold", "A threshold"],
    (takesCosts || initial.costs) && ["costs", "Least expected cost"],
  ];
  const by = select(
    ways.filter(Boolean),
    bars.length ? "threshold" : initial.costs ? "costs" : "model",
    show,
  );
  const label = select(sorted(classes), initialLabel);
  // A threshold just above 1 means never.
  const bar = numberInput({
    value: initialBar,
    min: 0,
    max: Math.max(1, initialBar),
    required: true,
  });
  const costs = takesCosts ? costEditor(classes, initial.costs) : { value: () => initial.costs };

  const effect = region(
    async () =>
      by.value === "threshold" &&
      bar.validity.valid &&
      onTestRows(model, label.value, bar.valueAsNumber),
  );
  const parts = {
    threshold: h(
      "fieldset.plain",
      h("div.fields", field("Answer", label), field("From a probability of", bar)),
      others.length > 0 && h("p.note", "The thresholds of other classes stay as they are."),
      effect,
    ),
    costs: h("fieldset.plain", h("p.note", "What each outcome costs, in any unit."), costs.element),
  };
  parts.threshold.addEventListener("input", whenSettled(bar, effect.reload));

  // Costs that were not touched go back as they came, or they would count as a new version.
  let isTyped = false;
  parts.costs.addEventListener("input", () => (isTyped = true));

  function show() {
    for (const [way, part] of Object.entries(parts)) part.hidden = part.disabled = way !== by.value;
    effect.reload();
  }
  show();

  const value = () =>
    ({
      model: {},
      threshold: { threshold: Object.fromEntries([...others, [label.value, bar.valueAsNumber]]) },
      costs: { costs: isTyped || !costsFit ? costs.value() : initial.costs },
    })[by.value];
  return {
    element: h("div.stack", h("div.fields", field("Answers go by", by)), Object.values(parts)),
    value,
  };
}

async function onTestRows({ evaluation }, positive, threshold) {
  const curve = evaluation && (await lookUp(`/evaluations/${evaluation}/roc`, { positive }));
  const point = curve?.points.findLast((each) => (each.threshold ?? Infinity) >= threshold);
  if (point?.tpr == null || point.fpr == null) return null;
  return h(
    "p",
    `On the test rows, this finds ${percent(point.tpr)} of those that are `,
    quoted(positive),
    `, and wrongly gives that answer for ${percent(point.fpr)} of the others.`,
  );
}
