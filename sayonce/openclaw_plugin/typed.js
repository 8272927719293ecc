// Finds what was typed for a command. OpenClaw cuts names, mentions, line breaks and `\n` out of a command's `args`,
// but reports the whole message just before. `before_dispatch` has it too, and using that hook would cost the web chat
// its recovery after a restart.

// A command can wait behind an agent's turn.
const KEPT_MS = 60 * 60_000;
const MOST_KEPT = 200;
// OpenClaw cuts `args` here.
const LONGEST_ARGS = 4095;

// OpenClaw may load this module twice.
const unclaimed = (globalThis[Symbol.for("sayonce.unclaimed")] ??= new Set());

/** Keeps a message that may turn out to be this command. Returns a function that says whether it has. */
export function keep(command, window, text, details) {
  for (const old of unclaimed) {
    if (unclaimed.size >= MOST_KEPT || Date.now() - old.at > KEPT_MS) unclaimed.delete(old);
  }
  const entry = { key: keyOf(command, window), text, details, at: Date.now() };
  unclaimed.add(entry);
  return () => !unclaimed.has(entry);
}

/** The whole message as `typed`, with its details; nothing if it cannot be had. */
export async function claim(command, window, context) {
  const args = context.args ?? "";
  // A platform's own command menu hands `args` over untouched, and reports no message.
  const isFromMenu = context.channelId !== context.channel;
  if (isFromMenu) return args.length < LONGEST_ARGS ? { typed: `/${command} ${args}` } : {};
  const key = keyOf(command, window);
  const candidates = [...unclaimed].filter((entry) => entry.key === key && isLeftOf(args, entry.text));
  const [closest] = candidates.sort((one, other) => one.text.length - other.text.length);
  if (!closest) return {};
  unclaimed.delete(closest);
  return { ...(await closest.details), typed: closest.text };
}

function keyOf(command, { channel, sessionKey, senderId }) {
  return JSON.stringify([command.toLowerCase(), channel, sessionKey, channel === "webchat" ? null : senderId]);
}

/** Whether cutting pieces out of `text` can leave `args`. */
function isLeftOf(args, text) {
  let at = 0;
  return [...args.replace(/\s/g, "")].every((character) => (at = text.indexOf(character, at) + 1) > 0);
}
