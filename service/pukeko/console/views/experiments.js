import { searchedList } from "../components/list-search.js";
import { emptyState, statusBadge } from "../components/messages.js";
import { page } from "../components/page.js";
import { tagBadges } from "../components/resource-actions.js";
import { may } from "../lib/access.js";
import { link, linkButton } from "../lib/dom.js";
import { experimentName, moment } from "../lib/format.js";

const COLUMNS = [
  {
    title: "Experiment",
    cell: (each) => [link(experimentName(each), `#/experiments/${each.id}`), tagBadges(each)],
  },
  { title: "Learners", look: "num minor", cell: (each) => each.learners.length },
  { title: "Datasets", look: "num minor", cell: (each) => each.datasets.length },
  { title: "Status", look: "num", cell: (each) => statusBadge(each.status) },
  { title: "Made", look: "num minor", cell: (each) => moment(each.created_at) },
];

export async function experimentsView() {
  const start = () => may("write") && linkButton("New experiment", "#/experiments/new", "primary");
  const advice = "An experiment tries several learners on several datasets, and ranks them.";
  const list = await searchedList({
    label: "Experiments",
    title: "Your experiments",
    hint: "Name or tag",
    columns: COLUMNS,
    path: "/experiments",
    empty: emptyState("No experiments yet", advice, start()),
  });
  return page({ title: "Experiments", actions: [linkButton("Sweeps", "#/sweeps"), start()] }, list);
}
