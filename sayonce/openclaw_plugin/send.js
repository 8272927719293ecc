// Sends what sayonce has to say, without disturbing an agent. Adding to a session as its turn starts fails that turn.
import { resolveActiveEmbeddedRunSessionId } from "openclaw/plugin-sdk/agent-harness";
import { sendDurableMessageBatch } from "openclaw/plugin-sdk/channel-outbound";
import { callGatewayFromCli } from "openclaw/plugin-sdk/gateway-runtime";
import { replyThroughTurn } from "./answers.js";
import { Refusal } from "./refusal.js";

const TIMEOUT_MS = 60_000;

/** Sends nothing, and says so, while a turn is under way in the session `after`. */
export async function send(api, { channel, to, accountId, threadId, text, after, ticket } = {}) {
  if (![channel, to, text].every((field) => typeof field === "string")) throw new Refusal("bad_request", 400);
  const sent = replyThroughTurn(after, ticket, text);
  if (sent !== undefined) return { sent };
  if (after && resolveActiveEmbeddedRunSessionId(after)) return { sent: false };
  if (channel === "webchat") {
    // It is no channel, so its messages go straight into the session.
    const options = { json: true, timeout: String(TIMEOUT_MS) };
    await callGatewayFromCli("chat.inject", options, { sessionKey: to, message: text, label: "sayonce" });
    return { sent: true };
  }
  // Unlike `openclaw message send`, this copies the message into no session. Retrying is the relay's job.
  const route = { cfg: api.runtime.config.current(), channel, to, accountId, threadId, skipQueue: true };
  const { status, error, reason } = await sendDurableMessageBatch({ ...route, payloads: [{ text }] });
  if (status !== "sent") throw error ?? new Error(`${status}: ${reason}`);
  return { sent: true };
}
