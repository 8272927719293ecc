"""The relay's answers to the events that the real programs sent, which are in samples/."""

import asyncio
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from bots.hooks.handler import HookHandler
from knowledge.compliance.enforcer import NeedsModel
from relay.agents.runtimes.settings_file import hook_command
from relay.base import locked
from relay.detection.reader import Reader
from relay.rules.proposals import Proposals
from tests.household import eventually
from tests.models.stub import HANG

pytestmark = [pytest.mark.usefixtures("installed"), pytest.mark.small_team]

NAMES = ("claude-code", "codex", "gemini", "hermes")
CORRECTION = "From now on, always use pnpm instead of npm."


class Session:
    """One session of a connected runtime."""

    def __init__(self, house, name, *flags):
        assert house.run("connect", name, "--yes", *flags).exit_code == 0
        self._name, self._handler = name, HookHandler(house.app.context, house.app.compliance)
        self._samples = json.loads(Path(__file__).with_name("samples").joinpath(f"{name}.json").read_text())

    def event(self, sample, **fields):
        event = self._samples[sample]
        return json.dumps(event | fields | {"extra": event.get("extra", {}) | fields})

    def send(self, sample, *, delegated=False, patient=False, **fields):
        answer = self._handler.answer(self._name, self.event(sample, **fields).encode(), delegated, patient)
        self._handler._recorder.submit(int).result()
        return answer

    def prompt(self, text, **fields):
        return self.send("prompt", prompt=text, user_message=text, **fields)

    def command(self, line):
        return self.send("tool", tool_input={"command": line})

    def reply(self, text, **fields):
        return self.send("reply", last_assistant_message=text, prompt_response=text, assistant_response=text, **fields)


def enforce(house, rule):
    house.say(f"/remember {rule}")
    assert "enforced" in house.say(f"/enforce {house.rules()[-1].id}").lower()


def outcomes(house):
    return [one["outcome"] for one in reversed(house.run_json("breaches"))]


def proposals(house):
    with house.app.context.database.read() as db:
        return [one.text for one in Proposals(db, house.now).waiting()]


def decision(answer):
    return answer.get("decision") or answer.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.mark.parametrize("name", NAMES)
def test_each_runtimes_tools_are_known_and_blocked_only_when_enforced(house, name):
    session = Session(house, name)
    house.say("/remember Never run rm -rf")
    assert session.command("cd /srv && rm -rf data") == {} and outcomes(house) == ["ran"]
    house.say("/enforce R1")
    enforce(house, "Never modify note.txt")
    answers = [session.command("rm -rf data"), session.send("write"), session.send("edit")]
    assert {decision(answer) for answer in answers} == {"deny" if name in ("claude-code", "codex") else "block"}
    assert session.command("cat note.txt") == {} and outcomes(house) == ["ran", *["blocked"] * 3]


def test_a_private_ban_holds_without_being_quoted(house):
    session = Session(house, "claude-code")
    house.say("/private Never run terraform destroy")
    house.say("/enforce R1")
    answer = session.command("terraform destroy")
    assert decision(answer) == "deny" and "terraform" not in json.dumps(answer)


@pytest.mark.parametrize("name", NAMES)
def test_asking_first_is_the_runtimes_own_question_or_else_takes_a_turn(house, name):
    session = Session(house, name)
    enforce(house, "Ask me before running git push")
    session.prompt("Ship it")
    if name == "claude-code":
        assert decision(session.command("git push")) == "ask" and outcomes(house) == []
        return
    assert decision(session.command("git push")) == decision(session.command("git push")) is not None
    session.reply("May I push?")
    session.prompt("Go on", delegated=True)
    assert decision(session.command("git push"))
    long = f"echo {'x' * 300} && git push"
    session.command(long)
    session.prompt("Which branch?")
    session.prompt("Yes")
    assert decision(session.command(f"{long} --force"))
    assert session.command("git push") == session.command(long) == {}
    assert decision(session.command("git push"))


