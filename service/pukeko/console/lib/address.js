// The address after the #: a path that names the view, and a query that holds its choices.

const current = () => new URL(location.hash.slice(1).replace(/^\/*/, "/"), location.origin);

export const currentPath = () => current().pathname.replace(/(?<=.)\/+$/, "");

export const choice = (name) => current().searchParams.get(name);

/** A choice that was stored as JSON. One that an edited address has broken counts as absent. */
export function jsonChoice(name) {
  try {
    return JSON.parse(choice(name));
  } catch {
    return null;
  }
}

/** Nulls are left out, a list repeats its name, and other objects are written as JSON. */
export function withQuery(path, query = {}) {
  const pairs = Object.entries(query)
    .flatMap(([name, value]) => [value].flat().map((each) => [name, each]))
    .filter(([, value]) => value != null && value !== "")
    .map(([name, value]) => [name, typeof value === "object" ? JSON.stringify(value) : value]);
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const href = (path, query) => `#${withQuery(path, query)}`;

/** Writes choices into the address, without showing the view afresh. */
export function remember(choices) {
  const { pathname, searchParams } = current();
  const address = href(pathname, { ...Object.fromEntries(searchParams), ...choices });
  // Browsers limit how often the history may be written.
  if (address !== location.hash) history.replaceState(history.state, "", address);
}

export function go(path, query) {
  location.hash = href(path, query);
}

export function refresh() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function onAddress(show) {
  addEventListener("hashchange", show);
  show();
}
