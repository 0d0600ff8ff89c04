// An experiment's grid: each learner on each dataset.

import { statusBadge, warnings } from "../components/messages.js";
import { card } from "../components/page.js";
import { table } from "../components/table.js";
import { h, link } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { leadingMetrics, metricTitle, metricValue } from "../lib/metrics.js";

const MEAN_RANK = Symbol();

/** names: { learners, datasets }. With a ranking, it has that one's metric and order. */
export function cellsCard(cells, names, ranking) {
  const byPlace = new Map(cells.map((cell) => [`${cell.dataset_index} ${cell.learner}`, cell]));
  const ranked = new Map(ranking?.datasets.map((line) => [line.dataset, line]));
  const metricOf = (cell) => ranking?.metric ?? leadingMetrics(cell.metrics)[0];

  function score(dataset, learner) {
    const cell = byPlace.get(`${dataset} ${learner}`);
    if (!cell?.metrics) return cell ? statusBadge(cell.status) : "–";
    const line = ranked.get(dataset);
    const text = metricValue(metricOf(cell), line?.scores[learner] ?? cell.metrics[metricOf(cell)]);
    const shown = line?.relative[learner] === 1 ? h("strong.best", text) : text;
    return cell.evaluation ? link(shown, `#/evaluations/${cell.evaluation}`) : shown;
  }

  const items = ranking?.items ?? names.learners.map((_, learner) => ({ learner }));
  const columns = [
    {
      title: "Dataset",
      look: "lead",
      cell: (row) => (row === MEAN_RANK ? h("strong", "Mean rank") : names.datasets[row]),
    },
    ...items.map(({ learner, mean_rank: place }) => ({
      title: names.learners[learner],
      look: "num",
      cell: (row) => (row === MEAN_RANK ? h("strong", number(place)) : score(row, learner)),
    })),
  ];
  const scored = cells.filter((cell) => cell.metrics);
  const note = scored.length > 0 && [
    [...new Set(scored.map(metricOf))].map(metricTitle).join(", or "),
    ranking ? ", with each dataset's best in bold. " : ". ",
    "Open a cell for more.",
    scored.some((cell) => !cell.evaluation) &&
      " One that is no link had its evaluation deleted, and still counts.",
  ];
  const why = ({ learner, dataset_index: dataset, error }) => ({
    message: `${names.learners[learner]} on ${names.datasets[dataset]}: ${error.detail}`,
    options: error.options,
  });
  return card(
    { title: "Each learner on each dataset", note },
    table("Cells", columns, [...names.datasets.keys(), ...(ranked.size ? [MEAN_RANK] : [])]),
    warnings(cells.filter((cell) => cell.status === "failed").map(why)),
  );
}
