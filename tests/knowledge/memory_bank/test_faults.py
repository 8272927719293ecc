import asyncio
import logging
import ssl
import sys
import threading
from datetime import timedelta

import pytest
import trustme

from knowledge.memory_bank import mirror_pass
from knowledge.memory_bank.client import Client
from knowledge.memory_bank.mirror import Mirror
from relay.base import locked
from relay.base.tls import client_context
from relay.rules.rule import Rule
from relay.store.hosts import Host
from tests.household import eventually
from tests.platforms.memory_bank import HANG, Failure, LoopbackMemoryBank

pytestmark = pytest.mark.small_team

EMOJI, METRIC = "No emoji in anything we publish", "Use metric units"


@pytest.fixture(autouse=True)
def rule(bank, give):
    give(Rule(0, EMOJI))


@pytest.mark.parametrize("hosts", [1, 2])
def test_it_keeps_to_the_quota_across_restarts_and_hosts(house, bank, tick, give, monkeypatch, hosts):
    serving = [Host(str(number), (), (), 0, True, ()) for number in range(hosts)]
    monkeypatch.setattr(mirror_pass, "all_hosts", lambda _: serving)
    give(*(Rule(0, f"Ticket {number} is closed") for number in range(104)))
    tick()
    house.restart()
    tick(seconds=59)
    assert len(bank.facts()) == 60 // hosts
    assert "Not up to date yet" in house.status()
    for _ in range(3):
        tick(seconds=61)
    assert len(bank.facts()) == len(bank.made("create")) == 105
    assert "✓ Memory Bank: 105 rules" in house.status()


def test_a_listing_longer_than_the_quota_goes_on_where_it_paused(bank, tick, monkeypatch):
    monkeypatch.setitem(mirror_pass.CALLS_PER_MINUTE, "reads", 3)
    bank.page_size = 1
    for number in range(5):
        bank.add(f"Note {number}")
    tick()
    assert len(bank.made("list")) == 3
    tick(seconds=61)
    assert EMOJI in bank.facts()


def test_it_waits_as_long_as_a_429_asks(house, bank, tick, give):
    bank.faults["create"] = [Failure(429, "Quota exceeded", retry_after=40)]
    tick()
    assert "(HTTP 429; 'Quota exceeded'). The project's quota is used up" in house.status()
    give(Rule(0, METRIC))
    bank.calls.clear()
    tick(seconds=39)
    assert bank.calls == []
    tick(seconds=1)
    assert bank.facts() == [EMOJI, METRIC]


def test_an_outage_shows_is_retried_ever_less_often_and_heals(house, bank, tick):
    bank.faults["list"] = [Failure(503)] * 100
    for _ in range(20):
        tick(seconds=3)
    assert len(bank.made("list")) == 6
    assert "HTTP 503" in house.run_json("status")["vertex"]["problem"]
    bank.faults.clear()
    tick(minutes=5)
    assert "✓ Memory Bank: 1 rule mirrored" in house.status()


def test_a_401_gets_a_new_token(bank, tick):
    bank.faults["create"] = [bank.tokens.clear]
    tick()
    assert bank.facts() == [EMOJI]
    assert len(bank.made("token")) == 2


def test_no_token_reaches_the_status_the_log_or_a_file(house, bank, tick, caplog):
    caplog.set_level(logging.DEBUG)

    def echo():
        raise Failure(403, f"Denied for {bank.tokens[-1]}")

    for faults, advice in ([echo], "memoryUser"), ([bank.tokens.clear] * 2, "gcloud auth application-default login"):
        bank.faults["list"] = faults
        tick(minutes=5)
        assert advice in house.status()
        assert "made-up-access" not in house.status() + caplog.text + (house.home.path / "memory-bank.json").read_text()


def test_a_409_from_a_quicker_host_makes_no_twin_and_no_problem(house, bank, tick):
    def other_host():
        bank.add(EMOJI, bank.calls[-1].text.partition("memoryId=")[2].split()[0])

    bank.faults["create"] = [other_host]
    tick()
    assert bank.facts() == [EMOJI]
    assert "✓ Memory Bank" in house.status()