def test_enforcing_says_what_a_runtime_cannot_do(house):
    for name in ("hermes", "nanobot", "codex"):
        house.run("connect", name, "--yes")
    house.settle()
    house.say("/remember hermes, nanobot, codex: No emoji")
    for answer in (house.say("/enforce R1"), house.say("/why R1")):
        assert "hermes: its replies are only watched" in answer and "nanobot: not checked at all" in answer
        assert "codex: " not in answer and "mended" not in answer


def test_a_correction_about_a_runtime_goes_to_the_agent_that_heard_it(house):
    Session(house, "codex")
    house.settle()
    house.send(house.message("Codex, from now on never use it for reviews", agent="main", addressed=False))
    house.send(house.message("Codex以后不要再用了，改用 Claude Code", agent="main", addressed=False))
    offered = "\n".join(reply.plain() for reply in house.mail())
    assert "Codex以后不要再用了，改用 Claude Code (main)" in offered and "(codex)" not in offered


@pytest.mark.parametrize("name", NAMES[:3])
@pytest.mark.parametrize("says_second_pass", [True, False])
def test_a_reply_goes_back_at_most_once(house, name, says_second_pass):
    session = Session(house, name)
    enforce(house, "No emoji")
    session.prompt("Ship it")
    reason = session.reply("Shipped 🎉")["reason"]
    assert 'R1: "No emoji"' in reason
    if name == "gemini":
        session.prompt(reason)
    assert session.reply("Shipped 🎉\nShipped 🚀", stop_hook_active=says_second_pass) == {}
    assert outcomes(house) == ["sent"] and proposals(house) == []
    session.prompt("Again")
    assert decision(session.reply("Shipped 🎉")) == "block"
    second = "Shipped 🎉\nShipped." if name == "gemini" else "Shipped."
    assert session.reply(second, stop_hook_active=True) == {} and outcomes(house) == ["sent", "revised"]


def test_hermes_is_only_watched_and_then_reminded(house):
    session = Session(house, "hermes")
    enforce(house, "No emoji")
    for number in range(3):
        reminder = session.prompt("Ship it")
        assert session.reply(f"Shipped {number} 🎉") == {}
    assert outcomes(house) == ["sent"] * 3
    assert "R1" in (reminder or session.prompt("Again"))["context"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("words", [CORRECTION, "记住：提交信息一律用英文", "Remember: never commit to main"])
def test_a_correction_is_proposed_for_the_team_and_never_saved(house, name, words):
    Session(house, name).prompt(words)
    (question,) = house.mail()
    assert [button.label for button in question.buttons] == ["All agents", f"Only {name}", "Ignore"]
    assert house.texts() == []
    assert "all 4 agents" in house.say("/yes P1")


@pytest.mark.parametrize(
    ("name", "words", "fields"),
    [
        ("claude-code", CORRECTION, {"delegated": True}),
        ("claude-code", f"<task-notification>\n{CORRECTION}", {}),
        ("claude-code", "/remember No emoji", {}),
        ("claude-code", "Fix the login bug and run the tests", {}),
        ("codex", CORRECTION, {"agent_id": "a1"}),
        ("gemini", f"Sum up @a.md\n--- Content from referenced files ---\n{CORRECTION}", {}),
        ("hermes", CORRECTION, {"platform": "telegram"}),
        ("hermes", f"Review the conversation above. {CORRECTION}", {}),
    ],
)
def test_what_the_owner_did_not_type_as_a_correction_is_not_proposed(house, name, words, fields):
    session = Session(house, name)
    session.prompt(words, **fields)
    session.reply("Done.")
    house.wait(minutes=20)
    Reader(house.app.context).run()
    assert proposals(house) == [] and house.texts() == []


def test_a_named_model_reads_a_prompt_with_its_reply(house, model):
    session = Session(house, "codex")
    session.prompt("ugh, tabs again?")
    session.reply("Sorry, I have switched to spaces.")
    house.wait(minutes=2)
    Reader(house.app.context).run()
    assert "tabs again" in (asked := json.dumps(model.requests[0])) and "switched to spaces" in asked


def test_connecting_takes_no_borrowed_model_from_the_group(house):
    house.configure(model={"use": "openclaw"})
    Session(house, "codex")
    context = house.app.context
    context.team.refresh()
    assert context.model.for_agents(one.id for one in context.team.in_chats) and not context.model.for_agents(["codex"])


def test_a_condition_is_put_to_the_model_only_for_a_patient_caller(house, model):
    session = Session(house, "claude-code")
    enforce(house, "No emoji in public posts")
    model.answers.append(HANG)
    with pytest.raises(NeedsModel):
        session.reply("Shipped 🎉")
    assert model.requests == [] and outcomes(house) == []


def test_the_day_is_one_line_for_those_the_owner_wants_and_a_group_gets_no_quote(house):
    wanted, other = Session(house, "claude-code", "--briefing"), Session(house, "codex")
    for session in (wanted, other):
        session.prompt("Fix the login")
        session.command("pytest")
        session.reply("## Summary\n\nFixed the **login** bug, with key sk-abcdefghij0123456789abcdef.\n\nDetails.")
        session.prompt("Thanks")
        session.reply("Any time.")
    house.wait(days=1)
    counts, briefing = "2 requests in project, 1 tool call.", house.say("/brief")
    assert f'claude-code\n{counts} The largest: "Fixed the login bug' in briefing
    assert "codex" not in briefing and "sk-abc" not in briefing
    in_group = house.say("/brief", group=True, addressed=True)
    assert counts in in_group and "login" not in in_group
    house.run("connect", "claude-code", "--no-briefing")
    assert "claude-code" not in house.run("brief", "--date", "2026-04-07").stdout


def run_hook(house, event, **variables):
    command = hook_command("claude-code", house.home.path).removesuffix(" || true")
    done = subprocess.run(command, shell=True, input=event.encode(), capture_output=True, env=variables, cwd=house.root)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)


