// The first view: add a table, or open one.

import { fileButton, select } from "../components/fields.js";
import { failure, statusBadge } from "../components/messages.js";
import { card, disclosure, page } from "../components/page.js";
import { optionField, readingFields } from "../components/reading-options.js";
import { tagBadges } from "../components/resource-actions.js";
import { listing } from "../components/table.js";
import { go } from "../lib/address.js";
import { change, showCall, viewSignal } from "../lib/api.js";
import { fill, h, link } from "../lib/dom.js";
import { count, moment, nameOf } from "../lib/format.js";

const SAMPLES = [
  ["loans.csv", "Loans", "Which will be repaid late? Two classes."],
  ["birds.csv", "Wetland birds", "Which species was seen? Three classes."],
  ["rents.csv", "Rents", "What does a flat cost a week? A number."],
];

const COLUMNS = [
  { title: "Name", cell: (each) => [link(nameOf(each), `#/datasets/${each.id}`), tagBadges(each)] },
  {
    title: "Rows",
    look: "num",
    cell: (each) => (each.status === "succeeded" ? count(each.rows) : statusBadge(each.status)),
  },
  { title: "Warnings", look: "num", cell: (each) => each.warnings.length || "–" },
  { title: "Added", look: "num minor", cell: (each) => moment(each.created_at) },
];

export async function datasetsView() {
  showCall({ method: "POST", path: "/datasets", file: { name: "data.csv" } });
  const list = await listing("Datasets", COLUMNS, "/datasets");
  const facts = ["Start with a table that has a row for each case, and a column to predict."];
  return page(
    { title: "Datasets", facts },
    uploader(),
    list && card({ title: "Your datasets" }, list),
  );
}

function uploader() {
  const options = readingOptions();
  const outcome = h("div.region");

  async function upload(name, getFile, query) {
    fill(outcome, h("p.note", { role: "status" }, "Reading ", h("bdi", name), "…"), h("progress"));
    try {
      const file = await getFile();
      const dataset = await change({ method: "POST", path: "/datasets", query, file });
      if (outcome.isConnected) go(`/datasets/${dataset.id}`);
    } catch (error) {
      fill(outcome, failure(error));
    }
  }

  const uploadOwn = (file) => upload(file.name, () => file, options.value());
  const sample = ([name, title, question]) =>
    h(
      "button.sample",
      { type: "button", onclick: () => upload(name, () => sampleFile(name)) },
      h("strong", title),
      h("span.note", question),
    );
  return h(
    "section.card",
    dropZone(uploadOwn),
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

function dropZone(onFile) {
  const zone = h(
    "div.drop-zone",
    h("h2", "Drop a file here"),
    h("p.note", "CSV, TSV, Excel, ODS, ARFF, Parquet or JSON; plain, gzipped or zipped"),
    fileButton("Choose a file", onFile, "primary"),
  );
  // The whole window takes the drop, or a near miss would open the file in place of the console.
  const listen = (type, act) =>
    addEventListener(
      type,
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        zone.classList.toggle("over", type === "dragover");
        act?.(event.dataTransfer.files[0]);
      },
      { signal: viewSignal() },
    );
  listen("dragover");
  listen("dragleave");
  listen("drop", onFile);
  return zone;
}

function readingOptions() {
  const delimiters = [["", "Detect"], "comma", "semicolon", "tab", "space", "pipe"];
  const text = () => h("input", { placeholder: "Detect" });
  const layout = [
    ["delimiter", "Delimiter", select(delimiters)],
    ["header", "Line of the column names", text(), "A number, or false if there is none."],
    ["encoding", "Encoding", text(), "Such as utf-8 or shift_jis."],
    ["sheet", "Sheet", text(), "Of a workbook, by name or number."],
  ];
  const reading = readingFields();
  const fields = [...layout.map((option) => optionField(...option)), ...reading.fields];
  return {
    element: disclosure("Reading options", h("div.fields", fields)),
    value: () => ({
      ...Object.fromEntries(layout.map(([name, , control]) => [name, control.value])),
      ...reading.changes(),
    }),
  };
}
