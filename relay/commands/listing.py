"""Shows the rules."""

from relay.chat.reply import Reply
from relay.commands.command import Command, Request
from relay.commands.scope import Names
from relay.rules.rule import Rule
from relay.text import Text, counted, listed


def visible_rules(request: Request) -> list[Rule]:
    """Those that the audience may see, for the agent named in the request if there is one."""
    agent_ids = Names(request.agents).scope_of([request.argument]) if request.argument else ()
    rules = filter(request.audience.may_see, request.book.active())
    return [rule for rule in rules if not agent_ids or any(map(rule.applies_to, agent_ids))]


def _list_rules(request: Request) -> Reply:
    rules = visible_rules(request)
    if not rules:
        return request.relay.voice.reply(
            Text("No rules yet. Give one with /remember TEXT.", "还没有规则。发「记住：内容」即可添加。")
        )
    heading = Text(counted(len(rules), "rule"), f"共 {len(rules)} 条规则")
    return request.relay.voice.reply(Text.lines([heading, *map(_line, rules)]))


def _line(rule: Rule) -> Text:
    marks = [listed(rule.scope)] if rule.scope else []
    marks += [Text("private", "私密")] if rule.private else []
    marks += [Text.verbatim(f"×{rule.count}")] if rule.count > 1 else []
    words = f"{rule.id} {' '.join(rule.text.split())}"
    if not marks:
        return Text.verbatim(words)
    return Text(
        f"{words} ({'; '.join(mark.en for mark in marks)})", f"{words}（{'；'.join(mark.zh for mark in marks)}）"
    )


RULES = Command(
    "rules",
    ("规则", "規則"),
    Text("[agent]", "[Agent]"),
    Text("List the rules", "查看规则"),
    _list_rules,
    takes_agent=True,
)
