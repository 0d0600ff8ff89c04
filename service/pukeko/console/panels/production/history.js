// An alias's versions, and going back to one.

import { ask } from "../../components/dialog.js";
import { field } from "../../components/fields.js";
import { liveList } from "../../components/live-list.js";
import { card } from "../../components/page.js";
import { hasRule, ruleWords } from "../../components/rule.js";
import { withNote } from "../../components/table.js";
import { may } from "../../lib/access.js";
import { refresh } from "../../lib/address.js";
import { change } from "../../lib/api.js";
import { button, h, link } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { nameBook } from "../../lib/names.js";

export function historyPanel(alias) {
  const names = nameBook();
  const modelOf = ({ model }) =>
    names.get(model) ? link(names.get(model), `#/models/${model}`) : "A deleted model";

  function action(version) {
    if (version.isLive) return h("span.badge.succeeded", "Live");
    if (!may("write") || !names.get(version.model)) return null;
    const opener = button("Roll back", () => rollBack(alias, version, names.get(version.model)));
    opener.ariaLabel = `Roll back to version ${version.version}`;
    return opener;
  }

  return liveList({
    label: "Versions",
    path: `/aliases/${alias.name}/versions`,
    columns: [
      { title: "Version", look: "slim", cell: ({ version }) => version },
      {
        title: "Model",
        cell: (each) => [
          withNote(modelOf(each), hasRule(each) && ["By ", ruleWords(each)]),
          each.note && h("div", h("bdi", each.note)),
        ],
      },
      {
        title: "Made",
        look: "num minor",
        cell: (each) => withNote(moment(each.created_at), each.created_by),
      },
      { title: h("span.unseen", "State"), look: "num", cell: action },
    ],
    async prepare(versions) {
      await names.learn(versions.map(({ model }) => model));
      return versions.map((version, at) => ({ ...version, isLive: at === 0 }));
    },
    frame: (table) =>
      card(
        { title: "Versions", note: "Rolling back makes a new version, so nothing is lost." },
        table,
      ),
  });
}

async function rollBack({ name }, earlier, modelName) {
  const note = h("input", { maxLength: 1000, placeholder: "Optional" });
  const body = () => ({ version: earlier.version, note: note.value.trim() || undefined });
  const isDone = await ask({
    title: `Roll back to version ${earlier.version}?`,
    body: [
      h(
        "p",
        "From then on, callers get ",
        h("bdi", modelName),
        hasRule(earlier) && [", by ", ruleWords(earlier)],
        ".",
      ),
      field("Note", note),
    ],
    verb: "Roll back",
    act: () => change({ method: "POST", path: `/aliases/${name}/rollback`, body: body() }),
  });
  if (isDone) refresh();
}
