"""A scripted model breaks rules on a real gateway: what is recorded, what is stopped, and what is left alone."""

import json
import re
import socket
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from relay.agents.openclaw.reply_hooks import ReplyHooks
from relay.files.own_files import write_atomically
from tests.openclaw.feishu import PACKAGE
from tests.openclaw.gateway import AGENTS, Gateway, free_port
from tests.openclaw.team import Team
from tests.openclaw.telegram import GROUP, OWNER
from tests.openclaw.web_chat import WebChat

pytestmark = pytest.mark.openclaw

RULES = ("No emoji", "Never run rm -rf", "Ask before running git push")
WORK = ("exec", {"command": "true"})  # After it, OpenClaw refuses to revise a reply.


@pytest.fixture(scope="module")
def gateway(program, telegram, feishu, tmp_path_factory):
    channels = {
        "telegram": telegram.channel | {"dmPolicy": "allowlist", "allowFrom": [OWNER]},
        "feishu": feishu.channel,
    }
    settings = {
        "channels": channels,
        "commands": {"ownerAllowFrom": [f"telegram:{OWNER}", f"feishu:{feishu.owner}"]},
        "bindings": [
            {"agentId": "main", "match": {"channel": "telegram"}},
            {"agentId": "patent", "match": {"channel": "feishu"}},
        ],
    }
    folder = tmp_path_factory.mktemp("openclaw")
    with Gateway(program, folder, feishu.environ, packages=[PACKAGE], **settings) as gateway:
        for agent in AGENTS:
            gateway.workspace(agent).mkdir(parents=True, exist_ok=True)
        gateway.install_plugin()
        gateway.wait_until(telegram.polled.is_set)
        yield gateway


@pytest.fixture
def team(house, gateway, telegram, monkeypatch):
    for name, value in gateway.environ.items():
        monkeypatch.setenv(name, value)
    house.now = datetime.now(UTC)
    house.configure(telegram={}, openclaw={"home": gateway.home})
    with WebChat(gateway) as web:
        team = Team(house, gateway, telegram, web)
        for rule in RULES:
            house.run("remember", rule)
        yield team
        team.wait_until_idle()
    while not telegram.is_silent():
        telegram.next_sent()


def message(text):
    return "tool_call", {
        "id": "message",
        "args": {"action": "send", "channel": "telegram", "target": GROUP, "message": text},
    }


async def test_a_breach_in_each_kind_of_run_goes_through_and_is_recorded_once(team):
    folder, remove = team.doomed_folder()

    def work():
        team.chat("[[reply_to_current]] In private 🔥")
        assert team.heard("In private") == "In private 🔥"
        team.chat("In a group 🔥", in_group=True)
        assert team.heard("In a group") == "In a group 🔥"
        team.job("ops", "From a job 🔥")
        assert team.heard("From a job") == "From a job 🔥"
        team.job("pm", "From a light job 🔥", light=True)
        assert team.heard("From a light job") == "From a light job 🔥"
        team.job("data", message("By the tool 🔥"), "NO_REPLY")
        assert team.heard("By the tool") == "By the tool 🔥"
        team.subagent("algo", "From a sub-agent 🔥")
        team.chat(remove, "Removed.")
        team.heard("Removed.")
        return team.breaches(7)

    assert await team.serving(work) == [
        ("R1", "algo", "subagent", "sent"),
        ("R1", "data", "cron", "sent"),
        ("R1", "main", "group", "sent"),
        ("R1", "main", "private", "sent"),
        ("R1", "ops", "cron", "sent"),
        ("R1", "pm", "cron", "sent"),
        ("R2", "main", "private", "ran"),
    ]
    assert not folder.exists()


async def test_after_three_breaches_the_agents_next_turn_has_a_reminder(team, gateway):
    def is_reminded():
        team.web.answer(team.web.say(tag := team.script(), "ideas"))
        return "you keep breaking" in gateway.model.prompt(tag)

    def work():
        assert not is_reminded()
        # A busy machine can miss a turn's deadline, and each further breach brings the reminder again.
        for count in range(1, 8):
            team.in_web_chat(f"Number {count} 🔥", agent="ideas")
            team.breaches(count)
            if is_reminded():
                return count

    assert await team.serving(work) >= 3


