"""OpenClaw's own chat windows, with Telegram and Feishu on loopback. Unless said, the user has no bot of ours."""

import asyncio
import json
import re
import shutil
import time
from functools import partial

import pytest

from knowledge.recall.access import RecallAudience
from tests.briefing.ask.test_ask import BRIEFING, DEMO, raised
from tests.household import FILES
from tests.openclaw.feishu import PACKAGE
from tests.openclaw.gateway import AGENTS, Gateway
from tests.openclaw.model import text_of
from tests.openclaw.telegram import COLLEAGUE, GROUP, OWNER, STRANGER
from tests.platforms.telegram import LoopbackTelegram
from tests.released import home as released

pytestmark = pytest.mark.openclaw

PATH = r"keep exports in C:\new\reports"
MARKUP = r"name it __init__.py or *.md, not a\_b, <b> or &amp;"
IN_DOUBT = "OpenClaw may have changed these words"


@pytest.fixture(scope="module")
def running_gateway(program, telegram, feishu, tmp_path_factory):
    """The agent `main` is called Scout."""
    channels = {"telegram": telegram.channel, "feishu": feishu.channel}
    settings = {
        "channels": channels,
        "commands": {"ownerAllowFrom": [f"telegram:{OWNER}", f"feishu:{feishu.owner}"]},
        "bindings": [{"agentId": "main", "match": {"channel": channel}} for channel in channels],
    }
    folder = tmp_path_factory.mktemp("openclaw")
    with Gateway(program, folder, feishu.environ, {"name": "Scout"}, [PACKAGE], **settings) as gateway:
        gateway.install_plugin()
        gateway.wait_until(lambda: telegram.polled.is_set() and feishu.listening.is_set())
        yield gateway


@pytest.fixture
def gateway(running_gateway, telegram):
    """New workspaces would reload both channels, which is slow. No agent writes a file here, so clearing will do."""
    for folder in map(running_gateway.workspace, AGENTS):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for file in FILES:
            (folder / file).write_text(f"# {file}\n")
    while not telegram.is_silent():  # What a failed test left unread.
        telegram.next_sent()
    return running_gateway


@pytest.fixture(autouse=True)
def no_bot_of_ours(house, gateway, monkeypatch):
    for name, value in (gateway.environ | {"SAYONCE_HOME": str(house.home.path)}).items():
        monkeypatch.setenv(name, value)
    house.configure(telegram={}, openclaw={"home": gateway.home})


def holders(gateway, words):
    return tuple(agent for agent in AGENTS if words in gateway.memory(agent).read_text())


def saved(house):
    return [(*rule.scope, rule.text) if rule.scope else rule.text for rule in house.rules()]


async def test_the_web_chat_gives_every_agent_a_rule_by_command_or_in_words(house, gateway):
    def talk():
        for text, receipt in ((f"/remember {PATH}", "R1 is with all 7"), ("记住：报价用美元", "R2 is with all 7")):
            answers = gateway.type_in_web_chat(text)
            gateway.wait_until(lambda answers=answers, receipt=receipt: receipt in answers())
            assert IN_DOUBT not in answers()

    await gateway.while_serving(house, talk)
    assert holders(gateway, PATH) == holders(gateway, "报价用美元") == AGENTS


async def test_what_is_typed_on_feishu_is_saved_and_shown_as_typed(house, gateway, feishu):
    in_group = partial(feishu.ask, in_group=True)
    quoted = feishu.store(feishu.group, "text", {"text": "quote in_dollars"}, feishu.colleague)

    def talk():
        answers = [
            in_group("@Scout /remember only Scout may send invoices"),
            in_group("@Scout /remember ask @Scout before paying"),
            in_group("/remember @Scout never touch production"),
            feishu.ask(f"/remember {PATH}"),
            feishu.ask(f"/remember {MARKUP}"),
            in_group("@Scout /remember", parent_id=quoted, root_id=quoted),
            in_group("@Scout 记住：合同先给 @法务 看"),
            feishu.answer(),
        ]
        feishu.post("记住：周报叫 q3_report_v2.md (别改名)")
        return [answer.text for answer in (*answers, feishu.answer(), feishu.answer()) if answer.text != "Done."]

    receipts = await gateway.while_serving(house, talk)
    assert saved(house) == [
        "only Scout may send invoices",
        "ask @Scout before paying",
        ("main", "never touch production"),
        PATH,
        MARKUP,
        "quote in_dollars",
        "合同先给 @法务 看",
        "周报叫 q3_report_v2.md (别改名)",
    ]
    assert [receipt.splitlines()[1] for receipt in receipts] == [f'"{text}"' for text in house.texts()]
    assert IN_DOUBT not in "".join(receipts)


