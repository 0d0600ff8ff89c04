// Parting a dataset into rows to learn from and rows to test on.

import { actionForm, field, numberInput, select } from "../components/fields.js";
import { warnings } from "../components/messages.js";
import { card } from "../components/page.js";
import { table } from "../components/table.js";
import { choice, go, href } from "../lib/address.js";
import { change, lookUp, showCall } from "../lib/api.js";
import { h, link, linkButton } from "../lib/dom.js";
import { count, nameOf } from "../lib/format.js";
import { likelyTarget, targetsIn } from "../lib/roles.js";

export async function splitPanel(dataset) {
  const made = (part) => choice(part) && lookUp(`/datasets/${encodeURIComponent(choice(part))}`);
  const [train, test] = await Promise.all([made("train"), made("test")]);
  return [train && test ? partsCard(train, test) : null, splitCard(dataset)];
}

function splitCard({ id, columns }) {
  const namesOf = (some) => some.map(({ name }) => name);
  const targets = namesOf(targetsIn(columns));
  const sortable = namesOf(
    columns.filter(({ type, ordered }) => type === "date" || type === "numeric" || ordered),
  );
  const share = numberInput({ value: 30, min: 1, max: 99, required: true });
  const target = select(targets, likelyTarget(columns)?.name);
  const group = select([["", "None"], ...namesOf(columns)]);
  const orders = [
    ["Drawn at random", undefined],
    ["The last in the file", true],
    ...sortable.map((name) => [`The latest by ${name}`, name]),
  ];
  const order = select(orders.map(([title]) => title));
  const seed = numberInput({ value: 1, min: 0, step: 1, required: true });
  const call = () => ({
    method: "POST",
    path: `/datasets/${id}/split`,
    body: {
      test: share.valueAsNumber / 100,
      target: target.value || undefined,
      group: group.value || undefined,
      ordered: orders[order.selectedIndex][1],
      seed: seed.valueAsNumber,
    },
  });
  const form = actionForm({
    body: h(
      "div.fields",
      field("Percent to test on", share),
      field("Test rows", order, "If the model is for the future, test it on the latest."),
      field("Target", target, "Random parts get the same mix of it."),
      field("Group", group, "A column, such as a customer, whose rows are never parted."),
      field("Seed", seed, "The same seed gives the same parts."),
    ),
    verb: "Split",
    async act() {
      const { train, test } = await change(call());
      go(`/datasets/${id}/split`, { train: train.id, test: test.id });
    },
  });
  form.addEventListener("input", () => showCall(call()));
  showCall(call());
  return card(
    { title: "Set rows aside for a test", note: "It makes two new datasets, and this one stays." },
    form,
  );
}

function partsCard(train, test) {
  const columns = [
    { title: "Dataset", cell: (part) => link(nameOf(part), `#/datasets/${part.id}`) },
    { title: "For", cell: (part) => (part === train ? "Training" : "Testing") },
    { title: "Rows", look: "num", cell: ({ rows }) => count(rows) },
  ];
  return card(
    {
      title: "The two parts",
      note: "Train on the first. Then choose “Test on a dataset” in the model's results, with the second.",
      tools: linkButton("Train on the first", href("/train", { dataset: train.id }), "primary"),
    },
    warnings(train.warnings),
    table("The two parts", columns, [train, test]),
  );
}
