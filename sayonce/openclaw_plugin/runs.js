// What is known of each recent run. Only its first hook is told who asked, where, and for what.
import { lastAnswer, visible } from "./transcript.js";
import { describeWindow } from "./window.js";

const MOST_RUNS = 200;
const LONGEST_CONTEXT = 2000;
// The relay takes 1 MB at most.
export const LONGEST_TEXT = 100_000;

// By run id, the least recently used first. OpenClaw may load this module twice.
const runs = (globalThis[Symbol.for("sayonce.runs")] ??= new Map());

/** A revision is a further pass of the same run, and only its start shows that OpenClaw has granted it. */
export function notePass({ currentUserMessage, prompt = "", messages }, context) {
  const run = runOf(context);
  run.asked ??= (currentUserMessage ?? prompt).slice(-LONGEST_CONTEXT);
  run.before ??= visible(lastAnswer(messages)).slice(-LONGEST_CONTEXT);
  if (run.sentBack) run.drafts.push(run.sentBack);
  run.sentBack = undefined;
}

export function runOf(context) {
  const { runId } = context;
  const run = runs.get(runId) ?? newRun(context);
  runs.delete(runId);
  if (runId) runs.set(runId, run);
  if (runs.size > MOST_RUNS) runs.delete(runs.keys().next().value);
  return run;
}

/** The fields that every event of this run has. */
export function describeRun(api, run) {
  const { agentId, runId, trigger, provenance, asked, before } = run;
  run.window ??= describeWindow(api, run.place);
  return { ...run.window, agentId, runId, trigger, provenance, asked, before };
}

function newRun({ agentId, runId, trigger, sessionKey, chatId, requester, inputProvenance, ...context }) {
  const { channel, accountId, senderId } = { ...requester, ...context };
  const place = { channel, accountId, sessionKey, senderId, to: chatId };
  return { agentId, runId, trigger, provenance: inputProvenance?.kind, place, drafts: [] };
}
