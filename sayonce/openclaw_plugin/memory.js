// Changes MEMORY.md by whichever route leaves OpenClaw's trust in it as it was.
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { createOpenClawCodingTools } from "openclaw/plugin-sdk/agent-harness";
import { exactEdit, hasOddLineEnds } from "./edit.js";
import { changesOnlyOurBlock } from "./guard.js";
import { Refusal } from "./refusal.js";
import { recordOf, sha256, showsRecords } from "./standing.js";

const NAME = "MEMORY.md";
const DRAFT = `.${NAME}.sayonce-`;
const MAX_FILE_BYTES = 2 * 1024 * 1024;
// Building every tool takes about 100 ms. These few are cheap enough to follow the live config on each call.
const FILE_TOOLS_ONLY = {
  includeBaseCodingTools: true,
  includeShellTools: false,
  includeChannelTools: false,
  includeOpenClawTools: false,
  includePluginTools: false,
};

/** Returns the file's standing afterwards: "trusted", "at_risk" or "untrusted". */
export async function replaceMemory(agent, beforeSha256, after) {
  const file = path.join(agent.workspaceDir, NAME);
  await writeInProgress(file);
  const found = read(file);
  if ((found && sha256(found)) !== beforeSha256) throw new Refusal("changed", 409);
  const before = found ?? Buffer.alloc(0);
  if (!changesOnlyOurBlock(before, after)) throw new Refusal("not_our_block");
  // A rename would get past a read-only file, but someone meant it to be read-only.
  if (found && !(fs.statSync(file).mode & 0o200)) throw new Refusal("not_writable");

  const readRecord = () => betweenWrites(file, () => recordOf(agent.workspaceDir, NAME));
  let record = await readRecord();
  // Synchronous, so that nothing in the gateway can run between this check and the step after it.
  const assertUnchanged = () => {
    if (writeInProgress(file) || !same(read(file), found)) throw new Refusal("changed", 409);
  };
  if (same(found, after)) {
    assertUnchanged();
  } else if (record?.originClass === "agent" && matches(record, before)) {
    await writeWithTool(agent, file, before, after, assertUnchanged);
    return "trusted";
  } else {
    await betweenWrites(file, () => writePlainly(file, after, assertUnchanged));
    if (!showsRecords) record = await readRecord(); // One that is inferred depends on the text.
  }
  if (record?.originClass === "untrusted") return "untrusted";
  return !record || matches(record, after) ? "trusted" : "at_risk";
}

/**
 * An agent's tool records the new hash first and writes second; in between, its file looks edited from outside.
 * The SDK does not export the queue those tools wait in, so we look at it where OpenClaw keeps it.
 * The tests against a real gateway fail if a release moves that queue.
 */
function writeInProgress(file) {
  const folder = path.dirname(file);
  const key = fs.existsSync(folder) ? path.join(fs.realpathSync(folder), NAME) : file;
  return globalThis[Symbol.for("openclaw.fileMutationTails")]?.get(key);
}

/** In 2026.7 that queue cannot be looked at, so the step joins it. */
async function betweenWrites(file, step) {
  if (showsRecords) return step();
  const { withFileMutationQueue } = await import("openclaw/plugin-sdk/agent-sessions");
  return withFileMutationQueue(file, step);
}

async function writeWithTool(agent, file, before, after, assertUnchanged) {
  if (!isUtf8(before) || !isUtf8(after)) throw new Refusal("not_utf8");
  const tools = createOpenClawCodingTools({ ...agent, senderIsOwner: true, toolConstructionPlan: FILE_TOOLS_ONLY });
  // `edit` keeps what an agent writes at the same moment, so `write` is only for what `edit` cannot do exactly.
  // That of 2026.7 also gives the whole file one kind of line end.
  const isExact = showsRecords || !hasOddLineEnds(before.toString());
  const edit = isExact && exactEdit(before.toString(), after.toString());
  const tool = tools.find(({ name }) => name === (edit ? "edit" : "write"));
  if (!tool) throw new Refusal("tool_denied");
  const input = edit ? { path: file, edits: [edit] } : { path: file, content: after.toString() };
  // A few milliseconds stay open: an agent's edit that starts just before `write` is overwritten, and a write from
  // outside the gateway just before either tool costs the file its trust.
  assertUnchanged();
  const failure = await tool.execute(`sayonce-${randomUUID()}`, input).then(
    () => new Error(`OpenClaw's ${tool.name} tool did not change the file`),
    (error) => error,
  );
  const result = read(file);
  if (!same(result, after)) throw same(result, before) ? failure : new Refusal("changed", 409);
  await flush(file);
}

async function writePlainly(file, content, assertUnchanged) {
  const folder = path.dirname(file);
  const original = fs.statSync(file, { throwIfNoEntry: false });
  fs.mkdirSync(folder, { recursive: true });
  // A gateway that was killed in mid-write left its draft.
  for (const name of fs.readdirSync(folder).filter((name) => name.startsWith(DRAFT))) fs.rmSync(path.join(folder, name));
  const draft = path.join(folder, DRAFT + randomUUID());
  try {
    await fs.promises.writeFile(draft, content, { flag: "wx", mode: original ? 0o600 : 0o666, flush: true });
    if (original) copyOwnerAndMode(draft, original);
    assertUnchanged();
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
  await flush(folder);
}

function copyOwnerAndMode(draft, { uid, gid, mode }) {
  try {
    fs.chownSync(draft, uid, gid);
  } catch (error) {
    if (error.code !== "EPERM" || uid !== process.geteuid()) throw error;
    // Ours, in a group that we are not in, as macOS makes temporary files. Our group gets what everyone has.
    mode = (mode & ~0o070) | ((mode & 0o007) << 3);
  }
  fs.chmodSync(draft, mode);
}

async function flush(target) {
  const handle = await fs.promises.open(target, "r");
  await handle.sync().finally(() => handle.close());
}

/** The file's bytes, or null when it is missing. */
function read(file) {
  const status = fs.lstatSync(file, { throwIfNoEntry: false });
  if (!status) return null;
  if (!status.isFile() || status.nlink > 1) throw new Refusal("not_a_plain_file");
  if (status.size > MAX_FILE_BYTES) throw new Refusal("too_large");
  return fs.readFileSync(file);
}

/** OpenClaw hashes the decoded text, in which invalid bytes have become U+FFFD. */
function matches(record, content) {
  return record.fileHash === sha256(content.toString());
}

function same(one, other) {
  return one && other ? one.equals(other) : one === other;
}
