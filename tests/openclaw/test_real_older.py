"""A smoke test of the plugin on an older OpenClaw."""

import asyncio
from datetime import UTC, datetime

import pytest

from relay.agents.openclaw.plugin import Trust
from relay.agents.openclaw.plugin_install import plugin_installed
from relay.base.model import ModelUnavailable
from tests.openclaw.gateway import AGENTS, Gateway
from tests.openclaw.telegram import GROUP, OWNER, AgentsTelegram
from tests.openclaw.test_real_model import Word, asked, borrow, check_each_agent_gets_its_own

pytestmark = pytest.mark.openclaw

RULE = r"only Scout may write to C:\new"
MIXED_LINE_ENDS = "- a\n- b\n- c\n- pasted\r\n- d\n"


@pytest.fixture
def telegram():
    with AgentsTelegram() as telegram:
        yield telegram


@pytest.fixture
def gateway(older_program, telegram, tmp_path_factory):
    settings = {
        "channels": {"telegram": telegram.channel | {"dmPolicy": "allowlist", "allowFrom": [OWNER]}},
        "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
        "bindings": [{"agentId": "main", "match": {"channel": "telegram"}}],
    }
    with Gateway(older_program, tmp_path_factory.mktemp("openclaw"), identity={"name": "Scout"}, **settings) as gateway:
        yield gateway


async def test_the_plugin_is_installed_takes_rules_sends_the_briefing_and_leaves(house, gateway, telegram, monkeypatch):
    for name, value in gateway.environ.items():
        monkeypatch.setenv(name, value)
    house.now = datetime.now(UTC)
    # A zone in which it is about noon, so that the day cannot end meanwhile.
    house.configure(telegram={}, openclaw={"home": gateway.home}, timezone=f"Etc/GMT{house.now.hour - 12:+d}")
    gateway.agent_writes("main", "# Memory\n\nThe client likes tea.\n")
    gateway.agent_writes("algo", f"# Memory\n\n{MIXED_LINE_ENDS}")
    for agent in AGENTS:
        gateway.workspace(agent).mkdir(parents=True, exist_ok=True)
        (gateway.workspace(agent) / "SOUL.md").write_text("Be kind.\n")
    installed = house.run("plugin", "install", "--yes")
    assert (installed.exit_code, "`openclaw gateway restart`" in installed.stdout) == (0, True), installed.output
    gateway.restart()

    def talk():
        assert "R1 is with all 7" in telegram.ask(f"Scout /remember {RULE}", in_group=True)
        assert telegram.ask("记住：报价用美元") == "Done."
        assert "R2 is with all 7" in telegram.next_sent()[1]
        assert "posted here" in telegram.ask("/brief here", in_group=True)
        answers = gateway.type_in_web_chat("记住：别用表情")
        gateway.wait_until(lambda: "R3 is with all 7" in answers())

    await gateway.while_serving(house, talk)
    assert house.texts() == [RULE, "报价用美元", "别用表情"]
    assert "likes tea" in gateway.turn("main")
    assert gateway.memory("algo").read_bytes().endswith(MIXED_LINE_ENDS.encode())
    gateway.agent_edits("main", "likes tea", "likes green tea")
    receipt = (await asyncio.to_thread(house.run, "remember", "--private", "I am job hunting")).stdout
    groups_load_memory = gateway.release < (2026, 8)
    assert ("main: gets no private rule" in receipt) is groups_load_memory, receipt
    in_group, in_private = gateway.group_turn("main"), gateway.turn("main")
    assert ("green tea" in in_group, "job hunting" in in_group) == (groups_load_memory, False)
    assert ("green tea" in in_private, "job hunting" in in_private) == (True, not groups_load_memory)
    assert all(RULE in gateway.memory(agent).read_text() for agent in AGENTS)
    assert RULE in gateway.light_turn("pm")
    assert (doctor := await asyncio.to_thread(house.run, "doctor")).exit_code == 0, doctor.stdout
    notes = ["MEMORY.md", "SOUL.md", "memory/gone.md"]
    assert gateway.plugin.distrusted("main", gateway.workspace("main"), notes) == set()
    gateway.agent_writes("ops", "# Memory\n")
    gateway.memory("ops").write_text("# Changed from outside\n")
    gateway.agent_edits("ops", "Changed", "Edited")
    assert gateway.plugin.distrusted("ops", gateway.workspace("ops"), notes) == {"MEMORY.md"}
    advice = " ".join((await asyncio.to_thread(house.run, "doctor")).stdout.split())
    assert ("differs from what the agent last wrote" if groups_load_memory else "no way yet") in advice
    gateway.memory("algo").unlink()  # OpenClaw's record outlives the file.
    assert gateway.plugin.replace("algo", gateway.workspace("algo"), None, b"") is not Trust.TRUSTED
    assert not house.app.job_runner.run("journal", (day := house.app.job_runner.today(),)).failures
    assert "1 run succeeded" in (gateway.workspace("pm") / f"memory/{day}.md").read_text()
    assert (await asyncio.to_thread(house.run, "brief", "--send")).exit_code == 0
    while telegram.next_sent()[0] != GROUP:  # The owner was told of the rule from the web chat.
        pass

    result = await asyncio.to_thread(house.run, "uninstall", "--yes")
    assert (result.exit_code, plugin_installed(gateway.openclaw)) == (0, False), result.output
    assert "green tea" in gateway.turn("main")


