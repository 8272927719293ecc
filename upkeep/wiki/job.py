"""The wiki job: changed notes become facts, and facts reach the pages that they mention."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

from knowledge.recall.access import unshared_agents
from relay.agents.team import Agent
from relay.base import Text, UserError, counted, locked
from relay.files.errors import MAX_FILE_BYTES, FileChanged
from relay.files.safe_write import FileSnapshot, edit_file, format_write_error, make_own_folder, too_large
from relay.files.signature import Signature
from relay.rules.private import PrivateTexts
from upkeep.job_context import Deadline, JobContext
from upkeep.spool import Spool
from upkeep.wiki.calls import ModelCalls, authors_of
from upkeep.wiki.layout import index_block, page_block
from upkeep.wiki.lines import Cited
from upkeep.wiki.naming import name_topics
from upkeep.wiki.notes import read_changes
from upkeep.wiki.older_days import OlderDays
from upkeep.wiki.page import Page
from upkeep.wiki.plan import Changes, WikiPlan, make_plan, reworded_facts, scan_pages, stamp_of, store_older_days
from upkeep.wiki.retracted import Retracted
from upkeep.wiki.store import DayFacts, PageRecord, WikiStore
from upkeep.wiki.summarising import summarise
from upkeep.wiki.vault import INDEX, title_of

_MAX_CALLS = 6
_AGENTS_AT_ONCE = 2  # Threads share one core, so more would only use up each other's time limits.
_EDITED_MEANWHILE = Text("it was being edited; the next run updates it", "它正在被编辑；下次运行时会更新")


class _Transactions(NamedTuple):
    read: Callable[[], AbstractContextManager[Connection]]
    write: Callable[[], AbstractContextManager[Connection]]


def run(job: JobContext) -> Text:
    authors, counts = authors_of(job.context), Counter[str]()
    with closing(Spool(job.context.options.home)) as spool:
        older_days = OlderDays(spool)
        readings, unread = _read_notes(job, authors, older_days)
        calls = ModelCalls(job.model, authors, _MAX_CALLS)
        topics = name_topics(job, calls, readings, counts) if job.model else []
        older_days.keep_only(readings)
        changes = Changes(readings, topics, older_days.links, has_model=bool(job.model))
        plan, written = _update_pages(job, changes, unread, older_days)
    # A second pass, so that a slow model holds up no fact, and an edit made while it thinks is seen.
    if job.model and not job.dry_run and (summaries := summarise(job, calls, plan.records, counts)):
        plan, summarised = _update_pages(job, Changes(summaries=summaries), unread)
        written |= summarised
    return _format_summary(len(plan.records), len(written), counts, job)


def _read_notes(
    job: JobContext, authors: Collection[Agent], older_days: OlderDays
) -> tuple[dict[str, list[DayFacts]], set[str]]:
    """The changed days by agent, and the agents of whose notes nothing is known."""
    with job.context.database.read() as db:
        private = PrivateTexts(db)

    def read(agent: Agent, deadline: Deadline) -> list[DayFacts]:
        if agent not in authors:
            return []
        days = len(readings := read_changes(job, agent, private, deadline, older_days)) + older_days.days_of(agent.id)
        job.progress(Text(f"{agent.id}: {counted(days, 'day')} of notes read", f"{agent.id}：读了 {days} 天的笔记"))
        return readings

    results, unshared = job.each_agent(read, _AGENTS_AT_ONCE), unshared_agents(job.context)
    readings = {agent.id: days for agent, days in results.items()}
    with job.context.database.read() as db:
        store = WikiStore(db, job.context.options.host)
        readings |= {agent_id: [DayFacts(day, "", []) for day in store.days_read(agent_id)] for agent_id in unshared}
        return readings, {agent.id for agent in authors if agent not in results and not store.days_read(agent.id)}


def _update_pages(
    job: JobContext, changes: Changes, unread: Collection[str], older_days: OlderDays | None = None
) -> tuple[WikiPlan, set[str]]:
    """Stores the changes and writes the pages. Also returns the pages that changed."""
    with _transactions(job) as transactions:
        plan, version, edited = _plan(job, changes, transactions)
        if older_days and older_days.agents:
            _store_batches(job, older_days, plan, transactions)
            plan, version, since = _plan(job, Changes(has_model=changes.has_model), transactions)
            edited |= {path: lines | edited.get(path, set()) for path, lines in since.items()}
    return plan, _write_pages(job, plan, version, unread, edited)


@contextmanager
def _transactions(job: JobContext) -> Iterator[_Transactions]:
    """In a dry run they are all one, which is rolled back."""
    database = job.context.database
    if job.dry_run:
        with database.write() as db, db.begin_nested() as attempt:
            yield _Transactions(lambda: nullcontext(db), lambda: nullcontext(db))
            attempt.rollback()
    else:
        yield _Transactions(database.read, database.write)


def _plan(job: JobContext, changes: Changes, transactions: _Transactions) -> tuple[WikiPlan, str, dict[str, set[str]]]:
    """Also returns the version for the pages' stamps, and the lines that people have reworded."""
    options = job.context.options
    with transactions.read() as db:
        before, retracted = WikiStore(db, options.host).records(), Retracted(db, job.context.team.agents)
        private = PrivateTexts(db)
    version, categories = f"{options.language} {retracted.digest} {private.digest}", job.options.wiki_categories
    found = scan_pages(job.options.wiki_folder, before, version)
    with transactions.write() as db:
        store = WikiStore(db, options.host)
        edited = reworded_facts(job.options.wiki_folder, store, before, found)
        plan = make_plan(store, before, found, changes, categories, retracted, private, options.language)
    return plan, version, edited


