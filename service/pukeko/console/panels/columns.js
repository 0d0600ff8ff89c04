// A dataset's columns: how each is spread, and its type and reading, which can be corrected.

import { categoryBars, histogram } from "../components/bars.js";
import { actionForm, select } from "../components/fields.js";
import { disclosure } from "../components/page.js";
import { readingFields } from "../components/reading-options.js";
import { may } from "../lib/access.js";
import { go, refresh } from "../lib/address.js";
import { change, showCall } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { count, counted, number, percent } from "../lib/format.js";

const PAGE = 60;
const TYPES = ["numeric", "nominal", "date", "text"];

export function columnsPanel(dataset) {
  const types = new Map();
  const readings = new Map();
  const everywhere = readingFields({ missing: sharedMissing(dataset.columns) });
  const call = () => ({
    method: "POST",
    path: `/datasets/${dataset.id}/retype`,
    body: {
      types: Object.fromEntries(types),
      readings: Object.fromEntries(readings),
      ...everywhere.changes(),
    },
  });
  const summary = h("p");
  const form = actionForm({
    body: summary,
    verb: "Make a corrected copy",
    beside: button("Undo", refresh),
    act: async () => go(`/datasets/${(await change(call())).id}`),
  });
  const pending = h("div.card.pending", { hidden: true }, form);

  function update() {
    const forAll = Object.keys(everywhere.changes()).length > 0;
    const named = new Set([...types.keys(), ...readings.keys()]).size;
    const changed = forAll ? dataset.columns.length : named;
    pending.hidden = !changed;
    fill(summary, `${counted(changed, "column")} to read again. This dataset stays as it is.`);
    showCall(call());
  }

  function correct(column, type, reading) {
    if (type === column.type) types.delete(column.name);
    else types.set(column.name, type);
    if (Object.keys(reading).length) readings.set(column.name, reading);
    else readings.delete(column.name);
    update();
  }

  const grid = h("div.tiles");
  const more = button("Show more columns", showMore);
  function showMore() {
    const next = dataset.columns.slice(grid.children.length, grid.children.length + PAGE);
    grid.append(...next.map((column) => tile(column, dataset.rows, correct)));
    more.hidden = grid.children.length === dataset.columns.length;
  }
  showMore();
  const forAll = disclosure(
    "Reading options for all columns",
    h("div.fields", { oninput: update }, everywhere.fields),
  );
  return h("div.stack.paged", grid, more, may("write") && [h("section.card", forAll), pending]);
}

function sharedMissing(columns) {
  const [first, ...others] = columns.map(({ reading }) => reading?.missing ?? []);
  return first.filter((word) => others.every((words) => words.includes(word)));
}

function tile(column, rows, onChange) {
  const changed = () => onChange(column, type.value, reading.changes());
  const type = select(TYPES, column.type, changed);
  type.ariaLabel = `Type of ${column.name}`;
  const reading = readingFields(column.reading ?? {});
  const facts = [
    column.mean != null && `Mean ${number(column.mean)}`,
    column.sd != null && `SD ${number(column.sd)}`,
    column.values && counted(column.values.length, "value"),
    column.missing > 0 &&
      h("span.caution", `${count(column.missing)} missing (${percent(column.missing / rows)})`),
  ];
  return h(
    "section.card.tile",
    h(
      "header",
      h("h2", { dir: "auto" }, column.name),
      may("write") ? type : h("span.badge", column.type),
    ),
    h("div.spread", spread(column)),
    column.id_like &&
      h("p.note.caution", "Looks like an id, so a model leaves it out unless you tick it."),
    h(
      "ul.facts",
      facts.filter(Boolean).map((fact) => h("li", fact)),
    ),
    may("write") && disclosure("Reading", h("div.fields", { oninput: changed }, reading.fields)),
  );
}

function spread(column) {
  if (column.histogram) return histogram(column.histogram, column.min, column.max);
  if (column.values) return categoryBars(column);
  if (column.min != null) return h("p", `From ${column.min} to ${column.max}`);
  if (column.distinct == null) return h("p.note", "No row has a value.");
  return h("p.note", `${counted(column.distinct, "different string")}.`);
}