async def test_an_older_release_watches_and_enforces_without_a_restart(house, gateway, telegram, monkeypatch):
    for name, value in gateway.environ.items():
        monkeypatch.setenv(name, value)
    house.now = datetime.now(UTC)
    house.configure(telegram={}, openclaw={"home": gateway.home})
    (folder := gateway.workspace("main") / "drafts").mkdir(parents=True)
    gateway.install_plugin()
    for arguments in (("remember", "No emoji"), ("remember", "Never run rm -rf"), ("enforce", "R1"), ("enforce", "R2")):
        house.run(*arguments)
    gateway.model.script("blockedx", [("exec", {"command": f"rm -rf {folder}"}), "Left alone."])
    gateway.model.script("revisedx", ["A draft 🔥", "A draft, revised"])
    gateway.model.script("mendedx", [("exec", {"command": "true"}), "After work 🔥"])

    def outcomes():
        return sorted(one["outcome"] for one in house.run_json("breaches"))

    def talk():
        gateway.wait_for_reply_hooks(True)
        for tag, answer in (("blockedx", "Left alone."), ("revisedx", "A draft, revised"), ("mendedx", "After work")):
            telegram.say(tag)
            assert telegram.next_with(answer[:5]) == answer
        gateway.wait_until(lambda: outcomes() == ["blocked", "mended", "revised"])
        house.run("enforce", "R1", "off")
        gateway.wait_for_reply_hooks(False)

    await gateway.while_serving(house, talk)
    assert folder.exists()


def test_an_older_release_lends_the_default_agents_model_and_the_others_once_allowed(house, older_program, tmp_path):
    with Gateway(older_program, tmp_path / "older") as gateway:
        gateway.install_plugin()
        gateway.reset(ops={"model": "stub/other"})
        model = borrow(house, gateway)
        gateway.model.answer_bare("unbound", {"word": "yes"})
        assert model.answer("Say a word.", "unbound", Word).word == "yes"
        gateway.model.answer_bare("will-fail", 401)
        with pytest.raises(ModelUnavailable, match="provider gave no answer"):
            model.answer("Say a word.", "will-fail", Word)
        with pytest.raises(ModelUnavailable, match="allowAgentIdOverride true") as refusal:
            model.for_agents(["ops"]).answer("Say a word.", "kept-local", Word)
        assert not asked(gateway, "kept-local")
        gateway.run(*str(refusal.value).split("`")[1].split()[1:])
        gateway.wait_until(lambda: "model_unavailable" not in house.run("doctor", "--json").stdout)
        check_each_agent_gets_its_own(model, gateway)
