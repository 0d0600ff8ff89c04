// Who the server takes the user for, and so what the console may offer.

import { read } from "./api.js";
import { currentKey, currentProject, storeProject } from "./key.js";

const SCOPES = ["predict", "read", "write", "admin"];

let known = null;
let knownFor = null;

const credentials = () => JSON.stringify([currentKey(), currentProject()]);
const CALL = { path: "/caller" };

/** Asks the server, once for each key and project. It has been done before any view is built. */
export async function identify() {
  if (knownFor === credentials()) return;
  try {
    known = await read(CALL, { unlisted: true });
  } catch (error) {
    // The chosen project has been deleted, or is closed to a new key.
    if (error.code !== "project_not_found" || !currentProject()) throw error;
    storeProject(null);
    known = await read(CALL, { unlisted: true });
  }
  knownFor = credentials();
}

/** { scope, project, key }. `key` is null on a server that has none. */
export const caller = () => known;

export const covers = (held, scope) => SCOPES.indexOf(held) >= SCOPES.indexOf(scope);

/** scope: "read", "write" or "admin". */
export const may = (scope) => covers(known?.scope, scope);
