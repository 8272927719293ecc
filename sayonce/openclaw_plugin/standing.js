// Tells sayonce which of an agent's files OpenClaw distrusts, so that their text is carried nowhere.
import { readMemoryArtifactProvenance } from "openclaw/plugin-sdk/memory-core-host-runtime-core";

export async function distrusted(workspaceDir, files) {
  const records = await Promise.all(files.map((relativePath) => readMemoryArtifactProvenance({ workspaceDir, relativePath })));
  return files.filter((_, index) => records[index]?.originClass === "untrusted");
}