def _store_batches(job: JobContext, older_days: OlderDays, plan: WikiPlan, transactions: _Transactions) -> None:
    """A transaction for each batch, so that a chat message need not wait for years of notes."""
    keys = {path: record.keys for path, record in plan.records.items()}
    for agent in older_days.agents:
        for days in older_days.batches_of(agent):
            with transactions.write() as db:
                store_older_days(WikiStore(db, job.context.options.host), agent, days, keys)
        count = older_days.days_of(agent)
        job.progress(
            Text(f"{agent}: {counted(count, 'older day')} sorted into pages", f"{agent}：已归类较早的 {count} 天")
        )


def _write_pages(
    job: JobContext, plan: WikiPlan, version: str, unread: Collection[str], edited: Mapping[str, Collection[str]]
) -> set[str]:
    language, current, written = job.context.options.language, list[PageRecord](), set[str]()
    for path, facts in plan.outdated.items():
        record = plan.records[path]
        block = page_block(facts, record, language)
        changed, file = _write(job, path, block, unread, edited.get(path, ()))
        written |= {path} if changed else set()
        current += [replace(record, stamp=stamp_of(file, version), written=block)] if file else []
    if plan.records or (job.options.wiki_folder / INDEX).exists():
        index = index_block(plan.records.values(), plan.directory, job.options.wiki_categories, language)
        _write(job, INDEX, index, (), ())
    if current and not job.dry_run:
        with job.context.database.write() as db:
            WikiStore(db, job.context.options.host).save(current)
    return written


def _write(
    job: JobContext, path: str, block: Sequence[str], unread: Collection[str], edited: Collection[str]
) -> tuple[bool, Signature]:
    """Whether the page changes, and its signature if it is now right."""
    folder, lock, mark = job.options.wiki_folder, ExitStack(), ""

    def with_block(file: FileSnapshot) -> bytes | None:
        nonlocal mark
        before = file.content
        content = f"# {title_of(path)}\n".encode() if before is None else before
        page = Page.parse(content, is_index=path == INDEX, edited=edited)
        # After the database is lost, a page is all there is of an agent whose notes cannot be read just now.
        if any(cited.agent in unread for cited in filter(None, map(Cited.parse, page.block))):
            return None
        after = before if before is not None and page.block == tuple(filter(None, block)) else page.with_block(block)
        if len(after) > MAX_FILE_BYTES:
            raise too_large(path)
        if after != before:
            mark = "+" if before is None else "~"
        if job.dry_run:
            return None
        folder.mkdir(0o700, parents=True, exist_ok=True)
        lock.enter_context(locked(folder))
        if mark and "/" in path:
            make_own_folder((folder / path).parent)
        return after

    try:
        with lock:  # A second attempt could undo a rewording that `edited` does not have yet.
            _, seen = edit_file(folder / path, with_block, attempts=1)
    except (UserError, OSError, FileChanged) as error:
        cause = _EDITED_MEANWHILE if isinstance(error, FileChanged) else format_write_error(error, path)
        cause = cause if title_of(path) in cause.en else Text(f"{path}: ", f"{path}：").then(cause)
        if ("", cause) not in job.failures:
            job.fail("", cause)
        return False, ()
    if mark:
        job.progress(Text.verbatim(f"{mark} {path}"))
    return bool(mark), seen


def _format_summary(pages: int, written: int, counts: Counter[str], job: JobContext) -> Text:
    en, zh = ("would be updated", "将更新") if job.dry_run else ("updated", "更新了")
    remarks = []
    if dropped := counts["dropped"]:
        remarks.append(Text(f"{counted(dropped, 'name')} from the model dropped", f"丢弃了模型给出的 {dropped} 个名称"))
    if days := counts["unanswered"]:
        remarks.append(Text(f"{counted(days, 'day')} of notes waiting for the model", f"{days} 天的笔记在等模型"))
    if sentences := counts["unsupported"]:
        remarks.append(Text(f"{counted(sentences, 'sentence')} dropped", f"丢弃了 {sentences} 句没有依据的话"))
    if waiting := counts["waiting"]:
        remarks.append(Text(f"{counted(waiting, 'page')} waiting for a summary", f"{waiting} 页在等摘要"))
    return Text(f"{written} of {counted(pages, 'page')} {en}", f"共 {pages} 页，{zh} {written} 页").with_notes(remarks)
