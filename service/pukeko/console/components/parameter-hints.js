// What a schema cannot say of the learners' lists and maps: what their items are, and where they
// come from. Each hint is a `place` for `schemaControl`, and perhaps `fit(value)`, which brings a
// value into line with the learner's other parameters.

import { costEditor } from "./cost-editor.js";
import { isMap } from "./schema-controls.js";
import { ITEM_NOUNS, parameterPaths, spaceControl } from "./space-control.js";

const MAX_CLASSES_LISTED = 20;

/** peer(name): the value of another parameter. learner: as for `schemaControl`. */
export function hintFor(name, catalogue, peer, learner) {
  const { classes, columns } = catalogue;
  const noun = ITEM_NOUNS[name];
  const areFew = classes?.length <= MAX_CLASSES_LISTED;
  if (name === "hidden") return { noun, start: [32] };
  if (name === "structure") {
    return { noun, parts: ["parent", "child"], names: columns, start: [[]] };
  }
  if (name === "codewords") {
    const start = areFew && Object.fromEntries(classes.map((each) => [each, ""]));
    return { noun: "class", parts: ["class", "bits, such as 011"], names: classes, start };
  }
  if (name === "costs") {
    const own = areFew ? (initial) => costEditor(classes, initial) : null;
    return {
      noun: "class",
      parts: ["actual class", "predicted class", "cost"],
      names: classes,
      own,
    };
  }
  if (name === "weights" && peer("members")) {
    const fitted = (weights) => peer("members").map((_, at) => weights[at] ?? 1);
    const fit = (weights) => weights && fitted(weights);
    return { noun, start: fitted([]), isFixed: true, fit };
  }
  if (name === "space" && peer("base")) {
    const paths = parameterPaths(peer("base"), catalogue);
    function fit(space) {
      const kept = Object.entries(isMap(space) ? space : {}).filter(([path]) => paths.has(path));
      return kept.length ? Object.fromEntries(kept) : null;
    }
    return { fit, own: paths.size > 0 && ((initial) => spaceControl(paths, initial, learner)) };
  }
  return {};
}
