// Keeps an answer to the briefing, such as "N1 Friday", from the agent in whose window it was typed. The relay hands it
// to the item's own agent, so a turn here would act on it a second time, or without knowing what N1 is.
import { setTimeout as sleep } from "node:timers/promises";

const TIMEOUT_MS = 5000;
const MOST_SESSIONS = 200;
// Only the relay can tell. Any turn whose message is not of this shape starts without waiting for it.
const MAY_ANSWER = /^.{0,60}?(?<![a-z0-9])[nｎ] ?[0-9０-９]/i;
// OpenClaw can join messages that came during a turn into one.
const JOINED = /^Queued #2\b/m;

// Each session's latest message, if it may be an answer. OpenClaw may load this module twice.
const latest = (globalThis[Symbol.for("sayonce.answers")] ??= new Map());

export function mayAnswerAnItem(text) {
  const opening = MAY_ANSWER.exec(text.trimStart());
  return Boolean(opening) && !/remember|[记記]住/i.test(opening[0]);
}

/** `isTaken` settles with whether the relay has taken it for an answer. */
export function offerAnswer(sessionKey, text, isTaken) {
  latest.delete(sessionKey);
  if (mayAnswerAnItem(text)) latest.set(sessionKey, { text, isTaken });
  if (latest.size > MOST_SESSIONS) latest.delete(latest.keys().next().value);
}

export function registerAnswers(api) {
  api.on("before_agent_reply", claim, { eligibleTriggers: ["user"] });
}

async function claim({ cleanedBody = "" }, { sessionKey, trigger }) {
  const offered = latest.get(sessionKey);
  if (!offered || trigger !== "user" || JOINED.test(cleanedBody)) return;
  if (!squeezed(cleanedBody).endsWith(squeezed(offered.text))) return;
  latest.delete(sessionKey);
  if (await Promise.race([offered.isTaken, sleep(TIMEOUT_MS)])) return { handled: true };
}

/** Without the opening mention and the spaces, which OpenClaw may have changed. */
function squeezed(text) {
  return text.replace(/^\s*(@\S+|<@!?\w+>|<at [^>]*>[^<]*<\/at>)/, "").replace(/\s/g, "");
}
