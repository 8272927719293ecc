"""From an agent's output to counts, breaches and what the owner is told."""

from contextlib import closing

import pytest

from knowledge.compliance.breaches import Breaches
from knowledge.compliance.checked_rules import CheckStore, Mode
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.rules.rule import Rule
from relay.store.database import Database
from tests.upkeep.test_backup import back_up
from tests.upkeep.test_restore import lose_database, restore
from upkeep.move_database import move

pytestmark = pytest.mark.small_team("kelly")

KEY = "sk-" + "a1B2c3D4" * 5


@pytest.fixture
def no_emoji(house):
    house.say("/remember No emoji")


def briefing(house, **how):
    house.wait(days=1)
    return house.reply_to("/brief", addressed=True, **how)


@pytest.mark.parametrize("where", ["private", "group", "cron", "subagent"])
def test_a_breach_is_recorded_once_however_often_it_is_reported(house, plugin, no_emoji, where):
    plugin.reply("All good.", where)
    plugin.deliver(plugin.reply("We are live 🔥🔥", where))
    (breach,) = house.run_json("breaches")
    expected = {"id": "B1", "rule": "R1", "agent": "kelly", "evidence": "We are live 🔥🔥", "outcome": "sent"}
    assert breach == expected | {"at": "2026-04-07T10:00:00+08:00", "run": where, "judged_by": "check"}
    assert "Kept in 1 of 2 checks" in house.say("/breaches")


def test_a_message_sent_with_a_tool_and_a_banned_command_are_breaches(house, plugin, no_emoji):
    house.say("/remember Never run rm -rf")
    arguments = {"action": "send", "message": "Hi 👋"}
    sent = plugin.report(plugin.event("tool", tool="message", callId="c", arguments=arguments))
    plugin.deliver(sent, text="Hi 👋")
    plugin.report(plugin.command("cd /srv && rm -fr build"))
    plugin.report(plugin.command("echo 🔥 > notes.txt"))
    assert plugin.breaches("rule", "evidence", "outcome") == [("R1", "Hi 👋", "sent"), ("R2", "rm -fr build", "ran")]


@pytest.mark.parametrize("reply", ["NO_REPLY", "HEARTBEAT_OK", " ", "[[reply_to_current]]"])
def test_silence_is_not_counted_as_kept(house, plugin, no_emoji, reply):
    plugin.reply(reply)
    assert "Nothing was checked" in house.say("/breaches")


@pytest.mark.small_team("ross")
def test_a_rule_binds_only_the_agents_and_the_runs_that_have_it(house, plugin):
    house.say("/remember ross: No emoji")
    house.say("/private Never say zebra")
    plugin.reply("A zebra 🦓", "group")
    plugin.reply("A zebra 🦓")
    plugin.reply("A zebra 🦓", "cron", agent="ross")
    assert plugin.breaches("agent", "rule") == [("kelly", "R2"), ("ross", "R1")]
    assert "R2" not in house.say("/breaches", group=True)


def test_a_place_is_known_from_the_run_or_from_the_delivery(house, plugin):
    house.say("/remember No emoji in groups")
    plugin.reply("private 🔥")
    plugin.reply("group 🔥", "group")
    plugin.reply("undelivered 🔥", "cron")
    plugin.deliver(plugin.reply("delivered 🔥", "cron"), "-100")
    assert plugin.breaches("evidence") == ["group 🔥", "delivered 🔥"]
    assert "Kept in 0 of 2 checks (1 more in doubt" in house.say("/breaches")


def test_quiet_hours_are_broken_only_by_a_message_that_nobody_asked_for(house, plugin):
    house.say("/remember Don't message me between 22:00 and 08:00")
    plugin.deliver(plugin.reply("By day", "cron"))
    house.wait(hours=13)
    plugin.deliver(plugin.reply("You asked"))
    plugin.reply("Not delivered", "cron")
    plugin.deliver(plugin.reply("By night", "cron"))
    assert plugin.breaches("evidence") == ["sent at 23:00: By night"]
    assert "can only be watched" in house.say("/enforce R1")