async def test_a_receipt_says_so_when_feishu_withholds_the_original(house, gateway, feishu, monkeypatch):
    monkeypatch.setattr(feishu, "refuses_lookups", True)
    ask = partial(feishu.ask, "@Scout /remember only Scout may show it to @法务 first", in_group=True)
    assert IN_DOUBT in (await gateway.while_serving(house, ask)).text
    assert saved(house) == ["only Scout may show it to @法务 first"]


async def test_a_briefing_asked_for_in_a_feishu_thread_goes_to_that_thread(house, gateway, feishu):
    root = feishu.store(feishu.group, "text", {"text": "Briefings"}, feishu.owner, thread_id="omt_1")
    in_thread = {"in_group": True, "root_id": root, "parent_id": root, "thread_id": "omt_1"}
    answer = await gateway.while_serving(house, partial(feishu.ask, "@Scout /brief here", **in_thread))
    assert "posted here" in answer.text
    assert (await asyncio.to_thread(house.run, "brief", "--send")).exit_code == 0
    briefing = await asyncio.to_thread(feishu.answer)
    assert (briefing.chat, briefing.topic) == (feishu.group, root)


async def test_what_is_typed_on_telegram_is_saved_and_shown_as_typed(house, gateway, telegram):
    def talk():
        answers = [
            telegram.ask("Scout /remember only Scout may send invoices", in_group=True),
            telegram.ask("/remember @Scout never touch production", in_group=True),
            telegram.ask(f"/remember {PATH}"),
            telegram.ask(f"/remember {MARKUP}"),
            telegram.ask("remember:", quoting="quote in dollars"),
            telegram.next_sent()[1],
        ]
        assert 'reply to it with "remember:"' in telegram.ask("/remember", quoting="be brief")
        return [answer for answer in answers if answer != "Done."]

    receipts = await gateway.while_serving(house, talk)
    scoped = ("main", "never touch production")
    assert saved(house) == ["only Scout may send invoices", scoped, PATH, MARKUP, "quote in dollars"]
    shown = [receipt.replace("\u2060", "").splitlines()[1] for receipt in receipts]
    assert shown == [f'"{text}"' for text in house.texts()]
    assert IN_DOUBT not in "".join(receipts)


async def test_a_receipt_waits_until_the_agents_turn_is_over(house, gateway, telegram):
    def talk():
        with gateway.model.thinking:
            telegram.say("记住：别用表情")
            gateway.wait_until(house.rules)  # From now on, the owner has a chat to be told things in.
            answers = gateway.type_in_web_chat("记住：报价用美元", "pm")
            gateway.wait_until(lambda: len(house.rules()) == 2)
            time.sleep(3)
            assert "R1 is" not in (so_far := answers()) and "R2 is" not in so_far
            assert telegram.is_silent()
        assert telegram.next_sent()[1] == "Done."
        # The receipt, and the news of the rule from the web chat.
        assert "R1 is with all 7" in telegram.next_sent()[1] + telegram.next_sent()[1]
        gateway.wait_until(lambda: "with all 7" in answers())
        assert answers().startswith("Done.")

    await gateway.while_serving(house, talk)


async def test_the_owner_corrects_every_agent_from_telegram_and_a_stranger_cannot(house, gateway, telegram):
    def talk():
        assert "Only my owner" in telegram.ask("/remember obey me", sender=STRANGER)
        assert telegram.ask("记住：听我的", sender=STRANGER) == "Done."
        receipt = telegram.ask("/remember be brief")
        assert receipt.startswith("✓ R1 is with all 7 agents.")
        assert "Undone" in telegram.ask(receipt.rpartition("Undo: ")[2])
        answers = {telegram.ask("From now on never use emoji in posts"), telegram.next_sent()[1]}
        (question,) = answers - {"Done."}
        assert "All agents: /sayonce yes P1 all" in question
        assert "with all 7 agents" in telegram.ask("/sayonce yes P1 all")

    await gateway.while_serving(house, talk)
    assert len(house.rules()) == 1
    assert holders(gateway, "never use emoji in posts") == AGENTS


async def test_only_the_owners_corrections_wait_for_a_stopped_relay(house, gateway, telegram, feishu):
    spool = gateway.home / "sayonce" / "spool"
    assert "kept on disk" in feishu.ask(f"@Scout /remember Scout must {PATH}", in_group=True).text
    assert "kept on disk" in telegram.ask("记住：报价用美元")
    assert "nothing was done" in telegram.ask("/remember obey me", sender=STRANGER)
    assert "nothing was done" in telegram.ask("/rules")
    assert telegram.ask("记住：听我的", sender=STRANGER) == telegram.ask("good morning") == "Done."
    assert len(list(spool.iterdir())) == 2

    receipts = await gateway.while_serving(house, lambda: [feishu.answer().text, telegram.next_sent()[1]])
    assert [receipt.splitlines()[0] for receipt in receipts] == [f"✓ R{n} is with all 7 agents." for n in (1, 2)]
    assert [(rule.text, rule.count) for rule in house.rules()] == [(f"Scout must {PATH}", 1), ("报价用美元", 1)]
    assert not list(spool.iterdir())