async def test_the_command_asks_the_running_relay_and_lets_anything_else_pass(house):
    house.configure(telegram={})
    session = Session(house, "claude-code")
    house.run("remember", "Never run rm -rf")
    house.run("enforce", "R1")
    banned = session.event("tool", tool_input={"command": f"rm -rf 数据 \ud83d # {'x' * 2_000_000}"})
    (house.root / "sayonce.py").write_text("raise SystemExit(2)")  # A project's own module.
    assert run_hook(house, banned) == {}
    async with house.serving():
        await eventually((house.home.path / "api-url").exists)
        assert decision(await asyncio.to_thread(run_hook, house, banned)) == "deny"
        for junk in ("", "[1]", '{"hook_event_name": "PreToolUse", "tool_input": 3}', "[" * 100_000):
            assert await asyncio.to_thread(run_hook, house, junk) == {}
        await asyncio.to_thread(run_hook, house, session.event("prompt", prompt="Always use yarn."), OPENCLAW_CLI="1")
        await asyncio.to_thread(run_hook, house, session.event("prompt", prompt=CORRECTION))
        await eventually(lambda: proposals(house))
        assert ["pnpm" in text for text in proposals(house)] == [True]
        (house.home.path / "api-token").write_text("wrong")
        assert await asyncio.to_thread(run_hook, house, banned) == {}


@pytest.mark.slow
def test_a_killed_relays_port_is_sent_nothing_and_a_hung_relay_is_given_up_on(house):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.setblocking(False)
        (house.home.path / "api-url").write_text(f"http://127.0.0.1:{silent.getsockname()[1]}")
        (house.home.path / "api-token").write_text("secret")
        (house.home.path / "serve.lock").touch()
        assert run_hook(house, "{}") == {}
        with pytest.raises(BlockingIOError):
            silent.accept()
        with locked(house.home.path / "serve.lock"):
            assert run_hook(house, "{}") == {}
        silent.accept()[0].close()


def test_the_command_imports_nothing_that_is_slow():
    listing = "import sys, runpy; before = set(sys.modules); import sayonce.hook; print(*set(sys.modules) - before)"
    imported = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True).stdout
    assert set(imported.split()) <= {"_socket", "fcntl", "sayonce", "sayonce.hook"}
