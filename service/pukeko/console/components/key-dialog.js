// Asking for the API key, when the server wants one or the user presses the button.

import { caller, covers } from "../lib/access.js";
import { onRefusedKey, read } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { currentKey, storeKey } from "../lib/key.js";
import { ApiError } from "../lib/problems.js";
import { forgetAll } from "../lib/tab-storage.js";
import { ask } from "./dialog.js";
import { field } from "./fields.js";
import { errorMessage } from "./messages.js";

const POWERS = {
  read: "It may look, and try rows, but change nothing.",
  write: "It may look, upload, train and delete.",
  admin: "It may do everything, and manage keys and projects.",
};

export function offerKeyDialog(opener, onChange) {
  // Requests that are refused together share one dialog.
  let asking = null;
  onRefusedKey((refusal) => {
    const complaint = currentKey() && errorMessage(refusal.message);
    asking ??= keyDialog("This server needs a key", complaint).then((scope) => {
      asking = null;
      opener.hidden = !currentKey();
      // The view offers what the key before could do.
      if (scope && caller() && scope !== caller().scope) onChange();
      return Boolean(scope);
    });
    return asking;
  });
  opener.hidden = !currentKey();
  opener.addEventListener("click", async () => {
    const signOut = button("Sign out", () => {
      forgetAll();
      // A fresh page holds nothing that the key was shown.
      location.reload();
    });
    const held = await callerWith(currentKey()).catch(() => null);
    const about = held?.key && ["You are using ", h("bdi", held.key.name ?? "a key"), ". "];
    const current = h("div.toolbar", h("p", about, POWERS[held?.scope]), signOut);
    if (await keyDialog("Your key", current, "Another key")) onChange();
  });
}

const callerWith = (key) => read({ path: "/caller" }, { key, unlisted: true, lasting: true });

/**
 * Gives the new key's scope, or null. A key is kept only once the server has taken it, so a slip
 * does not cost the one before.
 */
async function keyDialog(title, lead, label = "Key") {
  // A header cannot hold other characters.
  const input = h("input", { type: "password", required: true, pattern: "\\s*[ -~]+\\s*" });
  const help = [
    "Make one on the server with ",
    h("code", "pukeko keys create --scope write"),
    ". It is forgotten when this tab closes.",
  ];
  input.autofocus = true;
  let accepted = null;
  await ask({
    title,
    body: [lead, field(label, input, help)],
    verb: "Use this key",
    async act() {
      const key = input.value.trim();
      const { scope } = await callerWith(key);
      if (!covers(scope, "read")) {
        throw new ApiError({
          detail: "This key may only predict. The console needs one that may read.",
        });
      }
      storeKey(key);
      accepted = scope;
    },
  });
  return accepted;
}
