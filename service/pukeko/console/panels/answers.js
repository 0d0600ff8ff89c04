// The rows of a predicted dataset: each answer first, then what it was given.

import { checkbox, labelled } from "../components/fields.js";
import { failure, told } from "../components/messages.js";
import { card } from "../components/page.js";
import { finding } from "../components/prose.js";
import { region } from "../components/region.js";
import { dataColumns, pagedTable, withNote } from "../components/table.js";
import { choice, href, remember } from "../lib/address.js";
import { download, get, lookUp } from "../lib/api.js";
import { button, fill, h, link } from "../lib/dom.js";
import { count, counted, modelName, number, percent } from "../lib/format.js";

const MAX_COLUMNS = 100;
const MAX_CLASSES = 4;
const PAGE = 50;

export async function answersPanel(dataset) {
  const model = await lookUp(`/models/${dataset.model}`);
  const layout = layoutOf(dataset.columns);
  const error = layout.find("error");
  const refused = error ? dataset.rows - error.missing : 0;
  const onlyRefused = checkbox({ checked: refused > 0 && choice("refused") != null });
  onlyRefused.addEventListener("change", () => {
    remember({ refused: onlyRefused.checked || null });
    rows.reload();
  });

  async function pageAfter(after) {
    const filled = onlyRefused.checked ? error.name : null;
    const page = await get(`/datasets/${dataset.id}/rows`, { filled, limit: PAGE, after });
    const placed = (values, at) => ({ values, row: page.rows?.[at] ?? Number(after ?? 0) + at });
    return { ...page, items: page.items.map(placed) };
  }
  const parts = answerColumns(layout, dataset, model);
  const rows = region(async () => pagedTable("Answers", parts, await pageAfter(), pageAfter));
  rows.classList.add("answers");

  const trouble = h("div.region");
  const save = () =>
    download({ path: `/datasets/${dataset.id}/export`, query: { format: "csv" } }).catch(
      (problem) => fill(trouble, failure(problem)),
    );
  const note = [
    model && ["By ", link(modelName(model), `#/models/${model.id}`), ". "],
    dataset.description && `${dataset.description} `,
    "Rows count from 0.",
  ];
  return [
    refused > 0 &&
      finding(
        "warning",
        `${count(refused)} of ${counted(dataset.rows, "row")} could not be answered`,
        labelled(onlyRefused, "Show only those"),
      ),
    card({ title: "Answers", note, tools: button("Download CSV", save, "primary") }, trouble, rows),
  ];
}

/** Our columns come last. One whose name the user's table has too is prefixed with "predicted_". */
function layoutOf(columns) {
  const bare = ({ name }) => name.replace(/^(predicted_)+/, "");
  const start = columns.findLastIndex((column) => ["label", "value"].includes(bare(column)));
  const find = (name) => columns.slice(start).find((column) => bare(column) === name);
  return { theirs: columns.slice(0, start), answer: columns[start], find };
}

function answerColumns({ theirs, answer, find }, dataset, model) {
  const valueOf = (name) => (record) => record.values[find(name)?.name];
  const refusal = (record) => find("error") && valueOf("error")(record);
  const classes = answer.values ?? [];

  function answerCell(record) {
    if (refusal(record)) {
      return h(
        "div.refused",
        withNote(h("span.badge.failed", "Not answered"), told(refusal(record))),
      );
    }
    const given = record.values[answer.name];
    return h("strong", classes.length ? h("bdi", given) : number(given));
  }
  const chance = (name) => ({
    title: ["Chance of ", h("bdi", name)],
    look: "num",
    cell: (record) => percent(valueOf(`probability_${name}`)(record)),
  });
  const sureness = {
    title: "Sureness",
    look: "num",
    cell: (record) => percent(valueOf(`probability_${record.values[answer.name]}`)(record)),
  };
  const reason = (place) => ({
    title: `Reason ${place}`,
    look: "datum",
    cell(record) {
      const [name, value, pull] = ["", "_value", "_contribution"].map((end) =>
        valueOf(`reason_${place}${end}`)(record),
      );
      const side = classes.length
        ? ["against the answer", "for the answer"]
        : ["lowers it", "raises it"];
      return (
        name != null &&
        withNote(h("bdi", `${name} = ${value ?? "missing"}`), side[Number(pull > 0)])
      );
    },
  });
  const reasons = [];
  while (find(`reason_${reasons.length + 1}`)) reasons.push(reason(reasons.length + 1));
  const why = (record) =>
    !refusal(record) &&
    link(
      "Why",
      href(`/models/${model.id}/predict`, {
        dataset: dataset.id,
        at: record.row,
        answered: classes.length ? record.values[answer.name] : null,
      }),
    );

  const followed =
    classes.length === 2 && classes.includes(model?.positive) ? [model.positive] : classes;
  return [
    { title: "Row", look: "num slim", cell: ({ row }) => row },
    { title: model ? ["Predicted ", h("bdi", model.target)] : "Answer", cell: answerCell },
    ...(classes.length > MAX_CLASSES ? [sureness] : followed.map(chance)),
    ...reasons,
    model && { title: h("span.unseen", "Why"), look: "slim", cell: why },
    ...dataColumns(theirs.slice(0, MAX_COLUMNS), ({ values }) => values),
  ].filter(Boolean);
}
