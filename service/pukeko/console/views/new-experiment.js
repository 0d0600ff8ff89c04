// The form that starts an experiment.

import { noDatasets, readyDatasets } from "../components/dataset-list.js";
import { actionForm, checkbox, field, labelled } from "../components/fields.js";
import { learnersChoice } from "../components/learner-choice.js";
import { notice, readOnly } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { protocolEditor } from "../components/protocol-editor.js";
import { region } from "../components/region.js";
import { rolesEditor } from "../components/roles-editor.js";
import { may } from "../lib/access.js";
import { go } from "../lib/address.js";
import { change, read, showCall } from "../lib/api.js";
import { choicesInAddress, rememberChoices } from "../lib/choices.js";
import { h } from "../lib/dom.js";
import { counted, nameOf } from "../lib/format.js";
import { loadAlgorithms } from "../lib/learners.js";

export async function newExperimentView() {
  const head = { title: "New experiment", back: ["Experiments", "#/experiments"] };
  if (!may("write")) return page(head, readOnly("run an experiment"));
  const [algorithms, datasets] = await Promise.all([loadAlgorithms(), readyDatasets()]);
  if (!datasets.length) return page(head, noDatasets());

  const choices = choicesInAddress() ?? {};
  const wished = new Map(choices.datasets?.map((wishes) => [wishes.dataset, wishes]));
  const entries = datasets.map((dataset) => datasetEntry(dataset, wished.get(dataset.id), update));
  const ticked = () => entries.filter((entry) => entry.box.checked);
  const gone = wished.size - ticked().length;

  const learners = learnersChoice(choices);
  const protocol = protocolEditor({ initial: choices.evaluation });
  const name = h("input", { maxLength: 200, placeholder: "Optional", value: choices.name ?? "" });

  /** Where all the datasets agree on the task or the classes, the learners' forms go by that. */
  function offerLearners() {
    const roles = ticked().flatMap(({ editor }) => editor?.roles() ?? []);
    const agreed = (role) =>
      new Set(roles.map((each) => JSON.stringify(each[role]))).size === 1
        ? roles[0][role]
        : undefined;
    const task = roles.length ? agreed("task") : "classification";
    learners.offer({ algorithms, task, classes: agreed("classes") });
  }

  const call = () => ({
    method: "POST",
    path: "/experiments",
    body: {
      datasets: ticked().map(({ wishes, editor }) => ({
        dataset: wishes.dataset,
        ...editor?.value(),
      })),
      learners: learners.value(),
      protocol: protocol.value(),
      name: name.value.trim() || undefined,
    },
  });

  function update() {
    entries[0].box.setCustomValidity(ticked().length ? "" : "Tick at least one dataset.");
    offerLearners();
    showCall(call());
  }

  function onEdit() {
    const datasets = ticked().map((entry) => entry.wishes);
    rememberChoices({
      ...choices,
      datasets,
      evaluation: protocol.value(),
      name: name.value || undefined,
    });
    update();
  }

  const form = actionForm({
    body: [
      card(
        { title: "Datasets", note: "It takes two or more to test whether the ranks are real." },
        gone > 0 &&
          notice(
            `Left out, as no longer here: ${counted(gone, "dataset")} that this link had ticked.`,
          ),
        h(
          "ul.choices",
          entries.map((entry) => entry.element),
        ),
      ),
      card({ title: "Learners" }, learners.element),
      card(
        { title: "How to test", note: "Every learner gets the same folds." },
        h("div.fields", protocol.fields, field("Name", name)),
      ),
    ],
    verb: "Run",
    async act() {
      await Promise.all(ticked().map((entry) => entry.load()));
      go(`/experiments/${(await change(call())).id}`);
    },
  });
  form.addEventListener("input", onEdit);
  form.addEventListener("change", onEdit);
  update();
  return page(head, form);
}

/** A box to tick and, once it is ticked, the choice of which column is what. */
function datasetEntry(dataset, wished, onLoad) {
  const box = checkbox({ checked: Boolean(wished), onchange: () => place.reload() });
  const entry = { box, wishes: wished ?? { dataset: dataset.id }, editor: null };
  entry.load = async () => {
    if (entry.editor) return;
    const { columns } = await read({ path: `/datasets/${dataset.id}` }, { unlisted: true });
    entry.editor ??= rolesEditor(columns, entry.wishes, nameOf(dataset));
    onLoad();
  };
  const place = region(async () => {
    if (!box.checked) return null;
    await entry.load();
    return h("div.fields", entry.editor.fields);
  });
  const about = h("span.note", ` · ${counted(dataset.rows, "row")}`);
  entry.element = h("li", labelled(box, h("bdi", nameOf(dataset)), about), place);
  return entry;
}
