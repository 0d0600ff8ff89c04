// Naming a decision rule: { threshold } or { costs }, as the API has them, or neither.

import { button, fill, h, whenSettled } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { joined, quoted } from "./prose.js";

const MAX_COSTS_NAMED = 2;

export const hasRule = ({ threshold, costs }) => Boolean(threshold || costs);

/** It completes "Answers go by …". */
export function ruleWords({ threshold, costs }) {
  if (threshold) {
    const bar = ([label, from]) =>
      from > 1
        ? ["never ", quoted(label)]
        : [quoted(label), ` from a probability of ${number(from)} up`];
    return ["a threshold: ", joined(Object.entries(threshold).map(bar))];
  }
  if (!costs) return "the model's own choice";
  const errors = Object.entries(costs).flatMap(([actual, line]) =>
    Object.entries(line)
      .filter(([predicted]) => predicted !== actual)
      .map(([, cost]) => ["a missed ", quoted(actual), ` costs ${number(cost)}`]),
  );
  return ["least expected cost", errors.length <= MAX_COSTS_NAMED && [": ", joined(errors)]];
}

const REACH = {
  here: "It applies to the answers here.",
  elsewhere: "It applies when you try a row, predict a dataset or put the model in production.",
  export: "An exported model does not hold it: apply it to the probabilities.",
};
REACH.figures = `${REACH.elsewhere} The figures here are for the model's own choice.`;

/** Says which rule is in force, and how far that reaches on this tab: a key of REACH. */
export function ruleNotice(decision, reach) {
  const element = h("div.message.rule");
  const keep = whenSettled(element, decision.remember);
  const drop = button("Let the model decide", () => {
    decision.set({ by: "model" });
    document.querySelector(".tabs [aria-current]").focus();
  });

  function show() {
    const rule = decision.rule();
    // Where rules are made, it keeps its place, so that nothing moves under the pointer.
    element.hidden = !hasRule(rule) && reach !== "elsewhere";
    const advice = hasRule(rule) ? REACH[reach] : "Type costs, or set a threshold, to change that.";
    const text = h("p", h("strong", "Answers go by ", ruleWords(rule), ". "), advice);
    fill(element, text, hasRule(rule) && drop);
  }

  decision.onChange(show);
  decision.onChange(keep);
  show();
  return element;
}
