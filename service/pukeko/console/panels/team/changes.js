// Who changed what in the project.

import { liveList } from "../../components/live-list.js";
import { emptyState } from "../../components/messages.js";
import { card } from "../../components/page.js";
import { withNote } from "../../components/table.js";
import { h, link } from "../../lib/dom.js";
import { counted, moment, words } from "../../lib/format.js";
import { ID, nameBook, pathOf } from "../../lib/names.js";

export function changesPanel() {
  const names = nameBook();

  function subjectOf({ action, subject, name }) {
    if (/^(alias|project)\./.test(action)) return subject;
    const current = names.get(subject);
    return current ? link(current, `#${pathOf(subject)}`) : h("bdi", name ?? "–");
  }
  const detail = ({ details: { version, rows } }) =>
    version ? `To version ${version}` : rows != null && counted(rows, "row");
  const author = ({ by }) =>
    by == null ? "–" : /^key_[0-9a-f]+$/.test(by) ? "A key with no name" : h("div", by);

  return liveList({
    label: "Changes",
    path: "/audit",
    columns: [
      {
        title: "Change",
        cell: (change) => withNote(words(change.action.replace(".", " ")), detail(change)),
      },
      { title: "Of", cell: (change) => h("div", subjectOf(change)) },
      { title: "By", cell: author },
      { title: "When", look: "num minor", cell: ({ at }) => moment(at) },
    ],
    prepare: (changes) =>
      names.learn(changes.map(({ subject }) => subject).filter((subject) => ID.test(subject))),
    frame: (table) => card({ title: "Changes", note: "Newest first. None can be edited." }, table),
    empty: emptyState("Nothing has been changed in this project"),
  });
}
