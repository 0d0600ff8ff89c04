// Every request that the console makes.
//
// A call is { method, path, query, body, file }, with `path` below /v1.

import { withQuery } from "./address.js";
import { curl, forgetCalls, noteCall } from "./calls.js";
import { currentKey, currentProject } from "./key.js";
import { ApiError } from "./problems.js";

let askForKey = async () => false;

/** `ask(refusal)` says whether the user gave another key, with which the request is made again. */
export function onRefusedKey(ask) {
  askForKey = ask;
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

export const curlFor = (call) => curl({ ...call, url: urlOf(call) });

/** Lists a call among those behind the view, in place of an earlier one to the same route. */
export const showCall = (call) => noteCall({ ...call, url: urlOf(call) });

/**
 * With `lasting`, the request outlives the view. With `unlisted`, its curl is not shown.
 * With `key`, that key is tried by itself, in place of the user's key and project.
 */
async function respond(call, { lasting = false, unlisted = false, key: tried } = {}) {
  const signal = lasting ? null : view.signal;
  if (!unlisted) showCall(call);
  for (;;) {
    const key = tried ?? currentKey();
    const request = requestOf(call, key, tried ? null : currentProject());
    const response = await fetch(urlOf(call), { ...request, signal }).catch(unreachable);
    if (response.ok) return response;
    const refusal = new ApiError(await problemIn(response));
    if (tried || response.status !== 401) throw refusal;
    if (key === currentKey() && !(await askForKey(refusal))) throw refusal;
  }
}

function requestOf({ method = "GET", body, file }, key, project) {
  const headers = {};
  if (key) headers.Authorization = `Bearer ${key}`;
  if (project) headers["Pukeko-Project"] = project;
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

export async function read(call, options) {
  const response = await respond(call, options);
  return JSON.parse(await response.text().catch(unreachable));
}

export const readText = async (call) => (await respond(call)).text();
export const get = (path, query, options) => read({ path, query }, options);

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
