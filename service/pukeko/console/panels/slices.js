// For which rows a model does better or worse.

import { chartCard } from "../components/chart.js";
import { field, select } from "../components/fields.js";
import { emptyState } from "../components/messages.js";
import { card } from "../components/page.js";
import { quoted } from "../components/prose.js";
import { region } from "../components/region.js";
import { table, withNote } from "../components/table.js";
import { choice, remember } from "../lib/address.js";
import { get, lookUp } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { metricRange, metricTitle, metricValue } from "../lib/metrics.js";

export async function slicesPanel({ id, dataset }) {
  if (!dataset) {
    const advice = "Upload the rows again, and test the model on them.";
    return emptyState("Slices need the dataset, which has been deleted", advice);
  }
  const path = `/evaluations/${id}/slices`;
  const [{ columns }, weak] = await Promise.all([lookUp(`/datasets/${dataset.id}`), get(path)]);
  const names = columns.map(({ name }) => name);
  const first =
    weak.items[0]?.column ?? columns.find((each) => each.type !== "text" && !each.id_like)?.name;
  const by = select(names, choice("column") ?? first, (column) => {
    remember({ column });
    figures.reload();
    chart.reload();
  });
  const figures = region(async () => {
    const view = await get(path, { by: by.value });
    const omitted =
      view.omitted > 0 && h("p.note", `and ${counted(view.omitted, "smaller slice")}`);
    return [slicesTable("Slices of the column", view), omitted];
  });
  const chart = chartCard(() => ({ path, query: { by: by.value } }));
  const note =
    "Any column will do, also one that the model does not use. Ranges are 95% intervals.";
  return [
    weakCard(weak),
    card({ title: "By one column", note }, h("div.fields", field("Column", by)), figures),
    chart,
  ];
}

function weakCard(view) {
  const { items, omitted, tested, metric, overall } = view;
  const note = `${metricTitle(metric)} is ${metricValue(metric, overall[metric])} over all the rows.`;
  const found = items.length + omitted;
  const text = found
    ? `${count(found)} of the ${counted(tested, "slice")} tested did worse than chance would explain. ` +
      "Those rows may be harder for any model."
    : `None of the ${counted(tested, "slice")} tested did worse than chance would explain.`;
  return card(
    { title: "Where it does worse", note },
    h("p", text),
    found > 0 && slicesTable("Worse slices", view),
  );
}

function slicesTable(label, { metric, items }) {
  const score = ({ metrics, intervals }) =>
    withNote(metricValue(metric, metrics[metric]), metricRange(metric, intervals[metric]));
  const columns = [
    { title: "Rows where", cell: (item) => h("div", sliceWords(item)) },
    { title: "Rows", look: "num", cell: ({ rows }) => count(rows) },
    { title: metricTitle(metric), look: "num", cell: score },
  ];
  return table(label, columns, items);
}

/** It completes "Rows where …". */
export function sliceWords({ column, value, above, at_most: atMost }) {
  const [over, upTo] =
    typeof (above ?? atMost) === "string" ? ["after", "up to"] : ["over", "at most"];
  const band = [above != null && `${over} ${above}`, atMost != null && `${upTo} ${atMost}`];
  const state =
    band.filter(Boolean).join(" and ") ||
    (value == null ? "missing" : typeof value === "number" ? `${value}` : quoted(value));
  return [h("bdi", column), " is ", state];
}
