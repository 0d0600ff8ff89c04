// Every request that the console makes.
//
// A call is { method, path, query, body, file }, with `path` below /v1.

import { withQuery } from "./address.js";
import { forgetCalls, noteCall } from "./calls.js";
import { inWords } from "./format.js";
import { askForKey, currentKey } from "./key.js";

export class ApiError extends Error {
  constructor({ detail, code, status, options }) {
    super(inWords(detail, options));
    Object.assign(this, { code, status });
  }
}

let view = new AbortController();

/** Drops what the last view was still reading. The signal aborts when this view is left too. */
export function beginView() {
  view.abort();
  view = new AbortController();
  forgetCalls();
  return view.signal;
}

export const viewSignal = () => view.signal;

// Relative to the page, so that the console also works behind a proxy's path prefix.
const urlOf = ({ path, query }) => new URL(withQuery(`v1${path}`, query), document.baseURI);

/** Lists a call among those behind the view, in place of an earlier one to the same route. */
export const showCall = (call) => noteCall({ ...call, url: urlOf(call) });

/** With `lasting`, the request outlives the view. With `unlisted`, its curl is not shown. */
async function respond(call, { lasting = false, unlisted = false } = {}) {
  const signal = lasting ? null : view.signal;
  if (!unlisted) showCall(call);
  for (;;) {
    const key = currentKey();
    const response = await fetch(urlOf(call), { ...requestOf(call, key), signal }).catch(
      unreachable,
    );
    if (response.ok) return response;
    const problem = await problemIn(response);
    const hasNewKey = response.status === 401 && (key !== currentKey() || (await askForKey()));
    if (!hasNewKey) throw new ApiError(problem);
  }
}

function requestOf({ method = "GET", body, file }, key) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  if (file) {
    const form = new FormData();
    form.append("file", file);
    return { method, headers, body: form };
  }
  if (body) headers["Content-Type"] = "application/json";
  return { method, headers, body: JSON.stringify(body) };
}

function unreachable(error) {
  if (error.name === "AbortError") throw error;
  const detail = "The server does not answer. Check that pukeko is running, and try again.";
  throw new ApiError({ detail, code: "unreachable" });
}

async function problemIn(response) {
  if (response.headers.get("Content-Type") === "application/problem+json") return response.json();
  return { status: response.status, detail: `The server answered ${response.status}.` };
}

export const read = async (call, options) => (await respond(call, options)).json();
export const readText = async (call) => (await respond(call)).text();
export const get = (path, query) => read({ path, query });

/** Something that a view needs by the way, such as a name. Null if it has been deleted. */
export async function lookUp(path, query) {
  try {
    return await read({ path, query }, { unlisted: true });
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

/** The items of every page of a list. */
export async function everything(path, query, options = { unlisted: true }) {
  const items = [];
  let after = null;
  do {
    const page = await read({ path, query: { ...query, limit: 1000, after } }, options);
    items.push(...page.items);
    after = page.next;
  } while (after);
  return items;
}

/** A call that changes something. Leaving the view does not cut it short. */
export async function change(call) {
  const response = await respond(call, { lasting: true });
  return response.status === 204 ? null : response.json();
}

/** `accepts` is given the answer's warnings, if it has any, and says whether to save it still. */
export async function download(call, accepts = () => true) {
  const response = await respond(call, { lasting: true });
  const notices = JSON.parse(response.headers.get("Pukeko-Warnings") ?? "[]");
  if (notices.length > 0 && !(await accepts(notices))) return response.body.cancel();
  const named = response.headers.get("Content-Disposition")?.match(/filename\*=UTF-8''(.+)/);
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(await response.blob());
  anchor.download = named
    ? decodeURIComponent(named[1])
    : `${call.path.split("/").at(-1)}.${call.query.format}`;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

/** The data of each server-sent event. EventSource would not do, as it cannot send a key. */
export async function* events(path) {
  const response = await respond({ path, streams: true });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { value, done } = await reader.read().catch(unreachable);
    if (done) return;
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
}
