// Telling an alias what came of its predictions.

import { dropZone } from "../../components/drop-zone.js";
import { failure, warnings } from "../../components/messages.js";
import { card } from "../../components/page.js";
import { finding, quoted } from "../../components/prose.js";
import { table } from "../../components/table.js";
import { change, showCall } from "../../lib/api.js";
import { fill, h, linkButton } from "../../lib/dom.js";
import { count, counted } from "../../lib/format.js";
import { logIsOff } from "./monitor.js";

const MAX_REJECTED = 50;
const REASONS = {
  unknown_id: "No logged prediction has this id",
  unknown_key: "No logged prediction has this key",
  unknown_class: "The model has no such class",
  not_a_number: "The outcome is not a number",
  no_actual: "The outcome is empty",
};

export function outcomesPanel(alias, { target }) {
  const call = (file) => ({ method: "POST", path: `/aliases/${alias.name}/outcomes`, file });
  const result = h("div.region", { role: "status" });
  showCall(call({ name: "outcomes.csv" }));

  async function upload(file) {
    fill(result, h("progress", { ariaLabel: "Matching the outcomes" }));
    try {
      fill(result, matches(alias, await change(call(file))));
    } catch (error) {
      fill(result, failure(error));
    }
  }

  const finder = alias.key
    ? [quoted(alias.key), ", or the predictions' “id”"]
    : "“id”, as the predictions came with it";
  const note = [
    "The file needs two columns: ",
    quoted(target),
    " with the true outcome, and ",
    finder,
    ". Sending an outcome again replaces it.",
  ];
  return [
    !alias.log && logIsOff(alias),
    card(
      { title: "What really happened", note },
      dropZone("Drop the outcomes here", "Any file that an upload takes", upload),
      result,
    ),
  ];
}

function matches({ name }, { matched, unmatched, rejected, warnings: notices }) {
  const headline = unmatched
    ? `${count(matched)} of ${counted(matched + unmatched, "outcome")} stored`
    : `${counted(matched, "outcome")} stored`;
  const columns = [
    { title: "Row", look: "num slim", cell: ({ row }) => row },
    { title: "Why not", cell: ({ reason }) => REASONS[reason] },
    { title: "Key or id", look: "datum", cell: ({ id, key }) => key || id },
    { title: "Outcome", look: "datum", cell: ({ actual }) => actual },
  ];
  const see = matched > 0 && linkButton("See how it did", `#/aliases/${name}/monitor`);
  return [
    finding(!matched ? "error" : unmatched ? "warning" : "good", headline, see),
    warnings(notices.filter(({ code }) => !(code in REASONS))),
    unmatched > 0 &&
      table("Outcomes that were not stored", columns, rejected.slice(0, MAX_REJECTED)),
    unmatched > MAX_REJECTED && h("p.note", `and ${count(unmatched - MAX_REJECTED)} more`),
  ];
}
