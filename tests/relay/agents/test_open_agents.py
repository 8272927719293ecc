"""Private rules stay away from agents that someone else can talk to in private."""

import json
import sqlite3
from contextlib import closing
from itertools import product

import pytest

from knowledge.recall.access import RecallAudience
from relay.messaging.owners import Owners
from relay.sync.distilled.entry import DistilledEntry, Topic
from relay.sync.distilled.store import DistilledEntries
from tests.household import AGENTS, COLLEAGUE, OWNER

SECRET = "the merger closes in May"
PUBLIC = {"dmPolicy": "open", "allowFrom": ["*"]}
# As OpenClaw 2026.9.6 makes it. test_real_channel.py reads one that it did make.
PAIRINGS = (
    "CREATE TABLE IF NOT EXISTS channel_pairing_allow_entries (channel_key TEXT, account_id TEXT, entry TEXT, "
    "sort_order INTEGER, updated_at INTEGER)"
)


def bind(agent, channel="telegram", peer=None, kind="direct", **match):
    return {
        "agentId": agent,
        "match": {"channel": channel, **match} | ({"peer": {"kind": kind, "id": peer}} if peer else {}),
    }


def set_up(house, *bindings, agents=None, defaults=None, owners=(), other=(), **channels):
    roster = {"ownership": "explicit", "entries": {agent: {} for agent in AGENTS} | (agents or {})}
    config = {
        "meta": {"lastTouchedVersion": "2026.7.1"},  # So that MEMORY.md needs no plugin.
        "agents": roster | {"defaults": defaults or {}},
        "bindings": bindings,
        "channels": channels,
        "commands": {"ownerAllowFrom": owners},
    }
    (house.openclaw / "openclaw.json").write_text(json.dumps(config | dict(other)))


def approve(house, channel, sender, account="default"):
    (house.openclaw / "state").mkdir(exist_ok=True)
    with closing(sqlite3.connect(house.openclaw / "state/openclaw.sqlite")) as db, db:
        db.execute("PRAGMA journal_mode=WAL")
        db.execute(PAIRINGS)
        db.execute("INSERT INTO channel_pairing_allow_entries VALUES (?, ?, ?, 0, 0)", [channel, account, sender])


def open_ones(house):
    return [agent.id for agent in house.app.context.team.refresh() if agent.open_to_others]


def only(*senders):
    return {"dmPolicy": "allowlist", "allowFrom": senders}


