// The facts about a chat that the relay needs. It draws the conclusions.
import { resolveCommandAuthorization } from "openclaw/plugin-sdk/command-auth-native";

export function describeWindow(api, { channel, accountId, sessionKey, senderId, to, origin, threadId }) {
  const cfg = api.runtime.config.current();
  // OpenClaw tells only its bundled plugins whether a sender is an owner, so we put the question to it ourselves.
  const ctx = { Provider: channel, Surface: channel, AccountId: accountId, SenderId: senderId };
  const { senderIsOwner } = senderId ? resolveCommandAuthorization({ ctx, cfg, commandAuthorized: true }) : {};
  const roomsJoinMain = [cfg, ...(cfg.bindings ?? [])].some(({ session }) => session?.groupScope === "main");
  return { channel, accountId, sessionKey, senderId, to, origin, threadId, senderIsOwner, roomsJoinMain };
}
