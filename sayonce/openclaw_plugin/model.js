// Asks an agent's own model, with OpenClaw's credentials: a bare prompt, with no tools, no session and no workspace.
import { AsyncResource } from "node:async_hooks";
import { listAgentIds, resolveDefaultAgentId } from "openclaw/plugin-sdk/agent-runtime";
import { Refusal } from "./refusal.js";

const MAX_SECONDS = 240;
const MAX_TEXT_CHARS = 64_000;
const MAX_TOKENS = 4096;
// Waiting would not help these, and another request may be accepted.
const REQUEST_REFUSED = [400, 413, 422];
const NO_TEXT = /returned (empty output|a tool call|non-text output)/;

/** Returns the function that answers a request. With no `message`, it only says whether the model can be asked. */
export function registerModel(api) {
  let inBackground = null;
  // OpenClaw runs a plugin's completions as the background work of its service, and not as part of an HTTP request.
  api.registerService({
    id: "sayonce-model",
    start() {
      inBackground = AsyncResource.bind((options) => api.runtime.subagent.complete(options));
    },
    stop() {
      inBackground = null;
    },
  });

  function current(agentId) {
    if (!inBackground) throw new Refusal("starting", 503);
    const run = inBackground;
    return ({ system, message, timeoutMs, signal }) =>
      run({ agentId, extraSystemPrompt: system, message, timeoutMs, signal });
  }

  return async function complete({ agentId, system, message, seconds } = {}) {
    if (!listAgentIds(api.runtime.config.current()).includes(agentId)) throw new Refusal("unknown_agent");
    const ask = api.runtime.subagent.complete ? current(agentId) : older(api, agentId);
    if (message === undefined) return { ready: true };
    if (typeof system !== "string" || typeof message !== "string" || !(seconds > 0 && seconds <= MAX_SECONDS)) {
      throw new Refusal("bad_request", 400);
    }
    const timeoutMs = Math.ceil(seconds * 1000);
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const { text, input, output } = await ask({ system, message, timeoutMs, signal });
      return { text: text.slice(0, MAX_TEXT_CHARS).toWellFormed(), input, output };
    } catch (error) {
      return signal.aborted ? { error: "timed_out" } : describeFailure(error);
    }
  };
}

/** Releases without `subagent.complete` lend any model but the default agent's only if the owner allows it. */
function older(api, agentId) {
  const config = api.runtime.config.current();
  const isDefault = agentId === resolveDefaultAgentId(config);
  if (!isDefault && config.plugins?.entries?.sayonce?.llm?.allowAgentIdOverride !== true) {
    throw new Refusal("default_agent_only");
  }
  return async ({ system, message, signal }) => {
    const { text, usage } = await api.runtime.llm.complete({
      agentId: isDefault ? undefined : agentId,
      systemPrompt: system,
      messages: [{ role: "user", content: message }],
      maxTokens: MAX_TOKENS,
      purpose: "sayonce",
      signal,
    });
    // A failed or aborted request comes back as an empty answer.
    if (!text && !usage?.outputTokens) throw new Error("its provider gave no answer");
    return { text, input: usage?.inputTokens, output: usage?.outputTokens };
  };
}

function describeFailure(error) {
  if (NO_TEXT.test(error.message)) return { text: "" };
  const detail = String(error.cause?.message ?? error.message).toWellFormed();
  const code = REQUEST_REFUSED.includes(error.cause?.status) ? "request_refused" : "failed";
  return { error: code, detail: detail.slice(0, MAX_TEXT_CHARS) };
}
