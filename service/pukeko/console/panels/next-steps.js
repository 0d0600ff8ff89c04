// What to do with a model, given how it did. Each step is an action, and a reason.

import { MAX_CLASSES_WITH_COSTS } from "../components/cost-editor.js";
import { actionForm } from "../components/fields.js";
import { joined, quoted } from "../components/prose.js";
import { may } from "../lib/access.js";
import { go, href } from "../lib/address.js";
import { change } from "../lib/api.js";
import { h, linkButton } from "../lib/dom.js";
import { clipped, modelName } from "../lib/format.js";

const LONGEST_NAME = 170;
const MORE_TIME = 6;
const MAX_SECONDS = 86_400;

export function nextSteps(source, state) {
  const steps = [...(may("write") ? remedies(source, state) : []), ...uses(source, state)];
  const item = ([action, reason]) => h("li", h("div", action), h("p", reason));
  const list = h("ol.next-steps", steps.filter(Boolean).map(item));
  list.querySelector("button, .button")?.classList.add("primary");
  return list;
}

function remedies({ model, dataset }, { standing, notices }) {
  const withCode = (wanted) => notices.filter(({ code }) => code === wanted);
  const retrain = (verb, difference, changes) =>
    actionForm({
      verb,
      look: "",
      async act() {
        const name = `${clipped(modelName(model), LONGEST_NAME)}, ${difference}`;
        const body = { from_model: model.id, name, ...changes };
        go(`/models/${(await change({ method: "POST", path: "/models", body })).id}/summary`);
      },
    });
  const test = standing === "untested" && [
    linkButton("Test it", `#/models/${model.id}/results`),
    "Choose rows that it has not learnt from.",
  ];
  if (!dataset || !model.learner) return [test];

  const leaks = withCode("target_leak").map(({ column }) => column);
  const features = model.features.map(({ name }) => name).filter((name) => !leaks.includes(name));
  const [entities] = withCode("repeated_entities");
  const seconds = Math.min(Math.ceil(MORE_TIME * model.learner.seconds), MAX_SECONDS);
  return [
    test,
    leaks.length > 0 &&
      features.length > 0 && [
        retrain("Train without the leak", "without the leak", { features }),
        ["Leave out ", joined(leaks.map(quoted)), ", unless that is known before the outcome is."],
      ],
    entities && [
      retrain("Train with groups", "with groups", { group: entities.column }),
      [
        "Keep the rows of each ",
        quoted(entities.column),
        " together, if the model is to meet new ones.",
      ],
    ],
    withCode("budget_too_small").length > 0 &&
      seconds > 0 && [
        retrain("Search for longer", "for longer", { learner: { ...model.learner, seconds } }),
        "The time ran out before it had learnt all that these rows can teach.",
      ],
    standing === "useless" && [
      linkButton("Check the columns", `#/datasets/${dataset.id}`),
      "See that each was read rightly. If so, it needs columns that say more of the outcome, or more rows.",
    ],
    standing === "useless" && [
      linkButton(
        "Draw a learning curve",
        href("/sweeps/new", { from: model.id, parameter: "rows" }),
      ),
      "It shows whether more rows would help.",
    ],
  ];
}

function uses({ id, model }, { standing, aliases }) {
  const tab = (text, name) => linkButton(text, `#/models/${model.id}/${name}`);
  const isSound = standing === "useful" || standing === "ranks";
  return [
    isSound &&
      id &&
      model.classes.length > 0 &&
      model.classes.length <= MAX_CLASSES_WITH_COSTS && [
        tab("Say what mistakes cost", "costs"),
        "If one kind of mistake is worse than another, the answers should lean away from it.",
      ],
    [
      tab("Try a few rows", "predict"),
      "See whether its answers, and its reasons, make sense to you.",
    ],
    isSound &&
      may("write") && [
        tab("Predict a file", "score"),
        "Drop new rows, and download their answers.",
      ],
    aliases.length > 0
      ? [
          linkButton("Watch it", `#/aliases/${aliases[0].name}`),
          "It is in production. See whether it still holds.",
        ]
      : isSound &&
        may("write") && [
          linkButton("Go live", href("/promote", { model: model.id })),
          "Give it a name that your programs can call, and watch it for drift.",
        ],
  ];
}
