// One alias: how its model is doing, what came of its predictions, and its next model.

import { preloadVega } from "../components/chart.js";
import { readyDatasets } from "../components/dataset-list.js";
import { page, tabbed } from "../components/page.js";
import { deleteButton } from "../components/resource-actions.js";
import { ruleWords } from "../components/rule.js";
import { may } from "../lib/access.js";
import { href } from "../lib/address.js";
import { get, lookUp } from "../lib/api.js";
import { h, link, linkButton } from "../lib/dom.js";
import { modelName } from "../lib/format.js";
import { callingPanel } from "../panels/production/calling.js";
import { historyPanel } from "../panels/production/history.js";
import { logPanel } from "../panels/production/log.js";
import { monitorPanel } from "../panels/production/monitor.js";
import { outcomesPanel } from "../panels/production/outcomes.js";
import { retrainPanel } from "../panels/production/retrain.js";
import { scoringPanel } from "../panels/scoring.js";

export async function aliasView(name, tab) {
  preloadVega();
  const path = `/aliases/${name}`;
  const alias = await get(path);
  const model = await lookUp(`/models/${alias.model}`);
  const consequence =
    "Programs that call it will fail. Its history and its log go with it, and its models stay.";
  const head = {
    title: name,
    back: ["Production", "#/aliases"],
    facts: [
      h("span", `Version ${alias.version}: `, link(modelName(model), `#/models/${model.id}`)),
      model.classes.length > 0 && ["Answers go by ", ruleWords(alias)],
      alias.log ? "Logs its predictions" : "Logs nothing",
    ],
    actions: [
      deleteButton(path, { name, consequence, thenGoTo: "/aliases" }),
      may("write") && linkButton("Change", href("/promote", { alias: name })),
    ],
  };
  const score = async () => scoringPanel({ model, alias, datasets: await readyDatasets() });
  const tabs = [
    ["monitor", "Monitor", () => monitorPanel(alias, model)],
    ["history", "History", () => historyPanel(alias)],
    ["call", "Call it", () => callingPanel(alias, model)],
    may("write") && ["score", "Predict a dataset", score],
    may("write") && ["outcomes", "Outcomes", () => outcomesPanel(alias, model)],
    may("write") && ["retrain", "Retrain", () => retrainPanel(alias, model)],
    may("write") && ["log", "Log", () => logPanel(alias)],
  ];
  return page(head, await tabbed(path, tabs, tab));
}
