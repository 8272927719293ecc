// OpenClaw's records of who wrote an agent's files. The text of one that it distrusts is carried nowhere.
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import * as memory from "openclaw/plugin-sdk/memory-core-host-runtime-core";

// The files that 2026.7 keeps records of.
const RECORDED = /^(?:MEMORY\.md|memory\.md|USER\.md|memory\/(?!dreaming\/|\.dreams\/).*\.md)$/s;

export const showsRecords = Boolean(memory.readMemoryArtifactProvenance);

/** Nothing for a file that no agent has written. */
export async function recordOf(workspaceDir, relativePath) {
  if (showsRecords) return memory.readMemoryArtifactProvenance({ workspaceDir, relativePath });
  return inferredRecord(workspaceDir, relativePath);
}

export async function distrusted(workspaceDir, files) {
  const records = await Promise.all(files.map((file) => recordOf(workspaceDir, file)));
  return files.filter((_, index) => records[index]?.originClass === "untrusted");
}

/**
 * 2026.7 does not show its records. It says whether it would load a given text as that file: any text if there is no
 * record, and otherwise only the one that a trusted agent wrote last.
 */
async function inferredRecord(workspaceDir, relativePath) {
  const file = path.join(workspaceDir, relativePath);
  const loads = (content) => memory.isMemoryArtifactEligibleForAutomaticContext({ workspaceDir, relativePath, content });
  if (!RECORDED.test(relativePath) || !fs.existsSync(file) || (await loads(randomUUID()))) return undefined;
  const content = await fs.promises.readFile(file, "utf8");
  return (await loads(content)) ? { originClass: "agent", fileHash: sha256(content) } : { originClass: "untrusted" };
}

export function sha256(content) {
  return createHash("sha256").update(content).digest("hex");
}
