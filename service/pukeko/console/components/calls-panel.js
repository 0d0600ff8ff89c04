import { onCalls } from "../lib/calls.js";
import { button, h } from "../lib/dom.js";

/** The curl commands behind the current view. It stays open, or shut, from view to view. */
export function callsPanel() {
  const list = h("ol");
  // Pressing Copy takes the focus from a field, which notes its call again. So the entries are
  // changed in place: a button that is replaced while it is pressed is never clicked.
  onCalls((commands) => {
    while (list.children.length > commands.length) list.lastChild.remove();
    commands.forEach((command, at) =>
      (list.children[at] ?? list.appendChild(copyable(command))).show(command),
    );
  });
  return h("details.calls", h("summary", "The curl calls behind this view"), list);
}

export function copyable(text) {
  const code = h("pre", text);
  const copy = button("Copy", async () => {
    copy.textContent = (await copied(code)) ? "Copied" : "Selected";
  });
  function show(command) {
    if (code.textContent === command) return;
    code.textContent = command;
    copy.textContent = "Copy";
  }
  return Object.assign(h("li", code, copy), { show });
}

async function copied(element) {
  getSelection().selectAllChildren(element);
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    // Over plain HTTP there is no `clipboard`, but the older way still works.
    return document.execCommand("copy");
  }
}
