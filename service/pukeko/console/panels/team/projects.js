// The projects that keep teams' work apart: choosing, making, limiting and deleting them.

import { ask } from "../../components/dialog.js";
import { field, numberIn, numberInput } from "../../components/fields.js";
import { liveList } from "../../components/live-list.js";
import { card } from "../../components/page.js";
import { deleteButton } from "../../components/resource-actions.js";
import { withNote } from "../../components/table.js";
import { caller, may } from "../../lib/access.js";
import { go } from "../../lib/address.js";
import { change, lookUp } from "../../lib/api.js";
import { button, h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { storeProject } from "../../lib/key.js";

const MEGABYTE = 1e6;
const megabytes = (bytes) => `${number(Number((bytes / MEGABYTE).toPrecision(3)))} MB`;

export async function projectsPanel() {
  const isOperator = may("admin") && !caller().key?.project;
  const used = (amount, limit, write) =>
    withNote(write(amount), limit != null && `of ${write(limit)}`);
  const create = async () => (await projectDialog()) && list.reload();

  function actions(project) {
    const { name } = project;
    const consequence = "Its datasets, models and aliases go with it, and its keys are revoked.";
    const enter = () => {
      storeProject(name === "default" ? null : name);
      go("/datasets");
    };
    const controls = [
      name === caller().project
        ? h("span.badge.running", "You are here")
        : button("Work here", enter),
      isOperator &&
        button("Change", async () => (await projectDialog(project)) && list.reload(), "quiet"),
      isOperator &&
        !["default", caller().project].includes(name) &&
        deleteButton(`/projects/${name}`, { name, consequence, thenGoTo: "/projects" }),
    ];
    return h("div.actions.row-actions", { role: "group", ariaLabel: name }, controls);
  }

  const note = caller().key?.project
    ? "Your key lives in this project, and sees no other."
    : "Each has its own datasets, models and aliases. They keep people apart once each has a key that lives in one.";
  const list = await liveList({
    label: "Projects",
    path: "/projects",
    columns: [
      {
        title: "Project",
        look: "lead",
        cell: ({ name, description }) => withNote(name, description),
      },
      {
        title: "Stored",
        look: "num",
        cell: (each) => used(each.stored_bytes, each.max_bytes, megabytes),
      },
      {
        title: "Jobs waiting",
        look: "num minor",
        cell: (each) => used(each.queued_jobs, each.max_queued_jobs, count),
      },
      { title: h("span.unseen", "Actions"), look: "num", cell: actions },
    ],
    prepare: async (briefs) =>
      (await Promise.all(briefs.map(({ name }) => lookUp(`/projects/${name}`)))).filter(Boolean),
    frame: (table) =>
      card(
        { title: "Projects", note, tools: isOperator && button("New project", create, "primary") },
        table,
      ),
  });
  return list;
}

/** With no project, it makes one. */
function projectDialog(project) {
  const name = h("input", {
    required: true,
    maxLength: 100,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*",
  });
  const description = h("input", { value: project?.description ?? "", placeholder: "Optional" });
  const limit = (value, step) =>
    numberInput({ value: value ?? "", min: 0, step, placeholder: "No limit" });
  const room = limit(project?.max_bytes == null ? null : project.max_bytes / MEGABYTE, "any");
  const jobs = limit(project?.max_queued_jobs, 1);
  const settings = () => ({
    description: description.value.trim() || null,
    max_bytes: room.value ? Math.round(room.valueAsNumber * MEGABYTE) : null,
    max_queued_jobs: numberIn(jobs),
  });
  return ask({
    title: project ? `Change ${project.name}` : "New project",
    body: [
      !project && field("Name", name, "Letters, digits, dots and dashes."),
      field("Description", description),
      field("Most megabytes stored", room),
      field("Most jobs waiting", jobs),
    ],
    verb: project ? "Save" : "Make it",
    act: () =>
      change(
        project
          ? { method: "PATCH", path: `/projects/${project.name}`, body: settings() }
          : { method: "POST", path: "/projects", body: { name: name.value, ...settings() } },
      ),
  });
}
