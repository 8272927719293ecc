import json
import socket
import stat
from contextlib import asynccontextmanager

import aiohttp
import pytest

from tests.household import AGENTS, eventually
from tests.platforms.telegram import LoopbackTelegram


@asynccontextmanager
async def client_of(house, *platforms):
    async with house.serving(*platforms):
        await eventually(lambda: house.run_json("status")["api"]["url"])
        url, token = ((house.home.path / name).read_text() for name in ("api-url", "api-token"))
        async with aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {token}"}) as session:
            yield session


@pytest.fixture
async def api(house):
    house.configure(telegram={})
    async with client_of(house) as session:
        yield session


async def submit(api, text, **fields):
    response = await api.post("/v1/messages", json={"text": text, **fields})
    assert response.status == 200
    return (await response.json())["reply"]


async def test_a_submitted_rule_reaches_every_agent_and_the_answer_is_its_receipt(house, api):
    reply = await submit(api, "/remember no emoji anywhere")
    assert reply["text"] == '✓ R1 is with all 7 agents.\n"no emoji anywhere"'
    assert house.holders("no emoji anywhere", "AGENTS.md") == list(AGENTS)
    await submit(api, reply["buttons"][-1]["command"])
    assert house.texts() == []


async def test_an_id_that_comes_again_changes_nothing(house, api):
    assert await submit(api, "记住：报价一律用美元", id="deploy-7")
    assert await submit(api, "记住：报价一律用美元", id="deploy-7") is None
    assert [rule.count for rule in house.rules()] == [1]


async def test_a_change_is_announced_to_the_owner_with_undo(house):
    async with LoopbackTelegram() as telegram:
        house.connect(telegram)
        async with client_of(house, telegram) as api:
            await submit(api, "/remember be brief")
            news = await telegram.next_sent()
    assert news.text == "Changed over the HTTP API:\nR1 be brief"
    assert "Undo" in news.buttons


async def test_an_agents_rules_are_listed_by_any_of_its_names_and_for_an_audience(house, api):
    for text in ("/remember be brief", "/remember pm: quote per camera", "/private I am job hunting"):
        await submit(api, text)

    async def ids(agent, **query):
        return [
            rule["id"] for rule in (await (await api.get(f"/v1/agents/{agent}/rules", params=query)).json())["rules"]
        ]

    assert await ids("小智") == ["R1", "R3"]
    assert await ids("pm", audience="shared") == ["R1", "R2"]
    house.bind_to_colleague("pm")
    house.app.context.team.refresh()
    assert (await ids("pm"), await ids("algo")) == (["R1", "R2"], ["R1", "R3"])
    unknown = await api.get("/v1/agents/nobody/rules")
    assert unknown.status == 404
    assert "nobody" in (await unknown.json())["error"]


async def test_recall_finds_a_note_and_takes_any_text(house):
    house.configure(telegram={})
    house.write("pm", "memory/2026-04-06.md", "- The warehouse camera costs 420 dollars\n")
    house.app.recall.catch_up()
    async with client_of(house) as api:
        (hit,) = (await (await api.get("/v1/recall", params={"q": "warehouse camera"})).json())["hits"]
        assert (hit["agent"], hit["source"]) == ("pm", "memory/2026-04-06.md:1")
        for query in ("", '"NEAR( * OR', "\0", "相机 " * 3000):
            assert (await api.get("/v1/recall", params={"q": query})).status == 200


async def test_bad_requests_get_a_reason_and_change_nothing(house, api):
    good = json.dumps({"text": "/remember be brief"})
    for status, reason, how in (
        (401, "token", {"data": good, "headers": {"Authorization": ""}}),
        (401, "token", {"data": good, "headers": {"Authorization": "Bearer 不对"}}),
        (400, "Invalid JSON", {"data": good[:-1]}),
        (400, "Invalid JSON", {"data": b"\xff\xfe"}),
        (400, "Invalid JSON", {"data": "[" * 100_000}),
        (400, "body", {"data": "[]"}),
        (400, "text", {"json": {"text": " "}}),
        (400, "agent", {"json": {"text": "/remember be brief", "agent": "pm"}}),
        (413, "1 MB", {"data": good + " " * 2**20}),
    ):
        response = await api.post("/v1/messages", **how)
        assert (response.status, reason in (await response.json())["error"]) == (status, True)
    assert (await api.get("/v1/recall", params={"q": "a", "limit": 0})).status == 400
    assert "no such route" in (await (await api.get("/v1/messages")).json())["error"]
    assert house.texts() == []


async def test_only_health_needs_no_token_and_the_token_does_not_open_the_plugins_routes(api):
    nobody = {"Authorization": ""}
    assert await (await api.get("/healthz", headers=nobody)).json() == {
        "ok": True,
        "adapters": {},
        "outbox": 0,
        "last_briefing": None,
    }
    for route in ("/v1/agents/pm/rules", "/v1/recall?q=a"):
        assert (await api.get(route, headers=nobody)).status == 401
    for headers in ({}, {"Authorization": "Bearer "}):
        assert (await api.post("/internal/said", json={}, headers=headers)).status == 401


async def test_the_token_is_private_and_lasts_while_the_address_goes_with_the_relay(house):
    house.configure(telegram={})
    token, address = house.home.path / "api-token", house.home.path / "api-url"
    async with client_of(house):
        first = token.read_text()
        assert f"✓ HTTP API: {address.read_text()}" in house.status()
        assert address.read_text().startswith("http://127.0.0.1:")
    assert not address.exists()
    token.chmod(0o644)
    async with house.serving():
        await eventually(address.exists)
    assert (token.read_text(), stat.S_IMODE(token.stat().st_mode)) == (first, 0o600)


async def test_a_taken_port_stops_only_the_api(house):
    with socket.create_server(("127.0.0.1", 0)) as other:
        async with LoopbackTelegram() as telegram:
            house.connect(telegram, api={"port": other.getsockname()[1]})
            async with house.serving(telegram):
                await eventually(lambda: "another program has that port" in house.status())
                assert "R1 is with all 7 agents" in (await telegram.ask("/remember be brief")).text
