// Long work: its live progress, and how it ended if not well.

import { may } from "../lib/access.js";
import { refresh } from "../lib/address.js";
import { change, events, viewSignal } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { mayPass } from "../lib/problems.js";
import { emptyState, failure, storedFailure } from "./messages.js";
import { card } from "./page.js";

const RECONNECT_MILLISECONDS = 2000;

export const isUnfinished = ({ status }) => status === "queued" || status === "running";

/** What stands in for the results of a resource that has not succeeded. */
export function unfinishedWork(resource, title, retry) {
  if (isUnfinished(resource)) return jobProgress(resource.job, title);
  if (resource.status === "failed") return storedFailure(resource.error, retry);
  return emptyState("This work was cancelled", "It was stopped before it had a result.", retry);
}

export function cancelButton(jobId, onFailure) {
  const cancel = () => change({ method: "POST", path: `/jobs/${jobId}/cancel` }).catch(onFailure);
  return may("write") && button("Cancel", cancel);
}

/** Follows a job, and shows the view afresh when it ends. */
export function jobProgress(jobId, title, onProgress) {
  const bar = h("progress", { ariaLabel: title });
  const state = h("p.note", { role: "status" }, "Starting…");
  const trouble = h("div.region");
  const complain = (error) => fill(trouble, failure(error));
  const left = viewSignal();

  function show({ status, progress: { done, total } }) {
    fill(trouble);
    if (done > 0) Object.assign(bar, { max: total, value: done });
    const doing = total > 0 ? `${count(done)} of ${count(total)} steps done` : "Running";
    fill(state, status === "queued" ? "Waiting for a free worker" : doing);
    onProgress?.();
  }

  async function follow() {
    if (left.aborted) return;
    try {
      for await (const job of events(`/jobs/${jobId}/events`)) {
        if (!isUnfinished(job)) return refresh();
        show(job);
      }
    } catch (error) {
      if (error.status === 404) return refresh();
      complain(error);
      if (!mayPass(error)) return;
    }
    // Jobs outlive a restart of the server, so a stream that breaks is taken up again.
    setTimeout(follow, RECONNECT_MILLISECONDS);
  }

  follow();
  const note = "The work goes on if you leave this page.";
  return card({ title, note, tools: cancelButton(jobId, complain) }, bar, state, trouble);
}
