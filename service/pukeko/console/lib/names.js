// What the things behind ids are called, and where the console shows them.

import { everything, lookUp } from "./api.js";
import { experimentName, modelName, protocolName, sweepName } from "./format.js";

const KINDS = {
  ds: { noun: "dataset", name: ({ name }) => name ?? "Unnamed dataset" },
  mod: { noun: "model", name: modelName },
  ev: {
    noun: "evaluation",
    name: ({ name, protocol }) => name ?? (protocol ? protocolName(protocol) : "Evaluation"),
  },
  exp: { noun: "experiment", name: experimentName },
  swp: { noun: "sweep", name: sweepName },
};

export const ID = new RegExp(`\\b(?:${Object.keys(KINDS).join("|")})_[0-9a-f]{20}\\b`);

const kindOf = (id) => KINDS[id.split("_")[0]];

export const nounOf = (id) => kindOf(id).noun;

/** Both in the API and in the console. */
export const pathOf = (id) => `/${nounOf(id)}s/${id}`;

/** Null if it has been deleted. */
export async function nameBehind(id) {
  const resource = await lookUp(pathOf(id));
  return resource && kindOf(id).name(resource);
}

/** A Map of names, for a list that keeps meeting new ids. `learn(ids)` asks only if some are new. */
export function nameBook(known = []) {
  const names = new Map();
  const note = (resources) =>
    resources.forEach((each) => names.set(each.id, kindOf(each.id).name(each)));
  note(known);
  names.learn = async (ids) => {
    const unknown = ids.filter((id) => id && !names.has(id));
    for (const noun of new Set(unknown.map(nounOf))) note(await everything(`/${noun}s`));
    for (const id of unknown) if (!names.has(id)) names.set(id, null);
  };
  return names;
}
