// The calls behind the current view, as curl commands.

import { currentKey, currentProject } from "./key.js";

const commands = new Map();
let listener = () => {};

export function onCalls(listen) {
  listener = listen;
}

export function forgetCalls() {
  commands.clear();
  listener([]);
}

export function noteCall(call) {
  const { method = "GET", path, query } = call;
  commands.set([method, call.slot ?? path, query?.format, query?.chart].join(" "), curl(call));
  listener([...commands.values()]);
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curl({ method = "GET", url, body, file, streams }) {
  const words = ["curl"];
  if (streams) words.push("-N");
  if (method !== "GET" && !(method === "POST" && (body || file))) words.push("-X", method);
  if (currentKey()) words.push('-H "Authorization: Bearer $PUKEKO_KEY"');
  if (currentProject()) words.push("-H", quoted(`Pukeko-Project: ${currentProject()}`));
  words.push(quoted(url.href));
  // Within -F, curl reads ; and , in a bare file name as its own syntax.
  if (file) words.push("-F", quoted(`file=@"${file.name.replace(/["\\]/g, "\\$&")}"`));
  if (body) words.push("\\\n  --json", quoted(JSON.stringify(body)));
  return words.join(" ");
}
