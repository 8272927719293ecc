"""Offers the upkeep jobs that are off by default."""

import re
from collections.abc import Iterator

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.program import Program, sanitized_line
from relay.base import Text, UserError
from relay.base.nested import dig
from sayonce.config.save import save
from sayonce.registry import jobs
from sayonce.terminal.prompts import can_ask, confirm
from sayonce.terminal.terminal import Terminal

_BRIEFING_PATTERN = r"briefing|(?:morning|daily) (?:brief|report|summary|standup)|[简簡日早晨][报報]"
_CHINESE_JOB_NAMES = {
    "briefing": "每日简报",
    "journal": "每晚笔记",
    "distill": "记忆提炼",
    "wiki": "百科",
    "patrol": "百科巡检",
    "backup": "备份",
}
_CRON_LIST_TIMEOUT_SECONDS = 20


def offer_upkeep(terminal: Terminal) -> None:
    app = terminal.app
    if app.context.team.in_openclaw:
        terminal.say(*_duplicate_job_warnings(app.context.openclaw))
    offers = {name: job.offer for name, job in jobs().items() if job.offer}
    undecided = [name for name in offers if getattr(app.settings.upkeep, name).enabled is None]
    if undecided and can_ask():
        terminal.say(Text.verbatim(""))
        save(app.home, {f"upkeep.{name}.enabled": confirm(terminal, offers[name]) for name in undecided})
    elif undecided:
        tables = ", ".join(f"[upkeep.{name}]" for name in undecided)
        terminal.say(
            Text(
                f"To have memory kept by the clock, set `enabled = true` under {tables} in config.toml.",
                f"想让记忆定时自动整理，请在 config.toml 的 {tables} 下设置 `enabled = true`。",
            )
        )


def _duplicate_job_warnings(openclaw: OpenClaw) -> Iterator[Text]:
    try:
        theirs = Program(openclaw).ask("cron", "list", "--all", seconds=_CRON_LIST_TIMEOUT_SECONDS).get("jobs")
    except UserError as error:
        why = error.text
        yield Text(
            f"OpenClaw's own cron jobs were not compared with ours: {why.en}.",
            f"没能对照 OpenClaw 的定时任务：{why.zh}。",
        )
        return
    patterns = {name: job.same_work_pattern for name, job in jobs().items() if job.same_work_pattern}
    patterns = {"briefing": _BRIEFING_PATTERN} | patterns
    for job in theirs if isinstance(theirs, list) else ():
        name, task = str(dig(job, "name")), f"{dig(job, 'payload', 'message')} {dig(job, 'payload', 'text')}"
        ours = [one for one, words in patterns.items() if re.search(words, f"{name} {task[:300]}", re.IGNORECASE)]
        if ours and dig(job, "enabled") is not False:
            yield Text(
                f'OpenClaw\'s job "{sanitized_line(name, 60)}" may do what our {ours[0]} does. '
                "One of the two is enough.",
                f"OpenClaw 的定时任务「{sanitized_line(name, 60)}」可能和 sayonce 的"
                f"{_CHINESE_JOB_NAMES.get(ours[0], ours[0])}重复，留一个就够了。",
            )
