// The confusion matrix, and the rows behind any of its cells.

import { field, select, sorted } from "../components/fields.js";
import { amount, confusionMatrix } from "../components/matrix.js";
import { card } from "../components/page.js";
import { quoted } from "../components/prose.js";
import { region } from "../components/region.js";
import { dataColumns, pagedTable } from "../components/table.js";
import { choice, href, remember } from "../lib/address.js";
import { get, lookUp } from "../lib/api.js";
import { button, h, link } from "../lib/dom.js";
import { counted, number, percent } from "../lib/format.js";

export const MAX_CLASSES_AT_A_GLANCE = 6;
const MAX_CLASSES_DRAWN = 100;
const MAX_MISTAKES = 8;
const MAX_COLUMNS = 30;
const ROWS_SHOWN = 10;
const LONGEST_PAGE = 1000;

export function confusionExplorer(evaluation, source) {
  const { classes } = evaluation;
  let picked = null;
  let buttons = [];
  const lists = classes.length > MAX_CLASSES_DRAWN ? [0, 1].map(() => select(sorted(classes))) : [];
  const pickedRows = region(async () => picked && rowsCard(evaluation, source, ...picked));

  function pick(actual, predicted) {
    const cell = `${actual},${predicted}`;
    for (const each of buttons) each.ariaPressed = each.value === cell;
    picked = [classes[actual], classes[predicted]];
    lists.forEach((list, at) => (list.value = picked[at]));
    remember({ cell });
    return pickedRows.reload();
  }

  async function open(actual, predicted) {
    await pick(actual, predicted);
    pickedRows.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  const matrix = region(async () => {
    const confusion = await get(`/evaluations/${evaluation.id}/confusion`);
    const grid = !lists.length && confusionMatrix(confusion, open);
    buttons = grid ? [...grid.querySelectorAll("button")] : [];
    const places = choice("cell")?.split(",").map(Number) ?? [];
    if (places.length === 2 && places.every((at) => classes[at])) pick(...places);
    const note = [howCounted(evaluation, confusion), "Choose a cell to see its rows."];
    return card(
      { title: "Confusion matrix", note: note.filter(Boolean).join(" ") },
      classes.length > MAX_CLASSES_AT_A_GLANCE && commonestMistakes(confusion, open),
      grid || cellChooser(classes, lists, open),
    );
  });
  return { matrix, pickedRows };
}

/** Why the figures are not plain counts of rows, where they are not. */
function howCounted({ protocol: { method, repeats = 1, rounds }, rows }, { matrix }) {
  if (method === "bootstrap") {
    return (
      `Each figure is 63.2% the mean of ${rounds} rounds, each scaled up to all the rows, ` +
      "and 36.8% a test on the training rows."
    );
  }
  if (repeats > 1) return `Each figure is the mean of ${repeats} repeats.`;
  const cells = matrix.flat();
  const isPlain = cells.every(Number.isInteger) && cells.reduce((a, b) => a + b) === rows;
  return !isPlain && "Each row counts as much as its weight.";
}

function commonestMistakes({ classes, matrix }, onPick) {
  const mistakes = matrix
    .flatMap((line, actual) => line.map((rows, predicted) => ({ actual, predicted, rows })))
    .filter(({ actual, predicted, rows }) => actual !== predicted && rows > 0)
    .sort((a, b) => b.rows - a.rows);
  const opener = ({ actual, predicted, rows }) =>
    button(
      h(
        "span",
        h("bdi", classes[actual]),
        " as ",
        h("bdi", classes[predicted]),
        `: ${amount(rows)}`,
      ),
      () => onPick(actual, predicted),
    );
  const openers = mistakes.slice(0, MAX_MISTAKES).map(opener);
  return (
    openers.length > 0 && [h("h3", "The commonest mistakes"), h("div.actions.mistakes", openers)]
  );
}

function cellChooser(classes, lists, onPick) {
  const [actual, predicted] = lists;
  const show = button("Show the rows", () =>
    onPick(...lists.map(({ value }) => classes.indexOf(value))),
  );
  return [
    h("div.fields", field("Actual", actual), field("Predicted", predicted)),
    h("div.actions", show),
  ];
}

async function rowsCard({ id, protocol }, { model, dataset }, actual, predicted) {
  const { columns = [] } = (dataset && (await lookUp(`/datasets/${dataset.id}`))) ?? {};
  async function pageAfter(after) {
    const query = { actual, predicted, limit: ROWS_SHOWN, after };
    const page = await get(`/evaluations/${id}/cell`, query);
    if (columns.length) await addValues(dataset.id, page.items);
    return page;
  }
  const first = await pageAfter();
  const isRepeated = protocol.method === "bootstrap" || protocol.repeats > 1;
  const isWeighted = first.items.some(({ weight }) => weight !== 1);
  const isPlain = !isRepeated && !isWeighted && first.total === first.rows;
  const byOtherModels = protocol.method !== "test_set";

  const tryIt = ({ row }) => {
    const query = { dataset: dataset.id, at: row, tested: byOtherModels ? predicted : null };
    return link("Try it", href(`/models/${model.id}/predict`, query));
  };
  const figure = (title, cell) => ({ title, look: "num slim", cell });
  const mayTry = model && columns.length > 0;
  const parts = [
    figure("Row", ({ row }) => row),
    mayTry && figure(h("span.unseen", "Try"), tryIt),
    isRepeated && figure("Times", ({ times, tests }) => `${times} of ${tests}`),
    isWeighted && figure("Weight", ({ weight }) => number(weight)),
    !isPlain && figure("Counts as", (each) => number(each.counts_as)),
    figure("Sureness", ({ probability }) => percent(probability)),
    ...dataColumns(columns.slice(0, MAX_COLUMNS), ({ values }) => values),
  ];

  const sum = isPlain
    ? `${counted(first.rows, "row")}.`
    : `${counted(first.rows, "row")}, whose “Counts as” add up to the cell's ${amount(first.total)}.`;
  const note = [
    isRepeated && "“Times” is how many of a row's tests gave this answer. ",
    "Sureness is the probability that the answer was given. Rows count from 0.",
    mayTry &&
      byOtherModels &&
      " These answers came from the models that were trained for the test. “Try it” asks the" +
        " finished model, which has learnt from all the rows and may answer otherwise.",
  ];
  return card(
    { title: ["Rows of ", quoted(actual), " that were called ", quoted(predicted)], note },
    h("p", sum),
    first.rows > 0 && pagedTable("Rows of the cell", parts.filter(Boolean), first, pageAfter),
  );
}

/** Rows that lie near each other come in one request. */
async function addValues(datasetId, predictions) {
  for (const { row: first, values } of predictions) {
    if (values) continue;
    const near = predictions.filter(({ row }) => row >= first && row < first + LONGEST_PAGE);
    const limit = Math.max(...near.map(({ row }) => row)) - first + 1;
    const { items } = await get(`/datasets/${datasetId}/rows`, { after: first, limit });
    for (const each of near) each.values = items[each.row - first];
  }
}