@pytest.mark.parametrize(("method", "status"), [("create", 400), ("create", 409), ("operation", 13)])
def test_one_refused_rule_holds_up_no_other(house, bank, tick, give, method, status):
    give(Rule(0, METRIC))
    bank.faults[method] = [Failure(status, "Not this one")]
    tick()
    assert bank.facts() == [METRIC]
    assert "1 change failed" in house.status()
    assert "Not this one" in house.status()
    tick(seconds=3)
    assert bank.facts() == [EMOJI, METRIC]


def test_a_slow_operation_is_followed_and_not_repeated(house, bank, tick):
    bank.polls_needed = 3
    tick()
    assert "Not up to date yet" in house.status()
    for _ in range(2):
        tick(seconds=3)
    assert (bank.facts(), len(bank.made("create"))) == ([EMOJI], 1)
    assert "✓ Memory Bank" in house.status()


def test_a_create_that_ends_after_a_restart_and_its_rules_end_is_undone(house, bank, tick):
    bank.polls_needed = 2
    tick()
    house.say("/forget R1")
    house.restart()
    for _ in range(3):
        tick(seconds=3)
    assert (bank.facts(), len(bank.made("delete"))) == ([], 1)


def test_an_operation_that_never_ends_is_given_up(house, bank, tick):
    bank.polls_needed = 1_000
    tick()
    tick(minutes=5)
    assert "Google has not finished a write" in house.status()
    bank.polls_needed = 0
    tick(seconds=3)
    assert bank.facts() == [EMOJI]


@pytest.mark.parametrize("content", [None, "{", '{"type": "service_account", "private_key": "hunter2"}'])
def test_a_missing_or_broken_key_names_the_fix_and_a_new_one_needs_no_restart(house, bank, tick, content):
    key = house.root / "key.json"
    key.write_text(content) if content else key.unlink()
    tick()
    assert "set GOOGLE_APPLICATION_CREDENTIALS" in house.status()
    assert bank.calls == []
    bank.environment(key)
    tick(seconds=3)
    assert bank.facts() == [EMOJI]


def test_without_the_extra_status_says_how_to_install_it_and_the_rest_works(house, bank, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.auth", None)
    assert "sayonce[vertex]" in house.status()
    house.settle()
    assert EMOJI in house.read("pm", "AGENTS.md")
    assert EMOJI in house.say("/recall emoji")
    assert bank.calls == []


def test_a_certificate_is_checked(house, tick, monkeypatch, request):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    request.addfinalizer(client_context.cache_clear)
    with LoopbackMemoryBank(tls=tls) as secure:
        secure.environment(house.root / "key.json")
        house.configure(vertex=secure.settings())
        tick()
        assert "TLS certificate is not trusted" in house.status()
        authority.cert_pem.write_to_path(house.root / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(house.root / "ca.pem"))
        client_context.cache_clear()
        tick(seconds=3)
        assert secure.facts() == [EMOJI]


def test_a_damaged_state_file_or_a_clock_set_back_stops_nothing(house, bank, tick):
    (house.home.path / "memory-bank.json").write_text("{")
    tick()
    bank.memories.clear()
    house.now -= timedelta(days=1)
    tick()
    assert bank.facts() == [EMOJI]


def test_two_processes_take_turns(house, bank):
    mirror = Mirror(house.app.context, Client(house.app.context.options.vertex))
    with locked(house.home.path / "memory-bank.lock"):
        assert mirror.advance() > 0
    assert bank.calls == []


@pytest.mark.parametrize("method", ["token", "create"])
async def test_a_hung_google_holds_up_no_file_and_no_shutdown(house, bank, give, method, monkeypatch):
    monkeypatch.setattr("relay.server.service._FILE_POLL_SECONDS", 0.05)
    house.configure(vertex=bank.settings(), telegram={})
    bank.faults[method] = [HANG]
    async with house.serving():
        await eventually(lambda: bank.made(method))
        give(Rule(0, METRIC))
        await eventually(lambda: METRIC in house.read("pm", "AGENTS.md"))
    await asyncio.to_thread(house.restart)
    waiting = [one for one in threading.enumerate() if one.name in ("memory-bank", "google")]
    assert {one.name for one in waiting} == {"memory-bank", "google"}
    assert all(one.daemon for one in waiting)
    bank.closing.set()
    for thread in waiting:
        thread.join()