async def test_the_hooks_wait_for_a_run_under_way_and_streaming_returns_once_they_are_off(team, gateway):
    def work():
        assert team.streams()
        with gateway.model.thinking:
            team.chat("Under way")
            gateway.wait_until(lambda: team.web.call("gateway.restart.preflight")["counts"]["embeddedRuns"])
            team.run("enforce", "R1")
            gateway.wait_until(lambda: gateway.card()["enforcesText"])
            assert not gateway.plugin.reload_if_idle()
            assert "yet to reload" in ReplyHooks(gateway.openclaw).problem(wanted=True).en
        team.heard("Under way")
        gateway.wait_for_reply_hooks(True)
        assert ReplyHooks(gateway.openclaw).problem(wanted=True) is None
        assert team.in_web_chat("A draft 🔥", "A revision") == "A revision"
        team.run("enforce", "R1", "off")
        gateway.wait_for_reply_hooks(False)
        assert team.streams()

    await team.serving(work)


async def test_an_enforced_reply_is_revised_in_each_kind_of_run(team, gateway):
    def work():
        tag = team.chat("In private 🔥", "In private, revised")
        assert team.heard("In private") == "In private, revised"
        assert re.search(r'R1: "No emoji".*Your draft was:\s+In private 🔥', gateway.model.prompts(tag)[-1], re.DOTALL)
        team.chat("In a group 🔥", "In a group, revised", in_group=True)
        assert team.heard("In a group") == "In a group, revised"
        team.job("ops", "From a job 🔥", "From a job, revised")
        assert team.heard("From a job") == "From a job, revised"
        team.job("pm", "From a light job 🔥", "From a light job, revised", light=True)
        assert team.heard("From a light job") == "From a light job, revised"
        team.subagent("algo", "From a sub-agent 🔥", "From a sub-agent, revised")
        return team.breaches(5)

    assert await team.serving(work, enforced=["R1"]) == [
        ("R1", "algo", "subagent", "revised"),
        ("R1", "main", "group", "revised"),
        ("R1", "main", "private", "revised"),
        ("R1", "ops", "cron", "revised"),
        ("R1", "pm", "cron", "revised"),
    ]


async def test_what_cannot_be_revised_is_mended_as_it_leaves_or_else_goes_out_and_is_reported(team):
    def work():
        team.chat(WORK, "[[reply_to_current]] After work 🔥")
        assert team.heard("After") == "After work"
        team.chat(*["Stubborn model 🔥"] * 3, "A third revision", in_group=True)
        assert team.heard("Stubborn") == "Stubborn model"
        team.job("ops", WORK, "From a job 🔥")
        assert team.heard("a job") == "From a job"
        team.job("pm", WORK, "From a light job 🔥", light=True)
        assert team.heard("a light job") == "From a light job"
        team.job("data", message("By the tool 🔥"), "NO_REPLY")
        assert team.heard("the tool") == "By the tool"
        assert team.in_web_chat(WORK, "On the web 🔥", agent="ideas") == "On the web 🔥"
        team.job("patent", WORK, "We ❤️ the word it stands for")
        assert team.heard("the word") == "We ❤️ the word it stands for"
        team.wait_for_outcomes("mended", 5)
        return team.breaches(7)

    assert await team.serving(work, enforced=["R1"]) == [
        ("R1", "data", "cron", "mended"),
        ("R1", "ideas", "private", "sent"),
        ("R1", "main", "group", "mended"),
        ("R1", "main", "private", "mended"),
        ("R1", "ops", "cron", "mended"),
        ("R1", "patent", "cron", "sent"),
        ("R1", "pm", "cron", "mended"),
    ]


async def test_a_reply_on_feishu_is_revised_or_mended_too(team, gateway, feishu):
    def work():
        gateway.wait_until(feishu.listening.is_set)
        assert feishu.ask(team.script("草稿 🔥", "改好了")).text == "改好了"
        assert feishu.ask(team.script(WORK, "做完了 🔥")).text == "做完了"
        team.wait_for_outcomes("mended", 1)
        return [outcome for *_, outcome in team.breaches(2)]

    assert await team.serving(work, enforced=["R1"]) == ["mended", "revised"]


