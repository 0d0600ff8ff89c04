// The API key and the chosen project. Both are kept for this tab only, and travel only in headers.

import { keep, kept } from "./tab-storage.js";

export const currentKey = () => kept("key");

export const storeKey = (key) => keep("key", key);

/** Null stands for the key's own project, or else the default one. */
export const currentProject = () => kept("project");

export const storeProject = (name) => keep("project", name);
