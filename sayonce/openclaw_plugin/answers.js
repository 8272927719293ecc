// Keeps an answer to the briefing, such as "N1 Friday", from the agent in whose window it was typed. The relay hands it
// to the item's own agent, so a turn here would act on it a second time, or without knowing what N1 is.
import { setTimeout as sleep } from "node:timers/promises";

const RECEIPT_WITHIN_MS = 5000;
// A message in a group may start no turn at all, and one in a busy session starts it late.
const TURN_STARTS_WITHIN_MS = 8000;
// For a turn whose receipt goes separately. OpenClaw apologises to the owner for a turn that says nothing.
const SEEN = "✓";
const MOST_SESSIONS = 200;
const MOST_MESSAGES = 20;
// An item's number near the start, but not "n8n". Only a turn with such a message waits for the relay to decide.
const MAY_ANSWER = /^.{0,60}?(?<![a-z0-9])[nｎ] ?[0-9０-９](?!n\b)/i;
// OpenClaw can join messages that came during a turn into one.
const JOINED = /^Queued #2\b/m;

// Each session's messages whose turn has not come, newest first. OpenClaw may load this module twice.
const heard = (globalThis[Symbol.for("sayonce.heard")] ??= new Map());
// By ticket, the function that hands a receipt to the turn that waits for it.
const waiting = (globalThis[Symbol.for("sayonce.waitingTickets")] ??= new Map());

export function mayAnswerAnItem(text) {
  const opening = MAY_ANSWER.exec(text.trimStart());
  return Boolean(opening) && !/remember|[记記]住/i.test(opening[0]);
}

/** Only what may be an answer has a `ticket`. `isTaken` settles with whether the relay has taken it for one. */
export function noteMessage({ sessionKey, channelId, conversationId }, text, ticket, isTaken) {
  const message = { chat: `${channelId}:${conversationId}`, text: squeezed(text), ticket, isTaken, at: Date.now() };
  const messages = [message, ...(heard.get(sessionKey) ?? [])].slice(0, MOST_MESSAGES);
  heard.delete(sessionKey);
  heard.set(sessionKey, messages);
  if (heard.size > MOST_SESSIONS) heard.delete(heard.keys().next().value);
}

/** Makes a receipt the reply of its own message's turn. False while that turn is about to start; nothing if none will. */
export function replyThroughTurn(sessionKey, ticket, text) {
  if (!ticket) return;
  const reply = waiting.get(ticket);
  waiting.delete(ticket);
  reply?.(text);
  if (reply) return true;
  const message = heard.get(sessionKey)?.find((one) => one.ticket === ticket);
  return Date.now() - message?.at < TURN_STARTS_WITHIN_MS ? false : undefined;
}

export function registerAnswers(api) {
  api.on("before_agent_reply", claim, { eligibleTriggers: ["user"] });
}

/** If the relay never says what the message is, the turn runs: it may be ordinary chat. */
async function claim({ cleanedBody = "" }, { sessionKey, trigger, chatId }) {
  if (trigger !== "user" || JOINED.test(cleanedBody)) return;
  const { ticket, isTaken } = takeMessage(heard.get(sessionKey) ?? [], squeezed(cleanedBody), chatId) ?? {};
  if (!ticket) return;
  const receipt = new Promise((resolve) => waiting.set(ticket, resolve));
  const text = await Promise.race([receipt, isTaken.then((taken) => taken && sleep(RECEIPT_WITHIN_MS, SEEN))]);
  waiting.delete(ticket);
  if (text) return { handled: true, reply: { text } };
}

/** Removes and returns the message that started a turn, which is told no message id. Nothing if its chat is in doubt. */
function takeMessage(messages, body, chatId) {
  // Not every channel gives a turn the id that it gave the message's chat.
  const inChat = messages.filter(({ chat }) => chat.endsWith(`:${chatId}`));
  const fitting = (inChat.length ? inChat : messages).filter(({ text }) => body.endsWith(text));
  const [best, ...others] = fitting.sort((one, other) => other.text.length - one.text.length);
  if (!best || others.some(({ chat, text }) => text === best.text && chat !== best.chat)) return;
  messages.splice(messages.indexOf(best), 1);
  return best;
}

/** Without the opening mention and the spaces, which OpenClaw may have changed. */
function squeezed(text) {
  return text.replace(/^\s*(@\S+|<@!?\w+>|<at [^>]*>[^<]*<\/at>)/, "").replace(/\s/g, "");
}