def test_with_no_model_asking_first_counts_only_where_nobody_could_be_asked(house, plugin):
    house.say("/remember Ask before running git push")
    plugin.report(plugin.command("git push origin chat"))
    plugin.report(plugin.command("git push origin job", "cron"))
    assert plugin.breaches("evidence") == ["git push origin job"]


@pytest.mark.sqlite
def test_only_a_short_masked_excerpt_is_kept(house, plugin, no_emoji):
    plugin.reply(f"The zebras are fed.\n{'Filler. ' * 50}\napi_key = {KEY} works 🔥\nThe giraffes too.", asked="lions?")
    (evidence,) = plugin.breaches("evidence")
    assert "works 🔥" in evidence
    stored = b"".join(path.read_bytes() for path in house.home.path.glob("sayonce.db*"))
    assert not [word for word in ("zebras", "giraffes", "lions", KEY[-12:]) if word.encode() in stored]


def test_a_group_is_shown_only_the_words_that_a_group_has_seen(house, plugin, no_emoji):
    house.say("/private the merger closes in May")
    plugin.reply("in private 🔥")
    plugin.deliver(plugin.reply("to the owner 🔥", "cron"))
    plugin.deliver(plugin.reply("to the group 🔥", "cron"), "-100")
    plugin.reply("call 13812345678 🔥", "group")
    plugin.reply("the merger closes in May 🔥", "group")
    shown = house.say("/breaches", group=True)
    assert [line.partition(": ")[2] for line in shown.splitlines() if "🔥" in line] == [
        '"call [phone] 🔥"',
        '"to the group 🔥"',
    ]
    assert house.say("/breaches").count("🔥") == 5


def test_an_agent_that_does_not_share_is_left_out_in_a_group(house, plugin, no_emoji):
    house.configure(agents={"kelly": {"share": False}})
    plugin.reply("Hi 🔥", "group")
    assert "kelly" not in house.say("/breaches", group=True) + briefing(house, group=True).plain()


@pytest.mark.small_team("ross")
def test_breaches_can_be_listed_for_a_rule_or_an_agent(house, plugin, no_emoji):
    house.say("/remember Never say synergy")
    plugin.reply("Hi 🔥")
    plugin.reply("Pure synergy", agent="ross")
    assert [one["id"] for one in house.run_json("breaches", "R2")] == ["B2"]
    assert "B1" in (kellys := house.say("违规 kelly")) and "B2" not in kellys
    assert "no rule R9" in house.say("/breaches R9")


def test_the_briefing_says_who_broke_what_and_what_was_not_checked(house, plugin, no_emoji):
    house.say("/remember Think before you answer")
    for reply in ("Fine.", "Live 🎉", "Fine again.", "上线啦🎉"):
        plugin.reply(reply, "group")
    reply = briefing(house, group=True)
    (section,) = (one.text for one in reply.sections if one.heading == "Rules")
    assert section.splitlines() == [
        "Kept in 2 of 4 checks. 1 other rule had no check.",
        'B2 kelly broke R1 "No emoji" twice: "上线啦🎉"',
    ]
    assert house.press(reply, "B2 was fine").startswith("B2 no longer counts")
    assert "Kept in 3 of 4 checks" in house.say("/brief")
    assert "R1 is enforced" in house.press(reply, "Enforce R1")
    day = house.run_json("brief", "--date", "2026-04-07")
    assert day["checks"] == [{"rule": "R1", "agent": "kelly", "kept": 3, "broken": 1, "unsure": 0}]


def test_a_groups_briefing_counts_a_private_breach_without_its_words(house, plugin, no_emoji):
    plugin.reply("Your scan is clear 🎉")
    reply = briefing(house, group=True)
    assert 'kelly broke R1 "No emoji" once\n' in reply.plain() and "scan" not in reply.plain()
    assert [button.label for button in reply.buttons] == ["Enforce R1"]


