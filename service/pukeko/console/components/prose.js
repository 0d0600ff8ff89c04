// Pieces of sentences.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";

/** Users' text in quotes. It cannot turn the words around it right to left. */
export const quoted = (text) => ["“", h("bdi", `${text}`), "”"];

/** One of the user's numbers. It may be a year, which takes no comma. */
export const datum = (value) =>
  Number.isInteger(value) && value >= 0 && value < 10_000 ? `${value}` : number(value);

export const joined = (parts, between = ", ") => parts.map((part, at) => [at > 0 && between, part]);

export const quotedList = (names, most = 8) => [
  joined(names.slice(0, most).map(quoted)),
  names.length > most && ` and ${names.length - most} more`,
];

export const asText = (...parts) => h("span", parts).textContent;

/** tone: "good", "warning", "error" or "". */
export const finding = (tone, headline, ...more) =>
  h("div", { className: `message finding ${tone}` }, h("strong", headline), more);

/** Text to copy, such as a command. */
export const snippet = (label, text) =>
  h("pre.snippet", { tabIndex: 0, role: "group", ariaLabel: label }, text);
