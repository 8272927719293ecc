// Passes our commands, and what is said to agents, on to the relay.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { mayAnswerAnItem, noteMessage, registerAnswers } from "./answers.js";
import { originals } from "./feishu.js";
import { ask, card, spool } from "./relay.js";
import { expectTurn, registerTurns } from "./turn.js";
import { claim, keep } from "./typed.js";
import { isVoiceNote, registerVoice } from "./voice.js";
import { describeWindow } from "./window.js";

const TIMEOUT_MS = 25_000;
const CLAIMED_WITHIN_MS = 10_000;
// Well over what the relay takes, so that a text that was cut is refused.
const LONGEST_TEXT = 50_000;
const LONGEST_RULE = 1000;
// Words that may be only chat must leave room in the spool for those that are surely rules.
const MOST_UNSURE = 500;

const COMMANDS = {
  remember: { en: "Give every agent a rule", zh: "让每个 Agent 记住一条规则" },
  forget: { en: "Remove a rule", zh: "删除一条规则" },
  rules: { en: "List the rules", zh: "查看规则" },
  recall: { en: "Search what the agents know", zh: "搜索 Agent 记得的事" },
  brief: { en: "Show the briefing", zh: "查看简报" },
  ask: { en: "Pass words to an agent, and hear its answer", zh: "转告一个 Agent，并带回它的回答" },
  sayonce: { en: "Any other sayonce command", zh: "sayonce 的其他命令" },
};
const COMMAND = new RegExp(String.raw`(?<![\w/.<])/(${Object.keys(COMMANDS).join("|")})(?![\w/-])`, "i");
const KEPT = {
  en: "sayonce is not running, so that is kept on disk. It takes effect once `sayonce serve` is back.",
  zh: "sayonce 没有在运行，这条已暂存，`sayonce serve` 恢复后就会生效。",
};
const NOT_DONE = {
  en: "sayonce is not answering, so nothing was done. `sayonce status` says why.",
  zh: "sayonce 没有响应，这条没有处理。可运行 `sayonce status` 查看原因。",
};

// With no model, only what may be a correction is worth keeping. Telling it from chat takes the relay.
const CORRECTING_COMMAND = /^(sayonce \/?)?(remember|private|forget|edit|ask|(私下)?[记記]住|忘掉|修改|[问問]|[转轉]告)(?![a-z])/i;
const CORRECTING_WORDS =
  /^\s*(\S{1,40}[\s,，]\s*)?((请|請|please\s+)?(remember|(私下)?[记記]住)\s*[:：]|[/／](remember(?![a-z])|(私下)?[记記]住))/i;
const MAY_CORRECT = /\b(always|never|don'?t|do not|stop|must|from now on|going forward|next time)\b|[以今][后後]|下次|每次|一律|必[须須]|禁止|[别別]|不[要许許准]/i;

// Sessions whose next reply must say what became of a correction. OpenClaw may load this module twice.
const notices = (globalThis[Symbol.for("sayonce.notices")] ??= new Map());

export function registerChat(api) {
  for (const [name, description] of Object.entries(COMMANDS)) {
    // The relay knows who its owners are, and OpenClaw's list for commands may lack one who paired with it.
    const handler = (context) => answerCommand(api, name, context);
    api.registerCommand({ name, description: spoken(description), acceptsArgs: true, requireAuth: false, handler });
  }
  api.on("message_received", async (event, context) => {
    const ticket = mayAnswerAnItem(event.content) ? randomUUID() : undefined;
    const passedOn = passOn(api, event, context, ticket);
    const outcome = passedOn.catch(() => undefined);
    noteMessage(context, event.content, ticket, outcome.then((result) => result?.isAnswer));
    expectTurn(context.sessionKey, outcome.then((result) => (result?.isAnswer ? undefined : result?.said)));
    await passedOn;
  });
  registerTurns(api);
  registerAnswers(api);
  api.on("reply_payload_sending", addNotice);
  registerVoice(api, isOwners);
}

async function answerCommand(api, command, context) {
  const window = describeWindow(api, { ...context, origin: context.from, threadId: context.messageThreadId });
  const heard = await claim(command, window, context);
  const said = { ...window, command, text: context.args ?? "", id: randomUUID(), at: Date.now(), ...heard };
  const answer = await ask("said", said, TIMEOUT_MS);
  if (answer) return answer.text ? { text: answer.text } : { suppressReply: true };
  const kept = CORRECTING_COMMAND.test(`${command} ${said.text}`) && isOwners(said) && spool(said);
  return { text: spoken(kept ? KEPT : NOT_DONE) };
}

/** If the relay has taken the message, returns it as `said`, and whether it answers an item of the briefing. */
async function passOn(api, event, context, ticket) {
  if (isVoiceNote(event)) return;
  const { channelId: channel, conversationId: to } = context;
  const window = describeWindow(api, { ...context, channel, to, origin: event.from, threadId: event.threadId });
  const text = event.content.slice(0, LONGEST_TEXT);
  const details = detailsOf(api, event, window);
  const found = COMMAND.exec(text);
  if (found) {
    const isClaimed = keep(found[1], window, text, details);
    // Only OpenClaw knows whether it takes this for a command.
    const isPlainly = found.index === 0 && /^[\s:@]?$/.test(text.charAt(found[0].length));
    if (isPlainly || (await sleep(CLAIMED_WITHIN_MS).then(isClaimed))) return;
  }
  const said = { ...window, text, ticket, ...(await details) };
  const answer = await ask("said", said, TIMEOUT_MS);
  if (answer) return { said, isAnswer: answer.replies && mayAnswerAnItem(text) };
  if (!isOwners(said)) return;
  const answersBriefing = mayAnswerAnItem(text) && /\bN[0-9]/.test(said.quoted ?? "");
  if (answersBriefing || CORRECTING_WORDS.test(said.text)) notices.set(said.sessionKey, spool(said) ? KEPT : NOT_DONE);
  else if (mayAnswerAnItem(text) || card().hasModel || (said.text.length <= LONGEST_RULE && MAY_CORRECT.test(said.text))) {
    spool(said, MOST_UNSURE);
  }
}

async function detailsOf(api, { content, messageId, timestamp, replyToId, replyToBody, metadata }, window) {
  const details = {
    quoted: replyToBody?.slice(0, LONGEST_TEXT),
    senderName: metadata?.senderName,
    chatName: metadata?.topicName ?? metadata?.channelName,
    id: messageId || randomUUID(),
    at: timestamp ?? Date.now(),
  };
  // Each look-up counts against the tenant's monthly quota.
  const mayBeOurs = COMMAND.test(content) || /remember|[记記]住/i.test(content) || MAY_CORRECT.test(content);
  if (window.channel !== "feishu" || !mayBeOurs || !isOwners(window)) return details;
  const config = api.runtime.config.current();
  return { ...details, originals: await originals(config, window.accountId, messageId, replyToBody && replyToId) };
}

function addNotice({ payload, kind, sessionKey }) {
  const notice = notices.get(sessionKey);
  if (!notice || kind === "tool") return;
  notices.delete(sessionKey);
  return { payload: { ...payload, text: `${payload.text ?? ""}\n\n${spoken(notice)}`.trim() } };
}

/** This only keeps strangers off the disk. The relay decides for itself when it takes the message. */
function isOwners({ channel, senderId, senderIsOwner }) {
  return channel === "webchat" || senderIsOwner || Boolean(card().owners?.includes(`${channel}:${senderId}`));
}

function spoken(text) {
  return text[card().language] ?? text.en;
}
