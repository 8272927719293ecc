// Starts a turn in a session that sayonce keeps with an agent, and reads how it went.
import { listAgentIds } from "openclaw/plugin-sdk/agent-runtime";
import { callGatewayFromCli } from "openclaw/plugin-sdk/gateway-runtime";
import { Refusal } from "./refusal.js";

const OUR_SESSION = /^agent:([^:]+):sayonce:/;
const OPTIONS = { json: true, timeout: "30000" };
const MOST_MESSAGES = 200;
const LONGEST_ANSWER = 80_000;
// Enough for the line by which the relay knows its own message.
const LONGEST_OPENING = 120;

/** With no `message`, it returns the session's history. */
export async function callSession(api, { sessionKey, message, idempotencyKey } = {}) {
  const agentId = OUR_SESSION.exec(sessionKey)?.[1];
  if (!agentId) throw new Refusal("bad_request", 400);
  if (!listAgentIds(api.runtime.config.current()).includes(agentId)) throw new Refusal("unknown_agent");
  if (message === undefined) return history(agentId, sessionKey);
  // With a lesser scope the turn is not the owner's, and OpenClaw distrusts any memory file that it writes.
  const turn = { agentId, sessionKey, message, idempotencyKey, deliver: false };
  await callGatewayFromCli("agent", OPTIONS, turn, { scopes: ["operator.admin"] });
  return {};
}

/** As `chat.history` gives it, with only the last message whole. */
async function history(agentId, sessionKey) {
  const wanted = { agentId, sessionKey, limit: MOST_MESSAGES, maxChars: LONGEST_ANSWER };
  const { messages, hasMore, sessionInfo } = await callGatewayFromCli("chat.history", OPTIONS, wanted);
  const spoken = messages.filter(({ role }) => role === "user" || role === "assistant");
  const shorten = ({ role, content, stopReason, timestamp }, index) => {
    const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : String(content ?? "");
    // OpenClaw marks where it has cut an answer, just past the limit.
    const length = index + 1 < spoken.length ? LONGEST_OPENING : LONGEST_ANSWER + 100;
    return { role, stopReason, timestamp, content: text.slice(0, length) };
  };
  const { hasActiveRun, status, lastRunError } = sessionInfo ?? {};
  return { messages: spoken.map(shorten), hasMore, sessionInfo: { hasActiveRun, status, lastRunError } };
}
