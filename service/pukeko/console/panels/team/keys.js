// Making and revoking API keys.

import { copyable } from "../../components/calls-panel.js";
import { ask } from "../../components/dialog.js";
import { actionForm, checkbox, field, labelled, select } from "../../components/fields.js";
import { live } from "../../components/live.js";
import { emptyState } from "../../components/messages.js";
import { card } from "../../components/page.js";
import { finding } from "../../components/prose.js";
import { table, withNote } from "../../components/table.js";
import { caller } from "../../lib/access.js";
import { choice } from "../../lib/address.js";
import { change, everything, get, showCall } from "../../lib/api.js";
import { button, fill, h } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { currentKey } from "../../lib/key.js";

const SCOPES = [
  ["predict", "Only predict"],
  ["read", "Look and predict"],
  ["write", "Upload, train and delete"],
  ["admin", "Do everything"],
];
const LIFETIMES = [
  ["", "Never"],
  ["1", "In a day"],
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
];
const DAY_MILLISECONDS = 86_400_000;

export async function keysPanel() {
  if (!caller().key && !currentKey()) {
    const command = h("code", "pukeko keys create --scope admin");
    const advice = [
      "Anyone who can reach it may do anything. The first key locks it, so make that on the server: ",
      command,
    ];
    showCall({ path: "/keys" });
    return emptyState("This server has no keys", advice);
  }
  const [projects, aliases, list] = await Promise.all([
    everything("/projects"),
    everything("/aliases"),
    live(
      (options) => get("/keys", {}, options),
      ({ items }) => keysTable(items, () => list.reload()),
    ),
  ]);
  return [newKeyCard(projects, aliases, list.reload), card({ title: "Keys" }, list)];
}

function keysTable(keys, onChange) {
  if (!keys.length) return h("p.note", "No key has been made here yet.");
  const reach = ({ project, aliases }) => [
    project ? `In ${project}` : "In any project",
    aliases && `, by ${aliases.join(", ")}`,
  ];
  function state(key) {
    if (key.revoked_at) return h("span.badge", "Revoked");
    if (key.expires_at && new Date(key.expires_at) <= Date.now()) return h("span.badge", "Expired");
    const opener = button("Revoke", async () => (await revoke(key)) && onChange());
    opener.ariaLabel = `Revoke ${titleOf(key)}`;
    return opener;
  }
  const columns = [
    { title: "Key", cell: (key) => withNote(h("bdi", titleOf(key)), isOwn(key) && "Yours") },
    { title: "May", cell: (key) => withNote(new Map(SCOPES).get(key.scope), reach(key)) },
    {
      title: "Last used",
      look: "num minor",
      cell: (key) => (key.last_used_at ? moment(key.last_used_at) : "Never"),
    },
    {
      title: "Expires",
      look: "num minor",
      cell: (key) => (key.expires_at ? moment(key.expires_at) : "Never"),
    },
    { title: h("span.unseen", "State"), look: "num", cell: state },
  ];
  return table("Keys", columns, keys);
}

const titleOf = (key) => key.name ?? `A key of ${moment(key.created_at)}`;
const isOwn = ({ id }) => id === caller().key?.id;

function revoke(key) {
  const consequence = isOwn(key)
    ? "It is the key that you are using, so you will be locked out."
    : "Whatever uses it is refused from then on.";
  return ask({
    title: ["Revoke ", h("bdi", titleOf(key)), "?"],
    body: h("p", `${consequence} This cannot be undone.`),
    verb: "Revoke",
    look: "danger",
    act: () => change({ method: "DELETE", path: `/keys/${key.id}` }),
  });
}

function newKeyCard(projects, aliases, onChange) {
  const here = caller().project;
  const name = h("input", { required: true, maxLength: 200 });
  const scope = select(SCOPES, choice("alias") ? "predict" : "read");
  // The server gives a key no project only if it is asked from the default one, by a key with none.
  const mayRoam = here === "default" && !caller().key?.project;
  const project = select(
    [...projects.map((each) => each.name), ...(mayRoam ? [["", "Any project"]] : [])],
    here,
  );
  const lifetime = select(LIFETIMES);
  const boxes = aliases.map((alias) =>
    checkbox({ value: alias.name, checked: alias.name === choice("alias") }),
  );
  const bounds = h(
    "fieldset.plain",
    h("legend", "Only these aliases"),
    h(
      "div.checks",
      boxes.map((box) => labelled(box, box.value)),
    ),
    h("p.note", "With none ticked, it may call every model and alias."),
  );
  const secret = h("div.region", { role: "status" });

  function call() {
    const ticked = bounds.hidden ? [] : boxes.filter((box) => box.checked).map((box) => box.value);
    const end =
      lifetime.value && new Date(Date.now() + lifetime.value * DAY_MILLISECONDS).toISOString();
    const body = {
      name: name.value.trim() || undefined,
      scope: scope.value,
      project: project.value || undefined,
      aliases: ticked.length ? ticked : undefined,
      expires_at: end || undefined,
    };
    return { method: "POST", path: "/keys", body };
  }
  function update() {
    bounds.hidden = scope.value !== "predict" || project.value !== here || !boxes.length;
    showCall(call());
  }

  const form = actionForm({
    body: [
      h(
        "div.fields",
        field("Name", name, "It is recorded with all that the key does."),
        field("It may", scope),
        field("Project", project),
        field("Expires", lifetime),
      ),
      bounds,
    ],
    verb: "Make a key",
    async act() {
      const made = await change(call());
      const headline = [
        "Copy the key of ",
        h("bdi", titleOf(made)),
        " now. It is shown only this once.",
      ];
      fill(secret, finding("good", headline, h("ol.calls", copyable(made.key))));
      onChange();
    },
  });
  form.addEventListener("input", update);
  update();
  return card({ title: "New key" }, form, secret);
}
