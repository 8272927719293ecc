"""Builds each host's part of a briefing, and shares the parts between hosts through the database."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from briefing import action_items
from briefing.options import BriefingOptions
from briefing.report import ActionItem, AgentDay, span_of
from briefing.runtime_days import runtime_day
from briefing.summary.summariser import Summariser
from knowledge.notes.files import NoteFolder
from knowledge.notes.reader import read_day
from knowledge.recall.access import unshared_agents
from knowledge.run_history import RunHistory, run_history, stored_runs
from relay.agents.team import Agent
from relay.base import Text, listed
from relay.context import Context
from relay.store.database import put
from relay.store.hosts import Host, all_hosts, wait_for_others
from relay.store.tables.hosts import host_days

_HOST_TIMEOUT_SECONDS = 45
# Notes are cheap to read. The run history starts `openclaw`.
_NOTES_INTERVAL_SECONDS = 60
_RUNS_INTERVAL_SECONDS = 1800
_RETENTION = timedelta(days=30)


@dataclass(frozen=True)
class HostDay:
    """One host's agents, action items and runs. Agents go by their labels; privacy is marked when it is read."""

    agents: tuple[AgentDay, ...]
    needs: tuple[ActionItem, ...]
    history: RunHistory


def local_part(
    context: Context, options: BriefingOptions, day: date, *, ask_openclaw: bool = True, model_seconds: float = 0
) -> HostDay:
    """This host's part. Calls to a model may start within `model_seconds`."""
    team, span = context.team.refresh(), span_of(day, context.options.timezone)
    labels = {agent.id: agent.label for agent in context.team.everyone if agent.host == context.options.host}
    read_runs = run_history if ask_openclaw else stored_runs
    history = read_runs(context, span.week_start or span.start, span.end) if options.run_history else RunHistory()
    history = history.renamed(labels)
    days, unshared = dict[Agent, AgentDay](), unshared_agents(context)
    found = [ActionItem("team", (), one.en, one, action_items.RELAY_FAULT_WEIGHT) for one in context.team.problems]
    folders = {agent: NoteFolder(agent.workspace, context.options.timezone) for agent in team}
    for agent, folder in folders.items():
        label = labels.get(agent.id, agent.id)
        runs = tuple(run for run in history.runs if run.agent == label and run.started >= span.start)
        days[agent] = AgentDay(label, agent.name, read_day(folder, day), runs, shares=agent.id not in unshared)
    agents = Summariser(context, options, day, model_seconds).summarised(days) if context.model else list(days.values())
    for its_day, folder in zip(agents, folders.values(), strict=True):
        found += action_items.in_notes(its_day, folder, day)
    with context.database.read() as db:
        for agent, _ in context.team.connected:
            label, shares = labels.get(agent.id, agent.id), agent.id not in unshared
            agents += filter(None, [runtime_day(db, agent, label, span, shares=shares)])
    return HostDay(tuple(agents), tuple(found), history)


def all_host_parts(
    context: Context, options: BriefingOptions, day: date, model_seconds: float
) -> tuple[list[HostDay], list[Text]]:
    """Every host's part, and a remark on each host whose part is old or missing."""
    if not context.database.shared:
        return [local_part(context, options, day, model_seconds=model_seconds)], []
    with context.database.write() as db:
        others = [host for host in all_hosts(db) if host.id != context.options.host]
        for host in others:
            _store(db, host.id, day, asked=True)
    parts, remarks = (
        {context.options.host: local_part(context, options, day, model_seconds=model_seconds)},
        list[Text](),
    )

    def has_answered(db: Connection, host: Host) -> bool:
        return not db.scalar(select(host_days.c.asked).filter_by(host=host.id, day=day))

    wait_for_others(context.database, context.options.host, _HOST_TIMEOUT_SECONDS, has_answered)
    with context.database.read() as db:
        rows = db.execute(select(host_days).filter_by(day=day).where(host_days.c.host.in_([one.id for one in others])))
        for row in rows.all():
            parts |= {row.host: _codec().validate_json(row.content)} if row.content else {}
            remarks += _remark(context, row.host, row.published_at, day) if row.asked else ()
    return [parts[host] for host in sorted(parts)], remarks


def _remark(context: Context, host: str, published_at: datetime | None, day: date) -> Iterator[Text]:
    if published_at is None:
        missing = listed(agent.id for agent in context.team.everyone if agent.host == host)
        yield Text(
            f"{host} is off or did not answer, so nothing is known of {missing.en}.",
            f"主机 {host} 不在线或没有响应，缺少 {missing.zh} 的情况。",
        )
    elif published_at < span_of(day, context.options.timezone).end:
        when = f"{published_at.astimezone(context.options.timezone):%R}"
        yield Text(
            f"{host} is off or did not answer; its part ends at {when}.",
            f"主机 {host} 不在线或没有响应，它的部分截至 {when}。",
        )


@dataclass
class Publisher:
    """Stores this host's part for the others, also unasked, because a laptop is often asleep at briefing time."""

    context: Context
    options: BriefingOptions
    _notes_due: float = 0.0
    _runs_due: float = 0.0

    def publish(self) -> None:
        context, now = self.context, time.monotonic()
        with context.database.read() as db:
            hosts = all_hosts(db)
            asked = set(db.scalars(select(host_days.c.day).filter_by(host=context.options.host, asked=True)))
        if len(hosts) < 2 or not any(host.serving and host.id == context.options.host for host in hosts):
            return
        today = context.local_now().date()
        for day in sorted(asked, reverse=True):
            self._publish(day, ask_openclaw=True)
        if now >= self._runs_due:
            self._runs_due = now + _RUNS_INTERVAL_SECONDS
            self._publish(today - timedelta(1), ask_openclaw=True)
        if now >= self._notes_due:
            self._notes_due = now + _NOTES_INTERVAL_SECONDS
            self._publish(today, ask_openclaw=False)

    def _publish(self, day: date, *, ask_openclaw: bool) -> None:
        host, now = self.context.options.host, self.context.now()
        content = _codec().dump_json(local_part(self.context, self.options, day, ask_openclaw=ask_openclaw)).decode()
        with self.context.database.write() as db:
            db.execute(host_days.delete().where(host_days.c.published_at < now - _RETENTION))
            _store(db, host, day, asked=False, published_at=now, content=content)


def _store(db: Connection, host: str, day: date, **values: object) -> None:
    if not db.execute(host_days.update().filter_by(host=host, day=day).values(values)).rowcount:
        put(db, host_days, [{"host": host, "day": day, **values}])


@cache
def _codec() -> TypeAdapter[HostDay]:
    return TypeAdapter(HostDay)
