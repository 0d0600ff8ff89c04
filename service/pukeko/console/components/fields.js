// Form controls with their labels.

import { fill, h, newId } from "../lib/dom.js";
import { failure } from "./messages.js";

export function field(title, control, help) {
  control.id = newId();
  const note = help && h("p.note", { id: newId() }, help);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div.field", h("label", { htmlFor: control.id }, title), control, note);
}

/** For a choice among users' own names, which are often long. */
export const wideField = (...parts) => Object.assign(field(...parts), { className: "field wide" });

export function inlineField(title, control) {
  control.id = newId();
  return h("div.inline", h("label", { htmlFor: control.id }, title), control);
}

/** options: [value, text] pairs, or plain values. Values are strings; "" stands for none. */
export function select(options, value, onchange) {
  const element = h("select", options.map(option));
  if ([...element.options].some((each) => each.value === value)) element.value = value;
  if (onchange) element.addEventListener("change", () => onchange(element.value));
  return element;
}

/** One that stays blank, and stops its form, where `value` is not among the options. */
export function requiredSelect(options, value, onchange) {
  const element = select([["", "Choose…"], ...options], value, onchange);
  element.options[0].disabled = element.required = true;
  return element;
}

const { compare } = new Intl.Collator("en", { numeric: true });

/** Classes may come in the file's order, in which one of many cannot be found. */
export const sorted = (names) => names.toSorted(compare);

export function option(entry) {
  const [value, text] = Array.isArray(entry) ? entry : [entry, entry];
  return h("option", { value }, text);
}

export const checkbox = (props) => h("input", { type: "checkbox", ...props });

export const labelled = (box, ...text) => h("label.check", box, h("span", text));

export const numberInput = (props) => h("input", { type: "number", step: "any", ...props });

export const numberIn = (input) => (input.value === "" ? null : input.valueAsNumber);

/** A button that opens the file chooser. With `multiple`, `onfile` may be given several. */
export function fileButton(text, onfile, look = "", { multiple = false } = {}) {
  const input = h("input", { type: "file", hidden: true, multiple });
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = ""; // The same file can then be chosen again, as after an error.
    if (files.length) onfile(...files);
  });
  const opener = h(
    "button",
    { type: "button", className: look, onclick: () => input.click() },
    text,
  );
  return [opener, input];
}

/** A form that runs `act` once at a time, and shows its failure above the buttons. */
export function actionForm({ body, verb, look = "primary", act, beside }) {
  const outcome = h("div.region");
  const submit = h("button", { type: "submit", className: look }, verb);
  const form = h("form.stack", body, outcome, h("div.actions", submit, beside));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (submit.ariaBusy) return;
    submit.ariaBusy = "true";
    fill(outcome);
    try {
      await act();
    } catch (error) {
      fill(outcome, failure(error)).scrollIntoView({ block: "nearest" });
    }
    submit.ariaBusy = null;
  });
  form.addEventListener("invalid", reveal, { capture: true });
  return form;
}

/** The browser cannot point at a wrong value that is folded away. */
function reveal({ target }) {
  for (let parent = target; parent; parent = parent.parentElement) {
    if (parent instanceof HTMLDetailsElement) parent.open = true;
  }
}
