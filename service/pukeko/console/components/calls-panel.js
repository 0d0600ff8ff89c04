import { onCalls } from "../lib/calls.js";
import { button, fill, h } from "../lib/dom.js";

/** The curl commands behind the current view. It stays open, or shut, from view to view. */
export function callsPanel() {
  const list = h("ol");
  onCalls((commands) => fill(list, commands.map(copyable)));
  return h("details.calls", h("summary", "The curl calls behind this view"), list);
}

export function copyable(command) {
  const code = h("pre", command);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(code);
    // There is no clipboard over plain HTTP, except on localhost.
    await navigator.clipboard?.writeText(command);
    copy.textContent = navigator.clipboard ? "Copied" : "Selected";
  });
  return h("li", code, copy);
}
