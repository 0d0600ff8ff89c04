// The calls that a program makes to an alias, with a real row in them.

import { copyable } from "../../components/calls-panel.js";
import { card } from "../../components/page.js";
import { may } from "../../lib/access.js";
import { href } from "../../lib/address.js";
import { curlFor, lookUp } from "../../lib/api.js";
import { h, linkButton } from "../../lib/dom.js";

export async function callingPanel({ name, key, log }, model) {
  const first =
    model.dataset &&
    (await lookUp(`/datasets/${model.dataset}/rows`, { limit: 1, model: model.id }));
  const blank = Object.fromEntries(model.features.map((feature) => [feature.name, null]));
  const row = { ...(key && { [key]: "EXAMPLE" }), ...(first?.items[0] ?? blank) };
  const path = `/models/${name}/predict`;
  const finder = key ? { key: `${row[key]}` } : { id: "THE PREDICTION'S ID" };
  const outcomes = [{ ...finder, actual: model.positive ?? model.classes[0] ?? 0 }];
  const example = (title, call) =>
    h("div", h("h3", title), h("ol.calls", copyable(curlFor({ method: "POST", ...call }))));
  const newKey = may("admin") && linkButton("Make a key for it", href("/keys", { alias: name }));
  return card(
    {
      title: "From a program",
      note: "These calls stay the same when the model changes.",
      tools: newKey,
    },
    example("Predict rows", { path, body: { rows: [row] } }),
    example("Predict a file", { path, file: { name: "rows.csv" } }),
    log &&
      example("Say what came of a prediction", {
        path: `/aliases/${name}/outcomes`,
        body: { outcomes },
      }),
  );
}
