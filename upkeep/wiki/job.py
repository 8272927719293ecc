"""The wiki job: changed notes become facts, and facts reach the pages that they mention."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from knowledge.recall.access import unshared_agents
from relay.agents.team import Agent
from relay.base import Text, UserError, counted, locked
from relay.files.errors import MAX_FILE_BYTES, FileChanged
from relay.files.safe_write import FileSnapshot, edit_file, format_write_error, make_own_folder, too_large
from relay.files.signature import Signature
from relay.rules.private import PrivateTexts
from relay.sync.watched import workspaces_of
from upkeep.job_context import Deadline, JobContext
from upkeep.wiki.layout import index_block, page_block
from upkeep.wiki.lines import Cited
from upkeep.wiki.naming import name_topics
from upkeep.wiki.notes import read_changes
from upkeep.wiki.page import Page
from upkeep.wiki.plan import WikiPlan, make_plan, reworded_facts, scan_pages, stamp_of
from upkeep.wiki.retracted import Retracted
from upkeep.wiki.store import DayFacts, PageRecord, WikiStore
from upkeep.wiki.vault import INDEX, title_of

_EDITED_MEANWHILE = Text("it was being edited; the next run updates it", "它正在被编辑；下次运行时会更新")


def run(job: JobContext) -> Text:
    options = job.context.options
    workspaces, unshared = workspaces_of(job.context.team.refresh()).values(), unshared_agents(job.context)
    authors = {sharers[0]: sharers for sharers in workspaces if sharers[0].id not in unshared}
    with job.context.database.read() as db:
        private = PrivateTexts(db)

    def read(agent: Agent, deadline: Deadline) -> tuple[list[DayFacts], Counter[str]]:
        if agent not in authors:
            return [], Counter()
        own = replace(job, model=job.model.for_agents(one.id for one in authors[agent]))
        readings = read_changes(own, agent, private, deadline)
        counts = name_topics(own, readings, private, deadline)
        days = len(readings)
        job.progress(Text(f"{agent.id}: {counted(days, 'day')} of notes read", f"{agent.id}：读了 {days} 天的笔记"))
        return readings, counts

    results = job.each_agent(read)
    readings = {agent.id: days for agent, (days, _) in results.items()}
    with job.context.database.read() as db:
        store = WikiStore(db, options.host)
        before, retracted = store.records(), Retracted(db, job.context.team.agents)
        readings |= {agent_id: [DayFacts(day, "", []) for day in store.days_read(agent_id)] for agent_id in unshared}
        unread = {agent.id for agent in authors.keys() - results.keys() if not store.days_read(agent.id)}
    version = f"{options.language} {retracted.digest}"
    found = scan_pages(job.options.wiki_folder, before, version)
    with job.context.database.write() as db, db.begin_nested() as attempt:
        store = WikiStore(db, options.host)
        edited = reworded_facts(job.options.wiki_folder, store, before, found)
        plan = make_plan(store, before, found, readings, job.options.wiki_categories, retracted)
        if job.dry_run:
            attempt.rollback()
    written = _write_pages(job, plan, version, unread, edited)
    total = sum((counts for _, counts in results.values()), Counter[str]())
    return _format_summary(len(plan.records), written, total, job)


def _write_pages(
    job: JobContext, plan: WikiPlan, version: str, unread: Collection[str], edited: Mapping[str, Collection[str]]
) -> int:
    language, current, written = job.context.options.language, list[PageRecord](), 0
    for path, facts in plan.outdated.items():
        record = plan.records[path]
        changed, file = _write(job, path, page_block(facts, record, language), unread, edited.get(path, ()))
        written += changed
        current += [replace(record, stamp=stamp_of(file, version))] if file else []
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
        job.fail("", cause if title_of(path) in cause.en else Text(f"{path}: ", f"{path}：").then(cause))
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
        remarks.append(Text(f"no answer from the model for {counted(days, 'day')}", f"{days} 天的笔记模型没有答复"))
    return Text(f"{written} of {counted(pages, 'page')} {en}", f"共 {pages} 页，{zh} {written} 页").with_notes(remarks)
