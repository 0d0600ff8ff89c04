// The form that starts a sweep. With ?from=, it starts from that model's settings.

import {
  datasetOptions,
  likelyDataset,
  noDatasets,
  readyDatasets,
} from "../components/dataset-list.js";
import {
  actionForm,
  field,
  option,
  requiredSelect,
  select,
  wideField,
} from "../components/fields.js";
import { learnerChoice } from "../components/learner-choice.js";
import { listControl } from "../components/list-control.js";
import { notice, readOnly } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { protocolEditor } from "../components/protocol-editor.js";
import { region } from "../components/region.js";
import { rolesEditor } from "../components/roles-editor.js";
import { isNumeric, schemaControl, shapesOf } from "../components/schema-controls.js";
import { parameterPaths } from "../components/space-control.js";
import { may } from "../lib/access.js";
import { choice, go, jsonChoice, remember } from "../lib/address.js";
import { change, lookUp, showCall } from "../lib/api.js";
import { choicesInAddress, choicesOf, rememberChoices } from "../lib/choices.js";
import { fill, h } from "../lib/dom.js";
import { loadAlgorithms } from "../lib/learners.js";
import { metricTitle, SEARCH_METRICS } from "../lib/metrics.js";

const MAX_VALUES = 100;
const ROWS = {
  title: "The number of rows",
  schema: { type: "number", exclusiveMinimum: 0 },
  start: [0.1, 0.25, 0.5, 0.75, 1],
  help: "Shares of the rows up to 1, or counts.",
};
const FACTORS = [0.25, 0.5, 1, 2, 4, 8];

export async function newSweepView() {
  const head = { title: "New sweep", back: ["Sweeps", "#/sweeps"] };
  if (!may("write")) return page(head, readOnly("run a sweep"));
  const [algorithms, datasets, earlier] = await Promise.all([
    loadAlgorithms(),
    readyDatasets(),
    choice("from") && lookUp(`/models/${encodeURIComponent(choice("from"))}`),
  ]);
  if (!datasets.length) return page(head, noDatasets());
  const own = earlier?.dataset && (await lookUp(`/datasets/${earlier.dataset}`));
  const choices =
    choicesInAddress() ?? (earlier?.learner ? choicesOf(earlier, own?.columns, algorithms) : {});
  const asked = choice("dataset") ?? (choice("from") ? own?.id : likelyDataset(datasets).id);
  return page(head, sweepForm(algorithms, datasets, asked, choices));
}

function sweepForm(algorithms, datasets, asked, choices) {
  let [columns, roles, measuredTask] = [];
  const dataset = requiredSelect(datasetOptions(datasets), asked, () => rolesPlace.reload());
  const rolesPlace = region(async () => {
    roles = null;
    if (!dataset.value) {
      return notice("The dataset to start from is no longer here. Choose another.");
    }
    const answer = await lookUp(`/datasets/${dataset.value}`);
    if (answer?.id !== dataset.value) return null;
    columns = answer.columns.map(({ name }) => name);
    roles = rolesEditor(answer.columns, choices);
    rest.hidden = false;
    update();
    return roles.fields;
  });
  rolesPlace.classList.add("contents");
  const learner = learnerChoice(choices);
  const varied = variedEditor();
  const protocol = protocolEditor({ initial: choices.evaluation ?? undefined });
  const metric = select([]);
  const rest = h(
    "div.stack",
    { hidden: true },
    card({ title: "How to learn" }, learner.element),
    card(
      { title: "What to vary", note: "Every value is tested on the same rows." },
      varied.element,
    ),
    card({ title: "How to test" }, h("div.fields", protocol.fields, field("Metric", metric))),
  );

  const call = () => ({
    method: "POST",
    path: "/sweeps",
    body: {
      dataset: dataset.value,
      ...roles.value(),
      learner: learner.value(),
      ...varied.value(),
      metric: metric.value,
      protocol: protocol.value(),
      seed: choices.seed,
    },
  });

  function update() {
    if (!roles) return;
    const catalogue = { algorithms, task: roles.task(), classes: roles.roles().classes, columns };
    learner.offer(catalogue);
    if (catalogue.task !== measuredTask) {
      measuredTask = catalogue.task;
      const [names, wanted] = [SEARCH_METRICS[measuredTask], choice("metric")];
      fill(
        metric,
        names.map((name) => option([name, metricTitle(name)])),
      );
      if (names.includes(wanted)) metric.value = wanted;
    }
    varied.offer(parameterPaths(learner.value(), catalogue));
    showCall(call());
  }

  function onEdit() {
    if (!roles) return;
    choices.evaluation = protocol.value();
    update();
    rememberChoices(choices);
    const { parameter, values } = varied.value();
    remember({
      dataset: dataset.value,
      metric: metric.value,
      parameter,
      values: JSON.stringify(values),
    });
  }

  const form = actionForm({
    body: [
      card(
        { title: "What to predict" },
        h("div.fields", wideField("Dataset", dataset), rolesPlace),
      ),
      rest,
    ],
    verb: "Run",
    async act() {
      if (!roles) await rolesPlace.reload();
      if (roles) go(`/sweeps/${(await change(call())).id}`);
    },
  });
  form.addEventListener("input", onEdit);
  form.addEventListener("change", onEdit);
  return form;
}

