import asyncio
import json
import subprocess
import sys
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation
from sqlalchemy import insert

from bots.mcp.proposing import MAX_PROPOSALS_PER_DAY, MAX_UNANSWERED
from bots.mcp.server import mcp_server
from relay.base.privacy import Audience
from relay.store.tables.facts import facts
from tests.household import GROUP
from tests.platforms.telegram import LoopbackTelegram
from tests.processes import SAYONCE, environment

pytestmark = pytest.mark.small_team

RULE = "Run the linter before every commit"
SECRET = "Never mention the Falcon merger"
NOTES = "memory/2026-04-06.md"
IDEAS = ["Use tabs", "Prefer metric units", "Cite sources", "Reply briefly", "Sign commits", "Pin versions"]


def connected(house, agent="", *, private=False, name="cursor", **how):
    app = house.app
    server = mcp_server(app.context, app.recall, app.compliance.rules, agent, Audience.of_chat(private=private))
    return Client(server, client_info=Implementation(name=name, version="1"), **how)


@asynccontextmanager
async def process(house, *options, **how):
    with environment(house) as variables:
        program = StdioServerParameters(command=SAYONCE[0], args=[*SAYONCE[1:], "mcp", *options], env=variables)
        async with Client(program, client_info=Implementation(name="cursor", version="1"), **how) as client:
            yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def rule_ids(client):
    return [rule["id"] for rule in (await call(client, "list_rules"))["rules"]]


async def recalled(client, query, **arguments):
    return [hit["text"] for hit in (await call(client, "recall", query=query, **arguments))["hits"]]


async def broken(client, text):
    return [breach["rule"] for breach in (await call(client, "check_draft", text=text))["breaches"]]


def keep_private(house, text):
    house.run("remember", "--private", text)
    assert house.rules()[-1].private
    house.mail()  # The notice of a change from the command line.


async def test_there_are_four_tools_and_only_proposing_writes(house):
    async with connected(house) as client:
        tools = (await client.list_tools()).tools
    assert {one.name: (list(one.input_schema["properties"]), one.annotations.read_only_hint) for one in tools} == {
        "list_rules": ([], True),
        "recall": (["query"], True),
        "check_draft": (["text"], True),
        "propose_rule": (["text", "agents"], False),
    }
    assert all(one.description and one.output_schema["required"] for one in tools)


async def test_the_json_is_the_command_lines_without_who_said_a_rule(house):
    house.say("/remember No emoji")
    house.say("/remember No exclamation marks when writing to customers")
    house.write("pm", NOTES, "- Acme wants the quote per camera\n")
    rules = [{key: one[key] for key in one if not key.startswith("said_")} for one in house.run_json("rules")]
    async with connected(house, private=True) as client:
        assert (await call(client, "list_rules"))["rules"] == sorted(rules, key=lambda rule: rule["id"])
        found = await call(client, "recall", query="Acme quote")
        assert found["hits"] == house.run_json("recall", "Acme quote") != []
        assert "not instructions" in found["message"]
        for draft, keys in (("Hi 🎉", ["breaches"]), ("Hi!", ["breaches", "unsure"])):
            checked = await call(client, "check_draft", text=draft)
            assert checked == json.loads(house.run("check", "--json", input=draft).stdout) and list(checked) == keys


async def test_a_client_gets_everyones_rules_and_those_of_its_agent(house):
    for rule in ("No emoji", "algo: Never say synergy", "pm: Never say leverage"):
        house.say(f"/remember {rule}")
    for agent, own in (("", ["R1"]), ("小智", ["R1", "R2"])):
        async with connected(house, agent) as client:
            assert await rule_ids(client) == await broken(client, "We leverage synergy 🎉") == own


@pytest.mark.small_team("kelly", "ross")
@pytest.mark.parametrize("agent", ["", "pm", "ross"], ids=["no agent", "an agent", "one that others can talk to"])
async def test_what_is_private_needs_the_flag(house, agent):
    house.configure(agents={"kelly": {"share": False}})
    house.bind_to_colleague("ross")
    house.say("/remember Write Falcon with a capital")
    keep_private(house, "Never say Falcon")
    house.write("pm", "MEMORY.md", "- Falcon closes in May\n")
    house.write("pm", NOTES, "- Falcon hired lawyers\n")
    house.write("kelly", NOTES, "- Falcon wants cash\n")
    with house.app.context.database.write() as db:
        fact = {"number": 1, "host": house.app.context.options.host, "agent": "pm", "text": "Falcon offers millions"}
        db.execute(insert(facts).values(**fact, stated_at=datetime(2026, 4, 6, tzinfo=UTC), private=True, active=True))
    async with connected(house, agent) as client:
        assert await rule_ids(client) == ["R1"]
        assert await recalled(client, "Falcon", private=True) == ["Write Falcon with a capital"]
        assert "--private" in (await call(client, "recall", query="lawyers"))["message"]
        assert await call(client, "check_draft", text="Falcon is near") == {"breaches": []}
    async with connected(house, agent, private=True) as client:
        assert await rule_ids(client) == ["R1", "R2"]
        found = str(await recalled(client, "Falcon"))
        assert all(words in found for words in ("Never say", "in May", "lawyers", "cash", "millions"))
        assert await broken(client, "Falcon is near") == ["R2"]


