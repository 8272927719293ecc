"""Which turn the plugin keeps from a window's agent, and with which reply. OpenClaw and the relay are stand-ins."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import sayonce
from bots.openclaw import sender
from bots.openclaw.inbound import PluginMessage, message_from
from relay.chat.adapter import Outgoing
from relay.chat.reply import Reply

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")

SDK = """
export const resolveStateDir = () => process.cwd();
export const resolveActiveEmbeddedRunSessionId = () => undefined;
export const resolveCommandAuthorization = () => ({ senderIsOwner: true });
export const callGatewayFromCli = () => {};
export const sendDurableMessageBatch = async ({ to, payloads }) =>
  (posted.push([to, payloads[0].text]), { status: "sent" });
"""
GATEWAY = """
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { registerChat } from "./plugin/chat.js";
import { send } from "./plugin/send.js";

globalThis.posted = [];
const sessionKey = "agent:main:main", hooks = {}, heard = [];
let delay = 0;
const relay = http.createServer(async (request, response) => {
  const said = await json(request);
  heard.push(said);
  await sleep(delay);
  response.end(JSON.stringify({ text: "", replies: /^N[12] /.test(said.text) }));
});
await once(relay.listen(0, "127.0.0.1"), "listening");
fs.mkdirSync("sayonce");
const pointAt = (url) => fs.writeFileSync("sayonce/relay.json", JSON.stringify({ url }));
pointAt(`http://127.0.0.1:${relay.address().port}`);
const on = (name, hook) => (hooks[name] ??= hook);
const api = { on, registerCommand() {}, registerHook() {}, runtime: { config: { current: () => ({}) } } };
registerChat(api);

async function say(content, chat = "1") {
  const where = { sessionKey, channelId: "telegram", conversationId: `telegram:${chat}`, senderId: "1" };
  await hooks.message_received({ content }, where);
  return heard.at(-1)?.ticket;
}
async function turn(cleanedBody, chatId = "1") {
  const claimed = await hooks.before_agent_reply({ cleanedBody }, { sessionKey, trigger: "user", chatId });
  return claimed?.reply.text ?? "the agent runs";
}
const post = async (text, ticket, to = "1") =>
  (await send(api, { channel: "telegram", to, text, after: sessionKey, ticket })).sent;
"""


@pytest.fixture
def play(tmp_path):
    shutil.copytree(Path(sayonce.__file__).parent / "openclaw_plugin", tmp_path / "plugin")
    (sdk := tmp_path / "node_modules/openclaw").mkdir(parents=True)
    (sdk / "package.json").write_text(json.dumps({"type": "module", "exports": {"./plugin-sdk/*": "./sdk.js"}}))
    (sdk / "sdk.js").write_text(SDK)

    def play(steps):
        script = f"{GATEWAY}console.log(JSON.stringify(await (async () => {{ {steps} }})())); process.exit();"
        command = ["node", "--input-type=module"]
        ran = subprocess.run(command, input=script, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True)
        return json.loads(ran.stdout)

    return play


@needs_node
def test_only_a_messages_own_receipt_becomes_its_turns_reply(play):
    assert play("""
        const inPrivate = await say("N1 Friday"), inGroup = await say("N1 Friday", "-100");
        const groups = turn("N1 Friday", "-100");
        await post("a private rule");
        await post("an earlier receipt", undefined, "-100");
        const early = await post("private receipt", inPrivate);
        await post("group receipt", inGroup, "-100");
        const own = turn("N1 Friday");
        await post("private receipt", inPrivate);
        return [early, await groups, await own, posted];
    """) == [False, "group receipt", "private receipt", [["1", "a private rule"], ["-100", "an earlier receipt"]]]


@needs_node
def test_an_answer_is_kept_from_the_agent_whatever_follows_it(play):
    assert play("""
        const texts = ["N1 Friday", "thanks", "N2 pay it", "I said N2 pay it"], tickets = [], replies = [];
        for (const text of texts) tickets.push(await say(text));
        for (const [at, text] of texts.entries()) {
          const reply = turn(`[Telegram] ${text}`, "an id of another kind");
          if (text.startsWith("N")) await post(`receipt ${at}`, tickets[at]);
          replies.push(await reply);
        }
        return [replies, posted];
    """) == [["receipt 0", "the agent runs", "receipt 2", "the agent runs"], []]


@needs_node
def test_a_turn_that_may_be_another_chats_runs(play):
    replies = play("""
        const long = `${"so ".repeat(30)}N1 Friday`;
        await say("N1 Friday");
        await say(long, "-100");
        const replies = [await turn(long, "unknown")];
        await say("N1 Friday", "-100");
        return [...replies, await turn("N1 Friday", "unknown")];
    """)
    assert replies == ["the agent runs"] * 2


@needs_node
@pytest.mark.slow
def test_a_slow_relay_is_waited_for_and_a_late_receipt_comes_by_itself(play):
    assert play("""
        delay = 5500;
        say("N1 Friday");
        say("N95 masks are out");
        const replies = await Promise.all([turn("N1 Friday"), turn("N95 masks are out")]);
        await post("receipt", heard.find(({ text }) => text === "N1 Friday").ticket);
        return [replies, posted];
    """) == [["✓", "the agent runs"], [["1", "receipt"]]]


@needs_node
def test_with_the_relay_down_the_turn_runs_and_the_message_is_kept(play):
    assert play("""
        pointAt(null);
        await say("N1 Friday");
        return [await turn("N1 Friday"), fs.readdirSync("sayonce/spool").length];
    """) == ["the agent runs", 1]


@pytest.mark.parametrize("ticket", [{"ticket": "a1"}, {}])
async def test_the_relay_returns_a_messages_ticket_with_its_receipt(house, monkeypatch, ticket):
    sent = []
    monkeypatch.setattr(sender, "plugin_installed", lambda _: True)
    monkeypatch.setattr(sender.Plugin, "send", lambda _, message: sent.append(message) or True)
    where = {"channel": "telegram", "to": "telegram:1", "senderId": "1", "sessionKey": "agent:main:main"}
    message = message_from(PluginMessage(**where, **ticket, id="7", at=0, text="N1 Friday"), ())
    await sender.OpenClawSender(house.app.bus).send(Outgoing(message.chat, Reply("ok"), "key", message.reply_handle))
    assert sent == [{"channel": "telegram", "to": "1", "after": "agent:main:main", "text": "ok", **ticket}]
