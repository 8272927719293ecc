// Keeps an answer to the briefing, such as "N1 Friday", from the agent in whose window it was typed. The relay hands it
// to the item's own agent, so a turn here would act on it a second time, or without knowing what N1 is.
import { setTimeout as sleep } from "node:timers/promises";

const TIMEOUT_MS = 5000;
// A message in a group may start no turn at all, and one in a busy session starts it late.
const TURN_STARTS_WITHIN_MS = 8000;
// For a turn whose receipt goes separately. OpenClaw apologises to the owner for a turn that says nothing.
const SEEN = "✓";
const MOST_SESSIONS = 200;
// Only the relay can tell. Any turn whose message is not of this shape starts without waiting for it.
const MAY_ANSWER = /^.{0,60}?(?<![a-z0-9])[nｎ] ?[0-9０-９]/i;
// OpenClaw can join messages that came during a turn into one.
const JOINED = /^Queued #2\b/m;

// Each session's latest message, if it may be an answer. OpenClaw may load this module twice.
const latest = (globalThis[Symbol.for("sayonce.answers")] ??= new Map());
// For each session whose turn waits for our receipt, the function that hands it over.
const waiting = (globalThis[Symbol.for("sayonce.waitingTurns")] ??= new Map());

export function mayAnswerAnItem(text) {
  const opening = MAY_ANSWER.exec(text.trimStart());
  return Boolean(opening) && !/remember|[记記]住/i.test(opening[0]);
}

/** `isTaken` settles with whether the relay has taken it for an answer. */
export function offerAnswer(sessionKey, text, isTaken) {
  latest.delete(sessionKey);
  if (mayAnswerAnItem(text)) latest.set(sessionKey, { text, isTaken, at: Date.now() });
  if (latest.size > MOST_SESSIONS) latest.delete(latest.keys().next().value);
}

/** Makes the receipt the reply of the session's turn. False while that turn is about to start; nothing if none will. */
export function replyThroughTurn(sessionKey, text) {
  const reply = waiting.get(sessionKey);
  waiting.delete(sessionKey);
  reply?.(text);
  if (reply) return true;
  return Date.now() - latest.get(sessionKey)?.at < TURN_STARTS_WITHIN_MS ? false : undefined;
}

export function registerAnswers(api) {
  api.on("before_agent_reply", claim, { eligibleTriggers: ["user"] });
}

async function claim({ cleanedBody = "" }, { sessionKey, trigger }) {
  const offered = latest.get(sessionKey);
  if (!offered || trigger !== "user" || JOINED.test(cleanedBody)) return;
  if (!squeezed(cleanedBody).endsWith(squeezed(offered.text))) return;
  const isTaken = await Promise.race([offered.isTaken, sleep(TIMEOUT_MS)]);
  if (latest.get(sessionKey) === offered) latest.delete(sessionKey);
  if (!isTaken) return;
  const receipt = new Promise((resolve) => waiting.set(sessionKey, resolve));
  const text = await Promise.race([receipt, sleep(TIMEOUT_MS, SEEN)]);
  waiting.delete(sessionKey);
  return { handled: true, reply: { text } };
}

/** Without the opening mention and the spaces, which OpenClaw may have changed. */
function squeezed(text) {
  return text.replace(/^\s*(@\S+|<@!?\w+>|<at [^>]*>[^<]*<\/at>)/, "").replace(/\s/g, "");
}
