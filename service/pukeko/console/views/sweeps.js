import { liveList } from "../components/live-list.js";
import { emptyState, statusBadge } from "../components/messages.js";
import { card, page } from "../components/page.js";
import { tagBadges } from "../components/resource-actions.js";
import { withNote } from "../components/table.js";
import { may } from "../lib/access.js";
import { link, linkButton } from "../lib/dom.js";
import { moment, sweepName } from "../lib/format.js";
import { nameBook } from "../lib/names.js";
import { valueText } from "./sweep.js";

export async function sweepsView() {
  const names = nameBook();
  const start = () => may("write") && linkButton("New sweep", "#/sweeps/new", "primary");
  const title = (each) =>
    withNote(
      [link(sweepName(each), `#/sweeps/${each.id}`), tagBadges(each)],
      names.get(each.dataset),
    );
  const best = (each) =>
    each.status === "succeeded" ? valueText(each, each.best) : statusBadge(each.status);
  const list = await liveList({
    label: "Sweeps",
    path: "/sweeps",
    columns: [
      { title: "Sweep", cell: title },
      { title: "Best value", look: "num", cell: best },
      { title: "Made", look: "num minor", cell: (each) => moment(each.created_at) },
    ],
    prepare: (sweeps) => names.learn(sweeps.map(({ dataset }) => dataset)),
    frame: (table) => card({ title: "Your sweeps" }, table),
    empty: emptyState("No sweeps yet", null, start()),
  });
  const facts = [
    "A sweep varies one parameter, to show whether a learner overfits or wants more rows.",
  ];
  return page(
    { title: "Sweeps", back: ["Experiments", "#/experiments"], facts, actions: start() },
    list,
  );
}
