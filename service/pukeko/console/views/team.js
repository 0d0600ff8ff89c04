// Projects, keys, and who changed what.

import { page, tabbed } from "../components/page.js";
import { caller, may } from "../lib/access.js";
import { h } from "../lib/dom.js";
import { changesPanel } from "../panels/team/changes.js";
import { keysPanel } from "../panels/team/keys.js";
import { projectsPanel } from "../panels/team/projects.js";

export async function teamView(tab) {
  const tabs = [
    ["projects", "Projects", projectsPanel],
    may("admin") && ["keys", "Keys", keysPanel],
    ["changes", "Changes", changesPanel],
  ];
  const facts = [
    h("span", "You are working in the project ", h("strong", caller().project)),
    !may("admin") && "Managing keys and projects takes an admin's key",
  ];
  return page({ title: "Team", facts }, await tabbed("", tabs, tab));
}
