// The models that are in production, by the names that programs call them.

import { liveList } from "../components/live-list.js";
import { emptyState } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { hasRule, ruleWords } from "../components/rule.js";
import { withNote } from "../components/table.js";
import { may } from "../lib/access.js";
import { link, linkButton } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { nameBook } from "../lib/names.js";

export async function aliasesView() {
  const names = nameBook();
  const model = (alias) =>
    withNote(
      link(names.get(alias.model), `#/models/${alias.model}`),
      hasRule(alias) && ["By ", ruleWords(alias)],
    );
  const start = () =>
    may("write") && linkButton("Put a model in production", "#/promote", "primary");
  const list = await liveList({
    label: "Aliases",
    path: "/aliases",
    columns: [
      { title: "Alias", look: "lead", cell: ({ name }) => link(name, `#/aliases/${name}`) },
      { title: "Model", cell: model },
      { title: "Version", look: "num minor", cell: ({ version }) => version },
      { title: "Log", cell: ({ log }) => (log ? "On" : "Off") },
      { title: "Changed", look: "num minor", cell: (alias) => moment(alias.updated_at) },
    ],
    prepare: (aliases) => names.learn(aliases.map((alias) => alias.model)),
    frame: (table) => card({ title: "Your aliases" }, table),
    empty: emptyState(
      "Nothing is in production yet",
      "Choose a model, and give it a name.",
      start(),
    ),
  });
  const facts = ["An alias is the name that your programs call. The model behind it can change."];
  return page({ title: "Production", facts, actions: start() }, list);
}
