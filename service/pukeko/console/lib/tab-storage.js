// What the console keeps until the tab closes.

// Servers under different prefixes of one origin share the storage, but must not share a key.
const SUFFIX = `:${location.pathname}`;

export const kept = (name) => sessionStorage.getItem(`pukeko-${name}${SUFFIX}`);

/** Null forgets it. */
export function keep(name, text) {
  if (text) sessionStorage.setItem(`pukeko-${name}${SUFFIX}`, text);
  else sessionStorage.removeItem(`pukeko-${name}${SUFFIX}`);
}

export function forgetAll() {
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith("pukeko-") && name.endsWith(SUFFIX)) sessionStorage.removeItem(name);
  }
}
