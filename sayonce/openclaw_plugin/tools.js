// Reports each tool call, and blocks it or has the owner approve it when the relay says so.
import { expectDelivery } from "./deliveries.js";
import { runOf } from "./runs.js";
import { visible } from "./transcript.js";
import { isText, registerGate, verdict } from "./verdict.js";
import { report } from "./watch.js";

const LONGEST_ARGUMENT = 20_000;
// The relay takes 1 MB at most.
const LONGEST_ARGUMENTS = 150_000;
// OpenClaw refuses a longer request for approval, and then blocks the tool.
const LONGEST_TITLE = 80;
const LONGEST_DESCRIPTION = 512;
// These only call another tool, for which this hook runs again.
const WRAPPERS = ["tool_call", "tool_search_code"];
// memory.js writes our block with an agent's tools.
const OUR_CALL = /^sayonce-[0-9a-f-]{36}$/;
const MESSAGE_FIELDS = ["message", "text", "content", "caption"];

export function registerTools(api) {
  registerGate(api, "before_tool_call", checkCall);
}

async function checkCall(api, { toolName: tool, toolKind, toolCallId: callId, params = {}, runId }, context) {
  if (WRAPPERS.includes(tool) || toolKind === "code_mode_exec" || OUR_CALL.test(callId)) return;
  const run = runOf({ runId, ...context });
  const call = { kind: "tool", callId, tool, arguments: shortened(params) };
  const { block, approve } = await verdict(api, "enforcesTools", run, call);
  if (isText(block)) {
    report(api, run, { ...call, blocked: true });
    return { block: true, blockReason: block };
  }
  if (tool === "message") {
    for (const text of MESSAGE_FIELDS.map((field) => params[field]).filter(isText)) {
      // OpenClaw turns a written-out \n into a line break.
      expectDelivery(run, visible(text.replaceAll("\\n", "\n")), callId);
    }
  }
  if (isText(approve?.title) && isText(approve.description)) {
    return { requireApproval: approvalOf(approve, (approval) => report(api, run, { ...call, approval })) };
  }
  report(api, run, call);
}

function approvalOf({ title, description }, resolved) {
  return {
    title: title.slice(0, LONGEST_TITLE).toWellFormed(),
    description: description.slice(0, LONGEST_DESCRIPTION).toWellFormed(),
    // "Always" would be a lie: the rule asks again next time.
    allowedDecisions: ["allow-once", "deny"],
    onResolution: (decision) => resolved(String(decision).startsWith("allow") ? "allowed" : "denied"),
  };
}

/** Short values, such as a path, survive however much came before them. */
function shortened(params) {
  let left = LONGEST_ARGUMENTS;
  const shorten = (_, value) => {
    if (typeof value !== "string") return value;
    const kept = value.slice(0, Math.min(LONGEST_ARGUMENT, Math.max(left, 200)));
    left -= kept.length;
    return kept;
  };
  return JSON.parse(JSON.stringify(params, shorten));
}
