// Training an alias's next model on its log, and setting that against the one that is live.

import { actionForm, field, select } from "../../components/fields.js";
import { emptyState, warnings } from "../../components/messages.js";
import { card } from "../../components/page.js";
import { unfinishedWork } from "../../components/progress.js";
import { finding } from "../../components/prose.js";
import { region } from "../../components/region.js";
import { hasRule } from "../../components/rule.js";
import { table, withNote } from "../../components/table.js";
import { choice, go, href } from "../../lib/address.js";
import { change, lookUp, read, showCall } from "../../lib/api.js";
import { h, link, linkButton } from "../../lib/dom.js";
import { counted, modelName, moment } from "../../lib/format.js";
import { metricTitle, metricValue } from "../../lib/metrics.js";
import { logDataset, logDatasetCall } from "./log.js";
import { stretchField } from "./stretch.js";

const HELD_BACK = [
  ["0.3", "The latest 30%"],
  ["0.15", "The latest 15%"],
];

export async function retrainPanel(alias, model) {
  if (!model.learner)
    return emptyState("This model came from no learner, so it cannot be retrained");
  const [challenger, latest] = await Promise.all([
    choice("challenger") && lookUp(`/models/${encodeURIComponent(choice("challenger"))}`),
    choice("latest") && lookUp(`/datasets/${encodeURIComponent(choice("latest"))}`),
  ]);
  const isPending = challenger && latest && challenger.id !== model.id;
  return [isPending ? contest(alias, model, challenger, latest) : null, retrainCard(alias, model)];
}

function retrainCard(alias, model) {
  const stretch = stretchField();
  const share = select(HELD_BACK);
  const rows = () => ({ with_outcomes: true, since: stretch.since() });
  const split = (id) => ({
    method: "POST",
    path: `/datasets/${id}/split`,
    body: { test: Number(share.value), ordered: true, target: model.target },
  });
  const train = (dataset) => ({
    method: "POST",
    path: "/models",
    body: { from_model: model.id, dataset, name: `${alias.name}, retrained ${moment(Date.now())}` },
  });
  const preview = () =>
    [logDatasetCall(alias, rows()), split("LOG"), train("EARLIER")].forEach((call) =>
      showCall(call),
    );

  const form = actionForm({
    body: h(
      "div.fields",
      field("Logged rows", stretch.control, "Only those with an outcome count."),
      field("Hold back", share, "Both models are then tested on these."),
    ),
    verb: "Retrain",
    async act() {
      const logged = await logDataset(alias, rows());
      const parts = await change(split(logged.id));
      const challenger = await change(train(parts.train.id));
      if (form.isConnected)
        go(`/aliases/${alias.name}/retrain`, { challenger: challenger.id, latest: parts.test.id });
    },
  });
  form.addEventListener("change", preview);
  preview();
  const note =
    "The new model gets the live one's settings, and learns from the log alone. Nothing goes live until you say so.";
  return card({ title: "Retrain from the log", note }, form);
}

function contest(alias, model, challenger, latest) {
  if (challenger.status !== "succeeded")
    return unfinishedWork(challenger, "Training the new model");
  const result = region(async () => {
    const body = { models: [alias.name, challenger.id], dataset: latest.id };
    const {
      metric,
      ranking,
      pairs,
      recommended,
      warnings: notices,
    } = await read({ method: "POST", path: "/compare", body });
    const isAhead = ranking[0].id === challenger.id && pairs[0].difference !== 0;
    const isSure = pairs[0].significant;
    const [tone, headline] = !isSure
      ? ["warning", "These rows do not show which model is better"]
      : isAhead
        ? ["good", "The new model is better"]
        : ["error", "The live model is better"];
    const promote = href("/promote", { alias: alias.name, model: challenger.id });
    const titled = ({ id }) =>
      id === challenger.id
        ? withNote(link(modelName(challenger), `#/models/${id}/summary`), "New")
        : withNote(link(modelName(model), `#/models/${model.id}`), "Live");
    const columns = [
      { title: "Model", cell: titled },
      { title: metricTitle(metric), look: "num", cell: ({ score }) => metricValue(metric, score) },
    ];
    return [
      finding(
        tone,
        headline,
        recommended.beats_baseline === false &&
          h("p", "Neither is shown to beat always giving one answer."),
      ),
      table("The two models", columns, ranking),
      warnings(
        notices.filter(({ code }) => !["alias_rule", "no_better_than_baseline"].includes(code)),
      ),
      h(
        "div.actions",
        linkButton("Put the new model in production", promote, isSure && isAhead ? "primary" : ""),
      ),
    ];
  });
  const note = `On the latest ${counted(latest.rows, "row")}, which the new model has not learnt from.`;
  return card(
    {
      title: "The new model against the live one",
      note: [note, hasRule(alias) && " Both decide as the alias does."],
    },
    result,
  );
}
