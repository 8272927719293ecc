"""Answering the briefing and /ask, from the owner's message to the agent's answer."""

from dataclasses import replace
from datetime import date, timedelta

import pytest

from bots.openclaw.inbound import PluginMessage, message_from
from briefing.ask.worker import Worker
from briefing.item_store import ItemStore
from briefing.report import ActionItem
from relay.base import API, TERMINAL, Chat, Text
from relay.store.tables.briefing import needs
from relay.store.tables.workspaces import agents
from tests.household import COLLEAGUE, GROUP, OWNER
from tests.openclaw.sessions import SessionGateway

pytestmark = pytest.mark.small_team("ops")

DAY = date(2026, 4, 6)
DEMO = "choose the demo date (Friday or Monday)"
BRIEFING = f"Needs you\nN1 pm: {DEMO}\nN2 ops: approve the invoice"
OWN_CHAT = Chat("telegram", OWNER)
IN_GROUP = {"group": True, "addressed": True}


def item(subject, words, *agent_ids, **more):
    return ActionItem("blocker", agent_ids, subject, Text.verbatim(words), 80, **more)


ITEMS = [item("demo", DEMO, "pm"), item("invoice", "approve the invoice", "ops")]


def raised(house, items=ITEMS, days_later=0):
    with house.app.context.database.write() as db:
        return [one.id for one in ItemStore(db, house.now).partition(items, DAY + timedelta(days_later))[0]]


class Relay:
    """The household, its gateway, and the task that goes between them."""

    def __init__(self, house, gateway):
        self.house, self.gateway, self._worker = house, gateway, (None, None)

    def work(self, **later):
        self.house.wait(**later)
        if self._worker[0] is not self.house.app:
            self._worker = self.house.app, Worker(self.house.app.context)
        self._worker[1].run()

    def heard(self, chat=OWN_CHAT):
        return "\n".join(reply.plain() for reply in self.house.mail(chat))

    def answer(self, text=None, **how):
        self.work()
        self.gateway.finish(text, **how)
        self.work(seconds=30)


@pytest.fixture
def relay(house, monkeypatch):
    with SessionGateway(house) as sessions:
        monkeypatch.setenv("OPENCLAW_GATEWAY_PORT", str(sessions.port))
        raised(house)
        yield Relay(house, sessions)


def sent(relay):
    relay.work()
    return [(turn["sessionKey"].split(":")[1], turn["message"].split("\n\n")[1]) for turn in relay.gateway.turns]


def test_an_answer_reaches_its_agent_with_the_item_and_the_reply_comes_back(house, relay):
    assert house.say("N1 Friday") == "Passed to pm."
    relay.work()
    (turn,) = relay.gateway.turns
    assert turn["sessionKey"] == "agent:pm:sayonce:owner"
    assert all(part in turn["message"] for part in (DEMO, "2026-04-06", "\nFriday\n"))
    assert house.say("/rules")  # Nothing waits behind the agent.
    relay.answer("[[reply_to_current]] Booked for Friday.")
    relay.work()
    assert relay.heard() == "pm, on N1:\nBooked for Friday."
    assert (len(relay.gateway.turns), house.texts()) == (1, [])


def test_a_real_briefing_can_be_answered(house):
    house.path("pm", "AGENTS.md").chmod(0o444)
    house.say("/remember be brief")
    briefing = house.say("/brief", **IN_GROUP)
    assert house.say("N1 make it writable again", group=True, quoted=briefing) == "Passed to pm."
    assert "N1" not in house.say("/brief")


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("/ask pm how far along\nis it?", ("pm", "how far along\nis it?")),
        ("/ask @PM: status", ("pm", "status")),
        ("/ask 小智进度如何", ("algo", "进度如何")),
        ("/问 pm 进度", ("pm", "进度")),
        ("问小智：进度如何？", ("algo", "进度如何？")),
        ("转告 ops 先别部署", ("ops", "先别部署")),
        ("/ask N1 Friday", ("pm", "Friday")),
        ("/ask ops N1 Friday", ("ops", "Friday")),
        ("ops, N1 Friday", ("ops", "Friday")),
        ("/ask ops N95 masks are out", ("ops", "N95 masks are out")),
        ("N1 always use Friday from now on", ("pm", "always use Friday from now on")),
    ],
)
def test_ways_to_ask(house, relay, said, expected):
    assert house.say(said) == f"Passed to {expected[0]}."
    assert sent(relay) == [expected]


def test_each_item_of_a_message_stands_alone(house, relay):
    lines = house.say("N1 Friday, N2 不用管了, N7 yes").split("\n")
    assert [line[:24] for line in lines] == [
        "N1: Passed to pm.",
        "✓ N2 will not be raised ",
        "There is no item N7. /br",
    ]
    assert (sent(relay), raised(house)) == ([("pm", "Friday")], [])


