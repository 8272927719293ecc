"""Asks the model for statements about a page's subject that cannot both hold now, and reports each pair once."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import combinations

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from relay.base import Text
from relay.base.model import ItemList, at_most
from relay.bus.job_results import last_results
from relay.store.database import put
from relay.store.tables.jobs import job_runs
from relay.store.tables.wiki import wiki_checks
from upkeep.job_context import JobContext
from upkeep.patrol.statements import SourcedStatement, statements_by_page
from upkeep.wiki.calls import ModelCalls, authors_of
from upkeep.wiki.page import Page
from upkeep.wiki.store import digest_of
from upkeep.wiki.vault import title_of

_MAX_CALLS = 2
_MAX_STATEMENTS = 80
_MAX_PAIRS = 10
_MAX_FINDINGS_PER_PAGE = 2
_PROMPT = """\
Each page has a subject, and numbered statements about it: number | origin | date | text. An agent's MEMORY.md, and \
the page itself, have no date: they are relied on as true now. Notes are dated, oldest first.
Find real contradictions: two statements of different origins, about the same lasting property of the same thing, that \
cannot both hold now, so that an agent who believes the wrong one will act wrongly. For example, two agents give \
different prices for one contract, or MEMORY.md says that a service is in use and a note says that it was shut down.
These are not contradictions: a count, status or measurement that simply changed over time; a note that a later note \
reports as changed or corrected, or that MEMORY.md may have overtaken since; a plan and its result; a past event, told \
as past; statements about different things, agents or machines; one that only says more than the other.
For each, say in a few words `why` both cannot hold, and give the `page` and the numbers of the `first` and `second` \
statement. Give one pair for one disagreement. The owner is interrupted for each, so leave out what you doubt. Usually \
there are none."""


class _Pair(BaseModel):
    why: str
    page: int
    first: int
    second: int


class _Pairs(BaseModel):
    contradictions: ItemList[_Pair] = Field(json_schema_extra=at_most(_MAX_PAIRS))


@dataclass(frozen=True)
class _Check:
    path: str
    statements: Sequence[SourcedStatement]

    @property
    def agents(self) -> list[str]:
        return [one.agent for one in self.statements if one.agent]

    @property
    def digest(self) -> str:
        return digest_of(*sorted(one.digest for one in self.statements))

    @property
    def payload(self) -> dict[str, object]:
        lines = [f"{at} | {one.origin} | {one.day or '-'} | {one.text}" for at, one in enumerate(self.statements, 1)]
        return {"subject": title_of(self.path), "statements": lines}


def find_contradictions(job: JobContext, pages: Mapping[str, Page]) -> int:
    """Adds the new ones to the job's findings. Returns how many pages still wait to be checked."""
    context, host, authors = job.context, job.context.options.host, authors_of(job.context)
    calls = ModelCalls(job.model, authors, _MAX_CALLS)
    with context.database.read() as db:
        before = {row.path: row for row in db.execute(select(wiki_checks).filter_by(host=host))}
    reported = {mark for row in before.values() for mark in row.reported}
    checks = [_Check(path, _readable(its, calls)) for path, its in statements_by_page(context, pages, authors).items()]
    for check in (check for check in checks if check.path in before):
        _list_reported(job, check, set(before[check.path].reported))
    checks = [check for check in checks if len({one.origin for one in check.statements}) > 1]
    waiting = [check for check in checks if check.path not in before or before[check.path].digest != check.digest]
    waiting.sort(key=lambda check: before[check.path].day if check.path in before else date.min)
    rows, today = list[dict[str, object]](), context.local_now().date()
    for batch in calls.batches(waiting, lambda check: check.agents[0], lambda check: check.payload, None):
        data = {"pages": [{"page": at} | check.payload for at, check in enumerate(batch, 1)]}
        answer = calls.ask((agent for check in batch for agent in check.agents), _PROMPT, data, _Pairs)
        if answer is None:
            continue
        for at, check in enumerate(batch, 1):
            marks = _report(job, check, (pair for pair in answer.contradictions if pair.page == at), reported)
            marks += before[check.path].reported if check.path in before else []
            rows.append({"host": host, "path": check.path, "digest": check.digest, "day": today, "reported": marks})
    if not job.dry_run:
        with context.database.write() as db:
            put(db, wiki_checks, rows)
    return len(waiting) - len(rows)


def unbriefed_contradictions(job: JobContext, pages: Mapping[str, Page]) -> list[Text]:
    """The last run's contradictions that still stand and were in no briefing, which this run's result must keep."""
    context = job.context
    with context.database.read() as db:
        briefed = db.scalar(select(func.max(job_runs.c.finished_at)).filter_by(job="briefing"))
        last = next((one for one in last_results(db, context.options.host) if one.job == "patrol"), None)
    if not (last and last.findings) or (briefed and briefed >= last.finished_at):
        return []
    by_page = statements_by_page(context, pages, authors_of(context))
    quotes = {f"“{one.words}”" for statements in by_page.values() for one in statements}
    return [finding for finding in last.findings if sum(quote in finding.en for quote in quotes) > 1]


def _readable(statements: Sequence[SourcedStatement], calls: ModelCalls) -> list[SourcedStatement]:
    """Those of the largest group of origins that one model may read, and the page's own."""
    origins = {one.origin: calls.group_of(one.agent) for one in statements}
    group = next((group for group, _ in Counter(origins.values()).most_common() if group), ())
    readable = [one for one in statements if not one.agent or one.agent in group]
    undated = [one for one in readable if not one.day][: _MAX_STATEMENTS // 2]
    return undated + [one for one in readable if one.day][len(undated) - _MAX_STATEMENTS :]


def _report(job: JobContext, check: _Check, pairs: Iterable[_Pair], reported: set[str]) -> list[str]:
    """Makes findings of the pairs that are new. Returns their marks, which it also adds to `reported`."""
    numbered, found = dict(enumerate(check.statements, 1)), list[set[str]]()
    for pair in pairs:
        one, other = numbered.get(pair.first), numbered.get(pair.second)
        if not (one and other and one.origin != other.origin and one.text != other.text):
            continue
        if reported.isdisjoint(marks := _marks(one, other)) and len(found) < _MAX_FINDINGS_PER_PAGE:
            job.findings.append(_format_finding(check.path, one, other))
            reported |= marks
            found.append(marks)
    return sorted(mark for marks in found for mark in marks)


def _marks(one: SourcedStatement, other: SourcedStatement) -> set[str]:
    """Each statement with the other's origin, so that it is no new finding when one side says the same again."""
    return {digest_of(one.digest, other.origin), digest_of(other.digest, one.origin)}


def _list_reported(job: JobContext, check: _Check, marks: Collection[str]) -> None:
    """Earlier findings whose statements are both still there go into the job's own output."""
    for one, other in combinations(check.statements, 2) if marks else ():
        if _marks(one, other).issubset(marks):
            job.progress(Text("Reported before: ", "此前已报告：").then(_format_finding(check.path, one, other)))


def _format_finding(path: str, one: SourcedStatement, other: SourcedStatement) -> Text:
    title, first, second = title_of(path), one.quoted, other.quoted
    return Text(
        f"Which is right about {title}: {first.en} or {second.en}? Correct the other",
        f"关于 {title}，哪条是对的：{first.zh}，还是{second.zh}？请改正另一条",
    )
