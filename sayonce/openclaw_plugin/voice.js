// Passes on OpenClaw's transcript of a voice note, marked as spoken so that the relay at most proposes it.
import { randomUUID } from "node:crypto";
import { ask, spool } from "./relay.js";
import { describeWindow } from "./window.js";

const TIMEOUT_MS = 25_000;
const LONGEST_TEXT = 50_000;
const MOST_WAITING = 200;
// Speech may be only chat, so it leaves room in the spool for what is surely a rule.
const MOST_SPOOLED = 500;

// Notes that wait for their transcript, which comes without its account and thread. OpenClaw may load this module twice.
const waiting = (globalThis[Symbol.for("sayonce.voiceNotes")] ??= new Map());

/** Some channels give the transcript as such a message's text, so that must never pass for typed words. */
export function isVoiceNote({ media, originalMedia, metadata }) {
  const types = [...(media ?? originalMedia ?? []).flatMap((one) => [one.kind, one.contentType]), metadata?.mediaType];
  return types.some((type) => type?.startsWith("audio"));
}

export function registerVoice(api, isOwners) {
  api.on("message_received", (event, context) => {
    if (!isVoiceNote(event)) return;
    if (waiting.size >= MOST_WAITING) waiting.delete(waiting.keys().next().value);
    const note = { accountId: context.accountId, threadId: event.threadId, caption: event.content };
    waiting.set(keyOf({ ...context, messageId: event.messageId }), note);
  });
  api.registerHook("message:preprocessed", (event) => passOn(api, event, isOwners), { name: "sayonce-voice" });
}

async function passOn(api, { sessionKey, context }, isOwners) {
  const { caption, ...place } = waiting.get(keyOf(context)) ?? {};
  waiting.delete(keyOf(context));
  const text = (context.transcript || caption)?.slice(0, LONGEST_TEXT);
  if (!text) return;
  const { channelId: channel, conversationId: to, from: origin, senderId, senderName, messageId, timestamp } = context;
  const window = describeWindow(api, { ...place, channel, to, origin, senderId, sessionKey });
  const said = { ...window, text, senderName, spoken: true, id: messageId || randomUUID(), at: timestamp ?? Date.now() };
  if (!(await ask("said", said, TIMEOUT_MS)) && isOwners(said)) spool(said, MOST_SPOOLED);
}

function keyOf({ channelId, conversationId, messageId }) {
  return JSON.stringify([channelId, conversationId, messageId]);
}
