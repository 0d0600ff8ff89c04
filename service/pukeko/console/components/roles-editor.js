// Choosing the target, what kind of thing it is, and the columns to learn from.

import { button, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { obstacle, rolesInRequest, settleRoles } from "../lib/roles.js";
import { checkbox, field, labelled, option, select } from "./fields.js";
import { disclosure } from "./page.js";

export const TASKS = [
  ["regression", "A number"],
  ["classification", "Classes"],
];
export const DERIVED = [
  ["dates", "Dates"],
  ["categories", "Many categories"],
  ["text", "Free text"],
];
export const ROLE_TITLES = {
  target: "Target",
  task: "Treat it as",
  positive: "Class of interest",
  group: "Group",
  time: "Time",
  weight: "Row weights",
};
const HELP = {
  target: "The column to predict.",
  positive: "Curves and thresholds refer to it.",
  group: "A column, such as a customer, whose rows are never parted.",
  time: "What orders the rows, so that later ones are tested.",
  weight: "A column that says how much each row counts.",
};
const BLANKS = { positive: "Automatic", group: "None", time: "None", weight: "None" };
// No column has this name.
const FILE_ORDER = "\n";

/**
 * wishes: as in lib/roles.js. They are changed in place, as the user chooses.
 * of: a name for the dataset, where a form has several.
 */
export function rolesEditor(columns, wishes = {}, of = null) {
  let roles;
  const lists = {};
  const fields = {};
  const offered = new Map();
  for (const [role, title] of Object.entries(ROLE_TITLES)) {
    lists[role] = select(role === "task" ? TASKS : [], "", (value) => choose(role, value));
    if (of) lists[role].ariaLabel = `${title} of ${of}`;
    fields[role] = field(title, lists[role], HELP[role]);
  }
  lists.target.required = true;

  function choose(role, value) {
    const forTarget = (pairs) => [...new Map(pairs).set(roles.target, value)];
    if (role === "task") wish({ tasks: forTarget(wishes.tasks) });
    else if (role === "positive") wish({ positives: forTarget(wishes.positives) });
    else wish({ [role]: value === FILE_ORDER ? true : value || undefined });
  }

  function tick(names, isTicked) {
    const these = new Set(names);
    const moved = (list = [], joins) => [
      ...list.filter((name) => !these.has(name)),
      ...(joins ? names : []),
    ];
    wish({ use: moved(wishes.use, isTicked), skip: moved(wishes.skip, !isTicked) });
  }

  function wish(changes) {
    // Whoever makes other choices has accepted the target that is shown.
    Object.assign(wishes, { target: wishes.target ?? roles.target }, changes);
    show();
  }

  const boxes = columns.map((column) => {
    const box = checkbox({
      ariaLabel: of && `${column.name} of ${of}`,
      onchange: () => tick([column.name], box.checked),
    });
    const badge = h("span.badge");
    return { column, box, badge, element: h("div.check", labelled(box, column.name), badge) };
  });
  const derived = DERIVED.map(([kind]) => checkbox({ value: kind }));
  const derive = () =>
    wish({ derive: derived.filter((box) => box.checked).map((box) => box.value) });
  const tickAll = (text, isTicked) =>
    button(
      text,
      ({ target }) => {
        tick(
          columns.filter((each) => !(isTicked && each.id_like)).map(({ name }) => name),
          isTicked,
        );
        target.dispatchEvent(new Event("change", { bubbles: true }));
      },
      "quiet",
    );
  const summary = h("span");
  const features = disclosure(
    ["Columns to learn from", summary],
    h(
      "div.checks",
      boxes.map(({ element }) => element),
    ),
    h("div.actions", tickAll("Tick all but ids", true), tickAll("Untick all", false)),
    h("p.note", "Derive further features from:"),
    h(
      "div.checks",
      { onchange: derive },
      derived.map((box, at) => labelled(box, DERIVED[at][1])),
    ),
    h("div.fields", fields.weight),
  );

  function offer(role, names) {
    const entry = (name) => (name === true ? [FILE_ORDER, "The order of the file"] : name);
    fill(lists[role], BLANKS[role] && option(["", BLANKS[role]]), names.map(entry).map(option));
  }

  function show() {
    roles = settleRoles(columns, wishes);
    for (const [role, names] of Object.entries(roles.options)) {
      const written = JSON.stringify(names);
      if (offered.get(role) !== written) offer(role, names);
      offered.set(role, written);
      lists[role].value = roles[role] === true ? FILE_ORDER : (roles[role] ?? "");
    }
    lists.task.value = roles.task;
    fields.task.hidden = roles.type !== "numeric";
    fields.positive.hidden = !roles.classes;

    const [candidates, used] = [new Set(roles.candidates), new Set(roles.features)];
    for (const { column, box, badge, element } of boxes) {
      const reason = obstacle(column, roles.derive);
      const remark = reason ?? (column.id_like && "looks like an id");
      Object.assign(box, { checked: used.has(column), disabled: Boolean(reason) });
      fill(badge, remark).hidden = !remark;
      element.hidden = !candidates.has(column);
    }
    for (const box of derived) box.checked = roles.derive.includes(box.value);
    fill(summary, ` (${count(used.size)} of ${count(candidates.size)})`);
    const first = boxes.find(({ column, box }) => candidates.has(column) && !box.disabled);
    for (const { box } of boxes) {
      box.setCustomValidity(box === first?.box && !used.size ? "Tick a column to learn from." : "");
    }
  }

  show();
  return {
    fields: [fields.target, fields.task, fields.positive, fields.group, fields.time, features],
    roles: () => roles,
    task: () => roles.task,
    value: (reserved) => rolesInRequest(roles, reserved),
  };
}
