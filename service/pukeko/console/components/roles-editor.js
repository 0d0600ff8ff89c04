// Choosing the target, what kind of thing it is, and the columns to learn from.

import { fill, h } from "../lib/dom.js";
import { checkbox, field, labelled, select } from "./fields.js";
import { disclosure } from "./page.js";

const TASKS = [
  ["regression", "A number"],
  ["classification", "Classes"],
];
const DERIVED = [
  ["dates", "Dates"],
  ["categories", "Many categories"],
  ["text", "Free text"],
];

/** earlier: a model whose roles to start from, if any. */
export function rolesEditor(columns, earlier) {
  const usable = columns.filter(({ type }) => type !== "text");
  const names = usable.map(({ name }) => name);
  const start = names.includes(earlier?.target) ? earlier : null;
  const target = select(names, start?.target ?? names.at(-1), () => showTarget());
  const used = start && new Set([start.target, ...start.features.map(({ name }) => name)]);
  const boxes = columns.map(({ name }) =>
    checkbox({ value: name, checked: used?.has(name) ?? true }),
  );
  const derived = DERIVED.map(([kind]) =>
    checkbox({ value: kind, checked: start?.derive?.includes(kind) ?? true }),
  );
  const numeric = usable.filter(({ type }) => type === "numeric").map(({ name }) => name);
  const optional = (choices, chosen) => select([["", "None"], ...choices], chosen);
  const weight = optional(numeric, start?.weight);
  const namesOf = (some) => some.map(({ name }) => name);
  const group = optional(namesOf(columns), start?.group);
  const inOrder = usable.filter(({ type, ordered }) => type !== "nominal" || ordered);
  const time = optional(namesOf(inOrder), start?.time);
  const features = disclosure(
    "Columns to learn from",
    h("p.note", "Columns that look like ids are left out in any case."),
    h(
      "div.checks",
      boxes.map((box) => labelled(box, box.value)),
    ),
    h("p.note", "Derive further features from:"),
    h(
      "div.checks",
      derived.map((box, at) => labelled(box, DERIVED[at][1])),
    ),
    h("div.fields", field("Row weights", weight, "A column that says how much each row counts.")),
  );
  const aboutTarget = h("div.contents");
  const column = () => usable[target.selectedIndex] ?? {};
  let task = null;
  let positive = null;

  function showTarget(settings) {
    const { type, values } = column();
    task = type === "numeric" ? select(TASKS, settings?.task ?? guessTask(column())) : null;
    positive = values ? select([["", "Automatic"], ...values], settings?.positive) : null;
    fill(
      aboutTarget,
      task && field("Treat it as", task),
      positive && field("Class of interest", positive, "Curves and thresholds refer to it."),
    );
    for (const box of boxes) box.parentElement.hidden = box.value === target.value;
  }

  function value() {
    const hasRole = (box) => [target.value, weight.value, group.value].includes(box.value);
    const ignore = boxes.filter((box) => !box.checked && !hasRole(box));
    const derive = derived.filter((box) => box.checked).map((box) => box.value);
    return {
      target: target.value,
      task: task?.value,
      positive: positive?.value || undefined,
      weight: weight.value || undefined,
      group: group.value || undefined,
      time: time.value || undefined,
      ignore: ignore.length ? ignore.map((box) => box.value) : undefined,
      derive: derive.length < derived.length ? derive : undefined,
    };
  }

  showTarget(start);
  return {
    fields: [
      field("Target", target, "The column to predict."),
      aboutTarget,
      field("Group", group, "A column, such as a customer, whose rows are never parted."),
      field("Time", time, "A column that orders the rows, so that later ones are tested."),
      features,
    ],
    value,
    task: () => task?.value ?? (column().type === "date" ? "regression" : "classification"),
  };
}

/** A histogram ends past the greatest value only where it has a bin for each whole number. */
function guessTask({ histogram, max }) {
  return histogram?.edges.at(-1) > max ? "classification" : "regression";
}
