// The first view: add a table, or open one.

import { rowsCell, uploadCall } from "../components/dataset-list.js";
import { dropZone } from "../components/drop-zone.js";
import { select } from "../components/fields.js";
import { searchedList } from "../components/list-search.js";
import { emptyState, failure } from "../components/messages.js";
import { disclosure, page } from "../components/page.js";
import { optionField, readingFields } from "../components/reading-options.js";
import { tagBadges } from "../components/resource-actions.js";
import { may } from "../lib/access.js";
import { go } from "../lib/address.js";
import { change, showCall, viewSignal } from "../lib/api.js";
import { fill, h, link } from "../lib/dom.js";
import { counted, moment, nameOf } from "../lib/format.js";

const SAMPLES = [
  ["loans.csv", "Loans", "Which will be repaid late? Two classes."],
  ["birds.csv", "Wetland birds", "Which species was seen? Three classes."],
  ["rents.csv", "Rents", "What does a flat cost a week? A number."],
];

const FORMATS = "CSV, TSV, Excel, ODS, ARFF, Parquet or JSON; plain, gzipped or zipped";
const HEADERS = new Map([
  ["first", true],
  ["none", false],
]);

const COLUMNS = [
  { title: "Name", cell: (each) => [link(nameOf(each), `#/datasets/${each.id}`), tagBadges(each)] },
  { title: "Rows", look: "num", cell: rowsCell },
  { title: "Warnings", look: "num", cell: (each) => each.warnings.length || "–" },
  { title: "Added", look: "num minor", cell: (each) => moment(each.created_at) },
];

export async function datasetsView() {
  if (may("write")) showCall(uploadCall({ name: "data.csv" }));
  const list = await searchedList({
    label: "Datasets",
    title: "Your datasets",
    hint: "Name or tag",
    columns: COLUMNS,
    path: "/datasets",
    empty: may("write")
      ? null
      : emptyState("No datasets yet", "Your key may only read, so it cannot add one."),
  });
  if (!may("write")) return page({ title: "Datasets" }, list);
  const facts = ["Start with a table that has a row for each case, and a column to predict."];
  return page({ title: "Datasets", facts }, uploader(list.reload), list);
}

function uploader(onAdded) {
  const options = readingOptions();
  const outcome = h("ul.region.uploads", { ariaLive: "polite" });
  const left = viewSignal();
  let turn = Promise.resolve();
  let unfinished = 0;

  /** One after another, each with a line of its own. A file that comes alone is then opened. */
  function upload(files, query) {
    if (!unfinished) fill(outcome);
    for (const [name, getFile] of files) {
      const line = h(
        "li",
        h("p.note", "Reading ", h("bdi", name), "…"),
        h("progress", { ariaLabel: `Reading ${name}` }),
      );
      outcome.append(line);
      unfinished += 1;
      turn = turn.then(async () => {
        try {
          const dataset = await change(uploadCall(await getFile(), query));
          const facts = [
            counted(dataset.rows, "row"),
            dataset.warnings.length && counted(dataset.warnings.length, "warning"),
          ];
          fill(
            line,
            h(
              "p",
              link(nameOf(dataset), `#/datasets/${dataset.id}`),
              ` was added: ${facts.filter(Boolean).join(", ")}.`,
            ),
          );
          if (outcome.children.length > 1) onAdded();
          else if (!left.aborted) go(`/datasets/${dataset.id}`);
        } catch (error) {
          fill(
            line,
            outcome.children.length > 1 && h("p", h("bdi", name), " was not added."),
            failure(error),
          );
        }
        unfinished -= 1;
      });
    }
  }

  const uploadOwn = (...files) =>
    upload(
      files.map((file) => [file.name, () => file]),
      options.value(),
    );
  const sample = ([name, title, question]) =>
    h(
      "button.sample",
      { type: "button", onclick: () => upload([[name, () => sampleFile(name)]]) },
      h("strong", title),
      h("span.note", question),
    );
  return h(
    "section.card",
    dropZone("Drop files here", FORMATS, uploadOwn, { multiple: true }),
    outcome,
    options.element,
    h("h2", "Or try an invented sample"),
    h("div.samples", SAMPLES.map(sample)),
  );
}

async function sampleFile(name) {
  const response = await fetch(`console/samples/${name}`);
  return new File([await response.blob()], name);
}

function readingOptions() {
  const delimiters = [["", "Detect"], "comma", "semicolon", "tab", "space", "pipe"];
  const text = () => h("input", { placeholder: "Detect" });
  const typed = (name, { value }) =>
    name === "header" ? (HEADERS.get(value.trim().toLowerCase()) ?? value) : value;
  const layout = [
    ["delimiter", select(delimiters)],
    ["header", text(), "Its number, or “first”, or “none”."],
    ["encoding", text(), "Such as utf-8 or shift_jis."],
    ["sheet", text(), "Of a workbook, by name or number."],
  ];
  const reading = readingFields();
  const fields = [...layout.map((option) => optionField(...option)), ...reading.fields];
  return {
    element: disclosure("Reading options", h("div.fields", fields)),
    value: () => ({
      ...Object.fromEntries(layout.map(([name, control]) => [name, typed(name, control)])),
      ...reading.changes(),
    }),
  };
}
