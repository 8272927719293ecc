import threading
from datetime import date, datetime

import pytest

from relay.base import Text, UserError
from relay.base.model import Model
from relay.bus.job_results import JobResult, store_result
from relay.bus.scheduler import Timer
from relay.messaging.owners import Owners
from tests.household import AGENTS, GROUP, SHANGHAI
from upkeep.job_context import JobContext


def test_an_agent_that_hangs_or_fails_costs_only_itself(house):
    house.configure(upkeep={"time_limit": 0.5})
    job, released = JobContext(house.app.context, house.app.job_runner.options, Model(), ()), threading.Event()

    def work(agent, deadline):
        if agent.id == "main":
            released.wait()
        if agent.id == "pm":
            raise UserError(Text.verbatim("no luck"))
        return agent.id

    results = job.each_agent(work)
    released.set()
    assert list(results.values()) == [agent for agent in AGENTS if agent not in ("main", "pm")]
    assert [(agent, cause.en[:12]) for agent, cause in job.failures] == [("main", "not finished"), ("pm", "no luck")]


def test_only_backup_and_patrol_are_on_by_default(house):
    house.home.config_file.write_text("")
    assert [job.name for job in house.app.bus.jobs] == ["briefing", "patrol", "backup"]


@pytest.mark.parametrize(("schedule", "days"), [("35 0 * * *", [7]), ("35 0,12 * * *", [7, 8])])
def test_a_job_that_runs_several_times_a_day_covers_today_too(house, monkeypatch, schedule, days):
    house.configure(upkeep={"journal": {"enabled": True, "schedule": schedule}})
    covered = []
    monkeypatch.setattr(house.app.job_runner, "run", lambda name, days: covered.extend(days))
    timer = Timer(house.app.context, house.app.bus.jobs[1])
    timer.tick()
    house.now = datetime(2026, 4, 8, 0, 35, tzinfo=SHANGHAI)
    timer.tick()
    assert covered == [date(2026, 4, day) for day in days]


def test_failures_are_in_status_and_the_briefing_and_findings_in_the_next_briefing_only(house):
    house.configure(briefing={"to": [str(GROUP), "telegram:1"]})
    timer = Timer(house.app.context, house.app.bus.jobs[0])
    timer.tick()
    failure, finding = ("pm", Text.verbatim("disk full")), Text.verbatim("Acme is thin")
    with house.app.context.database.write() as db:
        result = JobResult("patrol", house.now, 1.25, Text.verbatim("done"), (failure,), (finding,))
        store_result(db, house.home.host(), result)
    assert "✗ patrol: done (2026-04-07 10:00, 1.2 s)\npm: disk full." in house.status()
    mornings = []
    for _ in range(2):
        house.wait(days=1)
        timer.tick()
        mornings += [house.mail(chat)[0].plain() for chat in ("telegram:1", GROUP)]
    assert ["pm: patrol failed: disk full" in briefing for briefing in mornings] == [True, True, False, False]
    assert all("1 item still open from before" in briefing for briefing in mornings[2:])
    assert not any("patrol found" in briefing for briefing in mornings)
    assert not house.mail()  # The owner's own briefing had it.
    assert ["Acme" in briefing for briefing in mornings] == [True, False, False, False]


def two_mornings_after_a_finding(house, *chats):
    """What each chat gets on each morning, when only the group has the briefing."""
    house.configure(briefing={"to": [str(GROUP)]})
    timer = Timer(house.app.context, house.app.bus.jobs[0])
    timer.tick()
    with house.app.context.database.write() as db:
        result = JobResult("patrol", house.now, 1, Text.verbatim("done"), (), (Text.verbatim("pm: Acme is thin"),))
        store_result(db, house.home.host(), result)
    for _ in range(2):
        house.wait(days=1)
        timer.tick()
        yield from ("\n".join(reply.plain() for reply in house.mail(chat)) for chat in chats)


def test_findings_go_to_the_owner_once_when_only_a_group_has_the_briefing(house):
    group, owner, _, owner_later = two_mornings_after_a_finding(house, GROUP, "telegram:@1")
    assert group and "patrol" not in group and "Acme" not in group
    assert ("N1 pm: Acme is thin" in owner, owner_later) == (True, "")


def test_a_group_is_told_of_findings_if_no_owner_can_be_reached_in_private(house, monkeypatch):
    monkeypatch.setattr(Owners, "private_chats", lambda _: [])
    first, second = two_mornings_after_a_finding(house, GROUP)
    assert "patrol found 1 thing" in first and "Acme" not in first and "patrol" not in second