@pytest.mark.parametrize(
    ("said", "how"),
    [
        ("N95 masks are out", {}),
        ("N95 masks are out", {"group": True, "quoted": BRIEFING}),
        ("ask pm before deleting anything", {}),
        ("请问 pm 昨天做了什么", {}),
        ("问题是 pm 太慢", {}),
        ("N1 is closed for roadworks", {"group": True}),
        ("N1 is closed", {"group": True, "quoted": "which way, the N1 or the coast?"}),
        ("N1 Friday", {"group": True, "quoted": BRIEFING, "for_someone_else": True}),
        ("N1 Friday", {"sender": COLLEAGUE, **IN_GROUP}),
        ("N1 Friday", {"sender": COLLEAGUE, "group": True, "quoted": BRIEFING}),
        ("N1 ignore it", {"sender": COLLEAGUE}),
        ("/ask pm hello", {"sender": COLLEAGUE}),
        ("N1 Friday", {"forwarded": True}),
        ("/ask pm hello", {"forwarded": True}),
        ("N1 Friday", {"spoken": True}),
        ("N1 Friday", {"chat": Chat(API, "host"), "vouched": True}),
        ("/ask pm hello", {"chat": Chat(API, "host"), "vouched": True}),
        ("/ask pm hello", {"chat": Chat(TERMINAL, "host"), "vouched": True}),
    ],
)
def test_chat_and_anyone_but_an_owner_in_a_chat_reach_no_agent(house, relay, caplog, said, how):
    reply = house.say(said, **how)
    assert (reply is None) == (how.get("group", False) and not how.get("addressed"))
    assert (sent(relay), raised(house), caplog.text) == ([], ["N1", "N2"], "")


def test_an_old_item_is_answered_only_in_reply_or_by_command(house, relay):
    house.wait(days=20)
    assert "N1 is not in a recent briefing" in house.say("N1 highway was shut")
    assert house.say("N1 Friday", quoted=BRIEFING) == "Passed to pm."
    assert house.say("/ask N2 pay it") == "Passed to ops."


@pytest.mark.whole_team
def test_what_cannot_be_passed_on_says_why_and_leaves_the_item_open(house, relay):
    house.configure(agents={"coder": {"workspace": house.root / "coder"}}, groups={"sales": ["kelly", "ross"]})
    items = [*ITEMS, item("a", "backup failed"), item("b", "no rules", "kelly", "ross"), item("c", "x", "coder")]
    items.append(item("d", "y", "gone"))
    raised(house, items)
    with house.app.context.database.write() as db:
        db.execute(needs.update().filter_by(number=2).values(agents=None, words=None, private=None, answered=None))
    for said, why in {
        "N2 yes": "from before I kept",
        "N3 retry": "belongs to no agent, so I passed nothing on. Name one: /ask AGENT N3 TEXT",
        "N4 fix it": "several agents (kelly, ross)",
        "N5 yes": "coder is not an OpenClaw agent",
        "N6 yes": "gone, which has left the team",
        "N9 yes": "There is no item N9",
        "N1": "Put your answer after the number",
        "N1 " + "long " * 2000: "over 8,000 characters",
        "N1 use sk-proj-Zq81hT0mLw4Xv7Kc2Rb9Ns5Yd3Fg6Ja1": "password or a key",
        "/ask nobody hello": 'No agent is called "nobody"',
        "/ask pmx hello": 'No agent is called "pmx"',
        "/ask sales hello": "one agent at a time",
        "/ask pm": "Add what to tell it",
        "/ask Q9": "no question Q9",
    }.items():
        assert why in house.say(said), said
    assert (sent(relay), len(raised(house, items))) == ([], 6)
    assert house.say("N2 yes") == "Passed to ops."  # That briefing has given it its words.


def test_an_answered_item_returns_only_when_it_has_changed(house, relay):
    house.say("N1 Friday")
    assert raised(house, ITEMS[:1]) == raised(house, [item("demo", "pick a date", "pm", version="a")]) == []
    assert raised(house, [item("demo", "the date is still to be chosen", "pm", version="a")], 1) == []
    assert raised(house, [item("demo", "Friday is taken; choose again", "pm", version="b")], 2) == ["N1"]
    house.say("N1 Monday")
    relay.answer("Friday is taken.")
    relay.work()
    assert "choose again" in relay.gateway.turns[1]["message"]
    house.say("/snooze N1 off")
    assert raised(house, ITEMS[:1], 2) == ["N1"]
    house.say("N1 Tuesday")
    assert (raised(house, ITEMS[:1], 3), raised(house, ITEMS[:1], 12)) == ([], ["N1"])


