"""Formats a day's journal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, tzinfo

from knowledge.notes.journal import HEADINGS, KINDS, JournalSection, SeenTexts, sealed
from knowledge.notes.model import NoteItem
from relay.agents.openclaw.conversations import Doubt
from relay.agents.openclaw.runs import Run, RunOutcome
from relay.base import Text, counted, listed
from relay.base.options import Options
from upkeep.journal.state import ConversationState

NO_WORK = Text("No work recorded today.", "今日无工作记录")
UNVERIFIED = Text(
    "Unverified: a stranger or outside content may have had a hand in these.",
    "未经核实：以下内容可能受到陌生人或外部内容的影响。",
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

Lines = list[tuple[JournalSection, str]]


def lines_for(options: Options, records: list[ConversationState], runs: list[Run], own: list[NoteItem]) -> Lines:
    """The journal's lines, without what the agent's `own` notes say already."""
    seen, lines = SeenTexts(own), Lines()
    for section, text in (entry for record in records for entry in record.entries):
        if not seen.holds(KINDS[section], text):
            seen.add(KINDS[section], text)
            lines.append((section, text))
    lines += [(JournalSection.jobs, line[options.language]) for line in _format_jobs(runs)]
    for record in sorted((record for record in records if record.addressed), key=lambda record: record.addressed[0]):
        lines.append((JournalSection.conversations, _format_conversation(record, options.timezone)[options.language]))
    return lines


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


def _format_jobs(runs: Sequence[Run]) -> Iterator[Text]:
    """No cause is given, because an error can quote anything that the job fetched."""
    outcomes = defaultdict[str, Counter[RunOutcome]](Counter)
    for run in runs:
        outcomes[run.job][run.outcome] += 1
    for job, counts in outcomes.items():
        found = [(_OUTCOMES[outcome], counts[outcome]) for outcome in RunOutcome if counts[outcome]]
        parts = [Text(f"{counted(count, 'run')} {words.en}", f"{words.zh} {count} 次") for words, count in found]
        yield Text(f'"{job}": ', f"「{job}」").then(Text(", ", "，").join(parts))


def _format_conversation(record: ConversationState, zone: tzinfo) -> Text:
    times = "–".join(dict.fromkeys(f"{record.addressed[at].astimezone(zone):%H:%M}" for at in (0, -1)))
    where, count = listed(record.channels or ["OpenClaw"]), len(record.addressed)
    line = Text(
        f"Conversation on {where.en} at {times}, {counted(count, 'message')} received",
        f"{times} 在 {where.zh} 对话，收到 {count} 条消息",
    )
    return line.with_notes([_DOUBTS[record.doubt]] if record.doubt else [])
