"""Offers the upkeep jobs that are off by default."""

import re
from collections.abc import Iterator

from relay.agents.openclaw.config import dig
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.program import Program, quotable
from relay.base.errors import UserError
from relay.base.text import Text
from sayonce.config.save import save
from sayonce.terminal.prompts import agrees, can_ask
from sayonce.terminal.terminal import Terminal

_OFFERED = {
    "journal": Text(
        "Each night, write down each agent's conversations as a daily note?",
        "每晚把每个 Agent 的对话整理成当天的笔记？",
    ),
    "distill": Text(
        "Each morning, carry decisions and lessons into its MEMORY.md?", "每天早上把决策和经验提炼进它的 MEMORY.md？"
    ),
    "wiki": Text("Keep a wiki page for each customer, product and topic?", "为每个客户、产品和主题维护一页百科？"),
}
_SAME_WORK = {
    "briefing": r"briefing|(?:morning|daily) (?:brief|report|summary|standup)|[简簡日早晨][报報]",
    "journal": r"journal|daily (?:note|log)|memory/YYYY|日[记記]|工作日[志誌]|每日笔记",
    "distill": r"distil|(?:consolidat|curat|compact|maint)\w* (?:\w+ )?memory"
    r"|memory[ -](?:consolidat|curat|compact|maint)"
    r"|蒸[馏餾]|[记記][忆憶].{0,2}(?:整理|提[炼煉]|[维維][护護])|(?:整理|提[炼煉]).{0,4}(?:[记記][忆憶]|memory)",
    "wiki": r"wiki|knowledge base|知[识識][库庫]|百科",
    "backup": r"back ?up|[备備]份",
}
_SECONDS = 20


def offer_upkeep(terminal: Terminal) -> None:
    app = terminal.app
    if any(agent.in_openclaw for agent in app.context.team.agents):
        for line in _overlaps(app.context.openclaw):
            terminal.say(line)
    undecided = [name for name in _OFFERED if getattr(app.settings.upkeep, name).enabled is None]
    if undecided and can_ask():
        terminal.say(Text.verbatim(""))
        save(app.home, {f"upkeep.{name}.enabled": agrees(terminal, _OFFERED[name]) for name in undecided})
    elif undecided:
        tables = ", ".join(f"[upkeep.{name}]" for name in undecided)
        terminal.say(
            Text(
                f"To have memory kept by the clock, set `enabled = true` under {tables} in config.toml.",
                f"想让记忆定时自动整理，请在 config.toml 的 {tables} 下设置 `enabled = true`。",
            )
        )


def _overlaps(openclaw: OpenClaw) -> Iterator[Text]:
    try:
        jobs = Program(openclaw).ask("cron", "list", "--all", seconds=_SECONDS).get("jobs")
    except UserError as problem:
        why = problem.text
        yield Text(
            f"OpenClaw's own cron jobs were not compared with ours: {why.en}.",
            f"没能对照 OpenClaw 的定时任务：{why.zh}。",
        )
        return
    for job in jobs if isinstance(jobs, list) else ():
        name, task = str(dig(job, "name")), f"{dig(job, 'payload', 'message')} {dig(job, 'payload', 'text')}"
        ours = [one for one, words in _SAME_WORK.items() if re.search(words, f"{name} {task[:300]}", re.IGNORECASE)]
        if ours and dig(job, "enabled") is not False:
            yield Text(
                f'OpenClaw\'s job "{quotable(name, 60)}" may do what our {ours[0]} does. One of the two is enough.',
                f"OpenClaw 的定时任务「{quotable(name, 60)}」可能和我们的 {ours[0]} 重复，留一个就够了。",
            )