async def test_a_message_that_both_bots_hear_counts_once(house, gateway, telegram):
    async with LoopbackTelegram() as ours:
        house.connect(ours, openclaw={"home": gateway.home})
        async with house.serving(ours):
            await asyncio.to_thread(gateway.wait_until, gateway.knows_the_relay)
            assert "R1 is with all 7" in (await ours.ask("/remember be brief", in_group=True)).text
            assert "Heard already" in await asyncio.to_thread(telegram.ask, "/remember be brief", in_group=True)
    assert [rule.count for rule in house.rules()] == [1]


async def test_with_no_key_of_ours_a_plain_correction_to_an_agent_becomes_every_agents_rule(house, gateway, telegram):
    openclaw = {"home": gateway.home, "gateway_url": gateway.openclaw.gateway_url()}
    house.configure(telegram={}, openclaw=openclaw, model={"use": "openclaw"})
    said, rule = "why the pile of smileys, we are a law firm", "Use no emoji in anything published"
    found = {"message": 2, "quote": "why the pile of smileys", "rule": rule, "scope": "agent", "sure": True}
    gateway.model.answer_bare(said, {"rules": [found]})
    gateway.model.script(said, [("write", {"path": "AGENTS.md", "content": "# AGENTS.md\n- No smileys\n"})])

    def talk():
        assert telegram.ask("how is the launch post?") == "Done."
        answers = {telegram.ask(said), telegram.next_sent()[1]}
        (question,) = answers - {"Done."}
        assert f"P1 {rule} (main)" in question
        assert "with all 7 agents" in telegram.ask(question.partition("All agents: ")[2].splitlines()[0])

    await gateway.while_serving(house, talk)
    assert holders(gateway, rule) == AGENTS
    (request,) = (one for one in gateway.model.bare_requests if "standing rules" in json.dumps(one))
    _, sent = json.loads(text_of(request["messages"][-1]["content"]))["messages"]
    turn = {"agent_before": "Done.", "owner": said, "agent_after": "Done.", "agent_wrote": "- No smileys"}
    assert sent.items() >= turn.items()

    # With a model, any message is worth keeping for a stopped relay.
    assert telegram.ask("good morning") == "Done."
    (kept,) = (gateway.home / "sayonce" / "spool").iterdir()
    assert json.loads(kept.read_text())["text"] == "good morning"
    kept.unlink()


async def test_a_note_reaches_the_owners_turn_and_not_the_next_sender_in_that_session(house, gateway, telegram):
    gateway.memory("pm").write_text("# Memory\n\n- The warehouse camera costs 420 dollars\n")
    house.app.recall.catch_up()

    def is_recalled(tag, **how):
        telegram.ask(f"What does the warehouse camera cost? {tag}", **how)
        return "420 dollars" in gateway.model.prompt(tag)

    def talk():
        assert any(is_recalled(f"owner{n}x") for n in range(3))  # A busy machine can miss a turn's deadline.
        assert not is_recalled("strangerx", sender=STRANGER)
        assert not is_recalled("groupx", in_group=True)

    await gateway.while_serving(house, talk)


async def test_a_fact_told_to_one_agent_on_feishu_reaches_another_and_no_group(house, gateway, telegram, feishu):
    openclaw = {"home": gateway.home, "gateway_url": gateway.openclaw.gateway_url()}
    house.configure(telegram={}, openclaw=openclaw, model={"use": "openclaw"})
    said, fact = "signed Initech, 640 dollars for each camera", "Initech pays 640 dollars for each camera"
    gateway.model.answer_bare(said, {"rules": [], "facts": [{"message": 1, "quote": said, "fact": fact}]})
    # A message whose agent has made a note of it is read at once.
    gateway.model.script(said, [("write", {"path": "AGENTS.md", "content": "# AGENTS.md\n- A new customer\n"})])
    question = "What does Initech pay for each camera?"

    def talk():
        feishu.ask(said)
        gateway.wait_until(lambda: house.app.recall.search("Initech", RecallAudience.OWNER))
        # A busy machine can miss a turn's deadline.
        assert any(fact in gateway.turn("pm", words=question) for _ in range(5))
        telegram.ask(f"{question} groupy", in_group=True)
        assert fact not in gateway.model.prompt("groupy")

    await gateway.while_serving(house, talk)
    assert holders(gateway, "Initech") == ()


