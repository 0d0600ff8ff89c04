// A titled control for one parameter, made from its JSON Schema.

import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { helpInWords } from "../lib/wording.js";
import { checkbox, field, labelled } from "./fields.js";
import { schemaControl } from "./schema-controls.js";

/** A description, with its `code` set as code. */
export function helpText(description) {
  if (!description) return null;
  return helpInWords(description)
    .split("`")
    .map((part, at) => (at % 2 ? h("code", part) : part));
}

/** Gives { element, value() }. `place` is as for `schemaControl`. */
export function schemaField(name, schema, initial = schema.default, place = {}) {
  const [title, help] = [words(name), helpText(schema.description)];
  const note = help && h("p.note", help);
  if (schema.type === "boolean") {
    const box = checkbox({ checked: initial });
    return { element: h("div.field", labelled(box, title), note), value: () => box.checked };
  }
  const {
    element,
    value,
    lead = element,
    rest,
  } = schemaControl(schema, initial, { ...place, label: title });
  // Its title stands beside it now.
  element.ariaLabel = lead.ariaLabel = null;
  if (!lead.matches("input, select")) {
    return { element: h("fieldset.field.whole", h("legend", title), note, element), value };
  }
  const titled = field(title, lead, help);
  if (rest) titled.append(rest);
  return { element: titled, value };
}