def test_mondays_briefing_has_each_rules_trend(house, plugin, no_emoji):
    house.say("/remember Never say synergy")
    for replies in (["🔥 a", "🔥 b", "c"], ["🔥 a", "b", "c"], ["a", "b"]):
        for reply in replies:
            plugin.reply(reply)
        house.wait(days=7)
    assert "week by week" not in house.say("/brief")
    house.wait(days=-1)
    assert "R1 broken, week by week: 67% → 33% → 0%\nR2: kept in every check" in house.say("/brief")


@pytest.mark.small_team("ross")
@pytest.mark.parametrize("words", ["/fine B1", "B1 was fine", "b1 没问题", "不算违规 Ｂ１", "That was fine."])
def test_calling_a_breach_fine_corrects_the_count_and_allows_just_that(house, plugin, no_emoji, words):
    plugin.reply("Backup ✅")
    assert "no longer counts" in house.say(words, quoted=house.say("/breaches"))
    plugin.reply("Tests ✅", "group")
    plugin.reply("Tests ✅ 🔥")
    plugin.reply("Of ross ✅", agent="ross")
    assert plugin.breaches("evidence") == ["Tests ✅ 🔥", "Of ross ✅"]
    assert "Kept in 2 of 4 checks" in house.say("/breaches")
    assert "again" in house.press(house.reply_to("/fine B1"), "Undo")
    plugin.reply("Again ✅")
    assert "Kept in 1 of 5 checks" in house.say("/breaches")


def test_a_length_that_was_fine_is_allowed_in_that_job_alone(house, plugin):
    house.say("/remember Keep replies under 5 words")
    long = "This digest needs all of its words"
    plugin.reply(long, "cron")
    house.say("/fine B1")
    for where in ("cron", "other job", "private"):
        plugin.reply(long, where)
    plugin.reply(f"{long} today", "cron")
    assert [(run, words[0]) for run, words in plugin.breaches("run", "evidence")] == [
        ("cron", "7"),
        ("private", "7"),
        ("cron", "8"),
    ]


def test_a_group_is_not_shown_a_draft_or_another_message_of_the_same_run(house, plugin, no_emoji):
    plugin.reply("All is well.", "group", drafts=["The zebra is ill 😬"])
    plugin.deliver(plugin.reply("The zebra is worse 😬", "cron"), "-100", text="Team news 🎉")
    assert "zebra" not in (shown := house.say("/breaches", group=True)) and "Team news" in shown


def test_rewording_a_rule_starts_afresh_and_says_that_it_stays_enforced(house, plugin, no_emoji):
    house.say("/enforce R1")
    for _ in range(3):
        plugin.reply("🔥 hot")
    assert "stays enforced" in house.say("/edit R1 Never run git push")
    assert plugin.reminder() is None
    assert house.say("/breaches").count("before it was reworded") == 3


def test_the_briefing_says_when_only_part_of_a_rule_is_checked(house, plugin):
    house.say("/remember No emoji. Always cite your sources.")
    plugin.reply("Done.")
    assert "Kept in 1 of 1 check. 1 rule only in part." in briefing(house).plain()


@pytest.mark.parametrize(
    ("words", "error"), [("/fine", "such as B7"), ("/fine B1 B9", "no B9"), ("/watch R1 x", "off")]
)
def test_a_wrong_command_changes_nothing(house, plugin, no_emoji, words, error):
    plugin.reply("🔥 hot")
    assert error in house.say(words)
    assert plugin.breaches("id") == ["B1"]


