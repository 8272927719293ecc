"""Runs the plugin's hooks for watching and enforcing in Node, with no gateway around them."""

import json
import shutil
import subprocess

from tests.openclaw.gateway import PLUGIN_SOURCE

SDK = """
export const resolveStateDir = () => process.cwd();
export const resolveCommandAuthorization = () => ({ senderIsOwner: true });
export const callGatewayFromCli = async () => ({ counts });
"""
HOST = """
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { registerReplies } from "./plugin/replies.js";
import { registerTools } from "./plugin/tools.js";
import { registerWatch } from "./plugin/watch.js";

const hooks = {}, config = {};
const on = (name, hook) => (hooks[name] = hook);
const api = { on, registrationMode: "full", runtime: { config: { current: () => config } } };
const load = () => [registerWatch, registerTools, registerReplies].forEach((register) => register(api));

function begin(runId, prompt = "Hello", messages = []) {
  const ids = { runId, agentId: "main", sessionKey: "agent:main:main" };
  const context = { ...ids, trigger: "user", channel: "telegram", senderId: "1", chatId: "1" };
  hooks.before_prompt_build({ prompt, messages }, context);
  const answered = (content) => [...messages, { role: "user", content: prompt }, { role: "assistant", content }];
  return {
    call: (toolName, params, toolCallId = "c1") => hooks.before_tool_call({ toolName, params, toolCallId }, ids),
    finalize: (lastAssistantMessage) => hooks.before_agent_finalize({ lastAssistantMessage }, context),
    end: (text, success = true) => hooks.agent_end({ messages: answered(text), success }, context),
  };
}

async function deliver(content, channelId = "telegram") {
  const context = { channelId, sessionKey: "agent:main:main" };
  content = (await hooks.message_sending?.({ content, to: "1" }, context))?.content ?? content;
  hooks.message_sent({ content, to: "telegram:1", success: true }, context);
  return content;
}
"""


def run_hooks(state, steps, prelude=""):
    """What the JavaScript `steps` return. `state` is OpenClaw's home, where the plugin looks for relay.json."""
    shutil.copytree(PLUGIN_SOURCE, state / "plugin", dirs_exist_ok=True)
    (sdk := state / "node_modules/openclaw").mkdir(parents=True, exist_ok=True)
    (sdk / "package.json").write_text(json.dumps({"type": "module", "exports": {"./plugin-sdk/*": "./sdk.js"}}))
    (sdk / "sdk.js").write_text(SDK)
    result = f"const result = JSON.stringify(await (async () => {{ {steps} }})());"
    script = f"{HOST}{prelude}{result} process.stdout.write(result, () => process.exit());"
    command = ["node", "--input-type=module"]
    ran = subprocess.run(command, input=script, cwd=state, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(ran.stdout)
