// Try a row: type its values, and see the answer and the reason as they change.

import { bars } from "../components/bars.js";
import { field, numberIn, option } from "../components/fields.js";
import { failure, warnings } from "../components/messages.js";
import { card, columns } from "../components/page.js";
import { quoted } from "../components/prose.js";
import { region } from "../components/region.js";
import { choice, jsonChoice, remember } from "../lib/address.js";
import { lookUp, read } from "../lib/api.js";
import { button, fill, h, newId, whenSettled } from "../lib/dom.js";
import { number, percent } from "../lib/format.js";
import { explanation } from "./explanation.js";

const MAX_CLASSES = 8;
const MAX_SUGGESTIONS = 1000;

export async function predictPanel({ model, dataset, decision }) {
  // The server reads the row, as it did when the model was tested on it.
  const rowAt = async (after, id = dataset?.id) =>
    id && (await lookUp(`/datasets/${id}/rows`, { after, limit: 1, model: model.id }))?.items[0];
  const editor = rowEditor(model.features);
  editor.set(
    jsonChoice("row") ?? (await rowAt(choice("at"), choice("dataset") ?? undefined)) ?? {},
  );
  // What the list that this row was opened from said of it.
  let [tested, answered] = [choice("tested"), choice("answered")];

  const answer = region(async () => {
    const body = { rows: [editor.value()], explain: true, ...decision.rule() };
    const result = await read({ method: "POST", path: `/models/${model.id}/predict`, body });
    const [prediction] = result.predictions;
    return [
      warnings(result.warnings),
      verdict(model, prediction),
      tested != null && testNotice(tested, prediction.label),
      answered != null && answered !== prediction.label && otherRuleNotice(answered),
      h("h3", "Why"),
      explanation(prediction.explanation, model),
    ];
  });
  answer.ariaLive = "polite";
  decision.onChange(answer.reload);

  const form = h(
    "form.fields.compact",
    { onsubmit: (event) => event.preventDefault() },
    editor.fields,
  );
  function update() {
    if (!form.reportValidity()) return;
    tested = answered = null;
    remember({ row: editor.value(), dataset: null, at: null, tested, answered });
    answer.reload();
  }
  form.addEventListener("input", whenSettled(form, update));

  async function load(row) {
    try {
      editor.set(await row);
      update();
    } catch (error) {
      fill(answer, failure(error));
    }
  }
  const tools = [
    dataset && button("Random row", () => load(rowAt(Math.floor(Math.random() * dataset.rows)))),
    button("Clear", () => load({})),
  ];
  return columns(
    card({ title: "The row", note: "An empty value counts as missing.", tools }, form),
    card({ title: "The answer" }, answer),
  );
}

/** For a row that was opened from a test, whose answers came from other models. */
function testNotice(tested, label) {
  const outcome = label === tested ? "so its probabilities may differ" : "so the two can disagree";
  return h(
    "div.message",
    h(
      "p",
      "In the test this row was called ",
      quoted(tested),
      ", by a model that was trained for the test. This answer is the finished model's, which has ",
      `learnt from this very row, ${outcome}. Judge the model by the test.`,
    ),
  );
}

function otherRuleNotice(answered) {
  const text = [
    "In the dataset this row was answered ",
    quoted(answered),
    ", by another threshold or other costs. The probabilities are the same.",
  ];
  return h("div.message", h("p", text));
}

function rowEditor(features) {
  const cells = features.map(cellEditor);
  return {
    fields: cells.map((cell) => cell.field),
    value: () => Object.fromEntries(features.map(({ name }, at) => [name, cells[at].value()])),
    set(row) {
      const given = new Map(Object.entries(row));
      features.forEach(({ name }, at) => cells[at].set(given.get(name) ?? null));
    },
  };
}

/** Any word can be typed, and is sent as it stands: only the server knows how the model reads. */
function cellEditor({ name, type, values }) {
  const placeholder = type === "date" ? "YYYY-MM-DD" : "Missing";
  const input = h("input", { placeholder, step: "any", autocomplete: "off" });
  const element = field(name, input);
  if (values) {
    const known = h("datalist", { id: newId() }, values.slice(0, MAX_SUGGESTIONS).map(option));
    input.setAttribute("list", known.id);
    element.append(known);
  }
  // An input would change some values, such as those with a line break.
  let given;
  input.addEventListener("input", () => (given = undefined));
  const typed = () => (input.type === "number" ? numberIn(input) : input.value || null);
  return {
    field: element,
    value: () => (given === undefined ? typed() : given),
    set(value) {
      input.type = type === "numeric" && typeof value !== "string" ? "number" : "text";
      input.value = value ?? "";
      given = value;
    },
  };
}

function verdict({ target, classes }, { label, value, probabilities }) {
  const shown = label ?? (typeof value === "number" ? number(value) : value);
  const bar = (name) => ({
    name,
    share: probabilities[name],
    text: percent(probabilities[name]),
    strong: name === label,
  });
  const likeliest = classes.toSorted((a, b) => probabilities[b] - probabilities[a]);
  return [
    h("p.verdict", h("bdi.note", target), h("bdi", shown)),
    classes.length > 0 &&
      bars((classes.length > MAX_CLASSES ? likeliest.slice(0, MAX_CLASSES) : classes).map(bar)),
  ];
}