CURRENT = {"meta": {"lastTouchedVersion": "2026.8.1"}}
MAIN, FEISHU = bind("main"), bind("main", "feishu")
SYSTEM_AGENT = {"systemAgent": {"agentId": "ops"}}
TWO_BOTS = [bind("main", "feishu", accountId="a"), bind("pm", "feishu", accountId="B")]
DYNAMIC = {"agents": {"feishu-ou_x": {}}, "defaults": SYSTEM_AGENT}
CASES = {
    "the owner alone": ([MAIN], {"telegram": only(f"tg:{OWNER}", int(OWNER), "@owner", "owner")}, []),
    "a colleague too": ([MAIN], {"telegram": only(OWNER, COLLEAGUE)}, ["main"]),
    "a colleague alone": ([MAIN], {"telegram": only(COLLEAGUE)}, ["main"]),
    "OpenClaw's owner": ([MAIN], {"telegram": only(OWNER, COLLEAGUE), "owners": [f"telegram:{COLLEAGUE}"]}, []),
    "an owner of any channel": ([MAIN], {"telegram": only(OWNER, COLLEAGUE), "owners": [int(COLLEAGUE)]}, []),
    "a wildcard owns nothing": ([MAIN], {"telegram": PUBLIC, "owners": ["*", "telegram:*"]}, ["main"]),
    "a wildcard under pairing": ([MAIN], {"telegram": {"allowFrom": ["*"]}}, ["main"]),
    "open, but narrowed": ([MAIN], {"telegram": {"dmPolicy": "open", "allowFrom": [OWNER]}}, []),
    "switched off": ([MAIN], {"telegram": PUBLIC | {"enabled": False}}, []),
    "no direct chats": ([bind("pm", peer=COLLEAGUE)], {"telegram": {"dmPolicy": "disabled"}}, []),
    "nobody has paired": ([MAIN], {"telegram": {}}, []),
    "bound to a colleague": ([MAIN, bind("pm", peer=COLLEAGUE)], {"telegram": only(OWNER, COLLEAGUE)}, ["pm"]),
    "bound before pairing": ([bind("pm", "feishu", "ou_x", "dm", accountId="work")], {}, ["pm"]),
    "bound but not let in": ([MAIN, bind("pm", peer=COLLEAGUE)], {"telegram": only(OWNER)}, []),
    "the owner's own agent": ([MAIN, bind("pm", peer=OWNER)], {"telegram": PUBLIC}, ["main"]),
    "every direct chat": ([MAIN, bind("pm", peer="*")], {"telegram": PUBLIC}, ["pm"]),
    "groups only": ([bind("pm", peer="-5", kind="group"), bind("ops", guildId="1")], {"telegram": PUBLIC}, []),
    "the default agent": ([], {"telegram": PUBLIC, "defaults": SYSTEM_AGENT}, ["ops"]),
    "an account before its channel": (
        [bind("main", accountId="*"), bind("pm", accountId="shop")],
        {"telegram": only(OWNER) | {"accounts": {"mine": {}, "shop": PUBLIC}}},
        ["pm"],
    ),
    "a bot beside the accounts": (
        [MAIN, bind("pm", accountId="mine")],
        {"telegram": PUBLIC | {"botToken": "1:x", "accounts": {"mine": only(OWNER)}}},
        ["main"],
    ),
    "one id, and no owner known": ([FEISHU], {"feishu": only("ou_me")}, []),
    "bound to that one id": ([bind("pm", "feishu", "ou_me")], {"feishu": only("user:ou_me")}, ["pm"]),
    "bound to the owner": ([bind("pm", "feishu", "ou_me")], {"feishu": only("ou_me"), "owners": ["ou_me"]}, []),
    "an owner with no channel before the id": ([FEISHU], {"feishu": only("ou_x"), "owners": ["ou_me"]}, ["main"]),
    "WeCom as it comes": ([bind("pm", "wecom")], {"wecom": {"botId": "1"}}, ["pm"]),
    "its plugin is off": (
        [FEISHU],
        {"feishu": PUBLIC, "other": {"plugins": {"entries": {"feishu": {"enabled": False}}}}},
        [],
    ),
    "two ids, and no owner known": ([FEISHU], {"feishu": only("ou_me", "ou_x")}, ["main"]),
    "one id that is not the owner's": ([FEISHU], {"feishu": only("ou_x"), "owners": ["feishu:ou_me"]}, ["main"]),
    "one person, with an id for each app": (
        TWO_BOTS,
        {"feishu": {"accounts": {"a": only("ou_1"), "b": only("ou_2")}}, "owners": ["feishu:ou_1"]},
        [],
    ),
    "two people, where ids are global": (
        [bind("main", "discord", accountId="a"), bind("pm", "discord", accountId="b")],
        {"discord": {"accounts": {"a": only("5"), "b": only("6")}}, "owners": ["discord:<@5>"]},
        ["pm"],
    ),
    "one phone, written twice": ([bind("main", "whatsapp")], {"whatsapp": only("+1 555 0100", "15550100")}, []),
    "the older keys": ([bind("pm", "discord")], {"discord": {"dm": {"policy": "open", "allowFrom": ["*"]}}}, ["pm"]),
    "open unless set": ([bind("pm", "qqbot")], {"qqbot": {"appId": "1"}}, ["pm"]),
    "a Slack team": ([bind("pm", "slack", teamId="T1"), bind("main", "slack")], {"slack": PUBLIC}, ["main", "pm"]),
    "an access group": (
        [MAIN],
        {"telegram": only("accessGroup:us"), "other": {"accessGroups": {"us": {"members": {"telegram": [OWNER]}}}}},
        [],
    ),
    "a variable": ([MAIN], {"telegram": only("${ME}"), "other": {"env": {"ME": OWNER}}}, []),
    "a broadcast": (
        [MAIN],
        {"telegram": PUBLIC, "other": {"broadcast": {"telegram:7": ["pm"], "telegram:-7": ["ops"]}}},
        ["main", "pm"],
    ),
    "an agent for each user": (
        [bind("feishu-ou_x", "feishu", "ou_x", accountId="default")],
        {"feishu": PUBLIC | {"dynamicAgentCreation": {"enabled": True}}, **DYNAMIC},
        ["feishu-ou_x"],
    ),
    "only so many of those": (
        [],
        {"feishu": PUBLIC | {"dynamicAgentCreation": {"enabled": True, "maxAgents": 1}}, **DYNAMIC},
        ["ops", "feishu-ou_x"],
    ),
    "half an emoji": ([bind("pm", accountId="*")], {"telegram": {"accounts": {"\ud83d": PUBLIC}}}, ["pm"]),
    "nonsense": ([7, {"match": []}, {"match": {"peer": 3}}], {"telegram": {"accounts": 1, "allowFrom": 2}, "x": 0}, []),
}


@pytest.mark.parametrize(("bindings", "settings", "wanted"), CASES.values(), ids=CASES)
def test_who_can_talk_to_an_agent_in_private(house, bindings, settings, wanted):
    set_up(house, *bindings, **settings | {"other": CURRENT | settings.get("other", {})})
    assert open_ones(house) == wanted