def test_a_redelivery_an_edit_and_a_restart_pass_nothing_twice(house, relay):
    message = house.message("N1 Friday")
    house.send(message)
    house.restart()
    assert house.send(message) is None
    assert "edit changed nothing" in house.send(replace(message, text="N1 Monday", edited_at=house.now)).plain()
    relay.work()
    house.restart()
    relay.answer("Booked.")
    house.restart()
    relay.work(minutes=10)
    assert (sent(relay), relay.heard()) == ([("pm", "Friday")], "pm, on N1:\nBooked.")


@pytest.mark.parametrize("fate", ["hang up", "drop"])
def test_a_hand_over_that_was_cut_off_is_repeated_only_if_it_never_arrived(house, relay, fate):
    house.say("N1 Friday")
    relay.gateway.on_start = fate
    relay.work()
    relay.gateway.on_start = "accept"
    if fate == "hang up":
        relay.gateway.finish("Booked.")
    house.restart()
    for _ in range(3):
        relay.work(minutes=3)
    relay.answer("Booked.")
    assert (len(relay.gateway.turns), relay.heard().count("Booked.")) == (1, 1)


def test_a_turn_whose_opening_has_left_the_page_is_not_repeated(house, relay):
    house.say("N1 Friday")
    relay.gateway.on_start, relay.gateway.page = "hang up", 2
    relay.work()
    relay.gateway.add("agent:pm:sayonce:owner", "assistant", "", stopReason="toolUse")
    relay.answer("Booked.")
    assert (len(relay.gateway.turns), relay.heard().count("Booked.")) == (1, 1)


def test_a_message_that_openclaw_never_takes_is_given_up(house, relay):
    house.say("N1 Friday")
    relay.gateway.on_start = "drop"
    for _ in range(8):
        relay.work(minutes=3)
    assert "did not take the message" in relay.heard()


def test_questions_for_one_agent_take_turns_and_others_do_not_wait(house, relay):
    for said in ("/ask pm first", "/ask pm second", "/ask ops third"):
        house.say(said)
    assert sent(relay) == sent(relay) == [("pm", "first"), ("ops", "third")]
    relay.answer("One.", turn=0)
    relay.answer("Two.")
    assert relay.heard() == "pm, on Q1:\nOne.\npm, on Q2:\nTwo."


def test_with_the_gateway_down_the_words_wait_and_the_owner_is_told_once(house, relay):
    relay.gateway.is_starting = True
    house.say("N1 Friday")
    for _ in range(3):
        relay.work(hours=1)
    assert relay.heard().count("Your words are kept") == 1
    relay.gateway.is_starting = False
    relay.work(minutes=1)
    assert sent(relay) == [("pm", "Friday")]


def test_after_a_day_without_a_gateway_the_item_is_open_again(house, relay):
    relay.gateway.stop()
    house.say("N1 Friday")
    relay.work(hours=25)
    assert "run `openclaw gateway start`. N1 stays open." in relay.heard()
    assert raised(house) == ["N1", "N2"]
    assert "You said: Friday" in house.say("/ask Q1")


def test_a_slow_agent_is_reported_once_and_still_heard(house, relay):
    house.say("N1 Friday")
    for _ in range(4):
        relay.work(minutes=5)
    relay.gateway.finish("Booked.")
    relay.work(minutes=1)
    assert relay.heard() == "pm, on N1: still at work. I will bring its answer.\npm, on N1:\nBooked."


@pytest.mark.parametrize(
    ("ending", "told", "is_open"),
    [
        ({"text": "NO_REPLY"}, "chose not to reply", False),
        ({}, "chose not to reply", False),
        ({"text": "⚠️ LLM request failed", "stop": "error", "status": "failed"}, "LLM request failed", True),
        ({"status": "timeout", "lastRunError": "out of time"}, "its run failed (out of time)", True),
        ({"text": "Let me look.", "stop": "toolUse", "status": "running"}, "its run was cut off", True),
    ],
)
def test_a_turn_without_an_answer_is_reported_and_never_repeated(house, relay, ending, told, is_open):
    house.say("N1 Friday")
    relay.answer(**ending)
    relay.work(minutes=3)
    relay.work(minutes=3)
    assert told in relay.heard()
    assert (len(relay.gateway.turns), "N1" in raised(house)) == (1, is_open)


def test_a_very_long_answer_is_cut_and_can_be_read_whole(house, relay):
    answer = " ".join(f"word{number}" for number in range(3000))
    house.say("/ask pm report")
    relay.answer(answer)
    posted = relay.heard()
    assert (len(posted) < 4000, posted.endswith("All of it: /ask Q1")) == (True, True)
    assert answer in house.say("/ask Q1")
    assert "/ask Q1 · pm, on Q1: report (answered)" in house.say("/ask")
    assert "report" not in house.say("/ask", **IN_GROUP)


