// The form that trains a model. With ?from=, it starts from that model's settings.

import {
  datasetOptions,
  likelyDataset,
  noDatasets,
  readyDatasets,
} from "../components/dataset-list.js";
import { differences, unmetWishes } from "../components/differences.js";
import {
  actionForm,
  field,
  numberIn,
  numberInput,
  requiredSelect,
  wideField,
} from "../components/fields.js";
import { learnerChoice } from "../components/learner-choice.js";
import { notice, readOnly } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { quoted } from "../components/prose.js";
import { protocolEditor } from "../components/protocol-editor.js";
import { region } from "../components/region.js";
import { rolesEditor } from "../components/roles-editor.js";
import { may } from "../lib/access.js";
import { choice, go, refresh, remember } from "../lib/address.js";
import { change, lookUp, read, showCall } from "../lib/api.js";
import { choicesInAddress, choicesOf, rememberChoices } from "../lib/choices.js";
import { button, fill, h, link } from "../lib/dom.js";
import { modelName } from "../lib/format.js";
import { loadAlgorithms } from "../lib/learners.js";
import { keep, kept } from "../lib/tab-storage.js";

export async function trainView() {
  const head = { title: "Train a model", back: ["Models", "#/models"] };
  if (!may("write")) return page(head, readOnly("train a model"));
  const [algorithms, datasets] = await Promise.all([loadAlgorithms(), readyDatasets()]);
  if (!datasets.length) return page(head, noDatasets());

  const isResumed = resumeDraft(datasets);
  const earlier = await earlierModel(datasets, algorithms);
  const choices = choicesInAddress() ?? structuredClone(earlier?.choices) ?? {};
  const startAfresh = () => {
    keep("draft", null);
    remember({ choices: null, from: null });
    refresh();
  };
  return page(
    head,
    isResumed &&
      notice(
        "The choices that you last made here are kept.",
        [],
        button("Start afresh", startAfresh),
      ),
    choice("from") &&
      !earlier &&
      notice("The model to start from is no longer here, or has no settings."),
    trainForm(algorithms, datasets, choices, earlier),
  );
}

/** Whoever left the form to correct its dataset comes back to it by a link that has no choices. */
function resumeDraft(datasets) {
  const draft = JSON.parse(kept("draft"));
  if (!draft || choice("choices") || choice("from")) return false;
  const sources = new Map(datasets.map(({ id, source }) => [id, source]));
  const dataset = choice("dataset") ?? draft.dataset;
  let ancestor = sources.has(dataset) ? dataset : null;
  while (ancestor && ancestor !== draft.dataset) ancestor = sources.get(ancestor);
  if (ancestor) remember({ ...draft, dataset });
  return Boolean(ancestor);
}

async function earlierModel(datasets, algorithms) {
  const model = choice("from") && (await lookUp(`/models/${encodeURIComponent(choice("from"))}`));
  if (!model?.learner) return null;
  const isHere = datasets.some(({ id }) => id === model.dataset);
  const dataset = isHere ? await lookUp(`/datasets/${model.dataset}`) : null;
  return { model, dataset, choices: choicesOf(model, dataset?.columns, algorithms) };
}

function trainForm(algorithms, datasets, choices, earlier) {
  let [dataset, roles] = [];
  const asked = choice("dataset") ?? (earlier ? earlier.model.dataset : likelyDataset(datasets).id);
  const list = requiredSelect(datasetOptions(datasets), asked, () => {
    remember({ dataset: list.value });
    rolesPlace.reload();
  });
  const remarks = h("div.region", { role: "status" });
  const learner = learnerChoice(choices);
  const test = testCard(choices);
  const rest = h(
    "div.stack",
    { hidden: true },
    card({ title: "How to learn" }, learner.element),
    test.element,
  );
  const columnNames = () => dataset.columns.map(({ name }) => name);

  const rolesPlace = region(async () => {
    roles = null;
    if (!list.value) {
      const whose = choice("dataset") ? "of this link" : "that the model learnt from";
      fill(
        remarks,
        notice(
          `The dataset ${whose} is no longer here. Choose another, and the settings carry over.`,
        ),
      );
      return null;
    }
    const answer = await read({ path: `/datasets/${list.value}` }, { unlisted: true });
    if (answer.id !== list.value) return null;
    dataset = answer;
    roles = rolesEditor(dataset.columns, choices);
    test.offer(columnNames());
    rest.hidden = false;
    update();
    return roles.fields;
  });
  rolesPlace.classList.add("contents");

  function call() {
    const { evaluation, name, seed } = test.value();
    const body = {
      dataset: dataset.id,
      ...roles.value(evaluation?.column),
      learner: learner.value(),
      evaluation,
      name,
    };
    return { method: "POST", path: "/models", body: seed === 1 ? body : { ...body, seed } };
  }

  function update() {
    if (!roles) return;
    const { task, classes } = roles.roles();
    learner.offer({ algorithms, task, classes, columns: columnNames() });
    const now = { dataset, roles: roles.roles(), learner: learner.value(), ...test.value() };
    const said = remarksOn(now, earlier, algorithms);
    // What is written afresh is read out afresh.
    if ((said?.textContent ?? "") !== remarks.textContent) fill(remarks, said);
    showCall(call());
  }

  function onEdit() {
    rememberChoices(choices);
    if (choice("choices")) {
      remember({ dataset: list.value });
      keep("draft", JSON.stringify({ dataset: list.value, from: choice("from"), choices }));
    }
    update();
  }

  const fields = h("div.fields", wideField("Dataset", list), rolesPlace);
  const form = actionForm({
    body: [card({ title: "What to predict" }, fields, remarks), rest],
    verb: "Train",
    async act() {
      if (!roles) await rolesPlace.reload();
      if (!roles) return;
      const model = await change(call());
      keep("draft", null);
      go(`/models/${model.id}`);
    },
  });
  return Object.assign(form, { oninput: onEdit, onchange: onEdit });
}

/** `offer(columns)` must be called before `value()`. */
function testCard(choices) {
  let protocol;
  const noteProtocol = () => void (choices.evaluation = protocol.value());
  const place = h("div.contents", { oninput: noteProtocol, onchange: noteProtocol });
  const name = h("input", { maxLength: 200, placeholder: "Optional", value: choices.name ?? "" });
  name.addEventListener("input", () => (choices.name = name.value));
  const seed = numberInput({ value: choices.seed ?? 1, min: 0, step: 1, required: true });
  seed.addEventListener("input", () => (choices.seed = numberIn(seed)));
  const fields = [
    field("Seed", seed, "The same seed gives the same result."),
    field("Name of the model", name),
  ];
  const note = "The model that is kept always learns from all the rows.";
  return {
    element: card({ title: "How to test", note }, h("div.fields", place, fields)),
    offer(columns) {
      protocol = protocolEditor({ mayBeNone: true, initial: choices.evaluation, columns });
      fill(place, protocol.fields);
    },
    value: () => ({
      evaluation: protocol.value(),
      name: name.value.trim() || undefined,
      seed: numberIn(seed),
    }),
  };
}

function remarksOn(now, earlier, algorithms) {
  const unmet = unmetWishes(now.roles, now.dataset.columns);
  if (!earlier)
    return unmet.length ? notice("Some of your choices do not apply here.", unmet) : null;
  const model = link(quoted(modelName(earlier.model)), `#/models/${earlier.model.id}`);
  const found = differences(earlier, now, algorithms);
  return found.length
    ? notice(
        ["The settings are those of ", model, ", but for these differences."],
        [...found, ...unmet],
      )
    : notice(["The dataset and all settings are those of ", model, "."]);
}
