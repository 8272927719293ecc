// Sends a reply back for revision, or mends it on its way out, when the relay says so. It never cancels one.
import { describeDelivery, expectDelivery, findDelivery } from "./deliveries.js";
import { card } from "./relay.js";
import { LONGEST_TEXT, runOf } from "./runs.js";
import { directivesIn, visible } from "./transcript.js";
import { isText, registerGate, verdict } from "./verdict.js";
import { reportDelivery } from "./watch.js";

const MOST_REVISIONS = 2;

// OpenClaw may load this module again for an agent's runs, and that copy must do as the gateway's own did.
const hooks = (globalThis[Symbol.for("sayonce.replyHooks")] ??= {});

/**
 * Returns whether it has registered them. Merely having these hooks ends streaming, and OpenClaw takes hooks only
 * while a plugin loads, so the relay reloads us when the first rule is enforced and when the last no longer is.
 */
export function registerReplies(api) {
  if (api.registrationMode === "full" || hooks.wanted === undefined) hooks.wanted = card().enforcesText === true;
  if (hooks.wanted) {
    registerGate(api, "before_agent_finalize", checkReply);
    registerGate(api, "message_sending", checkDelivery);
  }
  return hooks.wanted;
}

async function checkReply(api, { lastAssistantMessage: draft }, context) {
  const run = runOf(context);
  const text = visible(draft);
  expectDelivery(run, text);
  // The relay would see only part of a longer text, and the rest would be lost.
  if (!text || text.length > LONGEST_TEXT || (run.revisions ?? 0) >= MOST_REVISIONS) return;
  const { revise } = await verdict(api, "enforcesText", run, { kind: "reply", text });
  if (!isText(revise)) return;
  run.revisions = (run.revisions ?? 0) + 1;
  run.sentBack = text;
  // The model sees no more of its draft than the reason holds, and would drop an attachment.
  const directives = directivesIn(draft);
  const keep = directives.length ? ["", "Keep these as they are, each on a line of its own:", ...directives] : [];
  return { action: "revise", reason: [revise, ...keep].join("\n") };
}

async function checkDelivery(api, event, context) {
  const delivery = findDelivery(api, event, context);
  if (!delivery || delivery.text.length > LONGEST_TEXT) return;
  const { text } = await verdict(api, "enforcesText", delivery.output.run, describeDelivery(delivery));
  if (!isText(text) || text === delivery.text) return;
  reportDelivery(api, delivery, text);
  return { content: delivery.head + text + delivery.tail };
}
