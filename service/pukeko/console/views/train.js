// The form that trains a model. With ?from=, it starts from that model's settings.

import { datasetOptions, noDatasets, readyDatasets } from "../components/dataset-list.js";
import { cannotPredict, differences, quoted, unmetWishes } from "../components/differences.js";
import { actionForm, field, numberIn, numberInput, requiredSelect } from "../components/fields.js";
import { learnerEditor } from "../components/learner-editor.js";
import { notice, readOnly } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { protocolEditor } from "../components/protocol-editor.js";
import { region } from "../components/region.js";
import { rolesEditor } from "../components/roles-editor.js";
import { may } from "../lib/access.js";
import { choice, go, refresh, remember } from "../lib/address.js";
import { change, lookUp, read, showCall } from "../lib/api.js";
import { choicesInAddress, choicesOf, rememberChoices } from "../lib/choices.js";
import { button, fill, h, link } from "../lib/dom.js";
import { modelName } from "../lib/format.js";
import {
  describeLearner,
  loadAlgorithms,
  suitedLearner,
  withoutDefaults,
} from "../lib/learners.js";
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
  let [dataset, roles, learner, protocol, offeredFor] = [];

  const asked = choice("dataset") ?? (earlier ? earlier.model.dataset : datasets[0].id);
  const list = requiredSelect(datasetOptions(datasets), asked, (id) => {
    remember({ dataset: id });
    rolesPlace.reload();
  });
  const [remarks, learnerRemarks] = [
    h("div.region", { role: "status" }),
    h("div.region", { role: "status" }),
  ];
  const learnerPlace = h("div", { oninput: noteLearner, onchange: noteLearner });
  const protocolPlace = h("div.contents", { oninput: noteProtocol, onchange: noteProtocol });
  const name = h("input", { maxLength: 200, placeholder: "Optional", value: choices.name ?? "" });
  name.addEventListener("input", () => (choices.name = name.value));
  const seed = numberInput({ value: choices.seed ?? 1, min: 0, step: 1, required: true });
  seed.addEventListener("input", () => (choices.seed = numberIn(seed)));
  const details = [
    card({ title: "How to learn" }, learnerRemarks, learnerPlace),
    card(
      { title: "How to test", note: "The model that is kept always learns from all the rows." },
      h(
        "div.fields",
        protocolPlace,
        field("Seed", seed, "The same seed gives the same result."),
        field("Name of the model", name),
      ),
    ),
  ];

  const rolesPlace = region(async () => {
    roles = null;
    for (const part of details) part.hidden ||= !learner;
    if (!list.value) {
      const whose = choice("dataset")
        ? "The dataset of this link"
        : "The dataset that the model learnt from";
      fill(
        remarks,
        notice(`${whose} is no longer here. Choose another, and the settings will carry over.`),
      );
      return null;
    }
    const answer = await read({ path: `/datasets/${list.value}` }, { unlisted: true });
    if (answer.id !== list.value) return null;
    dataset = withIdsMarked(answer, earlier?.model);
    roles = rolesEditor(dataset.columns, choices);
    const columns = dataset.columns.map((column) => column.name);
    protocol = protocolEditor({ mayBeNone: true, initial: choices.evaluation, columns });
    fill(protocolPlace, protocol.fields);
    for (const part of details) part.hidden = false;
    update();
    return roles.fields;
  });
  rolesPlace.classList.add("contents");

  const chosenLearner = () => withoutDefaults(learner.value(), algorithms, roles.task());

  /** The latest for the other task is kept too, for when the user goes back to such a target. */
  function noteLearner() {
    if (!roles) return;
    const others = choices.learners?.filter((each) => !fits(each)) ?? [];
    choices.learners = [chosenLearner(), ...others.slice(0, 1)];
    fill(learnerRemarks);
  }

  function noteProtocol() {
    choices.evaluation = protocol.value();
  }

  const catalogue = () => ({
    algorithms,
    task: roles.task(),
    classes: roles.roles().classes,
    columns: dataset.columns.map((column) => column.name),
  });
  const fits = (each) => JSON.stringify(suitedLearner(each, catalogue())) === JSON.stringify(each);

  function offerLearners() {
    const [latest] = choices.learners ?? [];
    const whole = choices.learners?.find(fits);
    learner = learnerEditor(catalogue(), whole ?? suitedLearner(latest, catalogue()));
    fill(learnerPlace, learner.element);
    const shown = describeLearner(chosenLearner(), algorithms, roles.task());
    const why = algorithms.has(latest?.algorithm)
      ? cannotPredict(roles.task())
      : "is not on this server";
    fill(
      learnerRemarks,
      latest &&
        !whole &&
        notice(`${describeLearner(latest, algorithms)} ${why}, so ${shown} stands in for it.`),
    );
  }

  const call = () => ({
    method: "POST",
    path: "/models",
    body: {
      dataset: dataset.id,
      ...roles.value(protocol.value()?.column),
      learner: chosenLearner(),
      evaluation: protocol.value(),
      name: name.value.trim() || undefined,
      seed: numberIn(seed) === 1 ? undefined : numberIn(seed),
    },
  });

  function update() {
    if (!roles) return;
    const { task, classes, columns } = catalogue();
    const offer = JSON.stringify([task, classes, columns]);
    if (offer !== offeredFor) offerLearners();
    offeredFor = offer;
    const now = {
      dataset,
      roles: roles.roles(),
      learner: chosenLearner(),
      evaluation: protocol.value(),
      seed: numberIn(seed),
    };
    const said = h("div", remarksOn(now, earlier, algorithms));
    if (said.textContent !== remarks.textContent) fill(remarks, [...said.children]);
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

  const form = actionForm({
    body: [
      card(
        { title: "What to predict" },
        h("div.fields", field("Dataset", list), rolesPlace),
        remarks,
      ),
      details,
    ],
    verb: "Train",
    async act() {
      if (!roles) await rolesPlace.reload();
      if (!roles) return;
      const model = await change(call());
      keep("draft", null);
      go(`/models/${model.id}`);
    },
  });
  form.addEventListener("input", onEdit);
  form.addEventListener("change", onEdit);
  return form;
}

/** A dataset from release 0.1.0 does not mark its ids, but a model's warnings name them. */
function withIdsMarked(dataset, model) {
  if (model?.dataset !== dataset.id) return dataset;
  const ids = model.warnings
    .filter(({ code }) => code === "id_like_column")
    .map(({ column }) => column);
  const columns = dataset.columns.map((each) =>
    ids.includes(each.name) ? { ...each, id_like: true } : each,
  );
  return { ...dataset, columns };
}

function remarksOn(now, earlier, algorithms) {
  const unmet = unmetWishes(now.roles, now.dataset.columns);
  if (!earlier) return unmet.length > 0 && notice("Some of your choices do not apply here.", unmet);
  const model = link(quoted(modelName(earlier.model)), `#/models/${earlier.model.id}`);
  const found = differences(earlier, now, algorithms);
  return found.length
    ? notice(
        ["The settings are those of ", model, ", but for these differences."],
        [...found, ...unmet],
      )
    : notice(["The dataset and all settings are those of ", model, "."]);
}
