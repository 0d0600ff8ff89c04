// Shows the view that the address names.

import { callsPanel } from "./components/calls-panel.js";
import { offerKeyDialog } from "./components/key-dialog.js";
import { emptyState, failure } from "./components/messages.js";
import { page } from "./components/page.js";
import { caller, identify } from "./lib/access.js";
import { currentPath, onAddress, refresh } from "./lib/address.js";
import { beginView } from "./lib/api.js";
import { button, fill, linkButton } from "./lib/dom.js";
import { aliasView } from "./views/alias.js";
import { aliasesView } from "./views/aliases.js";
import { compareView } from "./views/compare.js";
import { datasetView } from "./views/dataset.js";
import { datasetsView } from "./views/datasets.js";
import { evaluationView } from "./views/evaluation.js";
import { experimentView } from "./views/experiment.js";
import { experimentsView } from "./views/experiments.js";
import { jobsView } from "./views/jobs.js";
import { modelView } from "./views/model.js";
import { modelsView } from "./views/models.js";
import { newExperimentView } from "./views/new-experiment.js";
import { newSweepView } from "./views/new-sweep.js";
import { promoteView } from "./views/promote.js";
import { sweepView } from "./views/sweep.js";
import { sweepsView } from "./views/sweeps.js";
import { teamView } from "./views/team.js";
import { trainView } from "./views/train.js";

// A pattern, the section that it belongs to, and a view that takes the pattern's groups.
const ROUTES = [
  [/^\/(?:datasets)?$/, "datasets", datasetsView],
  [/^\/datasets\/([\w-]+)(?:\/(\w+))?$/, "datasets", datasetView],
  [/^\/train$/, "models", trainView],
  [/^\/models$/, "models", modelsView],
  [/^\/models\/(\w[\w.-]*)(?:\/(\w+))?$/, "models", modelView],
  [/^\/evaluations\/([\w-]+)(?:\/(\w+))?$/, "models", evaluationView],
  [/^\/compare$/, "models", compareView],
  [/^\/aliases$/, "aliases", aliasesView],
  [/^\/aliases\/(\w[\w.-]*)(?:\/(\w+))?$/, "aliases", aliasView],
  [/^\/promote$/, "aliases", promoteView],
  [/^\/experiments$/, "experiments", experimentsView],
  [/^\/experiments\/new$/, "experiments", newExperimentView],
  [/^\/experiments\/([\w-]+)$/, "experiments", experimentView],
  [/^\/sweeps$/, "experiments", sweepsView],
  [/^\/sweeps\/new$/, "experiments", newSweepView],
  [/^\/sweeps\/([\w-]+)$/, "experiments", sweepView],
  [/^\/jobs$/, "jobs", jobsView],
  [/^\/(projects|keys|changes)$/, null, teamView],
  [/^/, null, unknownView],
];

const main = document.querySelector("main");
const focusHeading = () => main.querySelector("h1")?.focus({ preventScroll: true });

async function show() {
  const left = beginView();
  const path = currentPath();
  const [pattern, section, view] = ROUTES.find(([pattern]) => pattern.test(path));
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  }
  main.ariaBusy = "true";
  const content = await identify()
    .then(() => view(...path.match(pattern).slice(1)))
    .catch((error) => failedView(error, section));
  if (left.aborted) return;

  showProject();
  const isFirst = !main.querySelector("h1");
  const cameByTab = document.activeElement.closest(".tabs");
  fill(main, content);
  main.ariaBusy = "false";
  document.title = `${main.querySelector("h1").textContent} · pukeko`;
  const tab = main.querySelector(".tabs [aria-current]");
  tab?.scrollIntoView({ block: "nearest", inline: "center" });
  if (cameByTab && tab) {
    tab.focus();
  } else if (!isFirst) {
    scrollTo(0, 0);
    focusHeading();
  }
}

/** Work in another project than the default one must never be mistaken for work in that. */
function showProject() {
  const project = caller()?.project ?? "default";
  const label = fill(
    document.querySelector("#team span"),
    project === "default" ? "Team" : project,
  );
  label.parentElement.title = `Projects and keys. You are in the project ${project}.`;
}

async function unknownView() {
  const home = linkButton("Go to the datasets", "#/datasets");
  return page({ title: "Not found" }, emptyState("No view has this address", null, home));
}

function failedView(error, section) {
  const isGone = error.status === 404;
  const wayOut = isGone
    ? linkButton(`Go to the ${section ?? "datasets"}`, `#/${section ?? ""}`)
    : button("Try again", refresh);
  return page(
    { title: isGone ? "Not found" : "This view cannot be shown" },
    failure(error, wayOut),
  );
}

document.getElementById("skip").addEventListener("click", focusHeading);
document.querySelector("footer").append(callsPanel());
offerKeyDialog(document.getElementById("key"), refresh);
onAddress(show);
