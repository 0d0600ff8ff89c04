// Renaming, exporting and deleting, which every kind of resource shares.

import { may } from "../lib/access.js";
import { go, refresh } from "../lib/address.js";
import { change, download } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { ask } from "./dialog.js";
import { checkbox, field, labelled, select } from "./fields.js";
import { warnings } from "./messages.js";

export function renameButton(path, resource) {
  if (!may("write")) return null;
  return button(
    "Rename",
    async () => {
      const name = h("input", { value: resource.name ?? "", maxLength: 200 });
      const tags = h("input", { value: resource.tags.join(", ") });
      const body = () => ({
        name: name.value.trim() || null,
        tags: tags.value
          .split(",")
          .map((tag) => tag.trim())
          .filter(Boolean),
      });
      const renamed = await ask({
        title: "Rename",
        body: [
          field("Name", name),
          field("Tags", tags, "Words to find it by, with commas between."),
        ],
        verb: "Save",
        act: () => change({ method: "PATCH", path, body: body() }),
      });
      if (renamed) refresh();
    },
    "quiet",
  );
}

export const confirmExport = (notices) =>
  ask({
    title: "Before you download",
    body: warnings(notices),
    verb: "Download anyway",
    look: "danger",
    act() {},
  });

/** formats: [name, description] pairs. notices: warnings to see before the file leaves. */
export function exportButton(path, formats, { query = () => ({}), notices } = {}) {
  return button(
    "Export",
    () => {
      const format = select(formats);
      ask({
        title: "Export",
        body: [warnings(notices), field("Format", format)],
        verb: "Download",
        act: () => download({ path, query: { ...query(), format: format.value } }, confirmExport),
      });
    },
    "quiet",
  );
}

/** Only once the server has said what else needs the resource is deleting that offered too. */
export function deleteButton(path, { name, consequence, thenGoTo }) {
  if (!may("write")) return null;
  return button(
    "Delete",
    async () => {
      const cascade = checkbox();
      const offer = h("div", { hidden: true }, labelled(cascade, "Delete it anyway"));
      const deleted = await ask({
        title: ["Delete ", h("bdi", name), "?"],
        body: [h("p", `${consequence} This cannot be undone.`), offer],
        verb: "Delete",
        look: "danger",
        async act() {
          try {
            await change({ method: "DELETE", path, query: { cascade: cascade.checked || null } });
          } catch (error) {
            if (error.code === "in_use") offer.hidden = false;
            throw error;
          }
        },
      });
      if (deleted) go(thenGoTo);
    },
    "quiet",
  );
}

export const tagBadges = ({ tags }) => tags.length > 0 && tags.map((tag) => h("span.badge", tag));
