// How a model's probabilities become answers: by its own choice, by costs, or by a threshold.
//
// The choice is kept for each model until the browser's tab closes. It is also written into the
// address, so that a link carries it.

import { choice, jsonChoice, remember } from "./address.js";
import { keep, kept } from "./tab-storage.js";

/**
 * { costs, threshold, by }, where `by` is "model", "costs" or "threshold".
 *
 * subject: a model, or an evaluation that has none.
 */
export function decisionOf(subject) {
  const stored = storedFor(subject);
  // After Back, the address is older than what is stored. After a link, it is newer.
  const isRevisit = history.state?.hasDecision;
  const linked = isRevisit && stored ? null : inAddress(subject);
  const listeners = [];
  const decision = {
    ...(linked ?? stored ?? { costs: null, threshold: null, by: "model" }),
    rule: () => ruleOf(decision, subject),
    set(changes) {
      Object.assign(decision, changes);
      keep(storedAs(subject), JSON.stringify(decision));
      for (const listen of listeners) listen();
    },
    onChange: (listen) => listeners.push(listen),
    remember() {
      history.replaceState({ ...history.state, hasDecision: true }, "");
      const { costs, threshold, by } = decision;
      remember({ costs, threshold, by: by === impliedBy(decision) ? null : by });
    },
  };
  decision.set({});
  decision.remember();
  return decision;
}

/** The rule that the user has set for a model, without a word of it in the address. */
export const storedRule = (model) => ruleOf(storedFor(model) ?? {}, model);

const storedAs = ({ id }) => `decision-${id}`;
const storedFor = (subject) => JSON.parse(kept(storedAs(subject)));

/** As the API takes it. A test set may have had classes that the model lacks. */
function ruleOf({ costs, threshold, by }, { classes }) {
  if (by === "costs" && costs && classes.length) return { costs: costsAmong(classes, costs) };
  const fits = threshold && Object.keys(threshold).every((name) => classes.includes(name));
  return by === "threshold" && fits ? { threshold } : {};
}

const impliedBy = ({ costs, threshold }) => (threshold ? "threshold" : costs ? "costs" : "model");

function inAddress({ positive }) {
  const mapping = (value) => (typeof value === "object" ? value : null);
  const bar = jsonChoice("threshold");
  const threshold = typeof bar === "number" && positive ? { [positive]: bar } : mapping(bar);
  const given = { costs: mapping(jsonChoice("costs")), threshold };
  return given.costs || threshold ? { ...given, by: choice("by") ?? impliedBy(given) } : null;
}

/** A whole matrix for these classes. An error that has no cost yet costs 1. */
export function costsAmong(classes, costs) {
  const byClass = (value) => Object.fromEntries(classes.map((name) => [name, value(name)]));
  return byClass((actual) =>
    byClass((predicted) => {
      const cost = costs?.[actual]?.[predicted];
      return Number.isFinite(cost) ? cost : Number(actual !== predicted);
    }),
  );
}
