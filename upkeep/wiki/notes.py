"""Reads the days of one agent's notes that have changed."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta

from knowledge.notes.blocks import without_our_blocks
from knowledge.notes.files import NoteFolder
from knowledge.notes.journal import JournalSection, split_off_journal
from knowledge.notes.model import ItemKind
from knowledge.notes.reader import read_day
from knowledge.recall.items import note_items
from relay.agents.openclaw.plugin import Trust
from relay.agents.team import Agent
from relay.agents.trust import trust_of
from relay.base import Text, UserError
from relay.base.redaction import masked
from relay.files.signature import signature
from relay.rules.private import PrivateTexts
from upkeep.job_context import Deadline, JobContext
from upkeep.wiki.names import links_in, meant_links, unlinked, words_of
from upkeep.wiki.older_days import OlderDays
from upkeep.wiki.store import DayFacts, WikiFact, WikiStore

_RECENT_DAYS = 8
_OLD_DAYS_PER_RUN = 30
_SPARE_TIME_RATIO = 0.3
_FACTS_PER_BATCH = 2000
_VERSION = 4
"""Raise it when more is masked or left out, and every day is read again."""

_TRUST_UNKNOWN = Text(
    "its notes wait, as OpenClaw could not say which of them it trusts; run `sayonce doctor`",
    "无法从 OpenClaw 得知哪些笔记可信，暂未收录；请运行 `sayonce doctor`",
)
_MORE_TO_READ = Text(
    "some older notes are not read yet; run `sayonce run wiki` again, or raise `upkeep.time_limit`",
    "还有较早的笔记没读完；请再运行一次 `sayonce run wiki`，或调高 `upkeep.time_limit`",
)


def recent_days(job: JobContext) -> set[date]:
    """The days asked for, and the past week."""
    today = job.context.local_now().date()
    return {*job.days, *(today - timedelta(back) for back in range(_RECENT_DAYS))}


def read_changes(
    job: JobContext, agent: Agent, private: PrivateTexts, deadline: Deadline, older_days: OlderDays
) -> list[DayFacts]:
    """Newest first. If there are many older days, they go to `older_days` instead.

    When time runs short, what is read so far: a long history must not start over every night.
    """
    folder, recent = NoteFolder(agent.workspace), recent_days(job)
    readings, older, held = list[DayFacts](), list[DayFacts](), 0
    if folder.problems:
        raise UserError(_without_full_stop(folder.problems[0]))
    for day, stamp in _changed_days(job, agent, folder, f"v{_VERSION} {private.digest} "):
        if deadline.left < _SPARE_TIME_RATIO * deadline.seconds:
            job.fail(agent.id, _MORE_TO_READ)
            break
        reading = DayFacts(day, stamp, list(_facts(job, agent, folder, day, private)))
        (readings if day in recent else older).append(reading)
        held += 0 if day in recent else len(reading.facts)
        if held >= _FACTS_PER_BATCH:
            older_days.add(agent.id, _trusted(job, agent, older))
            older, held = [], 0
    if older and (older_days.days_of(agent.id) or held >= _FACTS_PER_BATCH // 10):  # A large team's remainders add up.
        older_days.add(agent.id, _trusted(job, agent, older))
        older = []
    return _trusted(job, agent, sorted(readings + older, key=lambda reading: reading.day, reverse=True))


def _trusted(job: JobContext, agent: Agent, readings: Sequence[DayFacts]) -> list[DayFacts]:
    """Recall hands pages to agents, so a page must not make a distrusted note look trusted."""
    files = sorted({fact.file for reading in readings for fact in reading.facts})
    trust = trust_of(job.context.openclaw, agent, files)
    if None in trust.values():
        raise UserError(_TRUST_UNKNOWN)
    for reading in readings:
        reading.facts = [fact for fact in reading.facts if trust[fact.file] is Trust.TRUSTED]
    return list(readings)


def _changed_days(job: JobContext, agent: Agent, folder: NoteFolder, version: str) -> Iterator[tuple[date, str]]:
    """New and deleted days show in the listing. Old ones are checked for edits in rotation, to keep the cost flat.

    Each stamp starts with `version`, so every day is read again when it changes.
    """
    recent = recent_days(job)
    listed = list(folder.days_before(date.max))
    if not listed:  # More likely a wiped workspace than a wish to forget.
        return
    offset = max(recent).toordinal() % -(-len(listed) // _OLD_DAYS_PER_RUN) * _OLD_DAYS_PER_RUN
    with job.context.database.read() as db:
        store = WikiStore(db, agent.host)
        known = store.days_read(agent.id)
        to_check = known & recent.union(listed[offset : offset + _OLD_DAYS_PER_RUN])
        to_check |= store.days_not_stamped(agent.id, version)
        seen = store.stamps(agent.id, to_check)
    for day in sorted(to_check | known.symmetric_difference(listed), reverse=True):
        stamp = " ".join(f"{name} {signature(agent.workspace / name)[1:]}" for name in folder.names(day))
        stamp = stamp and version + stamp
        stamp_before, model_answered = seen.get(day, (None, False))
        if day <= max(recent) and (stamp != stamp_before or (job.model and day in recent and not model_answered)):
            yield day, stamp


def _facts(job: JobContext, agent: Agent, folder: NoteFolder, day: date, private: PrivateTexts) -> Iterator[WikiFact]:
    kinds = {item.source: item.kind for item in read_day(folder, day, journals=False).items}
    for name in filter(str.isprintable, folder.names(day)):
        try:
            note, journal = split_off_journal(name, whole := folder.read(name))
        except UserError as problem:
            job.fail(agent.id, _without_full_stop(problem.text))
            continue
        links = meant_links(whole)
        for item in note_items(without_our_blocks(note.encode())):  # Every detail, where a briefing picks a few.
            source = f"{name}:{item.line}"
            # A line is checked each time it is shown, but a page keeps no trace of what a line was cut from.
            if not private.are_repeated_in(item.whole):
                yield _fact(agent, day, source, kinds.get(source, ItemKind.note), item.text, links)
        for line in journal:
            if line.section not in (JournalSection.jobs, JournalSection.conversations):
                yield _fact(agent, day, line.item.source, line.item.kind, line.item.text, links)


def _fact(agent: Agent, day: date, source: str, kind: ItemKind, written: str, meant: Collection[str]) -> WikiFact:
    safe = masked(written, bare_codes=True)
    text, links = unlinked(safe), [link for link in links_in(safe) if link in meant]
    return WikiFact(agent.id, day, source, kind, text, words_of(text, links), links)


def _without_full_stop(sentence: Text) -> Text:
    return Text(sentence.en.rstrip("."), sentence.zh.rstrip("。"))
