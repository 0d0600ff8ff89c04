// The cost of every threshold, with a handle to drag along it.

import { confusionMatrix } from "../components/matrix.js";
import { card, stat } from "../components/page.js";
import { quoted } from "../components/prose.js";
import { get } from "../lib/api.js";
import { button, fill, h, linkButton, svg } from "../lib/dom.js";
import { fixed, number, percent } from "../lib/format.js";

// The API thins the curve of an evaluation with more cuts than this.
const MAX_EXACT_CUTS = 1000;

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** view: the answer of the cost route, for two classes. */
export async function thresholdCard({ id, model, rows, decision }, view, costs) {
  const { positive, best_threshold: best } = view;
  const { points } = await get(`/evaluations/${id}/roc`, { positive });
  const outcomeOf = outcomes(view, costs);
  const outcomeAt = (threshold) =>
    threshold === best.threshold
      ? outcomeOf(ratesIn(best.matrix, view))
      : outcomeOf(points.findLast((point) => (point.threshold ?? Infinity) >= threshold));

  const plot = costPlot(
    points.map((point) => ({ ...point, total: outcomeOf(point).total })),
    best,
  );
  const slider = h("input", { type: "range", min: 0, max: 1, step: 0.001, ariaLabel: "Threshold" });
  const figures = h("dl.stats");
  const matrix = h("div");
  const tryIt = model && linkButton("Try a row at this threshold", `#/models/${model.id}/predict`);
  let current = 0;
  const move = (bar) => decision.set({ by: "threshold", threshold: { [positive]: bar } });

  function show(threshold) {
    const outcome = outcomeAt(threshold);
    slider.value = current = threshold;
    slider.ariaValueText = `${fixed(threshold)}, which costs ${number(outcome.total)}`;
    plot.mark(threshold, outcome.total);
    fill(
      figures,
      stat("Threshold", fixed(threshold)),
      stat("Cost", number(outcome.total)),
      stat("Recall", percent(outcome.recall)),
      stat("Precision", percent(outcome.precision)),
    );
    fill(matrix, confusionMatrix(outcome));
  }

  function follow() {
    const chosen = decision.threshold?.[positive];
    show(Number.isFinite(chosen) && chosen >= 0 ? chosen : best.threshold);
  }

  slider.addEventListener("input", () => move(slider.valueAsNumber));
  tryIt?.addEventListener("click", () => move(current));
  decision.onChange(() => slider.isConnected && follow());
  follow();

  const note = [
    best.held_out_mean != null &&
      `Expect the best threshold to cost ${number(best.held_out_total)} on as many new rows. ` +
        "The curve is on the rows that chose it. ",
    ["Answer ", quoted(positive), " from this probability up."],
    rows > MAX_EXACT_CUTS && " With this many rows, only the best threshold's figures are exact.",
  ];
  const tools = [button("Go to the best", () => move(best.threshold)), tryIt];
  return card(
    { title: "Drag the threshold", note, tools },
    h("div.threshold", plot.around(slider), h("div.stack", figures, matrix)),
  );
}

/** The places of the positive class and of the other that occurs. */
function pairIn({ classes, positive, matrix }) {
  const yes = classes.indexOf(positive);
  const others = [...classes.keys()].filter((at) => at !== yes);
  return [yes, others.find((at) => sum(matrix[at]) > 0) ?? others[0]];
}

function ratesIn(matrix, view) {
  const [yes, no] = pairIn(view);
  const rate = (actual) => matrix[actual][yes] / sum(matrix[actual]) || 0;
  return { tpr: rate(yes), fpr: rate(no) };
}

/** A point of the ROC curve and the size of each class give the whole matrix, and so its cost. */
function outcomes(view, costs) {
  const pair = pairIn(view);
  const [yes, no] = pair;
  const places = pair.toSorted((a, b) => a - b);
  const classes = places.map((at) => view.classes[at]);
  const [positives, negatives] = pair.map((at) => sum(view.matrix[at]));
  return ({ tpr, fpr }) => {
    const [hits, alarms] = [tpr * positives, fpr * negatives];
    const counts = {
      [yes]: { [yes]: hits, [no]: positives - hits },
      [no]: { [yes]: alarms, [no]: negatives - alarms },
    };
    const matrix = places.map((actual) => places.map((predicted) => counts[actual][predicted]));
    const cost = (rows, actual, predicted) => rows * costs[classes[actual]][classes[predicted]];
    const total = sum(matrix.flatMap((line, i) => line.map((rows, j) => cost(rows, i, j))));
    const precision = hits + alarms > 0 ? hits / (hits + alarms) : null;
    return { classes, matrix, total: Number(total.toFixed(9)), recall: tpr, precision };
  };
}

/** cuts: from the highest threshold down. The slider lies over the plot, so all of it drags. */
function costPlot(cuts, best) {
  const totals = [0, best.total, ...cuts.map(({ total }) => total)];
  const [least, most] = [Math.min(...totals), Math.max(...totals)];
  const height = (total) => (total - least) / (most - least || 1);
  const steps = cuts.map(
    ({ threshold, total }) => `H${Math.min(threshold ?? 1, 1)}V${1 - height(total)}`,
  );
  const line = `M1,${1 - height(cuts[0].total)}${steps.join("")}H0`;
  const curve = svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { class: "area", d: `${line}V1H1Z` }),
    svg("path", { class: "line", d: line }),
  );

  function place(element, threshold, total) {
    element.style.setProperty("--x", Math.min(threshold, 1));
    element.style.setProperty("--y", height(total));
    return element;
  }

  const handle = h("span.handle");
  const bestMark = place(
    h("span.best", { title: "The best threshold" }),
    best.threshold,
    best.total,
  );
  const ticks = (look, values) =>
    h(
      `div.${look}.note`,
      values.map((value) => h("span", number(value))),
    );
  return {
    mark: (threshold, total) => place(handle, threshold, total),
    around: (slider) =>
      h(
        "div.cost-plot",
        h("div.y-title.note", "Cost of the test rows"),
        ticks("y-ticks", [most, (most + least) / 2, least]),
        h("div.plot", curve, bestMark, slider, handle),
        ticks("x-ticks", [0, 0.25, 0.5, 0.75, 1]),
      ),
  };
}
