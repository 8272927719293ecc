"""`sayonce check` and POST /v1/check."""

import json

import pytest

from tests.bots.test_api import client_of

pytestmark = pytest.mark.small_team("kelly")


@pytest.fixture
def rules(house):
    for rule in ("No emoji in anything we publish", "algo: Never say synergy", "Never run rm -rf"):
        house.say(f"/remember {rule}")


def test_a_draft_that_breaks_a_rule_exits_with_1_and_is_not_recorded(house, rules):
    result = house.run("check", "--agent", "小智", "--json", input="Pure synergy.\nLive 🎉")
    breaches = [{"rule": "R1", "evidence": "Live 🎉"}, {"rule": "R2", "evidence": "Pure synergy."}]
    assert (result.exit_code, json.loads(result.stdout)) == (1, {"breaches": breaches})
    assert house.run("check", input="Live 🎉").stdout == '✗ R1 "No emoji in anything we publish": Live 🎉\n'
    assert "Nothing was checked" in house.say("/breaches")


@pytest.mark.parametrize("draft", ["Pure synergy.", "", "Run `echo 🎉`"])
def test_a_clean_draft_exits_with_0(house, rules, draft):
    result = house.run("check", "--json", input=draft)
    assert (result.exit_code, json.loads(result.stdout)) == (0, {"breaches": []})


def test_a_draft_saved_on_windows_reads_the_same(house):
    house.say('/remember Never start a reply with "Great news"')
    assert house.run("check", input="\ufeffGreat news.\r\nMore.\r\n".encode()).exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "draft", "cause"),
    [
        ((), "Hi".encode("utf-16"), "not UTF-8"),
        ((), b"x" * 2**20 + b"x", "1 MB"),
        (("--agent", "nobody"), b"", "nobody"),
    ],
    ids=["utf-16", "too long", "unknown agent"],
)
def test_what_cannot_be_checked_exits_with_2(house, rules, arguments, draft, cause):
    result = house.run("check", *arguments, input=draft)
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr


def test_a_condition_is_left_unsure_with_no_model(house):
    house.say("/remember No emoji when writing to customers")
    result = house.run("check", "--json", input="Hi 🎉")
    unsure = {"breaches": [], "unsure": [{"rule": "R1", "evidence": "Hi 🎉"}]}
    assert (result.exit_code, json.loads(result.stdout)) == (0, unsure)


def test_a_condition_is_put_to_the_model(house, model):
    house.say("/remember No emoji when writing to customers")
    model.answers.append({"cases": [{"n": 1, "broken": True}]})
    assert house.run("check", input="Dear customer 🎉").exit_code == 1


async def test_the_route_checks_a_text_or_a_tool_call(house, rules):
    house.configure(telegram={})
    async with client_of(house) as api:

        async def check(**body):
            response = await api.post("/v1/check", json=body)
            return [one["rule"] for one in (await response.json())["breaches"]] if response.ok else response.status

        assert await check(agent="algo", text="Synergy 🎉") == ["R1", "R2"]
        assert await check(agent="pm", text="Synergy") == []
        assert await check(agent="pm", tool="exec", arguments={"command": "rm -rf /srv"}) == ["R3"]
        assert await check(agent="pm", tool="message", arguments={"action": "send", "message": "🎉 Hi"}) == ["R1"]
        assert await check(agent="pm", tool="exec", arguments={"command": {"odd": None}}) == []
        for wrong in ({}, {"text": "a", "tool": "exec"}, {"text": 1}, {"agent": "nobody", "text": "a"}):
            assert await check(**wrong) == 400
    assert house.run_json("breaches") == []
