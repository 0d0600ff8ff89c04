// The form that trains a model. With ?from=, it starts from that model's settings.

import { datasetOptions, noDatasets, readyDatasets } from "../components/dataset-list.js";
import { actionForm, field, numberIn, numberInput, select } from "../components/fields.js";
import { learnerEditor } from "../components/learner-editor.js";
import { card, page } from "../components/page.js";
import { protocolEditor } from "../components/protocol-editor.js";
import { region } from "../components/region.js";
import { rolesEditor } from "../components/roles-editor.js";
import { choice, go, remember } from "../lib/address.js";
import { change, lookUp, read, showCall } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { loadAlgorithms, withoutDefaults } from "../lib/learners.js";

export async function trainView() {
  const head = { title: "Train a model", back: ["Models", "#/models"] };
  const [algorithms, datasets, earlier] = await Promise.all([
    loadAlgorithms(),
    readyDatasets(),
    choice("from") && lookUp(`/models/${encodeURIComponent(choice("from"))}`),
  ]);
  return page(head, datasets.length ? trainForm(algorithms, datasets, earlier) : noDatasets());
}

function trainForm(algorithms, datasets, earlier) {
  let columns = [];
  let roles = null;
  let learner = null;
  let offeredFor = null;

  const dataset = select(datasetOptions(datasets), choice("dataset") ?? earlier?.dataset, (id) => {
    remember({ dataset: id });
    rolesPlace.reload();
  });
  const rolesPlace = region(async () => {
    roles = null;
    const answer = await read({ path: `/datasets/${dataset.value}` }, { unlisted: true });
    if (answer.id !== dataset.value) return null;
    columns = answer.columns;
    roles = rolesEditor(columns, earlier);
    update();
    return roles.fields;
  });
  rolesPlace.classList.add("contents");
  const learnerPlace = h("div");
  const protocol = protocolEditor({ mayBeNone: true });
  const name = h("input", { maxLength: 200, placeholder: "Optional" });
  const seed = numberInput({ value: earlier?.seed ?? 1, min: 0, step: 1, required: true });

  const call = () => ({
    method: "POST",
    path: "/models",
    body: {
      dataset: dataset.value,
      ...roles.value(),
      learner: withoutDefaults(learner.value(), algorithms),
      evaluation: protocol.value(),
      name: name.value.trim() || undefined,
      seed: numberIn(seed) === 1 ? undefined : numberIn(seed),
    },
  });

  function update() {
    if (!roles) return;
    const task = roles.task();
    if (task !== offeredFor) {
      learner = learnerEditor({ algorithms, task }, learner?.value() ?? earlier?.learner);
      fill(learnerPlace, learner.element);
      offeredFor = task;
    }
    showCall(call());
  }

  const form = actionForm({
    body: [
      card({ title: "What to predict" }, h("div.fields", field("Dataset", dataset), rolesPlace)),
      card({ title: "How to learn" }, learnerPlace),
      card(
        { title: "How to test", note: "The model that is kept always learns from all the rows." },
        h(
          "div.fields",
          protocol.fields,
          field("Seed", seed, "The same seed gives the same result."),
          field("Name of the model", name),
        ),
      ),
    ],
    verb: "Train",
    async act() {
      if (!roles) await rolesPlace.reload();
      if (roles) go(`/models/${(await change(call())).id}`);
    },
  });
  form.addEventListener("input", update);
  form.addEventListener("change", update);
  return form;
}
