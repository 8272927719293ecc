"""`sayonce check` and `sayonce breaches`."""

import sys

import typer

from knowledge.compliance.breaches import Breaches
from knowledge.compliance.commands import breach_filter
from knowledge.compliance.drafts import MAX_DRAFT_BYTES, check_draft
from relay.base import Text, UsageError, counted
from relay.base.privacy import Audience
from relay.commands.command import Request
from relay.commands.receipts import quoted
from sayonce.terminal.terminal import Terminal


def check_input(terminal: Terminal, agent: str, *, as_json: bool) -> None:
    result = check_draft(terminal.context, terminal.app.compliance.rules.get(), agent, _read_draft())
    if as_json:
        terminal.print_json(result.as_json(terminal.language))
    else:
        for one in result.broken:
            terminal.failure(Text(": ", "：").join([quoted(one.rule, Audience.OWNER), one.evidence()]))
        for one in result.unsure:
            rule = quoted(one.rule, Audience.OWNER).with_notes([Text("if it applies here", "如果适用于此处")])
            terminal.say(Text.verbatim("? ").then(Text(": ", "：").join([rule, one.evidence()])))
        if not (result.broken or result.unsure):
            number = result.rules_checked
            terminal.success(
                Text(
                    f"No breach of the {counted(number, 'rule')} that could be checked.",
                    f"没有违反能够检查的 {number} 条规则。",
                )
            )
    if result.broken:
        raise typer.Exit(1)


def _read_draft() -> str:
    content = sys.stdin.buffer.read(MAX_DRAFT_BYTES + 1)
    if len(content) > MAX_DRAFT_BYTES:
        raise UsageError(Text("Not checked: the draft is over the 1 MB limit.", "没有检查：草稿超过了 1 MB 的上限。"))
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(Text("Not checked: the draft is not UTF-8.", "没有检查：草稿不是 UTF-8 编码。")) from None


def print_breaches(terminal: Terminal, which: str, *, as_json: bool) -> None:
    def listed(request: Request) -> object:
        wanted, is_shown = breach_filter(request)
        found = (one for one in Breaches(request.db).listed(**wanted) if is_shown(one.agent))
        return [one.as_json(terminal.context.options.timezone) for one in found]

    if as_json:
        terminal.print_json(terminal.run(listed, which))
    else:
        terminal.command("breaches", which)