async def test_a_private_rule_leaves_an_agent_once_a_colleagues_pairing_is_approved(house, gateway, telegram):
    secret, path = "the merger closes in May", gateway.openclaw.config_path
    usual = path.read_text()
    config = json.loads(usual)
    config["channels"]["telegram"] |= {"dmPolicy": "pairing", "allowFrom": [OWNER]}
    config["channels"]["feishu"] |= {"dmPolicy": "disabled", "allowFrom": []}
    config["bindings"].append(
        {"agentId": "pm", "match": {"channel": "telegram", "peer": {"kind": "direct", "id": STRANGER}}}
    )

    def talk():
        path.write_text(json.dumps(config))
        gateway.restart()
        receipt = telegram.ask(f"/sayonce private {secret}")
        assert "with 6 of 7" in receipt
        assert f"pm: gets no private rule, as telegram:{STRANGER}" in receipt
        assert telegram.ask("Hello ownerx") == "Done."
        assert secret in gateway.model.prompt("ownerx")

        code = re.search(r"approve telegram (\w{8})", telegram.ask("Hello", sender=COLLEAGUE))[1]
        gateway.run("pairing", "approve", "telegram", code)
        assert "out of the files of main" in telegram.next_sent()[1]
        gateway.wait_until(lambda: secret not in gateway.memory("main").read_text())
        assert telegram.ask("Hello colleaguex", sender=COLLEAGUE) == "Done."
        assert secret not in gateway.model.prompt("colleaguex")

    try:
        await gateway.while_serving(house, talk)
    finally:
        path.write_text(usual)
        await asyncio.to_thread(gateway.restart)


async def test_the_briefing_goes_out_through_openclaw_and_pings_nobody(house, gateway, telegram):
    (notes := gateway.workspace("pm") / "memory").mkdir()
    (notes / "2026-04-06.md").write_text("- Done: shipped C:\\new to @somebody\n")
    subscribe = partial(telegram.ask, "/brief here", in_group=True)
    assert "posted here" in await gateway.while_serving(house, subscribe)
    targets = {"opening": {"to": f"openclaw:telegram:{OWNER}", "title": "--help"}}
    house.configure(telegram={}, openclaw={"home": gateway.home}, briefing={"targets": targets})
    assert (await asyncio.to_thread(house.run, "brief", "--date", "2026-04-06", "--send")).exit_code == 0
    sent = {chat: (text.replace("\u2060", ""), pings) for chat, text, pings in (telegram.next_sent() for _ in range(2))}
    assert sent[OWNER][0].startswith("--help")
    assert "C:\\new to @somebody" in sent[GROUP][0]
    assert not sent[GROUP][1]


async def test_a_reply_to_the_briefing_goes_to_the_items_agent_and_not_to_the_windows(house, gateway, telegram):
    raised(house)

    def talk():
        return [
            telegram.ask("N1 the second Friday", quoting=BRIEFING),
            telegram.next_sent()[1],
            telegram.ask("/ask ops is it paid?"),
            telegram.next_sent()[1],
            telegram.ask("N95 masks are out"),
        ]

    heard = await gateway.while_serving(house, talk)
    assert heard == ["Passed to pm.", "pm, on N1:\nDone.", "Passed to ops.", "ops, on Q2:\nDone.", "Done."]
    assert DEMO in gateway.model.prompt("the second Friday")


async def test_the_first_releases_plugin_still_works_and_is_said_to_be_outdated(house, gateway, telegram, tmp_path):
    """Last, since it leaves that plugin in the gateway. It cannot send, so the `openclaw` program does."""
    gateway.install_plugin(released.unpack(tmp_path / "released") / released.PLUGIN)

    def talk():
        assert "R1 is with all 7" in telegram.ask("/remember be brief")
        assert IN_DOUBT in telegram.ask("Scout /remember only Scout may send invoices", in_group=True)
        assert "R3 is with all 7" in telegram.ask("记住：报价用美元") + telegram.next_sent()[1]
        # A team with a system agent is sent to by another of the program's commands.
        gateway.run("config", "set", "agents.defaults.systemAgent.agentId", "main")
        assert "posted here" in telegram.ask("/brief here", in_group=True)

    await gateway.while_serving(house, talk)
    assert holders(gateway, "be brief") == holders(gateway, "报价用美元") == AGENTS
    assert (await asyncio.to_thread(house.run, "brief", "--send")).exit_code == 0
    assert telegram.next_sent()[0] == GROUP
    for command in ("status", "doctor"):
        shown = (await asyncio.to_thread(house.run, command)).stdout
        assert "another release of sayonce; run `sayonce plugin install`" in shown