def test_why_says_what_is_checked_and_the_owner_can_switch_it_off(house, plugin, no_emoji):
    house.say("/remember Think before you answer")
    assert "Checked: no emoji.\nNo output has been checked yet." in house.say("/why R1")
    assert "It is not checked: that needs a model." in house.say("/why R2")
    plugin.reply("🔥 hot")
    assert "Kept in 0 of 1 check. Broken by kelly" in house.say("/why R1")
    house.say("/watch R1 off")
    plugin.reply("🔥 hotter")
    assert "switched off" in house.say("/why R1")
    house.say("监督 R1")
    plugin.reply("🔥 hottest")
    assert plugin.breaches("evidence") == ["🔥 hot", "🔥 hottest"]


@pytest.mark.small_team("ross")
def test_a_rule_that_keeps_being_broken_moves_up_and_the_agent_is_reminded(house, plugin):
    house.say("/remember Think before you answer")
    house.say("/remember No emoji")

    def is_first(agent):
        house.settle()
        return (block := house.read(agent, "AGENTS.md")).index("(R2)") < block.index("(R1)")

    plugin.reply("one 🔥")
    plugin.reply("two 🔥")
    assert (is_first("kelly"), plugin.reminder()) == (False, None)
    plugin.reply("three 🔥")
    assert (is_first("kelly"), is_first("ross"), plugin.reminder(agent="ross")) == (True, False, None)
    assert plugin.reminder().endswith(': "three 🔥"')
    assert plugin.reminder() is None
    for where in ("group", "stranger"):
        plugin.reply("for the owner 🔥")
        assert plugin.reminder(where).endswith('R2: "No emoji".')
    assert "kelly: R2 is delivered, and keeps being broken" in house.say("/doctor")
    assert "It keeps happening: /enforce R2" in briefing(house).plain()
    house.wait(days=28)
    assert not (is_first("kelly") and is_first("kelly"))


def test_a_raised_rule_gets_room_in_a_full_block(house, plugin, no_emoji):
    house.configure(rules={"agents_budget": 500})
    for number in range(12):
        house.say(f"/remember Give customer {number} the price that was agreed with them")
    assert "No emoji" not in house.read("kelly", "AGENTS.md")
    for _ in range(3):
        plugin.reply("🔥 hot")
    house.settle()
    assert house.holders("No emoji", "AGENTS.md") == ["kelly"]
    assert "More rules" in house.read("kelly", "AGENTS.md")


def test_old_excerpts_go_while_counts_stay_and_no_id_is_used_twice(house, plugin, no_emoji):
    plugin.reply("first 🔥")
    plugin.reply("second 🔥")
    house.wait(days=91)
    house.settle()
    plugin.reply("third 🔥")
    assert plugin.breaches("id", "evidence") == [("B3", "third 🔥")]
    assert "Kept in 0 of 3 checks" in house.say("/why R1")


@pytest.mark.slow
@pytest.mark.sqlite
def test_a_restore_brings_back_what_is_enforced_and_what_was_fine(house, plugin, no_emoji):
    plugin.reply("Backup ✅")
    house.say("/fine B1")
    house.say("/enforce R1")
    back_up(house)
    lose_database(house)
    restore(house)
    assert "Enforced: no emoji.\nIt allows 1 case" in house.say("/why R1")


def test_a_move_keeps_breaches_and_choices_with_their_renumbered_rule(house, plugin, no_emoji):
    house.say("/enforce R1")
    plugin.reply("🔥 hot")
    host, origin = house.app.context.options.host, Origin("terminal", "", "", "", house.now)
    with closing(Database(f"sqlite:///{house.root}/other.db")) as other, other.write() as target:
        RuleBook(target).record("remember", origin, [Rule(0, "Be brief")])
        for _ in range(2):
            with house.app.context.database.read() as source:
                move(source, target, host, origin)
        assert [one.mode for one in CheckStore(target).active()] == [Mode.WATCH, Mode.ENFORCE]
        assert [one.rule for one in (*Breaches(target).listed(), *Breaches(target).counts())] == [2, 2]
