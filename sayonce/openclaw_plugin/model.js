// Asks an agent's own model, with OpenClaw's credentials: a bare prompt, with no tools, no session and no workspace.
import { listAgentIds, resolveDefaultAgentId } from "openclaw/plugin-sdk/agent-runtime";
import { callGatewayFromCli } from "openclaw/plugin-sdk/gateway-runtime";

const METHOD = "sayonce.complete";
const MAX_SECONDS = 240;
const CONNECT_SECONDS = 10;
const MAX_TEXT_CHARS = 64_000;
const MAX_TOKENS = 4096;
// Waiting would not help these, and another request may be accepted.
const REQUEST_REFUSED = [400, 413, 422];
const NO_TEXT = /returned (empty output|a tool call|non-text output)/;

/** Returns the function that answers a request. With no `message`, it only says whether the model can be asked. */
export function registerModel(api) {
  // `subagent.complete` needs an operator's scope, which our route lacks, so we call the gateway as its CLI does.
  // A service has that scope too, but one started by a reload is refused as if the gateway were shutting down.
  const serve = async ({ params, respond }) => respond(true, await complete(api, params));
  api.registerGatewayMethod(METHOD, serve, { scope: "operator.write" });
  return (request = {}) => {
    if (!api.runtime.subagent.complete) return complete(api, request);
    const timeout = String(Math.ceil(((Number(request.seconds) || 0) + CONNECT_SECONDS) * 1000));
    return callGatewayFromCli(METHOD, { json: true, timeout }, request, { scopes: ["operator.write"] });
  };
}

async function complete(api, { agentId, system, message, seconds }) {
  const config = api.runtime.config.current();
  const isOlder = !api.runtime.subagent.complete;
  if (!listAgentIds(config).includes(agentId)) return { error: "unknown_agent" };
  const isDefault = isOlder && agentId === resolveDefaultAgentId(config);
  if (isOlder && !isDefault && config.plugins?.entries?.sayonce?.llm?.allowAgentIdOverride !== true) {
    return { error: "default_agent_only" };
  }
  if (message === undefined) return { ready: true };
  if (typeof system !== "string" || typeof message !== "string" || !(seconds > 0 && seconds <= MAX_SECONDS)) {
    return { error: "bad_request" };
  }
  const timeoutMs = Math.ceil(seconds * 1000);
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const { text, input, output } = isOlder
      ? await completeOnOlder(api, { agentId: isDefault ? undefined : agentId, system, message, signal })
      : await api.runtime.subagent.complete({ agentId, extraSystemPrompt: system, message, timeoutMs, signal });
    return { text: text.slice(0, MAX_TEXT_CHARS).toWellFormed(), input, output };
  } catch (error) {
    return signal.aborted ? { error: "timed_out" } : describeFailure(error);
  }
}

/** For releases without `subagent.complete`. Naming an agent needs the owner's permission, even the default one. */
async function completeOnOlder(api, { agentId, system, message, signal }) {
  const { text, usage } = await api.runtime.llm.complete({
    agentId,
    systemPrompt: system,
    messages: [{ role: "user", content: message }],
    maxTokens: MAX_TOKENS,
    purpose: "sayonce",
    signal,
  });
  // A failed or aborted request comes back as an empty answer.
  if (!text && !usage?.outputTokens) throw new Error("its provider gave no answer");
  return { text, input: usage?.inputTokens, output: usage?.outputTokens };
}

function describeFailure(error) {
  if (NO_TEXT.test(error.message)) return { text: "" };
  const detail = String(error.cause?.message ?? error.message).slice(0, MAX_TEXT_CHARS).toWellFormed();
  return { error: REQUEST_REFUSED.includes(error.cause?.status) ? "request_refused" : "failed", detail };
}
