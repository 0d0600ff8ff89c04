// What a view says when there is nothing to show, or something to know.

import { ApiError } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, inWords, words } from "../lib/format.js";

const MAX_WARNINGS_OPEN = 4;

export function emptyState(title, advice, action) {
  return h("div.empty", h("h2", title), advice && h("p", advice), action);
}

export function errorMessage(text, action) {
  return h("div.message.error", { role: "alert" }, h("p", text), action);
}

export function failure(error, action) {
  if (error.name === "AbortError") return null;
  if (error instanceof ApiError) return errorMessage(error.message, action);
  reportError(error);
  return errorMessage(`This is a fault in the console: ${error.message}`, action);
}

export function warnings(notices) {
  if (!notices?.length) return null;
  const list = (some) =>
    h(
      "ul",
      some.map((notice) => h("li", inWords(notice.message, notice.options))),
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
