// The plugin's entry, and the gateway routes through which sayonce changes its block in MEMORY.md, sends messages,
// asks an agent or its model, and switches the reply hooks.
import { createHash, timingSafeEqual } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { listAgentIds } from "openclaw/plugin-sdk/agent-runtime";
import { registerChat } from "./chat.js";
import { replaceMemory } from "./memory.js";
import { registerModel } from "./model.js";
import { registerPrompt } from "./prompt.js";
import { Refusal } from "./refusal.js";
import { secret } from "./relay.js";
import { reloadIfIdle } from "./reload.js";
import { registerReplies } from "./replies.js";
import { send } from "./send.js";
import { callSession } from "./session.js";
import { distrusted } from "./standing.js";
import { registerTools } from "./tools.js";
import { registerWatch } from "./watch.js";

// A 2 MB file takes 2.7 MB in base64.
const MAX_BODY_BYTES = 3 * 1024 * 1024;

export default {
  id: "sayonce",
  name: "sayonce",
  register(api) {
    registerChat(api);
    registerPrompt(api);
    registerWatch(api);
    registerTools(api);
    const replyHooks = registerReplies(api);
    registerRoute(api, "/sayonce/hooks", () => ({ replyHooks }));
    registerRoute(api, "/sayonce/reload", async () => ({ reload: await reloadIfIdle(api) }));
    registerRoute(api, "/sayonce/memory", ({ change }) => changeMemory(api, change));
    registerRoute(api, "/sayonce/send", ({ message }) => send(api, message));
    registerRoute(api, "/sayonce/agent", ({ session }) => callSession(api, session));
    const complete = registerModel(api);
    registerRoute(api, "/sayonce/model", ({ completion }) => complete(completion));
  },
};

function registerRoute(api, route, serve) {
  api.registerHttpRoute({
    path: route,
    auth: "plugin",
    async handler(request, response) {
      const [status, answer] = await readBody(request)
        .then(serve)
        .then((result) => [200, result], describeFailure);
      response.writeHead(status, { "Content-Type": "application/json" });
      response.end(JSON.stringify({ plugin: "sayonce", ...answer }));
      return true;
    },
  });
}

/** With no change, the caller only wants to know that we are here. */
async function changeMemory(api, change) {
  if (!change) return {};
  const asked = Array.isArray(change.files) ? change.files : [change.afterBase64];
  if (![change.agentId, change.workspace, ...asked].every((field) => typeof field === "string")) {
    throw new Refusal("bad_request", 400);
  }
  const config = api.runtime.config.current();
  if (!listAgentIds(config).includes(change.agentId)) throw new Refusal("unknown_agent");
  const workspaceDir = api.runtime.agent.resolveAgentWorkspaceDir(config, change.agentId);
  if (realPath(workspaceDir) !== realPath(change.workspace)) throw new Refusal("wrong_workspace");
  if (change.files) return { distrusted: await distrusted(workspaceDir, change.files) };
  const agent = { agentId: change.agentId, workspaceDir, config };
  return { trust: await replaceMemory(agent, change.beforeSha256, Buffer.from(change.afterBase64, "base64")) };
}

function isAuthorized(request) {
  const wanted = secret();
  // Digests have equal lengths, which timingSafeEqual needs.
  const digest = (text) => createHash("sha256").update(text).digest();
  return wanted !== "" && timingSafeEqual(digest(request.headers.authorization ?? ""), digest(`Bearer ${wanted}`));
}

async function readBody(request) {
  if (!isAuthorized(request)) throw new Refusal("unauthorized", 401);
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    // The excess is read and dropped: hanging up would hide the reason from the caller.
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new Refusal("too_large", 413);
  try {
    const { change, message, completion, session } = JSON.parse(Buffer.concat(chunks).toString());
    return { change, message, completion, session };
  } catch {
    throw new Refusal("bad_request", 400);
  }
}

function realPath(folder) {
  return fs.existsSync(folder) ? fs.realpathSync(folder) : path.resolve(folder);
}

function describeFailure(error) {
  if (error instanceof Refusal) return [error.status, { error: error.message }];
  if (["EACCES", "EPERM", "EROFS"].includes(error.code)) return [422, { error: "not_writable" }];
  return [500, { error: "failed", detail: error.message }];
}
