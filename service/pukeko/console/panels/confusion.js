// The confusion matrix, and the rows behind any of its cells.

import { chartCard } from "../components/chart.js";
import { confusionMatrix } from "../components/matrix.js";
import { card } from "../components/page.js";
import { region } from "../components/region.js";
import { dataColumns, pagedTable } from "../components/table.js";
import { choice, href, remember } from "../lib/address.js";
import { get, lookUp } from "../lib/api.js";
import { h, link } from "../lib/dom.js";
import { percent } from "../lib/format.js";

const MAX_CLASSES = 40;
const MAX_COLUMNS = 30;
const ROWS_SHOWN = 10;
const LONGEST_PAGE = 1000;

export function confusionExplorer(source) {
  const path = `/evaluations/${source.id}/confusion`;
  let picked = null;
  const pickedRows = region(async () => picked && rowsCard(source, ...picked));

  const matrix = region(async () => {
    const confusion = await get(path);
    if (confusion.classes.length > MAX_CLASSES) return chartCard(() => ({ path }));

    function pick(actual, predicted) {
      const cell = `${actual},${predicted}`;
      for (const each of buttons) each.ariaPressed = each.value === cell;
      picked = [confusion.classes[actual], confusion.classes[predicted]];
      remember({ cell });
      return pickedRows.reload();
    }

    const grid = confusionMatrix(confusion, async (actual, predicted) => {
      await pick(actual, predicted);
      pickedRows.scrollIntoView({ block: "nearest", behavior: "smooth" });
    });
    const buttons = [...grid.querySelectorAll("button")];
    if (buttons.some((each) => each.value === choice("cell"))) pick(...choice("cell").split(","));
    return card({ title: "Confusion matrix", note: "Choose a cell to see its rows." }, grid);
  });
  return { matrix, pickedRows };
}

async function rowsCard({ id, model, dataset }, actual, predicted) {
  const { columns = [] } = (dataset && (await lookUp(`/datasets/${dataset.id}`))) ?? {};
  const predictions = predictionsIn(id, actual, predicted);
  let waiting = await predictions.next();

  async function nextPage() {
    const items = [];
    for (; !waiting.done && items.length < ROWS_SHOWN; waiting = await predictions.next()) {
      items.push(waiting.value);
    }
    if (columns.length) await addValues(dataset.id, items);
    return { items, next: waiting.done ? null : true };
  }

  const tryIt = ({ row }) =>
    link("Try it", href(`/models/${model.id}/predict`, { dataset: dataset.id, at: row }));

  const parts = [
    { title: "Row", look: "num slim", cell: ({ row }) => row },
    {
      title: "Sureness",
      look: "num slim",
      cell: (each) => percent(each.probabilities?.[predicted]),
    },
    ...dataColumns(columns.slice(0, MAX_COLUMNS), ({ values }) => values),
  ];
  if (model && columns.length)
    parts.push({ title: h("span.unseen", "Try"), look: "num", cell: tryIt });
  const title = ["Rows of “", h("bdi", actual), "” that were called “", h("bdi", predicted), "”"];
  const note = "Rows count from 0. Sureness is the probability that the answer was given.";
  return card({ title, note }, pagedTable("Rows of the cell", parts, await nextPage(), nextPage));
}

/** The API narrows them to the right or the wrong ones, and the rest is done here. */
async function* predictionsIn(id, actual, predicted) {
  const query = { wrong: actual !== predicted, limit: LONGEST_PAGE };
  do {
    const page = await get(`/evaluations/${id}/predictions`, query);
    yield* page.items.filter((each) => each.actual === actual && each.label === predicted);
    query.after = page.next;
  } while (query.after);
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
