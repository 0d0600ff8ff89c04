// What a view says when there is nothing to show, or something to know.

import { fill, h, link } from "../lib/dom.js";
import { counted, words } from "../lib/format.js";
import { ID, nameBehind, nounOf, pathOf } from "../lib/names.js";
import { ApiError } from "../lib/problems.js";
import { inWords } from "../lib/wording.js";

const MAX_WARNINGS_OPEN = 4;

// An id, as the server writes one: bare, in quotes, or in brackets after a name.
const MENTION = new RegExp(`( \\(${ID.source}\\)|'${ID.source}'|${ID.source})`);

/** Any text from the server, in the console's words, and with names in place of ids. */
export const told = (message, options) => withNames(inWords(message, options));

function withNames(text) {
  return text.split(MENTION).map((part, at, parts) => {
    if (at % 2 === 0) return part;
    return part.endsWith(")") ? null : mention(part.match(ID)[0], parts[at - 1]);
  });
}

function mention(id, before) {
  const noun = !before.endsWith(`${nounOf(id)} `) && `${nounOf(id)} `;
  const element = h("span", { ariaBusy: "true" }, noun, "…");
  nameBehind(id)
    .then((name) => (name ? link(["“", h("bdi", name), "”"], `#${pathOf(id)}`) : "(since deleted)"))
    .catch(() => "(name unknown)")
    .then((name) => (fill(element, noun, name).ariaBusy = null));
  return element;
}

export function emptyState(title, advice, action) {
  return h("div.empty", h("h2", title), advice && h("p", advice), action);
}

/** What stands in for a form that the key may not send. */
export const readOnly = (what) =>
  emptyState(
    "Your key may only read",
    `To ${what}, you need one that may write. Press “Key” to use another.`,
  );

/** Something to know that is no fault. points: sentences to list below it. */
export function notice(text, points = [], action = null) {
  const list =
    points.length > 0 &&
    h(
      "ul",
      points.map((point) => h("li", point)),
    );
  return h("div.message.notice", h("p", text), list, action);
}

export function errorMessage(text, action) {
  return h("div.message.error", { role: "alert" }, h("p", withNames(text)), action);
}

export function failure(error, action) {
  if (error.name === "AbortError") return null;
  if (error instanceof ApiError) return errorMessage(error.message, action);
  reportError(error);
  return errorMessage(`This is a fault in the console: ${error.message}`, action);
}

/** A problem that was stored with some work. */
export const storedFailure = (problem, action) => failure(new ApiError(problem), action);

export function warnings(notices) {
  if (!notices?.length) return null;
  const list = (some) =>
    h(
      "ul",
      some.map(({ message, options }) => h("li", told(message, options))),
    );
  const rest = notices.slice(MAX_WARNINGS_OPEN);
  return h(
    "div.message.warning",
    h("strong", counted(notices.length, "warning")),
    list(notices.slice(0, MAX_WARNINGS_OPEN)),
    rest.length > 0 && h("details", h("summary", `${rest.length} more`), list(rest)),
  );
}

export const statusBadge = (status) => h(`span.badge.${status}`, words(status));
