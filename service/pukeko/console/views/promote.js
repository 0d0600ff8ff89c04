// The form that makes or moves an alias. It starts from ?model=, from ?alias=, or from both.

import {
  actionForm,
  checkbox,
  field,
  labelled,
  option,
  select,
  wideField,
} from "../components/fields.js";
import { emptyState, readOnly } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { quoted } from "../components/prose.js";
import { region } from "../components/region.js";
import { ruleEditor } from "../components/rule-editor.js";
import { hasRule, ruleWords } from "../components/rule.js";
import { may } from "../lib/access.js";
import { choice, go, remember } from "../lib/address.js";
import { change, everything, lookUp, showCall } from "../lib/api.js";
import { storedRule } from "../lib/decision.js";
import { fill, h, link, linkButton, newId } from "../lib/dom.js";
import { modelName, moment } from "../lib/format.js";

export async function promoteView() {
  const head = { title: "Put a model in production", back: ["Production", "#/aliases"] };
  if (!may("write")) return page(head, readOnly("put a model in production"));
  const [models, aliases] = await Promise.all([
    everything("/models", { status: "succeeded" }),
    everything("/aliases"),
  ]);
  if (!models.length) {
    return page(
      head,
      emptyState("There is no model yet", null, linkButton("Train a model", "#/train", "primary")),
    );
  }
  return page(head, promoteForm(models, aliases));
}

const suggesting = (input, names) => {
  const list = h("datalist", { id: newId() }, names.map(option));
  input.setAttribute("list", list.id);
  return list;
};

function promoteForm(models, aliases) {
  const name = h("input", {
    value: choice("alias") ?? "",
    required: true,
    maxLength: 100,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*",
    autocomplete: "off",
  });
  const existing = () => aliases.find((alias) => alias.name === name.value);
  const wanted = choice("model") ?? existing()?.model;
  const entry = (model) => [
    model.id,
    `${modelName(model)}: ${model.target}, ${moment(model.created_at)}`,
  ];
  // No other model may stand in for one that has been deleted.
  const modelList = select([["", "Choose a model"], ...models.map(entry)], wanted);
  modelList.required = true;
  const model = () => models.find(({ id }) => id === modelList.value);

  const log = checkbox({ checked: true });
  const key = h("input", { maxLength: 200, placeholder: "Optional", autocomplete: "off" });
  const note = h("input", { maxLength: 1000, placeholder: "Optional" });
  const force = checkbox();
  const offer = h("div", { hidden: true }, labelled(force, "I confirm: move it anyway"));
  const moving = h("div.region", { role: "status" });
  const rulePlace = h("div.region");
  const keyNames = region(async () => {
    const dataset = model()?.dataset && (await lookUp(`/datasets/${model().dataset}`));
    const used = (dataset?.columns ?? []).filter(
      (column) => column.id_like || column.type === "text",
    );
    return suggesting(
      key,
      used.map((column) => column.name),
    );
  });
  keyNames.classList.add("unseen");
  let rule = null;
  let startedFrom = {};

  // What the user has set by hand stays. The rest follows the alias that is named.
  const touched = new Set();
  function follow() {
    const alias = existing();
    if (alias === startedFrom.alias && model() === startedFrom.model) return;
    const isNewModel = model() !== startedFrom.model;
    startedFrom = { alias, model: model() };
    if (!touched.has(log)) log.checked = Boolean(choice("log")) || (alias?.log ?? true);
    if (!touched.has(key)) key.value = alias?.key ?? "";
    offer.hidden = true;
    force.checked = false;
    fill(moving, alias && movingNotice(alias, models));
    if (isNewModel) keyNames.reload();
    if (!isNewModel && touched.has(rulePlace)) return;
    // Changing an alias starts from its own rule, and promoting a model from the one set for it.
    const own =
      model() && choice("model") && model().id !== alias?.model ? storedRule(model()) : {};
    const initial =
      touched.has(rulePlace) && rule ? rule.value() : hasRule(own) ? own : (alias ?? {});
    rule = model()?.classes.length ? ruleEditor(model(), initial) : null;
    fill(
      rulePlace,
      rule && card({ title: "How it decides", note: "Callers then need not say." }, rule.element),
    );
  }

  const call = () => ({
    method: "PUT",
    path: `/aliases/${encodeURIComponent(name.value || "NAME")}`,
    slot: "alias", // The name is in the path, so each keystroke would otherwise list another call.
    query: { force: force.checked || null },
    body: {
      model: modelList.value,
      threshold: null,
      costs: null,
      ...rule?.value(),
      log: log.checked,
      key: key.value || null,
      note: note.value.trim() || undefined,
    },
  });
  const form = actionForm({
    body: [
      card(
        { title: "What programs will call" },
        h(
          "div.fields",
          wideField("Model", modelList),
          field(
            "Alias",
            name,
            "Letters, digits, dots and dashes. Name one that exists to move it.",
          ),
          field("Note", note, "Why this version was made."),
        ),
        suggesting(
          name,
          aliases.map((alias) => alias.name),
        ),
        moving,
      ),
      rulePlace,
      card(
        { title: "How to watch it" },
        h(
          "div.fields",
          h(
            "div.field",
            labelled(log, "Log its predictions"),
            h(
              "p.note",
              "Drift, outcomes and retraining need it. Each row is kept whole, until you erase it.",
            ),
          ),
          field(
            "Key column",
            key,
            "Such as an order number, by which outcomes will find their rows.",
          ),
        ),
        keyNames,
      ),
      offer,
    ],
    verb: "Go live",
    async act() {
      try {
        go(`/aliases/${(await change(call())).name}`);
      } catch (error) {
        if (error.code === "breaks_callers") offer.hidden = false;
        throw error;
      }
    },
  });
  function update() {
    follow();
    showCall(call());
  }
  form.addEventListener("input", ({ target }) => {
    touched.add(rulePlace.contains(target) ? rulePlace : target);
    if (target === modelList) remember({ model: modelList.value });
    update();
  });
  form.addEventListener("change", update);
  update();
  return form;
}

function movingNotice(alias, models) {
  const now = models.find(({ id }) => id === alias.model);
  return h(
    "div.message",
    h(
      "p",
      quoted(alias.name),
      ` is live. Its version ${alias.version} is `,
      link(modelName(now), `#/models/${now.id}`),
      now.classes.length > 0 && [", whose answers go by ", ruleWords(alias)],
      ". Its callers will get this change at once, and you can roll it back.",
    ),
  );
}
