// The API key and the chosen project. Both are kept for this tab only, and travel only in headers.

// Servers under different prefixes of one origin share the storage, but must not share a key.
const KEY = `pukeko-key:${location.pathname}`;
const PROJECT = `pukeko-project:${location.pathname}`;

function store(name, value) {
  if (value) sessionStorage.setItem(name, value);
  else sessionStorage.removeItem(name);
}

export const currentKey = () => sessionStorage.getItem(KEY);

/** Null signs out. */
export const storeKey = (key) => store(KEY, key);

/** Null stands for the key's own project, or else the default one. */
export const currentProject = () => sessionStorage.getItem(PROJECT);

export const storeProject = (name) => store(PROJECT, name);
