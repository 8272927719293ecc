// Tells the relay what an agent said before and after a message, and what it wrote into its own files meanwhile.
import fs from "node:fs/promises";
import path from "node:path";
import { ask } from "./relay.js";
import { answersOfTurn, lastAnswer } from "./transcript.js";

const TIMEOUT_MS = 10_000;
const LONGEST_TEXT = 20_000;
const MOST_SESSIONS = 200;
const OWN_FILES = ["MEMORY.md", "AGENTS.md"];
const OUR_BLOCKS = /^<!-- sayonce:\S*start\b[^]*?^<!-- sayonce:\S*end -->/gm;

// By session. OpenClaw may load this module twice.
const unanswered = (globalThis[Symbol.for("sayonce.unanswered")] ??= new Map());
const underWay = (globalThis[Symbol.for("sayonce.underWay")] ??= new Map());

/** `passedOn` settles with the message once the relay has it, or with nothing if it is not to be read. */
export function expectTurn(sessionKey, passedOn) {
  keepNewest(unanswered, sessionKey, passedOn);
}

export function registerTurns(api) {
  // Neither hook returns its promise, so no turn waits for us.
  api.on("before_prompt_build", (event, context) => void begin(event, context).catch(() => {}));
  api.on("agent_end", (event, context) => void end(event, context).catch(() => {}));
}

async function begin({ messages }, { sessionKey, runId, workspaceDir, trigger }) {
  const passedOn = unanswered.get(sessionKey);
  if (!passedOn || trigger !== "user") return;
  unanswered.delete(sessionKey);
  const before = cut(lastAnswer(messages));
  const begun = report(passedOn, { before });
  keepNewest(underWay, sessionKey, { passedOn, begun, before, runId, workspaceDir, lines: ownLines(workspaceDir) });
  await begun;
}

async function end({ messages }, { sessionKey, runId }) {
  const turn = underWay.get(sessionKey);
  if (!turn || turn.runId !== runId) return;
  underWay.delete(sessionKey);
  const reply = cut(answersOfTurn(messages).at(-1) ?? "");
  const earlier = new Set(await turn.lines);
  // Only its header shows that a table's row holds a password, and the header may not be new.
  const isNoted = (line) => !earlier.has(line) && !line.startsWith("|");
  const noted = (await ownLines(turn.workspaceDir)).filter(isNoted).join("\n");
  await turn.begun;
  await report(turn.passedOn, { before: turn.before, reply, noted: cut(noted), ended: true });
}

async function report(passedOn, turn) {
  const said = await passedOn;
  if (said) await ask("said", { ...said, turn }, TIMEOUT_MS);
}

function cut(text) {
  return text.slice(0, LONGEST_TEXT).toWellFormed();
}

/** Without our blocks, which change when a rule arrives. */
async function ownLines(workspaceDir) {
  const read = async (name) => fs.readFile(path.join(workspaceDir, name), "utf8");
  const texts = await Promise.all(OWN_FILES.map((name) => read(name).catch(() => "")));
  return texts.flatMap((text) => text.replace(OUR_BLOCKS, "").split("\n")).map((line) => line.trim()).filter(Boolean);
}

function keepNewest(bySession, sessionKey, value) {
  bySession.delete(sessionKey);
  bySession.set(sessionKey, value);
  if (bySession.size > MOST_SESSIONS) bySession.delete(bySession.keys().next().value);
}
