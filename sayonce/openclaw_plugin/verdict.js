// Asks the relay whether something breaks an enforced rule. Whatever goes wrong, the agent goes ahead.
import { ask, card } from "./relay.js";
import { describeRun } from "./runs.js";

// A second, counted in ticks: while the gateway itself is stalled, it cannot read an answer that is already there.
const TICK_MS = 50;
const MOST_TICKS = 20;
const PATIENT_MS = 25_000;
// How long a relay that did not answer in time is not asked again.
const REST_MS = 5000;
// OpenClaw's own limit of 15 s is too short for a model, and it blocks a tool whose hook runs over.
const HOOK_TIMEOUT_MS = 120_000;

// OpenClaw may load this module twice.
const relay = (globalThis[Symbol.for("sayonce.verdicts")] ??= { restsUntil: 0 });

/** Registers a hook that may wait for a verdict. OpenClaw blocks a tool whose hook throws. */
export function registerGate(api, hook, decide) {
  const handler = (event, context) => decide(api, event, context).catch(() => undefined);
  api.on(hook, handler, { timeoutMs: HOOK_TIMEOUT_MS });
}

/** The relay's answer, which may be anything. It is asked only if relay.json has `flag`. */
export async function verdict(api, flag, run, event) {
  const { url, [flag]: isEnforced } = card();
  if (!url || isEnforced !== true || performance.now() < relay.restsUntil) return {};
  const question = { ...describeRun(api, run), ...event };
  const answer = await askBriefly(question);
  return (answer?.slow === true ? await ask("enforce", { ...question, patient: true }, PATIENT_MS) : answer) ?? {};
}

export function isText(value) {
  return typeof value === "string" && value.trim() !== "";
}

async function askBriefly(question) {
  const deadline = new AbortController();
  let ticks = 0;
  const timer = setInterval(() => ++ticks >= MOST_TICKS && deadline.abort(), TICK_MS);
  const answer = await ask("enforce", question, deadline.signal);
  clearInterval(timer);
  if (deadline.signal.aborted) relay.restsUntil = performance.now() + REST_MS;
  return answer;
}