@pytest.mark.parametrize(
    ("agents", "wanted"), [({}, "main"), ({"list": [{"id": "pm"}, {"id": "ops", "default": True}]}, "ops")]
)
def test_with_no_binding_the_default_agent_answers(house, agents, wanted):
    (house.openclaw / "openclaw.json").write_text(json.dumps({"agents": agents, "channels": {"telegram": PUBLIC}}))
    assert open_ones(house) == [wanted]


GROUPS = only(OWNER) | {"groups": {"-5": {}}}
IN_GROUPS = {
    "no group is listed": ([MAIN], {"telegram": only(OWNER)}, []),
    "one is": ([MAIN], {"telegram": GROUPS}, ["main"]),
    "groups are off": ([MAIN], {"telegram": GROUPS | {"groupPolicy": "disabled"}}, []),
    "the bot is off": ([MAIN], {"telegram": GROUPS | {"enabled": False}}, []),
    "any group": ([MAIN], {"telegram": {"dmPolicy": "disabled", "groupPolicy": "open"}}, ["main"]),
    "an agent for a group": ([MAIN, bind("pm", peer="-5", kind="group")], {"telegram": GROUPS}, ["main", "pm"]),
    "the owner's own agent": ([MAIN, bind("pm", peer=OWNER)], {"telegram": GROUPS}, ["main"]),
    "a guild": ([bind("pm", "discord", guildId="1")], {"discord": {"guilds": {"1": {}}}}, ["pm"]),
    "an agent for a topic": (
        [MAIN],
        {"telegram": only(OWNER) | {"groups": {"-5": {"topics": {"3": {"agentId": "PM"}}}}}},
        ["main", "pm"],
    ),
    "off but for one": (
        [MAIN],
        {"telegram": {"groupPolicy": "disabled", "groups": {"-5": {"groupPolicy": "open"}}}},
        ["main"],
    ),
    "WhatsApp as it comes": ([bind("pm", "whatsapp")], {"whatsapp": only("+15550100")}, ["pm"]),
    "group direct messages": ([bind("pm", "discord")], {"discord": {"dm": {"groupEnabled": True}}}, ["pm"]),
    "Feishu's other word for open": ([FEISHU], {"feishu": {"groupPolicy": "allowall"}}, ["main"]),
    "one bot of two": (
        [bind("main", accountId="mine"), bind("pm", accountId="shop")],
        {"telegram": only(OWNER) | {"accounts": {"mine": {}, "shop": GROUPS}}},
        ["pm"],
    ),
}


@pytest.mark.parametrize(("bindings", "settings", "wanted"), IN_GROUPS.values(), ids=IN_GROUPS)
def test_an_agent_in_a_group_is_open_only_on_a_release_that_loads_memory_there(house, bindings, settings, wanted):
    set_up(house, *bindings, **settings)
    assert open_ones(house) == wanted
    set_up(house, *bindings, **settings, other=CURRENT)
    assert open_ones(house) == []


def test_the_receipt_why_and_doctor_name_the_agent_that_is_left_out(house):
    set_up(house, MAIN, bind("pm", peer=COLLEAGUE), telegram=only(OWNER, COLLEAGUE))
    receipt = house.say(f"/private {SECRET}")
    assert receipt.startswith("✓ R1 is with 6 of 7 agents, for private chats only.")
    assert "follows by itself" not in receipt
    why, doctor = house.say("/why R1"), house.run("doctor").stdout
    assert "with 6 of 7" in why
    for said in (receipt, why, " ".join(doctor.split())):
        assert (
            "pm: gets no private rule, as telegram:2 can talk to it in private (`channels.telegram.allowFrom`" in said
        )
    assert house.holders(SECRET, "MEMORY.md") == [agent for agent in AGENTS if agent != "pm"]

    assert "with all 7" in house.say("/remember be brief")
    assert "R3 is saved, but given to no agent" in house.say("/private @pm my salary is 90k")
    assert "pm: it gets no private rule" in house.say(f"/private {SECRET}")
    in_group = house.say("/private I am off on Friday", group=True, addressed=True)
    assert "pm: gets no private rule" in in_group
    assert "telegram:2" not in in_group


def test_an_approved_pairing_takes_private_rules_out_and_the_owner_is_told_once(house):
    set_up(house, FEISHU, feishu={})
    approve(house, "feishu", "ou_me")
    approve(house, "feishu", "ou_elsewhere", account="gone")
    assert "with all 7" in house.say(f"/private {SECRET}")
    assert [path.name for path in (house.openclaw / "state").iterdir()] == ["openclaw.sqlite"]

    approve(house, "feishu", "ou_x")
    house.settle()
    assert SECRET not in house.read("main", "MEMORY.md")
    house.restart()
    house.settle()
    (notice,) = (reply.plain() for reply in house.mail())
    assert "taking your private rules (R1) out of the files of main" in notice
    assert "an approved pairing" in notice

    set_up(house, FEISHU, feishu=only("ou_me"))
    house.settle()
    assert (house.holders(SECRET, "MEMORY.md"), house.mail()) == (list(AGENTS), [])


