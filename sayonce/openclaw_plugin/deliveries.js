// Tells which outgoing messages are an agent's own words. The sending hooks name no run, and they also get OpenClaw's
// notices and our own messages, which may quote an agent.

const KEPT_MS = 30 * 60_000;
const MOST_KEPT = 200;
// A usage footer, or our notice about a correction.
const LONGEST_FOOTER = 400;

// What agents have written for sending, newest first. OpenClaw may load this module twice.
const outputs = (globalThis[Symbol.for("sayonce.outputs")] ??= []);

/** `callId` is that of the `message` tool, if the text is not a reply. */
export function expectDelivery(run, text, callId) {
  const letters = squeezed(text);
  if (!letters || outputs.some((one) => one.run === run && one.callId === callId && one.letters === letters)) return;
  outputs.unshift({ run, callId, letters, at: Date.now(), deliveredTo: new Set() });
  while (outputs.length > MOST_KEPT || Date.now() - outputs.at(-1).at > KEPT_MS) outputs.pop();
}

/** The agent's `text` in a message, between the `head` and `tail` that others added. Nothing if it is no agent's. */
export function findDelivery(api, { content, to }, { channelId: channel, sessionKey }) {
  if (channel === "webchat" || !content) return;
  const heads = new Set(["", ...responsePrefixes(api, channel).map((prefix) => prefix.exec(content)?.[0] ?? "")]);
  const found = [...heads].flatMap((head) => {
    const rest = content.slice(head.length);
    const letters = squeezed(rest);
    return outputs.flatMap((output) => {
      if (Date.now() - output.at > KEPT_MS || !letters.startsWith(output.letters)) return [];
      const text = rest.slice(0, endOf(rest, output.letters.length));
      const tail = rest.slice(text.length);
      return tail.length <= LONGEST_FOOTER && /^[ \t\r]*(\n|$)/.test(tail) ? [{ output, head, text, tail }] : [];
    });
  });
  // Several runs may have said the same. The key of a delivery is not always its run's, but it names the agent.
  const fits = [
    ({ output }) => output.letters.length,
    ({ output }) => sessionKey?.startsWith(`agent:${output.run.agentId}:`) ?? false,
    ({ output }) => output.deliveredTo.size === 0,
    ({ output }) => output.run.place.sessionKey === sessionKey,
  ];
  const [best] = found.sort((one, other) => fits.map((fit) => fit(other) - fit(one)).find(Boolean) ?? 0);
  return best && { ...best, channel, to };
}

/** True only once for each destination, since both sending hooks see a delivery. */
export function markDelivered({ output, channel, to }) {
  const destination = `${channel}:${String(to).replace(`${channel}:`, "")}`;
  return !output.deliveredTo.has(destination) && Boolean(output.deliveredTo.add(destination));
}

export function describeDelivery({ output, text, channel, to }) {
  return { kind: "delivery", callId: output.callId, text, deliveredChannel: channel, deliveredTo: to };
}

/** A pattern for each `responsePrefix` that may apply. It is "auto" for [NAME], or a template such as "[{model}]". */
function responsePrefixes(api, channel) {
  const { messages, channels } = api.runtime.config.current();
  const sections = [messages, channels?.[channel], ...Object.values(channels?.[channel]?.accounts ?? {})];
  return sections.flatMap((section) => section?.responsePrefix || []).map((prefix) => {
    const literals = (prefix === "auto" ? "[{name}]" : prefix).split(/\{[\w.]+\}/);
    return new RegExp(`^${literals.map((part) => part.replace(/[^\w\s]/g, "\\$&")).join(".{1,80}?")}\\s+`);
  });
}

/** Where the first `count` characters that are not spaces end. */
function endOf(text, count) {
  let end = 0;
  for (let left = count; left > 0; end++) if (!/\s/.test(text[end])) left--;
  return end;
}

function squeezed(text) {
  return text.replace(/\s/g, "");
}
