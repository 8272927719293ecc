// Tells the relay what agents say and do, so that it can see which rules they keep. No run waits for it.
import { setImmediate as nextTurn } from "node:timers/promises";
import { describeDelivery, expectDelivery, findDelivery, markDelivered } from "./deliveries.js";
import { ask, card } from "./relay.js";
import { describeRun, LONGEST_TEXT, notePass, runOf } from "./runs.js";
import { answersOfTurn, visible } from "./transcript.js";

const TIMEOUT_MS = 10_000;
const LONGEST_DRAFT = 50_000;
// A relay that hangs must not make the gateway hoard events.
const MOST_UNSENT = 200;

let unsent = 0;

export function registerWatch(api) {
  api.on("before_prompt_build", harmless(notePass));
  api.on("agent_end", harmless((event, context) => reportReply(api, event, context)));
  api.on("message_sent", harmless((event, context) => event.success && reportSent(api, event, context)));
}

/** A run's events arrive in order, so that the relay knows a reply before it hears of its delivery. */
export function report(api, run, event) {
  if (unsent >= MOST_UNSENT) return;
  unsent++;
  const send = async () => {
    await nextTurn();
    const { url, watches } = card();
    if (url && watches === true) await ask("watch", { ...describeRun(api, run), ...event }, TIMEOUT_MS);
  };
  run.reported = Promise.resolve(run.reported).then(send).catch(() => {}).finally(() => unsent--);
}

/** `sent` is what went out in place of the agent's text. */
export function reportDelivery(api, delivery, sent) {
  if (!markDelivered(delivery)) return;
  const text = delivery.text.slice(0, LONGEST_TEXT);
  report(api, delivery.output.run, { ...describeDelivery(delivery), text, sent: sent?.slice(0, LONGEST_TEXT) });
}

/** OpenClaw does not call this hook for a pass that is revised. */
function reportReply(api, { messages, success }, context) {
  const run = runOf(context);
  const answers = answersOfTurn(messages).map(visible);
  for (const answer of answers) expectDelivery(run, answer);
  // After a failure, another model may take the run over.
  if (success === false || !answers.at(-1) || run.hasReplied) return;
  run.hasReplied = true;
  const drafts = run.drafts.length ? run.drafts.map((draft) => draft.slice(0, LONGEST_DRAFT)) : undefined;
  report(api, run, { kind: "reply", text: answers.at(-1).slice(0, LONGEST_TEXT), drafts });
}

function reportSent(api, event, context) {
  const delivery = findDelivery(api, event, context);
  if (delivery) reportDelivery(api, delivery);
}

function harmless(observe) {
  return (event, context) => {
    try {
      observe(event, context);
    } catch {
      // It goes unwatched.
    }
  };
}
