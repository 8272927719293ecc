import os

import pytest

from relay.rules.rule import Rule
from tests.household import AGENTS, FILES
from tests.platforms.base import Sent
from tests.reliability import crash_audit as audit
from tests.reliability.crash_run import CrashRun

SAID = [audit.Correction(text, "feishu", "chat") for text in ("be brief", "no emoji", "no emoji")]
STORED = [Rule(1, "be brief"), Rule(2, "no emoji", count=2)]


@pytest.mark.slow
async def test_no_correction_is_lost_or_doubled_however_serve_is_killed(house):
    outcome = await CrashRun(house, 7, os.environ.get("SAYONCE_DATABASE_URL", "")).run(kills=4, corrections=160)
    assert outcome.faults == []
    assert (outcome.kills.total(), len(outcome.corrections)) == (4, 160)
    assert outcome.said_while_down


def test_the_audit_sees_a_loss_and_a_double():
    assert list(audit.miscounted(STORED, SAID)) == []
    assert list(audit.miscounted([Rule(2, "no emoji", count=3)], SAID)) == ["lost: be brief", "doubled: no emoji"]


def test_the_audit_sees_a_torn_file_a_missing_rule_and_a_leftover(house):
    originals = {(agent, file): house.read(agent, file) for agent in AGENTS for file in FILES}
    house.say("/remember be brief")
    assert [*audit.torn_files(house, originals, SAID), *audit.unwritten(house, STORED[:1])] == []
    assert audit.temporary_files(house) == []
    whole = house.read("pm", "AGENTS.md")
    house.write("pm", "AGENTS.md", whole[: whole.index("brief")])
    house.write("ops", "MEMORY.md", house.read("ops", "MEMORY.md")[:-5])
    house.write("ops", ".MEMORY.md.sayonce", "")
    torn = ["pm/AGENTS.md is cut short", "ops/MEMORY.md has changed outside our block"]
    assert list(audit.torn_files(house, originals, SAID)) == torn
    assert list(audit.unwritten(house, STORED[:1])) == ["pm/AGENTS.md lacks 1 rules"]
    assert audit.temporary_files(house) == [house.path("ops", ".MEMORY.md.sayonce")]


@pytest.mark.parametrize(
    ("said", "faults"),
    [
        (["✓ 3 corrections.\nR1–R2 are with all 7 agents."], 0),
        (["✓ 3 corrections.\nR1 is with all 7 agents.\nR1 may repeat or contradict R2"], 2),
        (["✓ R1 is with all 7 agents.", "✓ R2 is with all 7 agents."], 1),
        (["✓ 3 corrections.\nR1,", "R2 are with all 7 agents.", "✓ R2 is with all 7 agents."], 1),
    ],
)
def test_the_audit_sees_a_missing_and_a_repeated_receipt(said, faults):
    receipts = audit.Receipts()
    for text in said:
        receipts.take("feishu", Sent("chat", text))
    assert len(list(receipts.faults(STORED, SAID))) == faults
