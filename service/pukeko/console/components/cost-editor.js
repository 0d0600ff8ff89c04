// Typing what each outcome costs. An editor is { element, value() }.

import { costsAmong } from "../lib/decision.js";
import { h } from "../lib/dom.js";
import { field, numberInput } from "./fields.js";
import { classMatrix } from "./matrix.js";

const MAX_CLASSES_IN_MATRIX = 20;
// The address holds a number for each pair.
export const MAX_CLASSES_WITH_COSTS = 100;

/** answers: the classes that the model can answer, which come first among `classes`. */
export function costEditor(classes, initial, answers = classes) {
  const costs = costsAmong(classes, initial);
  const input = (value, ariaLabel, set) =>
    numberInput({
      value,
      ariaLabel,
      required: true,
      oninput: ({ target }) => target.validity.valid && set(target.valueAsNumber),
    });

  const outcome = (row, column) => {
    const [actual, predicted] = [classes[row], classes[column]];
    const label = `Cost when ${actual} is predicted ${predicted}`;
    return input(costs[actual][predicted], label, (cost) => (costs[actual][predicted] = cost));
  };
  const miss = (actual) => {
    const others = classes.filter((name) => name !== actual);
    const set = (cost) => others.forEach((predicted) => (costs[actual][predicted] = cost));
    return field(actual, input(costs[actual][others[0]], `Cost of missing ${actual}`, set));
  };

  const element =
    classes.length <= MAX_CLASSES_IN_MATRIX
      ? classMatrix("Costs", classes, outcome, answers)
      : h(
          "div.stack",
          h("p.note", "With this many classes, say what it costs to miss each."),
          h("div.misses", classes.map(miss)),
        );
  return { element, value: () => structuredClone(costs) };
}
