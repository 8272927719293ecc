"""/rules: lists the rules."""

import re
from datetime import tzinfo

from relay.base import TERMINAL, Text, counted, half_width, listed, shortened
from relay.chat.reply import Reply
from relay.commands.command import Command, Request
from relay.rules.rule import MAX_RULE_CHARS, Rule

_PAGE_RULES = 20
_MAX_LISTED_CHARS = 160


def visible_rules(request: Request, whose: str) -> list[Rule]:
    agent_ids = request.names.listed_in(whose)
    rules = filter(request.audience.may_see, request.book.active())
    return [rule for rule in rules if not agent_ids or any(map(rule.applies_to, agent_ids))]


def rule_summary(rule: Rule, zone: tzinfo, limit: int = MAX_RULE_CHARS) -> Text:
    marks = [listed(rule.scope)] if rule.scope else []
    marks += [Text("private", "私密")] * rule.private + [Text("pinned", "置顶")] * rule.pinned
    marks += [Text.verbatim(f"×{rule.count}")] * (rule.count > 1)
    if rule.expires_at:
        end = f"{rule.expires_at.astimezone(zone):%F %R}"
        marks.append(Text(f"until {end}", f"{end} 到期"))
    return Text.verbatim(f"{rule.id} {shortened(rule.text, limit)}").with_notes(marks)


def _list_rules(request: Request) -> Reply:
    paged = re.fullmatch(r"(?:(.*)\s)?([0-9]{1,4})", half_width(request.argument))
    whose, page = request.argument, 1
    if paged and not request.names.knows(paged[0]):
        whose, page = paged[1] or "", int(paged[2])
    rules = sorted(visible_rules(request, whose), key=lambda rule: not rule.pinned)
    if not rules:
        return request.reply(
            Text(
                "No rules yet. Give one with /remember TEXT, or see /starters.",
                "还没有规则。发「记住：内容」即可添加，或发「推荐规则」看看。",
            )
        )
    in_terminal = request.message.chat.platform == TERMINAL
    size, limit = (len(rules), MAX_RULE_CHARS) if in_terminal else (_PAGE_RULES, _MAX_LISTED_CHARS)
    pages = -(-len(rules) // size)
    page = min(max(page, 1), pages)
    lines = [Text(counted(len(rules), "rule"), f"共 {len(rules)} 条规则")]
    for rule in rules[(page - 1) * size : page * size]:
        lines.append(rule_summary(rule, request.context.options.timezone, limit))
    if pages == 1:
        return request.reply(Text.lines(lines))
    next_page = f"{whose} {page % pages + 1}".strip()
    lines.append(
        Text(f"Page {page} of {pages}. Next: /rules {next_page}", f"第 {page}/{pages} 页。下一页：规则 {next_page}")
    )
    return request.reply(Text.lines(lines), (Text("Next page", "下一页"), f"/rules {next_page}"))


RULES = Command(
    "rules",
    ("规则", "規則"),
    Text("[agent]", "[Agent]"),
    Text("List the rules", "查看规则"),
    _list_rules,
    bare=r"(?:\S+\s+)?[0-9]{1,4}",
    takes_agent=True,
)
