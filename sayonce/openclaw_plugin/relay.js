// How the plugin reaches the relay, and where it keeps a correction while it cannot.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { resolveStateDir } from "openclaw/plugin-sdk/memory-core-host-runtime-core";

const MOST_SPOOLED = 1000;
// The gateway's global agent may go through a proxy.
const direct = new http.Agent();

function place(name) {
  return path.join(resolveStateDir(), "sayonce", name);
}

export function secret() {
  return fs.existsSync(place("secret")) ? fs.readFileSync(place("secret"), "utf8").trim() : "";
}

/** What the relay last told us: its `url` while it is running, its `language`, `owners`, and what it does. */
export function card() {
  try {
    return JSON.parse(fs.readFileSync(place("relay.json"), "utf8")) ?? {};
  } catch {
    return {};
  }
}

/** The relay's answer, or null if there is none in time. `limit` is in milliseconds, or a signal. */
export async function ask(route, body, limit) {
  try {
    const signal = typeof limit === "number" ? AbortSignal.timeout(limit) : limit;
    const response = await new Promise((resolve, reject) => {
      const headers = { Authorization: `Bearer ${secret()}`, "Content-Type": "application/json" };
      const options = { method: "POST", headers, agent: direct, signal };
      http.request(new URL(`/internal/${route}`, card().url), options, resolve).on("error", reject).end(encode(body));
    });
    const answer = await json(response);
    return response.statusCode === 200 ? answer : null;
  } catch {
    return null;
  }
}

/** Whether it is safely on disk. The relay empties the folder, in the order of the names. */
export function spool(said, most = MOST_SPOOLED) {
  const folder = place("spool");
  const file = path.join(folder, `${Date.now()}-${randomUUID()}`);
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (fs.readdirSync(folder).length >= most) return false;
    fs.writeFileSync(`${file}.tmp`, encode(said), { mode: 0o600, flush: true });
    fs.renameSync(`${file}.tmp`, `${file}.json`);
    const handle = fs.openSync(folder, "r");
    fs.fsyncSync(handle);
    fs.closeSync(handle);
    return true;
  } catch {
    return false;
  }
}

/** Without nulls, and without the half of a surrogate pair that cutting a text can leave. */
function encode(body) {
  return JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : (value ?? undefined)));
}
