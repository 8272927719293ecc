"""What the relay answers when the plugin asks about a tool call, a reply or an outgoing message."""

import pytest

from tests.models.stub import ERROR_500

pytestmark = pytest.mark.small_team("kelly")


def enforce(house, *rules):
    for rule in rules:
        house.say(f"/remember {rule}")
        assert " is enforced" in house.say(f"/enforce R{len(house.rules())}")


def outgoing(plugin, text, where="private"):
    return plugin.event("delivery", where, text=text, deliveredChannel="telegram", deliveredTo="1")


def test_a_rule_that_is_only_watched_stops_nothing(house, plugin):
    house.say("/remember Never run rm -rf")
    house.say("/remember No emoji")
    events = plugin.command("rm -rf x"), plugin.event("reply", text="Hi 🔥"), outgoing(plugin, "Hi 🔥")
    assert list(map(plugin.ask, events)) == [{}, {}, {}]


@pytest.mark.small_team("ross")
@pytest.mark.parametrize("ending", ["/forget R1", "/undo", "/enforce R1 off", "/watch R1 off", "/scope R1 ross"])
def test_a_banned_call_is_blocked_with_the_rule_until_the_owner_ends_that(house, plugin, ending):
    enforce(house, "Never run rm -rf")
    call = plugin.command("sudo rm -r -f /srv")
    assert 'R1: "Never run rm -rf"' in plugin.ask(call)["block"]
    assert plugin.ask(plugin.command("rm draft.txt")) == {}
    assert house.run_json("breaches") == []
    plugin.report(call | {"blocked": True})
    assert plugin.breaches("outcome") == ["blocked"]
    house.say(ending)
    assert plugin.ask(call) == {}


def test_a_private_ban_blocks_in_a_group_without_giving_itself_away(house, plugin):
    house.say("/private Never read ~/divorce/")
    assert "divorce" not in house.say("/enforce R1", group=True)
    call = plugin.event("tool", "group", tool="read", callId="c", arguments={"path": "/home/me/divorce/a.md"})
    assert "divorce" not in plugin.ask(call)["block"]


def test_asking_first_goes_to_approval_and_only_a_refusal_is_a_breach(house, plugin):
    enforce(house, "Ask before running git push")
    assert "git push origin" in plugin.ask(plugin.command("git push origin"))["approve"]["description"]
    plugin.report(plugin.command("git push yes", approval="allowed"))
    plugin.report(plugin.command("git push no", approval="denied"))
    assert plugin.breaches("evidence", "outcome") == [("git push no", "blocked")]


def test_a_reply_goes_back_with_the_rule_and_its_draft_and_is_fixed_only_if_the_last_is_clean(house, plugin):
    enforce(house, "No emoji")
    reason = plugin.ask(plugin.event("reply", text="Line one.\nWe are live 🔥"))["revise"]
    assert '"No emoji"' in reason and reason.endswith("Line one.\nWe are live 🔥")
    assert plugin.ask(plugin.event("reply", text="We are live.")) == {}
    plugin.deliver(plugin.reply("We are live.", drafts=["We are live 🔥"]), drafts=[])
    plugin.reply("Still 🎉", drafts=["First 🔥"])
    assert plugin.breaches("evidence", "outcome") == [("We are live 🔥", "revised"), ("Still 🎉", "sent")]
    assert "Kept in 0 of 2 checks" in house.say("/breaches")


@pytest.mark.parametrize("delivery_first", [False, True])
def test_a_message_is_mended_as_it_leaves(house, plugin, delivery_first):
    enforce(house, "No emoji")
    delivery = outgoing(plugin, "Live 🔥 See `🔥`")
    assert plugin.ask(delivery) == {"text": "Live See `🔥`"}
    events = [delivery | {"kind": "reply"}, delivery | {"sent": "Live See `🔥`"}]
    for event in reversed(events) if delivery_first else events:
        plugin.report(event)
    assert plugin.breaches("outcome") == ["mended"]


def test_a_message_is_never_blocked_or_emptied(house, plugin):
    enforce(house, "No emoji")
    assert plugin.ask(plugin.event("tool", tool="message", arguments={"message": "Hi 🔥"})) == {}
    assert plugin.ask(outgoing(plugin, "👍")) == {}


