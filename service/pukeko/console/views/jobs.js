// All long work, newest first.

import { searchedList } from "../components/list-search.js";
import { emptyState, failure, statusBadge, told } from "../components/messages.js";
import { page } from "../components/page.js";
import { cancelButton, isUnfinished } from "../components/progress.js";
import { withNote } from "../components/table.js";
import { may } from "../lib/access.js";
import { fill, h, link, linkButton } from "../lib/dom.js";
import { duration, moment, words } from "../lib/format.js";
import { nameBook, nounOf, pathOf } from "../lib/names.js";

const STATUSES = ["queued", "running", "succeeded", "failed", "cancelled"];
// A job is known by what it makes, unless its kind says more.
const TITLES = { train: "Train", score: "Predict" };

export async function jobsView() {
  const trouble = h("div.region");
  const names = nameBook();

  function title({ kind, resource, error }) {
    const text = [TITLES[kind] ?? `${words(nounOf(resource))}:`, names.get(resource)]
      .filter(Boolean)
      .join(" ");
    return withNote(link(text, `#${pathOf(resource)}`), error && told(error.detail, error.options));
  }

  function state(job) {
    const { done, total } = job.progress;
    if (isUnfinished(job)) {
      const cancel = cancelButton(job.id, (error) => fill(trouble, failure(error)));
      return h(
        "div.actions",
        statusBadge(job.status),
        total > 0 && h("span.note", `${done} of ${total}`),
        cancel,
      );
    }
    const took = job.started_at && (new Date(job.finished_at) - new Date(job.started_at)) / 1000;
    return h(
      "div.actions",
      statusBadge(job.status),
      took != null && h("span.note.minor", duration(took)),
    );
  }

  const advice = "Training, tests and experiments show here while they run, and afterwards.";
  const train = may("write") && linkButton("Train a model", "#/train", "primary");
  const list = await searchedList({
    label: "Jobs",
    title: "Long work",
    hint: "Name, tag, learner or target",
    menus: {
      status: ["Status", [["", "Any status"], ...STATUSES.map((each) => [each, words(each)])]],
    },
    columns: [
      { title: "Job", cell: title },
      { title: "Status", cell: state },
      { title: "Queued", look: "num minor", cell: (job) => moment(job.created_at) },
    ],
    path: "/jobs",
    prepare: (jobs) => names.learn(jobs.map((job) => job.resource)),
    empty: emptyState("No jobs yet", advice, train),
  });
  return page({ title: "Jobs" }, trouble, list);
}
