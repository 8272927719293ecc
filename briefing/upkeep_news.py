"""What our own jobs have to tell: those whose last run failed, and what was found since the briefing before."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from briefing.report import ActionItem
from relay.base.text import Text, counted
from relay.bus.job_results import JobResult, last_results
from relay.store.tables.jobs import job_runs

_FAILURE, _FINDINGS, _FINDING = 72, 45, 44
_NEWS_FOR = timedelta(days=8)


def upkeep_news(db: Connection, day_end: datetime, now: datetime) -> Iterator[ActionItem]:
    earlier = select(func.max(job_runs.c.finished_at)).where(job_runs.c.job == "briefing", job_runs.c.slot < day_end)
    told_until = db.execute(earlier).scalar() or now - _NEWS_FOR
    for result in last_results(db):
        if now - result.finished_at < _NEWS_FOR:
            yield from _failures(result)
        if result.findings and result.finished_at > told_until:
            count = len(result.findings)
            words = Text(
                f"{result.job} found {counted(count, 'thing')}; `sayonce run {result.job} --dry-run` lists them",
                f"{result.job} 发现 {count} 处需要留意；可运行 `sayonce run {result.job} --dry-run` 查看",
            )
            yield ActionItem("upkeep", (), f"{result.job} {result.finished_at:%F}", words, _FINDINGS)
            # They name pages and customers, which are as private as the notes they came from.
            yield from (ActionItem("finding", (), one.en, one, _FINDING, private=True) for one in result.findings)


def _failures(result: JobResult) -> Iterator[ActionItem]:
    for cause, agent_ids in result.failures_by_cause().items():
        words = Text(f"{result.job} failed: {cause.en}", f"{result.job} 失败：{cause.zh}")
        who = tuple(filter(None, agent_ids))
        names_a_page = result.job == "wiki" and not who
        yield ActionItem("upkeep", who, f"{result.job} {cause.en}", words, _FAILURE, private=names_a_page)
