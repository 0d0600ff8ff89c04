// One button, from a dataset to a model and a summary of it.

import { actionForm, field, select } from "../components/fields.js";
import { may } from "../lib/access.js";
import { choice, go, remember } from "../lib/address.js";
import { change, showCall } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clipped } from "../lib/format.js";
import { likelyTarget, targetsIn } from "../lib/roles.js";

// Seconds for one fit. With the test's five more, a search takes up to six times as long.
const EFFORTS = [
  ["2", "A first look"],
  ["10", "Up to a minute or two"],
  ["60", "Up to ten minutes"],
];
const MAX_ROWS_IN_FOLDS = 20_000;
const LONGEST_TARGET = 150;

export function quickStart(dataset) {
  const names = targetsIn(dataset.columns).map(({ name }) => name);
  if (!may("write") || dataset.model || !names.length || dataset.columns.length < 2) return null;
  const aim = names.includes(choice("predict"))
    ? choice("predict")
    : likelyTarget(dataset.columns).name;
  const target = select(names, aim, (predict) => remember({ predict }));
  const effort = select(EFFORTS, "10");
  const call = () => ({
    method: "POST",
    path: "/models",
    body: {
      dataset: dataset.id,
      target: target.value,
      learner: { algorithm: "auto", seconds: Number(effort.value) },
      evaluation:
        dataset.rows > MAX_ROWS_IN_FOLDS
          ? { method: "holdout" }
          : { method: "cross_validation", folds: 5 },
      name: `Best for ${clipped(target.value, LONGEST_TARGET)}`,
    },
  });
  const form = actionForm({
    body: [field("Column to predict", target), field("Time to spend", effort)],
    verb: "Find the best model",
    act: async () => go(`/models/${(await change(call())).id}/summary`),
  });
  form.classList.add("one-line");
  form.addEventListener("change", () => showCall(call()));
  showCall(call());
  return h("section.card", { ariaLabel: "Quick start" }, form);
}
