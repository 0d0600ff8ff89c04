// What an evaluation's errors cost, and how deciding otherwise would change that.

import { numberInput } from "../components/fields.js";
import { classMatrix, confusionMatrix } from "../components/matrix.js";
import { emptyState } from "../components/messages.js";
import { card, columns } from "../components/page.js";
import { region } from "../components/region.js";
import { table, withNote } from "../components/table.js";
import { href, jsonChoice, remember } from "../lib/address.js";
import { lookUp, read } from "../lib/api.js";
import { h, linkButton, whenSettled } from "../lib/dom.js";
import { fixed, number } from "../lib/format.js";
import { thresholdCard } from "./threshold.js";

const MAX_CLASSES = 30;

export async function costsPanel({ id, model }) {
  const { classes, rows } = await lookUp(`/evaluations/${id}`);
  if (classes.length > MAX_CLASSES) {
    const advice = `Above ${MAX_CLASSES}, send the matrix to the evaluation's /cost route.`;
    return emptyState("There are too many classes to type costs for", advice);
  }
  const editor = costEditor(classes, jsonChoice("costs"));
  const ask = () =>
    read({ method: "POST", path: `/evaluations/${id}/cost`, body: { costs: editor.value() } });
  let answer = ask();

  const ways = region(async () =>
    answer ? waysTable(await answer) : h("p.note", "Each outcome needs a number."),
  );
  const decision = region(async () => {
    const view = await answer?.catch(() => null); // The region above tells of a failure.
    if (!view) return null;
    const costs = editor.value();
    return view.best_threshold
      ? thresholdCard({ id, model, rows }, view, costs)
      : cheapestCard(model, view, costs);
  });

  const form = h("form", { onsubmit: (event) => event.preventDefault() }, editor.element);
  const update = () => {
    answer = form.checkValidity() ? ask() : null;
    if (answer) remember({ costs: editor.value(), threshold: null });
    ways.reload();
    decision.reload();
  };
  form.addEventListener("input", whenSettled(form, update));

  const note = "In any unit. A gain is a negative cost.";
  return [
    columns(
      card({ title: "What each outcome costs", note }, form),
      card({ title: "What the test rows would cost" }, ways),
    ),
    decision,
  ];
}

function costEditor(classes, initial) {
  const inputs = classes.map((actual) =>
    classes.map((predicted) =>
      numberInput({
        value: initial?.[actual]?.[predicted] ?? Number(actual !== predicted),
        required: true,
        ariaLabel: `Cost when ${actual} is predicted ${predicted}`,
      }),
    ),
  );
  const byClass = (values) => Object.fromEntries(classes.map((name, at) => [name, values[at]]));
  return {
    element: classMatrix("Costs", classes, (actual, predicted) => inputs[actual][predicted]),
    value: () => byClass(inputs.map((line) => byClass(line.map((input) => input.valueAsNumber)))),
  };
}

function waysTable(view) {
  const best = view.best_threshold;
  const ways = [
    ["As the model answers", null, view],
    ["By least expected cost", null, view.expected_cost],
    best && [
      `At the best threshold, ${fixed(best.threshold)}`,
      "Chosen on some rows, paid on the others",
      { total: best.held_out_total, mean: best.held_out_mean },
    ],
  ];
  const parts = [
    { title: "Deciding", cell: ([title, note]) => withNote(title, note) },
    { title: "In all", look: "num", cell: ([, , outcome]) => number(outcome.total) },
    { title: "A row", look: "num", cell: ([, , outcome]) => number(outcome.mean) },
  ];
  return table("Costs of each way to decide", parts, ways.filter(Boolean));
}

function cheapestCard(model, { classes, expected_cost: { matrix } }, costs) {
  return card(
    {
      title: "The answers of least expected cost",
      note: "With more than two classes, the costs take the place of a threshold.",
      tools:
        model &&
        linkButton("Try a row with these costs", href(`/models/${model.id}/predict`, { costs })),
    },
    confusionMatrix({ classes, matrix }),
  );
}