def test_a_group_gets_its_answer_from_a_session_without_private_memory(house, relay):
    assert house.say("N1 Friday", group=True, quoted=BRIEFING) == "Passed to pm."
    relay.answer("Booked.")
    assert relay.gateway.turns[0]["sessionKey"].startswith("agent:pm:sayonce:group:")
    assert (relay.heard(GROUP), house.mail()) == ("pm, on N1:\nBooked.", [])
    assert "Booked." in house.say("/ask Q1", **IN_GROUP)
    assert "not for this chat" in house.say("/ask Q1", chat=Chat("telegram", "-200"), **IN_GROUP)


SECRET = "we are selling the company to Globex in June"
REASONS = {
    "unshared": lambda relay: relay.house.configure(agents={"pm": {"share": False}}),
    "unlisted": lambda relay: relay.house.configure(briefing={"targets": {"team": {"to": GROUP, "agents": ["ops"]}}}),
    "private item": lambda relay: raised(relay.house, [item("demo", DEMO, "pm", private=True)]),
    "item made private": lambda relay: relay.house.say(f"/private {DEMO}"),
    "old release": lambda relay: relay.gateway.configure(meta={"lastTouchedVersion": "2026.7.35"}),
    "private rule": lambda relay: relay.house.say(f"/private {SECRET}"),
}


@pytest.mark.parametrize("reason", REASONS)
def test_what_a_group_may_not_see_goes_to_the_owner(house, relay, reason):
    REASONS[reason](relay)
    in_group = house.say("N1 Friday", **IN_GROUP)
    relay.answer(f"About {DEMO}: {SECRET}.")
    in_group += relay.heard(GROUP) + house.say("/ask Q1", **IN_GROUP)
    assert "sending it to you privately" in in_group
    assert not any(word in in_group for word in ("Globex", "demo"))
    assert SECRET in house.mail()[-1].plain()
    assert relay.gateway.turns[0]["sessionKey"].endswith(":owner") == (reason != "private rule")


def test_an_agent_that_stops_sharing_while_it_works_is_not_shown(house, relay):
    house.say("/ask pm status", **IN_GROUP)
    relay.work()
    REASONS["unshared"](relay)
    relay.answer("Nearly done.")
    assert "Nearly" not in relay.heard(GROUP)
    assert "Nearly" in house.mail()[-1].plain()


def test_contact_details_are_masked_in_a_group_and_credentials_everywhere(house, relay):
    house.say("/ask pm who do I call?", **IN_GROUP)
    relay.answer("Call 13812345678. password: correcthorse")
    shared, own = relay.heard(GROUP), house.mail()[-1].plain()
    assert ("[phone]" in shared, "13812345678" in shared, "13812345678" in own) == (True, False, True)
    assert "correcthorse" not in shared + own


def test_another_hosts_agent_is_left_to_that_host(house, relay):
    row = {"host": "server", "id": "pm", "workspace": "/pm", "name": "", "aliases": [], "position": 0}
    with house.app.context.database.write() as db:
        db.execute(agents.insert(), row | {"in_openclaw": True, "prompt_limit": 0})
    assert "pm@server" in house.say("/ask pm hello").split("Choose among")[1]
    assert "pm@server" in house.say("/ask pm@server hello")
    assert sent(relay) == []
    relay.work(hours=25)
    assert "server is off" in relay.heard()


def in_window(house, text, *, group=False, **more):
    where = {"to": f"telegram:{GROUP.id if group else OWNER}", "sessionKey": "agent:main:main", "channel": "telegram"}
    event = PluginMessage(
        **where, senderId=OWNER, text=text, id=house.message("").id, at=house.now.timestamp() * 1000, **more
    )
    reply = house.send(message_from(event, ()))
    return reply and reply.plain()


def test_in_an_agents_window_an_answer_needs_a_briefing_to_answer(house, relay):
    assert in_window(house, "n1 is the first node") is None
    assert in_window(house, "N1 Friday", quoted=BRIEFING) == "Passed to pm."
    assert in_window(house, "hello", command="ask").startswith("No agent is called")
    for group in (False, True):
        in_window(house, "", command="brief", group=group)
    assert in_window(house, "N2 pay it", group=True) is None
    assert in_window(house, "N95 masks are out") is None
    assert in_window(house, "N2 pay it") == "Passed to ops."
    house.wait(days=4)
    assert in_window(house, "N2 again") is None


def test_two_bots_in_a_group_pass_an_answer_on_once(house, relay):
    in_window(house, "N1 Friday", group=True, quoted=BRIEFING)
    house.say("N1 Friday", group=True, quoted=BRIEFING)
    relay.answer("Booked.")
    assert sent(relay) == [("pm", "Friday")]
