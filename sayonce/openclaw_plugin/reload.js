// Has the gateway load this plugin again. That restarts the channels too, and a run under way would lose its reply.
import { callGatewayFromCli } from "openclaw/plugin-sdk/gateway-runtime";

const OPTIONS = { json: true, timeout: "30000" };
// The counts that mean work is under way. Not background commands, which may run for days, and outlive a reload.
const WORK = ["queueSize", "pendingReplies", "embeddedRuns", "cronRuns"];

// It must outlive this copy of the module.
const attempt = (globalThis[Symbol.for("sayonce.reload")] ??= {});

/** Says "busy" or "started", or throws what the last attempt failed with. */
export async function reloadIfIdle(api) {
  const { failure } = attempt;
  attempt.failure = undefined;
  if (failure) throw new Error(failure);
  if (attempt.isUnderWay) return "busy";
  const { counts } = await callGatewayFromCli("gateway.restart.preflight", OPTIONS, {});
  if (WORK.some((kind) => counts[kind] > 0)) return "busy";
  attempt.isUnderWay = true;
  // Not awaited, since a reload waits for our routes to answer.
  reload(api)
    .catch((error) => (attempt.failure = error.message))
    .finally(() => (attempt.isUnderWay = false));
  return "started";
}

/** Not `plugins.reload`: the channels would go on under its caller's closed connection, and every approval would fail. */
async function reload(api) {
  const mutate = ({ plugins: { entries } }) => {
    entries.sayonce.config = { ...entries.sayonce.config, reloadedAt: new Date().toISOString() };
  };
  await api.runtime.config.mutateConfigFile({ afterWrite: { mode: "auto" }, mutate });
}
