// What an evaluation's errors cost, and how deciding otherwise would change that.

import { costEditor, MAX_CLASSES_WITH_COSTS } from "../components/cost-editor.js";
import { confusionMatrix } from "../components/matrix.js";
import { emptyState } from "../components/messages.js";
import { card, columns } from "../components/page.js";
import { region } from "../components/region.js";
import { table, withNote } from "../components/table.js";
import { lookUp, read } from "../lib/api.js";
import { button, h, linkButton, whenSettled } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { thresholdCard } from "./threshold.js";

const MAX_CLASSES_SIDE_BY_SIDE = 6;

export async function costsPanel({ id, model, decision }) {
  const { classes, rows } = await lookUp(`/evaluations/${id}`);
  if (classes.length > MAX_CLASSES_WITH_COSTS) {
    const advice = `The console takes ${MAX_CLASSES_WITH_COSTS}. The Python client takes any number.`;
    return emptyState("There are too many classes to type costs for", advice);
  }
  const editor = costEditor(classes, decision.costs, model?.classes);
  const ask = () =>
    read({ method: "POST", path: `/evaluations/${id}/cost`, body: { costs: editor.value() } });
  let answer = ask();

  const ways = region(async () =>
    answer
      ? waysTable(await answer, editor, model && decision)
      : h("p.note", "Each outcome needs a number."),
  );
  const outcome = region(async () => {
    const view = await answer?.catch(() => null); // The region above tells of a failure.
    if (!view) return null;
    const costs = editor.value();
    return view.best_threshold
      ? thresholdCard({ id, model, rows, decision }, view, costs)
      : cheapestCard({ model, decision }, view, editor);
  });

  const form = h("form", { onsubmit: (event) => event.preventDefault() }, editor.element);
  const update = whenSettled(form, () => {
    answer = form.checkValidity() ? ask() : null;
    ways.reload();
    outcome.reload();
  });
  form.addEventListener("input", () => {
    // A threshold was chosen for the costs as they were.
    decision.set({ costs: editor.value(), threshold: null, by: "costs" });
    update();
  });

  const cards = [
    card(
      { title: "What each outcome costs", note: "In any unit. A gain is a negative cost." },
      form,
    ),
    card({ title: "What the test rows would cost" }, ways),
  ];
  return [classes.length > MAX_CLASSES_SIDE_BY_SIDE ? cards : columns(cards), outcome];
}

// The editor may be ahead of the figures, which wait for a pause in the typing.
const byCosts = (editor) => ({ by: "costs", costs: editor.value() });

function waysTable(view, editor, decision) {
  const best = view.best_threshold;
  const ways = [
    { ...view, title: "As the model answers", choice: () => ({ by: "model" }) },
    { ...view.expected_cost, title: "By least expected cost", choice: () => byCosts(editor) },
    best && {
      title: `At the best threshold, ${number(best.threshold)}`,
      note: "Chosen on some rows, paid on the others",
      total: best.held_out_total,
      mean: best.held_out_mean,
      choice: () => ({ by: "threshold", threshold: { [view.positive]: best.threshold } }),
    },
  ];
  const parts = [
    { title: "Deciding", cell: ({ title, note }) => withNote(title, note) },
    { title: "In all", look: "num", cell: ({ total }) => number(total) },
    { title: "A row", look: "num minor", cell: ({ mean }) => number(mean) },
    decision && {
      title: h("span.unseen", "Use"),
      look: "num",
      cell: (way) => useButton(decision, way),
    },
  ];
  return table("Costs of each way to decide", parts.filter(Boolean), ways.filter(Boolean));
}

function useButton(decision, { title, choice }) {
  const use = button("Use", () => decision.set(choice()), "use");
  function show() {
    const isSame = (name) => JSON.stringify(decision[name]) === JSON.stringify(choice()[name]);
    const isUsed = isSame("by") && (choice().by !== "threshold" || isSame("threshold"));
    const textContent = isUsed ? "In use" : "Use";
    Object.assign(use, { textContent, ariaPressed: isUsed, ariaLabel: `${textContent}: ${title}` });
  }
  decision.onChange(show);
  show();
  return use;
}

function cheapestCard({ model, decision }, { classes, expected_cost: { matrix } }, editor) {
  const tryIt = model && linkButton("Try a row with these costs", `#/models/${model.id}/predict`);
  tryIt?.addEventListener("click", () => decision.set(byCosts(editor)));
  return card(
    {
      title: "The answers of least expected cost",
      note: "With more than two classes, the costs take the place of a threshold.",
      tools: tryIt,
    },
    confusionMatrix({ classes, matrix }),
  );
}
