// Reads an agent's answers from a session's messages.

// OpenClaw acts on these and shows none of them.
const TAG = /\[\[\s*(?:reply_to_current|reply_to\s*:[^\]\n]{1,200}|audio_as_voice)\s*\]\]/;
// With no path or address, it is a line such as "Media: two interviews".
const ATTACHMENT = /^[ \t]*MEDIA:[ \t]*["'`]?(?:[~./]|\w+:\/|\S+\.\w).*$/;
const DIRECTIVES = new RegExp(`${TAG.source}|${ATTACHMENT.source}`, "gim");
const REASONING = /^\s*<(think|thinking|thought)>[^]*?<\/\1>|<\/?final>/gi;
const SILENCE = /^(?:NO_REPLY|HEARTBEAT_OK|ANNOUNCE_SKIP|REPLY_SKIP)\b|\b(?:NO_REPLY|HEARTBEAT_OK)$/g;

export function lastAnswer(messages = []) {
  const last = messages.findLast((message) => message.role === "assistant" && textOf(message));
  return last ? textOf(last) : "";
}

/** What the agent has said since it was last spoken to. */
export function answersOfTurn(messages = []) {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);
  return turn.filter(({ role }) => role === "assistant").map(textOf).filter(Boolean);
}

/** As a reader gets it. Empty if the agent chose to say nothing. */
export function visible(text) {
  return text.replace(REASONING, "").replace(DIRECTIVES, "").trim().replace(SILENCE, "").trim();
}

export function directivesIn(text) {
  return text.match(DIRECTIVES) ?? [];
}

function textOf({ content }) {
  const parts = Array.isArray(content) ? content.filter(({ type }) => type === "text") : [{ text: content }];
  return parts.map(({ text }) => text).join("\n").trim();
}
