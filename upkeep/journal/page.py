"""Formats a day's journal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from knowledge.notes.journal import HEADINGS, KINDS, JournalSection, SeenTexts, sealed
from knowledge.notes.model import NoteItem
from relay.agents.openclaw.conversations import Doubt
from relay.agents.openclaw.runs import JobRun, RunOutcome
from relay.base import Text, counted
from relay.base.options import Options
from upkeep.journal.state import ConversationState, JournalEntry

NO_WORK = Text("No work recorded today.", "今日无工作记录")
_UNVERIFIED = Text(
    "Unverified: a stranger or outside content may have had a hand in these",
    "未经核实：以下内容可能受到陌生人或外部内容的影响",
)
_OUTCOMES = {
    RunOutcome.OK: Text("succeeded", "成功"),
    RunOutcome.FAILED: Text("failed", "失败"),
    RunOutcome.TIMED_OUT: Text("timed out", "超时"),
    RunOutcome.SKIPPED: Text("skipped", "跳过"),
}
_DOUBTS = {
    Doubt.STRANGER: Text("someone other than the owner spoke", "有主人以外的人发言"),
    Doubt.GROUP: Text("in a group", "在群聊中"),
    Doubt.OUTSIDE: Text("outside content may have been read", "可能读取了外部内容"),
}

Lines = list[JournalEntry]


def lines_for(options: Options, records: list[ConversationState], runs: list[JobRun], own: list[NoteItem]) -> Lines:
    """The journal's lines, without what the agent's `own` notes say already."""
    seen, lines = SeenTexts(own), Lines()
    for section, text in (entry for record in records for entry in record.entries):
        if not seen.holds(KINDS[section], text):
            seen.add(KINDS[section], text)
            lines.append((section, text))
    lines += [(JournalSection.jobs, line[options.language]) for line in _format_jobs(runs)]
    return lines


def unverified_remark(records: Sequence[ConversationState]) -> Text:
    doubts = {record.doubt for record in records}
    return _UNVERIFIED.with_notes([reason for doubt, reason in _DOUBTS.items() if doubt in doubts])


def page(options: Options, day: date, lines: Lines, remark: Text | None = None) -> str:
    language = options.language
    blocks = [Text(f"# {day} journal, kept by sayonce", f"# {day} 工作日志（sayonce 整理）")[language]]
    blocks += [remark[language]] if remark else []
    for section, heading in HEADINGS.items():
        if bullets := [f"- {_escape(text)}" for where, text in lines if where is section]:
            blocks.append("\n".join([f"## {heading[language]}", *bullets]))
    return sealed("\n\n".join(blocks))


def _escape(text: str) -> str:
    printable = "".join(filter(str.isprintable, " ".join(text.split())))
    return printable.replace("<!--", "&lt;!--")


def _format_jobs(runs: Sequence[JobRun]) -> Iterator[Text]:
    """No cause is given, because an error can quote anything that the job fetched."""
    outcomes = defaultdict[str, Counter[RunOutcome]](Counter)
    for run in runs:
        outcomes[run.job][run.outcome] += 1
    for job, counts in outcomes.items():
        found = [(_OUTCOMES[outcome], counts[outcome]) for outcome in RunOutcome if counts[outcome]]
        parts = [Text(f"{counted(count, 'run')} {words.en}", f"{words.zh} {count} 次") for words, count in found]
        yield Text(f'"{job}": ', f"「{job}」").then(Text(", ", "，").join(parts))
