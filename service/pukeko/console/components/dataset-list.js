import { may } from "../lib/access.js";
import { everything } from "../lib/api.js";
import { linkButton } from "../lib/dom.js";
import { count, counted, moment, nameOf } from "../lib/format.js";
import { emptyState, statusBadge } from "./messages.js";

export const readyDatasets = () => everything("/datasets", { status: "succeeded" });

/** The dataset for a form to start from: the newest that is not a model's answers. */
export const likelyDataset = (datasets) => datasets.find(({ model }) => !model) ?? datasets[0];

export const uploadCall = (file, query) => ({ method: "POST", path: "/datasets", query, file });

export const rowsCell = ({ status, rows }) =>
  status === "succeeded" ? count(rows) : statusBadge(status);

/** A copy may have its source's name and rows, so namesakes also say when they were made. */
export function datasetOptions(datasets) {
  const byName = Map.groupBy(datasets, nameOf);
  return datasets.map((dataset) => {
    const origin = `${dataset.source ? "a copy" : "added"}, ${moment(dataset.created_at)}`;
    const facts = [
      counted(dataset.rows, "row"),
      ...(byName.get(nameOf(dataset)).length > 1 ? [origin] : []),
    ];
    return [dataset.id, `${nameOf(dataset)} (${facts.join(", ")})`];
  });
}

export function noDatasets() {
  const upload = may("write") && linkButton("Add a dataset", "#/datasets", "primary");
  return emptyState(
    "There is nothing to learn from yet",
    "Upload a table, or pick a sample.",
    upload,
  );
}