/** A parameter and its values. `offer(paths)` says which parameters the learner now has. */
function variedEditor() {
  const parameter = select([]);
  const place = h("div.stack");
  let paths = new Map();
  let [values, shownFor] = [];

  function show(given) {
    const about = paths.get(parameter.value);
    const showing = JSON.stringify([parameter.value, about.schema]);
    if (showing === shownFor) return;
    shownFor = showing;
    const { title, schema, definitions, noun } = about;
    const item = (value, label) => schemaControl(schema, value, { label, definitions, noun });
    const fresh = (others) => others.at(-1) ?? about.value;
    values = listControl(
      { label: title, least: 1, most: MAX_VALUES, item, fresh },
      given ?? about.start ?? suggested(about),
    );
    fill(place, values.element, about.help && h("p.note", about.help));
  }
  parameter.addEventListener("input", () => show());

  function offer(found) {
    const isFirst = !paths.size;
    const wanted = isFirst ? choice("parameter") : parameter.value;
    const before = JSON.stringify([...paths.keys()]);
    paths = new Map([["rows", ROWS], ...[...found].filter(([, about]) => !holdsLearner(about))]);
    if (JSON.stringify([...paths.keys()]) !== before) {
      fill(
        parameter,
        [...paths].map(([path, { title }]) => option([path, title])),
      );
      if (paths.has(wanted)) parameter.value = wanted;
    }
    show(isFirst && parameter.value === wanted ? jsonChoice("values") : null);
  }

  return {
    element: h("div.stack", h("div.fields", field("Parameter", parameter)), place),
    offer,
    value: () => ({ parameter: parameter.value, values: values.value() }),
  };
}

/** An experiment compares whole learners. */
const holdsLearner = ({ schema, definitions }) =>
  shapesOf(schema, definitions).shapes.some((shape) => (shape.items ?? shape).format === "learner");

/** Every named value, or numbers on both sides of the present one. */
function suggested({ schema, definitions, value }) {
  const { shapes } = shapesOf(schema, definitions);
  const named = shapes.flatMap(
    (shape) => shape.enum ?? (shape.type === "boolean" ? [true, false] : []),
  );
  const numeric = shapes.find(isNumeric);
  if (!numeric) return named.length ? named : [value];
  const {
    minimum = -Infinity,
    maximum = Infinity,
    exclusiveMinimum = -Infinity,
    exclusiveMaximum = Infinity,
  } = numeric;
  const middle = (typeof value === "number" && value) || (numeric.type === "integer" ? 4 : 0.1);
  const round = numeric.type === "integer" ? Math.round : (each) => Number(each.toPrecision(3));
  const fits = (each) =>
    each >= minimum && each <= maximum && each > exclusiveMinimum && each < exclusiveMaximum;
  return [...new Set(FACTORS.map((factor) => round(factor * middle)))].filter(fits);
}
