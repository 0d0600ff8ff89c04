// The learner, or the learners, of a form whose target may change beneath them.
//
// Each is { element, offer(catalogue), value() }. They write what the user sets to
// `choices.learners`, and leave that alone when it does not suit, so that it can come back.

import { fill, h } from "../lib/dom.js";
import { describeLearner, suitedLearner, withoutDefaults } from "../lib/learners.js";
import { learnerEditor, learnerListEditor } from "./learner-editor.js";
import { notice } from "./messages.js";

const FIRST_LEARNERS = {
  classification: ["c45", "naive_bayes", "zero_r"],
  regression: ["cart", "linear_regression", "zero_r"],
  both: ["cart", "knn", "zero_r"],
};

const fits = (learner, catalogue) =>
  JSON.stringify(suitedLearner(learner, catalogue)) === JSON.stringify(learner);

function whyUnfit(learner, { algorithms, task }) {
  const described = describeLearner(learner, algorithms);
  if (!task || !algorithms.has(learner.algorithm)) return `${described} is not on this server`;
  return `${described} cannot predict ${task === "regression" ? "a number" : "classes"}`;
}

/** One learner. The latest for the other task is kept too. */
export function learnerChoice(choices) {
  return changeable({
    edit(catalogue) {
      const [latest] = choices.learners ?? [];
      const whole = choices.learners?.find((each) => fits(each, catalogue));
      const editor = learnerEditor(catalogue, whole ?? suitedLearner(latest, catalogue));
      const shown = describeLearner(editor.value(), catalogue.algorithms, catalogue.task);
      const remark =
        latest && !whole && notice(`${whyUnfit(latest, catalogue)}, so ${shown} stands in for it.`);
      return { editor, remark };
    },
    note(learner, catalogue) {
      const others = choices.learners?.filter((each) => !fits(each, catalogue)) ?? [];
      choices.learners = [learner, ...others.slice(0, 1)];
    },
  });
}

export function learnersChoice(choices) {
  return changeable({
    edit(catalogue) {
      const wanted =
        choices.learners ??
        FIRST_LEARNERS[catalogue.task ?? "both"].map((algorithm) => ({ algorithm }));
      const suited = wanted.map((each) => suitedLearner(each, catalogue)).filter(Boolean);
      const reasons = wanted
        .filter((each) => !fits(each, catalogue))
        .map((each) => `${whyUnfit(each, catalogue)}.`);
      const remark =
        reasons.length > 0 && notice("Some of your learners are set aside, or changed.", reasons);
      return { editor: learnerListEditor(catalogue, suited, "Learner"), remark };
    },
    note: (learners) => (choices.learners = learners),
  });
}

function changeable({ edit, note }) {
  let [editor, catalogue] = [];
  const remarks = h("div.region", { role: "status" });
  const value = () => withoutDefaults(editor.value(), catalogue.algorithms, catalogue.task);
  function onEdit() {
    note(value(), catalogue);
    fill(remarks);
  }
  const place = h("div", { oninput: onEdit, onchange: onEdit });

  function offer(offered) {
    const written = ({ task, classes, columns } = {}) => JSON.stringify([task, classes, columns]);
    if (editor && written(offered) === written(catalogue)) return;
    catalogue = offered;
    const made = edit(catalogue);
    editor = made.editor;
    fill(place, editor.element);
    fill(remarks, made.remark);
  }

  return { element: [remarks, place], offer, value };
}
