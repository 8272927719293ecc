// Adds to a run the rules that no file brought, notes that bear on its prompt, and a reminder of a broken rule.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ask } from "./relay.js";
import { recordOf } from "./standing.js";
import { describeWindow } from "./window.js";

// A turn may be held up for 300 ms, and a timer can be late.
const TIMEOUT_MS = 250;
const LONGEST_PROMPT = 100_000;
const BLOCK = /^<!-- sayonce:start [0-9a-f]{6} -->\r?\n([^]*?)^<!-- sayonce:end -->/m;

// The prompt hook is not told which files a run has loaded. The bootstrap event, just before it, is.
// OpenClaw calls the two in separate copies of this module.
const sessionsWithoutFiles = (globalThis[Symbol.for("sayonce.sessionsWithoutFiles")] ??= new Set());

export function registerPrompt(api) {
  api.registerHook("agent:bootstrap", noteFiles, { name: "sayonce-bootstrap" });
  api.on("before_prompt_build", async (event, context) => {
    const late = sleep(TIMEOUT_MS);
    const appendSystemContext = sessionsWithoutFiles.delete(context.sessionId) ? sharedRules(context) : undefined;
    const prependContext = await Promise.race([fromRelay(api, event, context).catch(() => undefined), late]);
    return { appendSystemContext, prependContext };
  });
}

function noteFiles({ context: { sessionId, bootstrapFiles } }) {
  if (bootstrapFiles.some(({ name }) => name === "AGENTS.md")) sessionsWithoutFiles.delete(sessionId);
  else sessionsWithoutFiles.add(sessionId);
}

/** From AGENTS.md, which holds no private rule and is there when the relay is not. */
function sharedRules({ workspaceDir }) {
  try {
    const [shared, memory] = ["AGENTS.md", "MEMORY.md"].map((name) => path.join(workspaceDir, name));
    // A link to MEMORY.md would bring private rules with it.
    if (fs.statSync(shared).ino === fs.statSync(memory, { throwIfNoEntry: false })?.ino) return undefined;
    return BLOCK.exec(fs.readFileSync(shared, "utf8"))?.[1];
  } catch {
    return undefined;
  }
}

async function fromRelay(api, event, context) {
  const run = {
    ...describeWindow(api, { ...context, to: context.chatId }),
    agentId: context.agentId,
    trigger: context.trigger,
    provenance: context.inputProvenance?.kind,
    prompt: (event.currentUserMessage ?? event.prompt).slice(0, LONGEST_PROMPT),
  };
  const turn = await ask("turn", run, TIMEOUT_MS);
  const parts = [await recalled(turn), turn?.reminder].filter((part) => part && typeof part === "string");
  return parts.join("\n\n") || undefined;
}

async function recalled(turn) {
  const trusted = await Promise.all((turn?.notes ?? []).map(isTrusted));
  const lines = turn?.notes?.filter((_, index) => trusted[index]).map(({ line }) => line);
  return lines?.length ? [turn.opening, ...lines, turn.closing].join("\n") : undefined;
}

/** A file that no agent has written has no record, and OpenClaw trusts it. */
async function isTrusted({ workspace: workspaceDir, path: relativePath }) {
  try {
    const record = await recordOf(workspaceDir, relativePath);
    return !record || record.originClass === "agent";
  } catch {
    return false;
  }
}
