import { viewSignal } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { fileButton } from "./fields.js";
import { errorMessage } from "./messages.js";

/** A place to drop or choose one file, or with `multiple` several. A view has at most one. */
export function dropZone(title, note, onFile, { multiple = false } = {}) {
  const zone = h(
    "div.drop-zone",
    h("h2", title),
    h("p.note", note),
    fileButton("Choose a file", take, "primary", { multiple }),
  );
  const tooMany = errorMessage("Drop one file at a time.");
  function take(file, ...others) {
    tooMany.remove();
    if (others.length && !multiple) zone.append(tooMany);
    else if (file) onFile(file, ...others);
  }
  // The whole window takes the drop, or a near miss would open the file in place of the console.
  const listen = (type, act) =>
    addEventListener(
      type,
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        zone.classList.toggle("over", type === "dragover");
        act?.(...event.dataTransfer.files);
      },
      { signal: viewSignal() },
    );
  listen("dragover");
  listen("dragleave");
  listen("drop", take);
  return zone;
}