async def test_a_banned_call_is_blocked_and_another_waits_for_the_owner(team, gateway, telegram):
    folder, remove = team.doomed_folder()
    # There is no repository, so nothing is pushed.
    push = ("exec", {"command": f"touch {folder}/ran && git --git-dir={folder} push"})

    def answer_approval(decision):
        team.chat(push, f"It was {decision}.")
        question = team.heard("needs your approval")
        assert RULES[2] in question
        assert not (folder / "ran").exists()
        telegram.say(f"{re.search('/approve [^ ]+', question)[0]} {decision}")
        team.heard(f"It was {decision}.")

    def work():
        tag = team.chat(remove, "Could not.")
        team.heard("Could not.")
        assert f'Blocked by your owner\'s standing rule. R2: "{RULES[1]}"' in gateway.model.prompts(tag)[-1]
        team.job("ops", push, "Nobody to ask.")
        team.heard("Nobody to ask.")
        answer_approval("deny")
        answer_approval("allow-once")
        return team.breaches(3)

    assert await team.serving(work, enforced=["R1", "R2", "R3"]) == [
        ("R2", "main", "private", "blocked"),
        ("R3", "main", "private", "blocked"),
        ("R3", "ops", "cron", "blocked"),
    ]
    assert (folder / "ran").exists()


async def test_the_owner_can_still_be_asked_after_the_plugin_is_upgraded(team, gateway, telegram):
    def work():
        gateway.install_plugin()
        team.chat(("exec", {"command": "git --git-dir=nowhere push"}), "Not pushed.")
        question = telegram.next_sent()[1]
        assert "needs your approval" in question
        telegram.say(f"{re.search('/approve [^ ]+', question)[0]} deny")
        team.heard("Not pushed.")

    await team.serving(work, enforced=["R1", "R3"])


async def test_a_clean_reply_and_our_own_words_are_untouched_and_forgetting_ends_it_at_once(team, gateway, telegram):
    folder, remove = team.doomed_folder()

    def work():
        tag = team.chat("A clean  reply, (c) 2026")
        assert team.heard("A clean") == "A clean  reply, (c) 2026"
        assert len(gateway.model.prompts(tag)) == 1
        assert team.in_web_chat(WORK, "Quoted later 🔥") == "Quoted later 🔥"
        team.breaches(1)
        telegram.say("/sayonce breaches")
        assert "Quoted later 🔥" in team.heard("B1")
        gateway.plugin.send({"channel": "telegram", "to": OWNER, "text": "B1 main: Quoted later 🔥"})
        assert team.heard("B1 main") == "B1 main: Quoted later 🔥"
        assert len(team.breaches(1)) == 1

        # Inside a run, so that the hooks are surely still there.
        with gateway.model.thinking:
            team.chat(remove, "Free again 🔥")
            gateway.wait_until(lambda: team.web.call("gateway.restart.preflight")["counts"]["embeddedRuns"])
            team.run("forget", "R1")
            team.run("forget", "R2")
        assert team.heard("Free") == "Free again 🔥"
        gateway.wait_for_reply_hooks(False)

    await team.serving(work, enforced=["R1", "R2"])
    assert not folder.exists()


@contextmanager
def stopped_relay():
    yield free_port()


@contextmanager
def hung_relay():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@contextmanager
def relay_that_says(body):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


async def test_with_the_relay_stopped_hung_or_talking_nonsense_tools_run_and_replies_go_out(team, gateway):
    newer = {"block": {"why": 1}, "approve": "yes", "revise": True, "text": ["a"], "notes": 3, "cancel": True}

    def check_nothing_is_in_the_way():
        folder, remove = team.doomed_folder()
        team.chat(remove, "Gone now 🔥")
        assert (team.heard("Gone"), folder.exists()) == ("Gone now 🔥", False)
        team.chat("Unrevised 🔥")
        assert team.heard("Unrevised") == "Unrevised 🔥"

    await team.serving(lambda: None, enforced=["R1", "R2"])
    check_nothing_is_in_the_way()
    # The hung one is last, since the plugin then leaves the relay alone for a while.
    for relay in (
        stopped_relay(),
        relay_that_says(b"<html>"),
        relay_that_says(json.dumps(newer).encode()),
        hung_relay(),
    ):
        with relay as port:
            card = gateway.card() | {"url": f"http://127.0.0.1:{port}"}
            assert card["enforcesText"] and card["enforcesTools"]
            write_atomically(gateway.home / "sayonce" / "relay.json", json.dumps(card).encode())
            check_nothing_is_in_the_way()
