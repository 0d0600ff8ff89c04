// Asking for the API key, when the server wants one or the user presses the button.

import { h } from "../lib/dom.js";
import { currentKey, setKeyPrompt, storeKey } from "../lib/key.js";
import { ask } from "./dialog.js";
import { field } from "./fields.js";

export function offerKeyDialog(button, onChange) {
  // Requests that are refused together share one dialog.
  let asking = null;
  setKeyPrompt(() => {
    const complaint = currentKey() && "That key is unknown, or has been revoked.";
    asking ??= keyDialog(button, "This server needs a key", complaint).finally(() => {
      asking = null;
    });
    return asking;
  });
  button.hidden = !currentKey();
  button.addEventListener("click", async () => {
    if (await keyDialog(button, "Use another key")) onChange();
  });
}

function keyDialog(changeButton, title, complaint) {
  // A header cannot hold other characters.
  const input = h("input", { type: "password", required: true, pattern: "\\s*[!-~]+\\s*" });
  const help = [
    "Make one on the server with ",
    h("code", "pukeko keys create --scope write"),
    ". It is forgotten when this tab closes.",
  ];
  return ask({
    title,
    body: [
      complaint && h("p.message.error", { role: "alert" }, complaint),
      field("Key", input, help),
    ],
    verb: "Use this key",
    act() {
      storeKey(input.value.trim());
      changeButton.hidden = false;
    },
  });
}
