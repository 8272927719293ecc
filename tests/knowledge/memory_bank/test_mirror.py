from dataclasses import replace
from datetime import timedelta

import pytest

from knowledge.memory_bank.mirror import withdraw
from relay.rules.rule import Rule
from relay.store.tables.workspaces import identities
from relay.sync.identity import adopt_identities, create_identity, load_identity
from tests.platforms.memory_bank import PARENT, Failure

pytestmark = pytest.mark.small_team

EMOJI, METRIC, SECRET = "No emoji in anything we publish", "报价一律用人民币", "The Zephyr acquisition closes in June"
WRITES = ("create", "patch", "delete")


def test_edits_undo_and_forgetting_follow(house, bank, tick):
    for said, held in [
        (f"/remember {EMOJI}", [EMOJI]),
        (f"/remember {METRIC}", [EMOJI, METRIC]),
        ("/edit R1 Use metric units", ["Use metric units", METRIC]),
        ("/undo", [EMOJI, METRIC]),
        ("/forget R2", [EMOJI]),
        ("/undo", [EMOJI, METRIC]),
    ]:
        house.say(said)
        assert "✗ Memory Bank: Not up to date yet" in house.status()
        tick()
        assert bank.facts() == held
    assert "✓ Memory Bank: 2 rules mirrored, as of 2026-04-07 10:00." in house.status()
    assert len(bank.made("token")) == 1


def test_it_is_silent_when_idle_and_a_restart_writes_nothing(house, bank, tick, give):
    give(Rule(0, EMOJI))
    tick()
    bank.calls.clear()
    tick(minutes=9)
    assert bank.calls == []
    house.restart()
    tick()
    assert [call.method for call in bank.calls] == ["token", "list"]


def test_only_rules_for_everyone_that_are_not_private_leave(house, bank, tick, give):
    give(
        Rule(0, EMOJI),
        Rule(0, SECRET, private=True),
        Rule(0, "Plan around the Zephyr acquisition, which closes in June"),
        Rule(0, "Write Zephyr sonnets", scope=("pm",)),
        Rule(0, "Zephyr is late", expires_at=house.now - timedelta(seconds=1)),
        Rule(0, "Sign in to Zephyr with ghp_" + "a1B2c3D4e5F6" * 3),
    )
    tick()
    assert bank.facts() == [EMOJI]
    assert "Zephyr" not in str(bank.calls)


@pytest.mark.parametrize("change", [Rule(1, SECRET, private=True), Rule(0, f"{SECRET}; say nothing", private=True)])
def test_a_rule_that_turns_out_private_is_taken_back(bank, tick, give, change):
    give(Rule(0, SECRET))
    tick()
    assert bank.facts() == [SECRET]
    give(change)
    tick()
    assert bank.facts() == []


def test_a_rule_made_private_during_a_pass_is_not_sent(bank, tick, give):
    give(Rule(0, EMOJI), Rule(0, SECRET))
    bank.faults["create"] = [lambda: give(Rule(2, SECRET, private=True))]
    tick()
    assert bank.facts() == [EMOJI]
    assert "Zephyr" not in str(bank.calls)


def test_an_end_date_goes_along_and_follows_a_change(house, bank, tick, give):
    give(rule := Rule(1, EMOJI, expires_at=house.now + timedelta(days=1)))
    tick()
    assert [one["expireTime"] for one in bank.memories.values()] == ["2026-04-08T02:00:00Z"]
    give(replace(rule, expires_at=None))
    tick()
    assert [one.get("expireTime") for one in bank.memories.values()] == [None]
    give(rule)
    tick()
    tick(days=1)
    assert bank.facts() == []