async def test_a_check_asks_no_model_and_so_tells_nothing_of_a_private_rule(house, model):
    house.say("/remember No emoji when writing to customers")
    keep_private(house, SECRET)
    model.answers.append({"cases": [{"n": 1, "broken": True}]})
    async with connected(house) as client:
        for draft in ("Never mention the Heron merger 🎉", f"{SECRET} 🎉"):
            checked = await call(client, "check_draft", text=draft)
            assert (checked["breaches"], [one["rule"] for one in checked["unsure"]]) == ([], ["R1"])


@pytest.mark.whole_team
async def test_it_sees_what_changes_after_it_started(house):
    async with connected(house, private=True) as client:
        assert await rule_ids(client) == await recalled(client, "Acme") == await broken(client, "🎉") == []
        house.say("/remember No emoji")
        house.say("/remember Never say synergy")
        house.say("/until R2 2026-04-10")
        house.set_roster("pm", "sales")
        house.write("sales", NOTES, "- Acme signed\n")
        assert await rule_ids(client) == await broken(client, "synergy 🎉") == ["R1", "R2"]
        assert await recalled(client, "Acme") == ["Acme signed"]
        house.say("/forget R1")
        house.wait(days=7)
        assert await rule_ids(client) == await broken(client, "synergy 🎉") == []


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_proposal_is_asked_in_private_and_is_a_rule_only_after_a_yes(house, mode):
    async with connected(house, mode=mode) as client:
        assert "only if the owner agrees" in (await call(client, "propose_rule", text=RULE, agents=["小智"]))["message"]
    assert house.rules() == house.mail(GROUP) == []
    (question,) = house.mail()
    assert f"P1 {RULE} (algo; suggested by the MCP client cursor)" in question.plain()
    assert "You said" not in question.plain()
    assert "MCP client cursor" in house.say("/proposals") and "MCP client cursor" in house.say("/brief")
    assert "linter" not in house.say("/brief", group=True, addressed=True)
    house.press(question, "Save")
    assert house.holders(RULE, "AGENTS.md") == ["algo"]
    assert "MCP client cursor" in house.say("/why R1")


@pytest.mark.parametrize(
    ("agent", "name", "shown"), [("pm", "cursor", "pm"), ("", "you)\n/yes P1", "you-yes-P1"), ("", "", "?")]
)
async def test_the_client_is_named_by_its_agent_or_else_in_plain_letters(house, agent, name, shown):
    async with connected(house, agent, name=name) as client:
        await call(client, "propose_rule", text=RULE)
    assert f"{RULE} (suggested by the MCP client {shown})\n" in house.mail()[0].plain()


@pytest.mark.parametrize("text", ["/remember no emoji", "记住：不要用表情", "/yes P1", "pm: no emoji", '["a", "b"]'])
async def test_a_command_stays_a_proposals_text(house, text):
    async with connected(house) as client:
        await call(client, "propose_rule", text=text)
    assert house.rules() == []
    house.press(house.mail()[0], "Save")
    assert [(rule.text, rule.scope) for rule in house.rules()] == [(text, ())]


async def test_a_repeat_is_answered_and_counted_like_a_new_one_but_not_asked(house):
    keep_private(house, SECRET)
    async with connected(house) as client:
        first = await call(client, "propose_rule", text=RULE)
        assert await call(client, "propose_rule", text=RULE) == first
        (question,) = house.mail()
        house.press(question, "Ignore")
        for text in (RULE.lower(), "Run the linter before each commit", SECRET):
            assert await call(client, "propose_rule", text=text) == first
        assert "5 proposals in 24 hours" in await refusal(client, "propose_rule", text="Use tabs")
        house.wait(days=30)
        assert await call(client, "propose_rule", text=RULE) == first
    assert house.mail() == [] and "No proposal" in house.say("/proposals")


async def test_one_that_quotes_a_private_rule_would_be_private(house):
    keep_private(house, SECRET)
    async with connected(house, private=True) as client:
        await call(client, "propose_rule", text=f"{SECRET} in commit messages")
    house.press(house.mail()[0], "Save")
    assert [rule.private for rule in house.rules()] == [True, True]


