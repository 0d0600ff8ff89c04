// The options that say how text is read, for an upload or for a dataset's columns.

import { h } from "../lib/dom.js";
import { READING_TITLES } from "../lib/wording.js";
import { field, select } from "./fields.js";

const DETECT = ["", "Detect"];
const lines = (text) => text.split("\n").map((line) => line.trim());

const OPTIONS = {
  decimal: {
    control: (mark) => select([DETECT, [".", "Point: 1,250.5"], [",", "Comma: 1.250,5"]], mark),
    value: (text) => text || null,
  },
  day_first: {
    control: (first) =>
      select([DETECT, ["true", "Day first"], ["false", "Month first"]], String(first)),
    value: (text) => (text ? text === "true" : null),
  },
  missing: {
    help: "One on each line.",
    control: (words = []) => h("textarea", { rows: 2, value: words.join("\n") }),
    value: (text) => lines(text).filter(Boolean),
  },
  merge_case: {
    control: (merges = true) =>
      select(
        [
          ["true", "One category"],
          ["false", "Three categories"],
        ],
        String(merges),
      ),
    value: (text) => text === "true",
  },
};

/** Fields that start from `reading`. `changes()` gives the options that were changed since. */
export function readingFields(reading = {}) {
  const entries = Object.entries(OPTIONS).map(([name, option]) => {
    const control = option.control(reading[name] ?? undefined);
    return { ...option, name, control, initial: control.value };
  });
  return {
    fields: entries.map((entry) => optionField(entry.name, entry.control, entry.help)),
    changes: () =>
      Object.fromEntries(
        entries
          .filter(({ control, initial }) => control.value !== initial)
          .map(({ name, control, value }) => [name, value(control.value)]),
      ),
  };
}

export const optionField = (name, control, help) => field(READING_TITLES[name], control, help);
