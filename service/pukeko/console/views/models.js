// The list of models, from which to open, compare or import one.

import { checkbox, fileButton } from "../components/fields.js";
import { searchedList } from "../components/list-search.js";
import { emptyState, failure, statusBadge } from "../components/messages.js";
import { page } from "../components/page.js";
import { tagBadges } from "../components/resource-actions.js";
import { withNote } from "../components/table.js";
import { may } from "../lib/access.js";
import { choice, go, remember } from "../lib/address.js";
import { change, everything } from "../lib/api.js";
import { button, fill, h, link, linkButton } from "../lib/dom.js";
import { modelName, moment, nameOf, size } from "../lib/format.js";
import { learnerNote, loadAlgorithms } from "../lib/learners.js";
import { headline, metricInWords, metricValue } from "../lib/metrics.js";
import { nameBook } from "../lib/names.js";
import { MAX_COMPARED } from "./compare.js";

const SORTS = [
  ["", "Newest first"],
  ["created_at", "Oldest first"],
  ["name", "By name"],
  ["-accuracy", "Best accuracy"],
  ["-balanced_accuracy", "Best balanced accuracy"],
  ["-auc", "Best area under ROC"],
  ["log_loss", "Least log loss"],
  ["-r2", "Best R squared"],
];

export async function modelsView() {
  const outcome = h("div.region");
  async function importModel(file) {
    fill(outcome, h("progress", { ariaLabel: "Importing" }));
    try {
      go(`/models/${(await change({ method: "POST", path: "/models/import", file })).id}`);
    } catch (error) {
      fill(outcome, failure(error));
    }
  }

  const train = () => may("write") && linkButton("Train a model", "#/train", "primary");
  const advice = "Train one on a dataset, or import an exported model or a BIF network.";
  return page(
    { title: "Models", actions: may("write") && [fileButton("Import", importModel), train()] },
    outcome,
    await modelTable({}, emptyState("No models yet", may("write") && advice, train())),
  );
}

/** The leading figure of a model or an evaluation, or why it has none. */
export function resultCell({ status, metrics }) {
  return status === "succeeded" ? withNote(...headline(metrics)) : statusBadge(status);
}

/** Models with boxes to tick for a comparison. empty: what stands there while there are none. */
export async function modelTable(query, empty) {
  const [algorithms, datasets] = await Promise.all([loadAlgorithms(), everything("/datasets")]);
  const names = nameBook(datasets);
  const ticks = tickBar();
  const title = (model) =>
    withNote(
      [link(modelName(model), `#/models/${model.id}`), tagBadges(model)],
      learnerNote(model, algorithms),
    );
  // A list that is sorted by a figure shows that figure.
  const result = ({ sortedBy, ...model }) =>
    model.metrics?.[sortedBy] == null
      ? resultCell(model)
      : withNote(metricValue(sortedBy, model.metrics[sortedBy]), metricInWords(sortedBy));

  const ofDataset = [["", "All datasets"], ...datasets.map((each) => [each.id, nameOf(each)])];
  return searchedList({
    label: "Models",
    title: "Your models",
    note: "Tick two or more to see which to trust.",
    hint: "Name, tag, learner or target",
    menus: { ...(!query.dataset && { dataset: ["Dataset", ofDataset] }), sort: ["Order", SORTS] },
    columns: [
      { title: h("span.unseen", "Compare"), look: "slim", cell: ticks.box },
      { title: "Model", look: "lead", cell: title },
      { title: "Predicts", cell: (model) => withNote(model.target, names.get(model.dataset)) },
      { title: "Result", look: "num", cell: result },
      { title: "Size", look: "num minor", cell: (model) => size(model.size) },
      { title: "Made", look: "num minor", cell: (model) => moment(model.created_at) },
    ],
    path: "/models",
    query,
    async prepare(models) {
      await names.learn(models.map((model) => model.dataset));
      return models.map((model) => ({ ...model, sortedBy: choice("sort")?.replace("-", "") }));
    },
    after: ticks.element,
    empty,
  });
}

/** The ticks stand in the address, and the bar stays in sight while there are any. */
function tickBar() {
  const ticked = new Set(choice("ticked")?.split(",").filter(Boolean));
  const state = h("p", { role: "status" });
  const compare = button(
    "Compare",
    () => go("/compare", { models: [...ticked].join() }),
    "primary",
  );
  const clear = button("Clear", () => {
    ticked.clear();
    for (const box of element.parentElement.querySelectorAll(":checked[type=checkbox]"))
      box.checked = false;
    changed();
  });
  const element = h("div.card.pending.toolbar", state, h("div.actions", clear, compare));

  function show() {
    const excess = ticked.size - MAX_COMPARED;
    const advice =
      excess > 0
        ? ` Untick ${excess}: at most ${MAX_COMPARED} can be compared.`
        : ticked.size < 2 && " Tick another.";
    fill(state, `${ticked.size} ticked.`, advice);
    compare.disabled = Boolean(advice);
    element.hidden = !ticked.size;
  }

  function changed() {
    remember({ ticked: [...ticked].join() });
    show();
  }

  const box = (model) =>
    checkbox({
      ariaLabel: `Compare ${modelName(model)}`,
      checked: ticked.has(model.id),
      disabled: model.status !== "succeeded" && !ticked.has(model.id),
      onchange({ target }) {
        if (target.checked) ticked.add(model.id);
        else ticked.delete(model.id);
        changed();
      },
    });
  show();
  return { element, box };
}