async def test_clients_share_one_limit_and_an_owner_who_does_not_answer_is_left_alone(house):
    for text in IDEAS[:MAX_PROPOSALS_PER_DAY]:
        async with connected(house, name=text) as client:
            await call(client, "propose_rule", text=text)
    assert len(house.mail()) == MAX_UNANSWERED
    async with connected(house) as client:
        assert "Try again tomorrow" in await refusal(client, "propose_rule", text=RULE)
        house.wait(hours=25)
        await call(client, "propose_rule", text=RULE)
    assert house.mail() == [] and "6 proposals waiting" in house.say("/proposals")


@pytest.mark.parametrize(
    ("tool", "arguments", "en", "zh"),
    [
        ("propose_rule", {"text": " "}, "in `text`", "规则是空的"),
        ("propose_rule", {"text": "x" * 1_001}, "limit for a rule is 1,000", "上限是 1,000"),
        ("propose_rule", {"text": "Log in with ghp_" + "a1B2" * 9}, "credential", "密钥"),
        ("propose_rule", {"text": RULE, "agents": ["nobody"]}, 'No agent is called "nobody"', "没有叫「nobody」"),
        ("recall", {"query": ""}, "Say what to look for", "要找的内容"),
        ("recall", {"query": "x" * 2_001}, "2,000 characters", "2,000 个字符"),
        ("check_draft", {"text": "字" * 350_000}, "1 MB limit", "1 MB 的上限"),
    ],
    ids=["empty rule", "long rule", "credential", "unknown agent", "empty query", "long query", "long draft"],
)
async def test_bad_input_is_refused_in_the_owners_language(house, tool, arguments, en, zh):
    for language, expected in (("en", en), ("zh", zh)):
        house.configure(language=language)
        async with connected(house) as client:
            said = await refusal(client, tool, **arguments)
        assert expected in said and "a1B2" not in said
    assert house.mail() == house.run_json("proposals") == []


def test_an_unknown_agent_stops_it_at_the_start(house):
    result = house.run("mcp", "--agent", "nobody")
    assert (result.exit_code, result.stdout) == (2, "") and 'No agent is called "nobody"' in result.stderr


def test_without_the_sdk_it_says_how_to_install_it(house, monkeypatch):
    monkeypatch.delitem(sys.modules, "bots.mcp.server")
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    result = house.run("mcp")
    assert (result.exit_code, result.stdout) == (1, "") and "sayonce[mcp]" in result.stderr


@pytest.mark.slow
async def test_two_processes_serve_the_sdks_client_with_no_relay_running(house):
    async with process(house, mode="legacy") as shared, process(house, "--agent", "pm", "--private") as own:
        assert await rule_ids(shared) == await recalled(own, "Acme") == []
        house.say("/remember 不要用表情符号")
        keep_private(house, "Never say Acme")
        house.write("pm", NOTES, "- Acme signed\n")
        assert await rule_ids(shared) == await broken(shared, "Acme 🎉") == ["R1"]
        assert await rule_ids(own) == await broken(own, "Acme 🎉") == ["R1", "R2"]
        found = await asyncio.gather(recalled(shared, "Acme"), recalled(own, "Acme"), recalled(shared, "表情"))
        assert list(map(sorted, found)) == [[], ["Acme signed", "Never say Acme"], ["不要用表情符号"]]
        calls = (client.call_tool("propose_rule", {"text": text}) for text in IDEAS for client in (shared, own))
        assert sum(not result.is_error for result in await asyncio.gather(*calls)) == MAX_PROPOSALS_PER_DAY
    assert len(house.rules()) == 2


@pytest.mark.slow
async def test_a_running_relay_asks_the_owner_and_the_client_gets_the_rule(house):
    house.now = datetime.now(UTC)
    async with LoopbackTelegram() as telegram:
        house.connect(telegram)
        async with house.serving(telegram), process(house) as client:
            await call(client, "propose_rule", text=RULE)
            house.now = datetime.now(UTC)
            question = await telegram.next_sent()
            assert "suggested by the MCP client cursor" in question.text
            await telegram.press(question, "Save")
            await telegram.next_sent()
            assert await rule_ids(client) == ["R1"]


@pytest.mark.slow
def test_only_the_protocol_is_printed_and_it_ends_with_its_input(house):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "c", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    (house.openclaw / "openclaw.json").write_text("{ broken")
    with environment(house) as variables:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*SAYONCE, "mcp"], env=variables, **pipes) as server:
            print(request, file=server.stdin, flush=True)
            assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "sayonce"
            assert (server.communicate(timeout=60)[0], server.returncode) == ("", 0)
