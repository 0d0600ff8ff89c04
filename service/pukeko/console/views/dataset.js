// One dataset: its columns, its rows, and what each column says of a target.

import { bars } from "../components/bars.js";
import { field, select } from "../components/fields.js";
import { emptyState, warnings } from "../components/messages.js";
import { card, page, tabbed } from "../components/page.js";
import { unfinishedWork } from "../components/progress.js";
import { region } from "../components/region.js";
import {
  deleteButton,
  exportButton,
  renameButton,
  tagBadges,
} from "../components/resource-actions.js";
import { dataColumns, listing } from "../components/table.js";
import { may } from "../lib/access.js";
import { choice, href, remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h, link, linkButton } from "../lib/dom.js";
import { counted, fixed, nameOf, rangeInWords } from "../lib/format.js";
import { likelyTarget, targetsIn } from "../lib/roles.js";
import { answersPanel } from "../panels/answers.js";
import { columnsPanel } from "../panels/columns.js";
import { quickStart } from "../panels/quick-start.js";
import { splitPanel } from "../panels/split.js";
import { modelTable } from "./models.js";

const MAX_COLUMNS_IN_ROWS = 100;
const MAX_SCORES = 40;
const FORMATS = [
  ["csv", "CSV, safe to open in a spreadsheet"],
  ["arff", "ARFF, for Weka"],
  ["parquet", "Parquet"],
];
const SCORES = [
  ["gain", "Information gain"],
  ["gain_ratio", "Gain ratio"],
  ["gini", "Gini"],
  ["chi_square", "Chi-square"],
];
const DELIMITERS = { ",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces" };

export async function datasetView(id, tab) {
  const path = `/datasets/${id}`;
  const dataset = await get(path);
  const isReady = dataset.status === "succeeded";
  const title = nameOf(dataset);
  const consequence = "Models that learnt from it stay, and still predict.";
  const head = {
    title,
    back: ["Datasets", "#/datasets"],
    facts: isReady ? factsOf(dataset) : [],
    actions: [
      renameButton(path, dataset),
      isReady && exportButton(`${path}/export`, FORMATS, { notices: dataset.warnings }),
      deleteButton(path, { name: title, consequence, thenGoTo: "/datasets" }),
      isReady && trainButton(dataset),
    ],
  };
  if (!isReady) return page(head, unfinishedWork(dataset, "Predicting"));
  const tabs = [
    dataset.model && ["answers", "Answers", () => answersPanel(dataset)],
    ["columns", "Columns", () => columnsPanel(dataset)],
    ["rows", "Rows", () => rowsPanel(dataset)],
    ["relevance", "Relevance", () => relevancePanel(dataset)],
    ["models", "Models", () => modelsPanel(dataset)],
    may("write") && ["split", "Split", () => splitPanel(dataset)],
  ];
  return page(head, warnings(dataset.warnings), quickStart(dataset), await tabbed(path, tabs, tab));
}

const trainButton = ({ id }) =>
  may("write") && linkButton("Train a model", href("/train", { dataset: id }));

function factsOf(dataset) {
  const { format, encoding, delimiter, decimal, sheet } = dataset.read_as ?? {};
  const reading = [
    format?.toUpperCase(),
    encoding,
    delimiter && `split at ${DELIMITERS[delimiter] ?? delimiter}`,
    decimal === "," && "decimal commas",
    sheet && `sheet ${sheet}`,
  ];
  return [
    counted(dataset.rows, "row"),
    counted(dataset.columns.length, "column"),
    format && `Read as ${reading.filter(Boolean).join(", ")}`,
    dataset.source && link("Made from another dataset", `#/datasets/${dataset.source}`),
    tagBadges(dataset),
  ];
}

async function rowsPanel({ id, columns }) {
  const shown = columns.slice(0, MAX_COLUMNS_IN_ROWS);
  const note = shown.length < columns.length && `The first ${shown.length} columns.`;
  const rows = await listing("Rows", dataColumns(shown), `/datasets/${id}/rows`);
  return card({ title: "Rows, in file order", note }, rows);
}

function relevancePanel({ id, columns }) {
  // A date, an id or free text has too many values for anything to be learnt of each.
  const targets = targetsIn(columns).filter(({ type, id_like }) => type !== "date" && !id_like);
  if (!targets.length || columns.length < 2)
    return emptyState("There is no target to score the columns against");
  const names = targets.map(({ name }) => name);
  const wanted = names.includes(choice("target")) ? choice("target") : likelyTarget(targets).name;
  const changed = () => {
    remember({ target: target.value, score: score.value });
    scores.reload();
  };
  const target = select(names, wanted, changed);
  const score = select(SCORES, choice("score"), changed);
  const scores = region(async () => {
    const { items, bands } = await get(`/datasets/${id}/attributes`, { target: target.value });
    const ranked = items.map((item) => [item.name, item[score.value]]).sort((a, b) => b[1] - a[1]);
    const best = ranked[0]?.[1] || 1;
    const shown = ranked.slice(0, MAX_SCORES);
    return [
      bars(shown.map(([name, value]) => ({ name, share: value / best, text: fixed(value) }))),
      bands &&
        h(
          "p.note",
          `The target is a number, so the scores are for telling its ${bands.length} ranges apart: ${bands.map(rangeInWords).join("; ")}.`,
        ),
    ];
  });
  return card(
    { title: "What each column says of the target", note: "Each is scored alone; more is better." },
    h("div.fields", field("Target", target), field("Score", score)),
    scores,
  );
}

function modelsPanel(dataset) {
  const empty = emptyState("No model has learnt from this dataset", null, trainButton(dataset));
  return modelTable({ dataset: dataset.id }, empty);
}
