// ROC, lift and their kin, for one class against the rest.

import { chartCard } from "../components/chart.js";
import { field, select, sorted } from "../components/fields.js";
import { columns } from "../components/page.js";
import { choice, remember } from "../lib/address.js";
import { lookUp } from "../lib/api.js";
import { h } from "../lib/dom.js";

export async function curvesPanel({ id }) {
  const evaluation = await lookUp(`/evaluations/${id}`);
  const positive = select(
    sorted(evaluation.classes),
    choice("class") ?? evaluation.positive,
    (label) => {
      remember({ class: label });
      for (const chart of charts) chart.reload();
    },
  );
  const charts = ["roc", "precision-recall", "lift", "calibration"].map((name) =>
    chartCard(() => ({ path: `/evaluations/${id}/${name}`, query: { positive: positive.value } })),
  );
  const [roc, precision, lift, calibration] = charts;
  return [
    h("div.fields", field("Class of interest", positive)),
    columns(roc, precision),
    lift,
    calibration,
  ];
}
