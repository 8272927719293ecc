"""The text of a day's journal."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, tzinfo

from knowledge.notes.journal import HEADINGS, KINDS, JournalSection, SeenTexts, sealed
from knowledge.notes.model import NoteItem
from relay.agents.openclaw.conversations import Doubt
from relay.agents.openclaw.runs import Run, RunOutcome
from relay.base.options import Options
from relay.base.text import Text, counted, listed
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


def lines_for(
    options: Options, accounts: Sequence[ConversationState], runs: Sequence[Run], own: Sequence[NoteItem]
) -> Lines:
    """Without what `own`, the agent's notes, say already."""
    told, lines = SeenTexts(own), Lines()
    for section, text in (entry for account in accounts for entry in account.entries):
        if not told.holds(KINDS[section], text):
            told.add(KINDS[section], text)
            lines.append((section, text))
    talks = sorted((account for account in accounts if account.addressed), key=lambda account: account.addressed[0])
    lines += [(JournalSection.jobs, line[options.language]) for line in _jobs(runs)]
    return lines + [(JournalSection.conversations, _talk(talk, options.timezone)[options.language]) for talk in talks]


def page(options: Options, day: date, lines: Lines, remark: Text | None = None) -> str:
    language = options.language
    blocks = [Text(f"# {day} journal, kept by sayonce", f"# {day} 工作日志（sayonce 整理）")[language]]
    blocks += [remark[language]] if remark else []
    for section, heading in HEADINGS.items():
        if bullets := [f"- {_inert(text)}" for its, text in lines if its is section]:
            blocks.append("\n".join([f"## {heading[language]}", *bullets]))
    return sealed("\n\n".join(blocks))


def _inert(text: str) -> str:
    printable = "".join(filter(str.isprintable, " ".join(text.split())))
    return printable.replace("<!--", "&lt;!--")


def _jobs(runs: Sequence[Run]) -> Iterator[Text]:
    """No cause is given, because an error can quote anything that the job fetched."""
    outcomes = defaultdict[str, Counter[RunOutcome]](Counter)
    for run in runs:
        outcomes[run.job][run.outcome] += 1
    for job, counts in outcomes.items():
        told = [(_OUTCOMES[outcome], counts[outcome]) for outcome in RunOutcome if counts[outcome]]
        en = ", ".join(f"{counted(count, 'run')} {words.en}" for words, count in told)
        zh = "，".join(f"{words.zh} {count} 次" for words, count in told)
        yield Text(f'"{job}": {en}', f"「{job}」{zh}")


def _talk(account: ConversationState, zone: tzinfo) -> Text:
    times = "–".join(dict.fromkeys(f"{account.addressed[at].astimezone(zone):%H:%M}" for at in (0, -1)))
    where, count = listed(account.channels or ["OpenClaw"]), len(account.addressed)
    line = Text(
        f"Conversation on {where.en} at {times}, {counted(count, 'message')} received",
        f"{times} 在 {where.zh} 对话，收到 {count} 条消息",
    )
    return line.noting([_DOUBTS[account.doubt]] if account.doubt else [])
