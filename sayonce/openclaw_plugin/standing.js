// OpenClaw's records of who wrote an agent's files. The text of one that it distrusts is carried nowhere.
import * as memory from "openclaw/plugin-sdk/memory-core-host-runtime-core";

let keepsRecords = true;

/** Releases before 2026.8 keep none. In any other, a missing reader is an error, never a file without a record. */
export function noteRelease(version) {
  keepsRecords = Boolean(memory.readMemoryArtifactProvenance) || !/^2026\.[1-7]\./.test(version);
}

/** Nothing for a file that no agent has written. */
export async function recordOf(workspaceDir, relativePath) {
  return keepsRecords ? memory.readMemoryArtifactProvenance({ workspaceDir, relativePath }) : undefined;
}

export async function distrusted(workspaceDir, files) {
  const records = await Promise.all(files.map((file) => recordOf(workspaceDir, file)));
  return files.filter((_, index) => records[index]?.originClass === "untrusted");
}