def test_drift_is_mended_on_every_page_and_other_memories_are_not_touched(bank, tick, give):
    give(Rule(0, EMOJI), Rule(0, METRIC))
    tick()
    emoji, metric = bank.memories.values()
    emoji["fact"] = "The user dislikes little pictures."
    del bank.memories[metric["name"]]
    theirs = [
        dict(bank.add(EMOJI)),
        dict(bank.add("Another database's rule", "sayonce-0f0f0f-r1-0123456789ab")),
        dict(bank.add("Lives in Paris", "sayonce-notes")),
    ]
    bank.page_size = 2
    tick(minutes=10)
    assert bank.facts() == sorted([EMOJI, METRIC, *(one["fact"] for one in theirs)])
    assert [bank.memories[one["name"]] for one in theirs] == theirs
    assert [call.method for call in bank.made(*WRITES)[2:]] == ["patch", "create"]


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_fact_that_was_merged_into_our_memory_survives(house, bank, tick, give, is_forgotten):
    give(Rule(0, EMOJI))
    tick()
    (ours,) = bank.memories.values()
    ours["fact"] = "The user wants no emoji in posts. The user lives in Paris."
    if is_forgotten:
        house.say("/forget R1")
    tick(minutes=10)
    assert bank.facts() == [EMOJI, "The user lives in Paris."][is_forgotten:]
    assert withdraw(house.app.context) is None
    assert bank.facts() == ["The user lives in Paris."]


def test_another_databases_memories_become_ours_by_adoption_and_only_for_rules_that_we_have(house, bank, tick, give):
    give(Rule(0, EMOJI))
    tick()
    with house.app.context.database.write() as db:
        former = load_identity(db).own
        db.execute(identities.delete())
        create_identity(db)
    bank.add(METRIC, f"sayonce-{former}-r2-0123456789ab")
    tick(minutes=10)
    assert bank.facts() == [EMOJI, EMOJI, METRIC]
    with house.app.context.database.write() as db:
        adopt_identities(db, [former])
    tick(minutes=10)
    assert bank.facts() == [EMOJI, METRIC]
    house.say("/forget R1")
    tick()
    assert bank.facts() == [METRIC]


@pytest.mark.parametrize(
    "new", [{"scope": {"userId": "我"}}, {"parent": PARENT.replace("reasoningEngines", "memoryBanks")}]
)
def test_the_rules_move_when_the_settings_do(house, bank, tick, give, new):
    give(Rule(0, EMOJI))
    bank.add("Lives in Paris")
    tick()
    house.configure(vertex=bank.settings(**new))
    assert "Not up to date" in house.status()
    tick()
    assert (bank.facts(), bank.facts(**new)) == (["Lives in Paris"], [EMOJI])


def test_naming_the_project_by_its_number_loses_nothing(house, bank, tick, give):
    give(Rule(0, EMOJI))
    tick()
    house.configure(vertex=bank.settings(parent=PARENT.replace("acme", "1234")))
    tick()
    assert bank.facts() == [EMOJI]


def test_a_former_scope_that_cannot_be_cleared_holds_up_nothing(house, bank, tick, give):
    give(Rule(0, EMOJI))
    tick()
    house.configure(vertex=bank.settings(scope={"team": "a"}))
    bank.faults["list"] = [Failure(403)]
    tick()
    assert bank.facts() == bank.facts({"team": "a"}) == [EMOJI]
    assert f"Rules remain in {PARENT}" in house.status()
    tick(seconds=3)
    assert bank.facts() == []
    assert "✓ Memory Bank" in house.status()


def test_sync_mirrors_and_status_knows_it_in_another_process(house, bank):
    house.run("remember", EMOJI)
    assert bank.calls == []
    assert house.run("sync").exit_code == 0
    assert bank.facts() == [EMOJI]
    bank.calls.clear()
    assert house.run_json("status")["vertex"].items() >= {"up_to_date": True, "rules": 1, "problem": None}.items()
    assert bank.calls == []


def test_sync_fails_with_the_mirror_and_uninstall_takes_our_rules_out(house, bank, give):
    give(Rule(0, EMOJI))
    bank.faults["create"] = [Failure(403)]
    refused = house.run("sync")
    assert refused.exit_code == 1 and "✗ Memory Bank" in refused.stdout
    assert "✓ Memory Bank: 1 rule mirrored" in house.run("sync").stdout
    assert "out of Memory Bank" in house.run("uninstall", "--yes").stdout
    assert bank.facts() == []


def test_withdrawing_says_why_rules_remain_and_can_be_repeated(house, bank, tick, give):
    give(Rule(0, EMOJI))
    tick()
    bank.faults["delete"] = [Failure(403)]
    assert "roles/aiplatform.memoryUser" in withdraw(house.app.context).en
    assert withdraw(house.app.context) is None
    assert bank.facts() == []
    assert "Not up to date" in house.status()
