// Predicting a whole file or dataset, by a model or through an alias.

import { datasetOptions, rowsCell, uploadCall } from "../components/dataset-list.js";
import { dropZone } from "../components/drop-zone.js";
import { actionForm, field, select, wideField } from "../components/fields.js";
import { liveList } from "../components/live-list.js";
import { failure } from "../components/messages.js";
import { card } from "../components/page.js";
import { asText } from "../components/prose.js";
import { ruleWords } from "../components/rule.js";
import { withNote } from "../components/table.js";
import { may } from "../lib/access.js";
import { go } from "../lib/address.js";
import { change, showCall } from "../lib/api.js";
import { fill, h, link } from "../lib/dom.js";
import { clipped, modelName, moment, nameOf } from "../lib/format.js";

const REASONS = [
  ["0", "None"],
  ["1", "The strongest"],
  ["3", "The three strongest"],
  ["5", "The five strongest"],
];
const LONGEST_NAME = 80;

/** Give `decision` for the user's own rule, or `alias` for the alias's. */
export async function scoringPanel({ model, datasets, decision, alias }) {
  return [may("write") && scoringCard(model, datasets, decision, alias), await earlierCard(model)];
}

function scoringCard(model, datasets, decision, alias) {
  const reasons = select(REASONS);
  const unscored = datasets.filter((each) => !each.model);
  const stored = select(datasetOptions(unscored));
  const outcome = h("div.region");

  function call(dataset) {
    const rule = alias ? {} : decision.rule();
    const source = (dataset.name ?? "Rows").replace(/(\.[a-z]\w{0,6})(\.gz)?(?=$| \()/i, "");
    const [rows, by] = [source, alias?.name ?? modelName(model)].map((name) =>
      clipped(name, LONGEST_NAME),
    );
    return {
      method: "POST",
      path: `/models/${alias?.name ?? model.id}/score`,
      body: {
        dataset: dataset.id,
        ...rule,
        on_error: "row",
        reasons: Number(reasons.value) || undefined,
        name: `${rows} (predicted by ${by})`,
        description: model.classes.length
          ? asText("Answers went by ", ruleWords(alias ?? rule), ".")
          : undefined,
      },
    };
  }

  async function score(dataset) {
    const scored = await change(call(dataset));
    if (outcome.isConnected) go(`/datasets/${scored.id}`);
  }

  async function scoreFile(file) {
    fill(
      outcome,
      h("p.note", { role: "status" }, "Reading ", h("bdi", file.name), "…"),
      h("progress", { ariaLabel: "Reading" }),
    );
    let uploaded = null;
    try {
      uploaded = await change(uploadCall(file));
      await score(uploaded);
    } catch (error) {
      // It was uploaded only to be predicted.
      if (uploaded)
        await change({ method: "DELETE", path: `/datasets/${uploaded.id}` }).catch(() => {});
      fill(outcome, failure(error));
    }
  }

  const chosen = () => unscored[stored.selectedIndex];
  const form =
    unscored.length > 0 &&
    actionForm({
      body: h("div.fields", wideField("Or a dataset that is here", stored)),
      verb: "Predict",
      look: "",
      act: () => score(chosen()),
    });
  const note = [
    "Columns match by name. A row that cannot be read is marked, and the others are answered.",
    alias?.log && " The predictions go into the log.",
  ];
  const element = card(
    { title: "Predict many rows", note },
    h("div.fields", field("Reasons for each answer", reasons, "They make a large file slower.")),
    dropZone("Drop the rows to predict here", "Any file that an upload takes", scoreFile),
    outcome,
    form,
  );
  const preview = () => showCall(call(chosen() ?? { id: "DATASET" }));
  element.addEventListener("change", preview);
  decision?.onChange(preview);
  preview();
  return element;
}

function earlierCard(model) {
  const title = (each) => withNote(link(nameOf(each), `#/datasets/${each.id}`), each.description);
  return liveList({
    label: "Earlier predictions",
    path: "/datasets",
    query: { model: model.id },
    columns: [
      { title: "Name", cell: title },
      { title: "Rows", look: "num", cell: rowsCell },
      { title: "Made", look: "num minor", cell: (each) => moment(each.created_at) },
    ],
    frame: (list) => card({ title: "Earlier predictions" }, list),
    empty:
      !may("write") && h("p.note", "This model has predicted no dataset, and your key may not."),
  });
}