def test_the_model_mends_what_a_program_cannot(house, model, plugin):
    enforce(house, "Never say synergy", "No emoji")
    model.answers.append({"text": "Teamwork saved us 40 hours."})
    assert plugin.ask(outgoing(plugin, "Synergy saved us 40 hours. 🔥")) == {"text": "Teamwork saved us 40 hours."}


@pytest.mark.parametrize(
    ("rewritten", "is_used"),
    [("Pay 12 at https://a.org", True), ("Sorry, I cannot help.", False), ("Please pay 12", False)],
)
def test_a_shortened_message_must_come_from_the_long_one(house, model, plugin, rewritten, is_used):
    enforce(house, "Keep replies under 6 words")
    model.answers.append({"text": rewritten})
    assert bool(plugin.ask(outgoing(plugin, "Please be so kind as to pay 12 at https://a.org"))) == is_used


def test_one_approval_names_every_rule_that_it_covers(house, plugin):
    enforce(house, "Ask before running git push", "Ask before running npm publish")
    asked = plugin.ask(plugin.command("git push && npm publish"))["approve"]["description"]
    assert asked.startswith("git push && npm publish\nR1") and "R2" in asked


@pytest.mark.parametrize(
    "answer",
    [
        ERROR_500,
        {"text": ""},
        {"text": "Teamwork never saved 40 hours: https://example.org/a"},
        {"text": "More synergy saved 40 hours: https://example.org/a"},
        {"text": "Teamwork saved 45 hours: https://example.org/a"},
        {"text": "Teamwork saved us all of 40 long hours this week"},
        {"text": "Teamwork saved 40 hours: https://example.org/b"},
        {"text": "Teamwork saved 40 hours 🎉 https://example.org/a"},
    ],
)
def test_a_rewrite_that_still_fails_or_changes_the_facts_is_not_used(house, model, plugin, answer):
    enforce(house, "Never say synergy", "No emoji")
    model.answers.append(answer)
    mended = plugin.ask(outgoing(plugin, "🔥 Synergy saved 40 hours: https://example.org/a"))
    assert mended == {"text": "Synergy saved 40 hours: https://example.org/a"}


@pytest.mark.parametrize(("answer", "is_revised"), [(True, True), (False, False), (None, False)])
def test_a_rule_with_a_condition_is_enforced_only_if_the_model_confirms_it(house, model, plugin, answer, is_revised):
    enforce(house, "No emoji in anything we publish")
    model.answers.append(ERROR_500 if answer is None else {"cases": [{"n": 1, "broken": answer}]})
    reply = plugin.event("reply", text="The post: live 🔥")
    assert ("revise" in plugin.ask(reply)) == is_revised
    plugin.report(reply)
    assert (len(model.requests), len(house.run_json("breaches"))) == (1, is_revised)


def test_enforcing_says_what_it_costs_or_why_it_cannot_be_done(house):
    house.say("/remember No emoji")
    house.say("/remember Think before you answer")
    said = house.run("enforce", "R1").stdout
    assert said.startswith("R1 is enforced once the problem below is mended")
    assert "replies stream any more" in said and "Not in effect yet: the OpenClaw plugin is not installed" in said
    assert "✗ No output is checked" in house.status()
    assert "Enforcement is not in effect" in house.say("/doctor")
    refused = house.run("enforce", "R2")
    assert (refused.exit_code, house.run_json("status")["checks"]["enforced"]) == (1, ["R1"])
    assert "no program can check it" in refused.stderr


def test_with_no_model_enforcing_says_that_a_condition_is_never_confirmed(house, plugin):
    house.say("/remember No emoji in anything we publish")
    for reply in (house.say("/enforce R1"), house.say("/why R1")):
        assert "there is none. So such a breach goes ahead" in reply and "only if the model" not in reply
    assert plugin.ask(plugin.event("reply", text="Live 🔥")) == {}
    plugin.reply("Live 🔥")
    assert "1 more in doubt" in house.say("/breaches")
    house.say("/remember No hashtags")
    assert "condition" not in house.say("/enforce R2")


@pytest.mark.parametrize(
    ("command", "told"),
    [("/remember", "only if the model confirms"), ("/private", "none is shown a private rule. So such a breach goes")],
)
def test_with_a_model_a_condition_is_confirmed_unless_the_rule_is_private(house, model, command, told):
    house.say(f"{command} No emoji in anything we publish")
    assert told in house.say("/enforce R1")
