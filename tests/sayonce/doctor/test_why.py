from itertools import takewhile

import pytest


@pytest.fixture(autouse=True)
def two_rules(house, clinic):
    house.configure()
    house.say("/remember no emoji")
    house.say("/private I am job hunting")


def ending(reply):
    """The lines on delivery, which come between the rule's history and its checks."""
    return list(takewhile(lambda line: not line.startswith(("Checked:", "It is not checked")), reply.splitlines()[2:]))


def test_a_rule_that_gets_everywhere_takes_two_lines(house):
    assert ending(house.say("/why R1")) == [
        "It is with 7 of 7 agents.",
        "✓ private chat, group, cron job, sub-agent, light context",
    ]


def test_only_the_causes_that_cost_this_rule_are_given(house, clinic):
    clinic.answers["ops"] = {"trust": "untrusted"}
    house.write("pm", "AGENTS.md", "# Mine\n")
    assert ending(house.say("/why R1")) == [
        "It is with 7 of 7 agents. Some kinds of run miss it.",
        "✓ private chat",
        "✗ group, cron job, sub-agent, light context: pm",
        "pm: AGENTS.md is not up to date; run `sayonce sync`.",
    ]
    count, verdict, others, cause = ending(house.say("/why R2"))
    assert count == "It is with 6 of 7 agents."
    assert (verdict, others) == ("✗ private chat: ops", "No other kind of run gets a private rule.")
    assert cause.startswith("ops: OpenClaw distrusts MEMORY.md")


def test_the_count_agrees_with_the_ticks_while_memory_md_waits(house, clinic):
    clinic.stop_gateway()
    house.say("/remember be brief")
    assert house.holders("be brief", "MEMORY.md") == []
    assert ending(house.say("/why R3"))[:2] == [
        "It is with 7 of 7 agents.",
        "✓ private chat, group, cron job, sub-agent",
    ]


def test_a_group_gets_the_verdict_without_the_causes(house, clinic):
    clinic.stop_gateway()
    assert "127.0.0.1" in house.say("/why R1")
    assert ending(house.say("/why R1", group=True))[2:] == [
        "? light context: every agent",
        "Ask me in a private chat for the causes.",
    ]
    assert house.say("/why R2", group=True) == "R2 is private. Ask me in a private chat."


def test_a_scoped_rule_is_followed_only_to_its_agents(house):
    house.say("/remember @pm quote in USD")
    house.write("ops", "AGENTS.md", "# Mine\n")
    count, verdict = ending(house.run("why", "R3").stdout)
    assert (count, verdict[0]) == ("It is with 1 of 1 agent.", "✓")


def test_the_doctor_ticks_nothing_off_while_a_run_misses_a_rule(house, clinic):
    clinic.stop_gateway()
    for file in ("state/openclaw.sqlite", "sayonce/secret"):  # No gateway has run, so the plugin is only advice.
        (house.openclaw / file).unlink()
    assert house.say("/doctor").startswith("⚠ Some kinds of run miss rules.")
    house.configure(telegram={})
    result = house.run("doctor")
    assert (result.exit_code, "✗ 0/1" in result.stdout, "Nothing is broken" in result.stdout) == (0, True, False)