@pytest.mark.parametrize("file", ["telegram-allowFrom.json", "telegram-default-allowFrom.json"])
def test_older_releases_keep_pairings_in_files(house, file):
    set_up(house, MAIN, telegram={})
    assert open_ones(house) == []
    (house.openclaw / "credentials").mkdir()
    (house.openclaw / "credentials" / file).write_text(json.dumps({"version": 1, "allowFrom": [OWNER, COLLEAGUE]}))
    assert open_ones(house) == ["main"]


def test_someone_who_pairs_with_us_is_no_longer_someone_else(house):
    set_up(house, MAIN, telegram=only(OWNER, COLLEAGUE))
    house.say(f"/private {SECRET}")
    assert SECRET not in house.read("main", "MEMORY.md")
    with house.app.context.database.write() as db:
        code = Owners(db, house.app.context.options).new_code(house.now)
    house.say(f"/pair {code}", sender=COLLEAGUE)
    house.settle()
    assert SECRET in house.read("main", "MEMORY.md")


@pytest.mark.parametrize("file", ["openclaw.json", "state/openclaw.sqlite"])
def test_an_open_agent_stays_open_while_openclaws_files_cannot_be_read(house, file):
    set_up(house, MAIN, telegram={})
    approve(house, "telegram", COLLEAGUE)
    assert open_ones(house) == ["main"]
    (house.openclaw / file).write_text("{ broken" * 100)
    house.restart()
    assert open_ones(house) == ["main"]


def test_no_file_in_a_folder_that_an_open_agent_shares_holds_a_private_rule(house):
    house.configure(rules={"memory_budget": 500})
    set_up(house, bind("pm", peer=COLLEAGUE), agents={"ops": {"workspace": str(house.path("pm"))}})
    for number in range(12):
        receipt = house.say(f"/private secret number {number} is that {SECRET}")
    house.app.context.sync.write_overflow()
    assert SECRET in house.read("main", "sayonce/private-rules.md")
    assert "ops: gets no private rule, as it shares a folder with pm" in receipt
    held = "".join(path.read_text() for path in house.path("pm").rglob("*.md"))
    assert (SECRET in held, "private-rules" in held) == (False, False)


def test_adopting_does_not_take_an_open_agents_lack_for_a_narrower_scope(house):
    house.bind_to_colleague("pm")
    house.say(f"/private {SECRET}")
    house.restart()
    (house.home.path / "sayonce.db").unlink()
    house.run("sync", "--adopt")
    assert [(rule.private, rule.scope) for rule in house.rules()] == [(True, ())]


def test_doctor_fails_while_an_open_agents_file_still_holds_a_private_rule(house):
    house.say(f"/private {SECRET}")
    house.bind_to_colleague("pm")
    report = house.run_json("doctor")
    assert ("not_written", ["pm"]) in [(cause["code"], cause["subjects"]) for cause in report["causes"]]
    assert not report["ok"]


def test_such_an_agent_recalls_only_what_a_group_may_even_in_the_owners_turn(house):
    set_up(house, MAIN, bind("pm", peer=COLLEAGUE), telegram=only(OWNER, COLLEAGUE))
    house.say(f"/private {SECRET}")
    house.write("ops", "memory/2026-04-06.md", f"- Noted that {SECRET}\n- The merger lawyer is at ann@law.example\n")
    house.app.recall.catch_up()

    def recalled(agent):
        turns = [house.app.recall.for_turn(agent, one, RecallAudience.OWNER) for one in (SECRET, "merger lawyer")]
        return [words in str(turns) for words in ("lawyer is at", "closes in May", "ann@")]

    assert (recalled("main"), recalled("pm")) == ([True, True, True], [True, False, False])


def test_a_distilled_entry_that_repeats_a_private_rule_leaves_an_open_agent_only(house):
    house.bind_to_colleague("pm")
    with house.app.context.database.write() as db:
        for agent, text in product(("pm", "ops"), ("Heard that the merger closes in May", "Acme pays quarterly")):
            DistilledEntries(db).add(
                DistilledEntry(house.app.context.options.host, agent, Topic.DECISION, text, house.now.date(), "a.md:1")
            )
    house.settle()
    assert house.holders("Heard that", "MEMORY.md") == ["pm", "ops"]
    house.say(f"/private {SECRET}")
    assert house.holders("Heard that", "MEMORY.md") == ["ops"]
    assert house.holders("Acme pays", "MEMORY.md") == ["pm", "ops"]
