"""One host's part of a day's briefing, and how the hosts hand their parts to whichever of them posts it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from briefing import action_items
from briefing.options import BriefingOptions
from briefing.report import ActionItem, AgentDay, span_of
from knowledge.notes.files import NoteFolder
from knowledge.notes.reader import read_day
from knowledge.recall.access import unshared_agents
from knowledge.run_history import RunHistory, run_history, stored_runs
from relay.base.text import Text, listed
from relay.context import Context
from relay.store.database import put
from relay.store.hosts import Host, all_hosts, wait_for_others
from relay.store.tables.hosts import host_days

_PATIENCE_SECONDS = 45
# Notes are cheap to read. The run history starts `openclaw`.
_NOTES_EVERY, _ALL_EVERY = 60, 1800
_KEPT_FOR = timedelta(days=30)


@dataclass(frozen=True)
class HostDay:
    """Agents go by their labels. Nothing is marked private yet: that is decided when it is read."""

    agents: tuple[AgentDay, ...]
    needs: tuple[ActionItem, ...]
    history: RunHistory


def own_day(context: Context, options: BriefingOptions, day: date, *, ask_openclaw: bool = True) -> HostDay:
    team, span = context.team.refresh(), span_of(day, context.options.timezone)
    labels = {agent.id: agent.label for agent in context.team.everyone if agent.host == context.options.host}
    read_runs = run_history if ask_openclaw else stored_runs
    history = read_runs(context, span.runs_since, span.end) if options.run_history else RunHistory()
    runs = tuple(replace(run, agent=labels.get(run.agent, run.agent)) for run in history.runs)
    agents, found, unshared = [], list[ActionItem](), unshared_agents(context)
    for agent in team:
        notebook, label = NoteFolder(agent.workspace), labels.get(agent.id, agent.id)
        notes, its_runs = read_day(notebook, day), (run for run in runs if run.agent == label)
        days_runs = tuple(run for run in its_runs if run.started >= span.start)
        agents.append(AgentDay(label, agent.name, notes, days_runs, shares=agent.id not in unshared))
        found += (replace(need, agents=(label,)) for need in action_items.in_notes(agent, notebook, day, notes))
    return HostDay(tuple(agents), (*action_items.team_problems(context), *found), replace(history, runs=runs))


def every_hosts_day(context: Context, options: BriefingOptions, day: date) -> tuple[list[HostDay], list[Text]]:
    """With a remark on each host whose part is old or lacking."""
    if not context.database.shared:
        return [own_day(context, options, day)], []
    with context.database.write() as db:
        others = [host for host in all_hosts(db) if host.id != context.options.host]
        for host in others:
            _store(db, host.id, day, asked=True)
    parts, remarks = {context.options.host: own_day(context, options, day)}, list[Text]()

    def has_answered(db: Connection, host: Host) -> bool:
        return not db.scalar(select(host_days.c.asked).filter_by(host=host.id, day=day))

    wait_for_others(context.database, context.options.host, _PATIENCE_SECONDS, has_answered)
    with context.database.read() as db:
        rows = db.execute(select(host_days).filter_by(day=day).where(host_days.c.host.in_([one.id for one in others])))
        for row in rows.all():
            parts |= {row.host: _codec().validate_json(row.content)} if row.content else {}
            remarks += _remark(context, row.host, row.published_at, day) if row.asked else ()
    return [parts[host] for host in sorted(parts)], remarks


def _remark(context: Context, host: str, published_at: datetime | None, day: date) -> Iterator[Text]:
    if published_at is None:
        lacking = listed(agent.id for agent in context.team.everyone if agent.host == host)
        yield Text(
            f"{host} is off or did not answer, so nothing is known of {lacking.en}.",
            f"主机 {host} 不在线或没有响应，缺少 {lacking.zh} 的情况。",
        )
    elif published_at < span_of(day, context.options.timezone).end:
        when = f"{published_at.astimezone(context.options.timezone):%R}"
        yield Text(
            f"{host} is off or did not answer; its part ends at {when}.",
            f"主机 {host} 不在线或没有响应，它的部分截至 {when}。",
        )


class Publisher:
    """Publishes ahead of being asked, because a laptop is often asleep at briefing time."""

    def __init__(self, context: Context, options: BriefingOptions) -> None:
        self._context = context
        self._options = options
        self._notes_due = self._all_due = 0.0

    def publish(self) -> None:
        context, moment = self._context, time.monotonic()
        with context.database.read() as db:
            hosts = all_hosts(db)
            asked = set(db.scalars(select(host_days.c.day).filter_by(host=context.options.host, asked=True)))
        if len(hosts) < 2 or not any(host.serving and host.id == context.options.host for host in hosts):
            return
        today = context.now().astimezone(context.options.timezone).date()
        for day in sorted(asked, reverse=True):
            self._publish(day, ask_openclaw=True)
        if moment >= self._all_due:
            self._all_due = moment + _ALL_EVERY
            self._publish(today - timedelta(1), ask_openclaw=True)
        if moment >= self._notes_due:
            self._notes_due = moment + _NOTES_EVERY
            self._publish(today, ask_openclaw=False)

    def _publish(self, day: date, *, ask_openclaw: bool) -> None:
        host, now = self._context.options.host, self._context.now()
        content = _codec().dump_json(own_day(self._context, self._options, day, ask_openclaw=ask_openclaw)).decode()
        with self._context.database.write() as db:
            db.execute(host_days.delete().where(host_days.c.published_at < now - _KEPT_FOR))
            _store(db, host, day, asked=False, published_at=now, content=content)


def _store(db: Connection, host: str, day: date, **values: object) -> None:
    if not db.execute(host_days.update().filter_by(host=host, day=day).values(values)).rowcount:
        put(db, host_days, [{"host": host, "day": day, **values}])


@cache
def _codec() -> TypeAdapter[HostDay]:
    return TypeAdapter(HostDay)
