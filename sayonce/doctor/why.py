"""/why: one rule's history, which runs get it, and how it is checked."""

from collections import defaultdict
from datetime import tzinfo
from functools import partial

from sqlalchemy import Connection

from knowledge.compliance.formatting import explain_checks
from relay.agents.team import all_agents
from relay.base import TERMINAL, Chat, Text, counted, format_causes, listed, shortened
from relay.base.privacy import Audience
from relay.bus.feature import Feature
from relay.chat.reply import Reply
from relay.commands.command import Command, Request
from relay.commands.delivery_status import DeliveryStatus
from relay.commands.listing import rule_summary
from relay.context import Context
from relay.messaging.chat_names import format_chat, format_platform, spaced
from relay.messaging.outbox import DeferredReply
from relay.messaging.owners import Owners
from relay.rules.book import RuleBook
from relay.rules.history import CLOCK, Change, Origin
from relay.rules.proposals import Proposals, ProposalSource
from relay.rules.rule import RULE_ID, Rule
from relay.sync.deliveries import load_deliveries
from sayonce.doctor.causes import diagnoses
from sayonce.doctor.prompt import RUN_NAMES, PromptKind
from sayonce.doctor.team_check import TeamCheck, check_team

_MAX_CHANGES = 10
_MAX_NAMES = 4
_MAX_CAUSES = 4

_CHANGE_LABELS = {
    "remember": Text("given", "提出"),
    "import": Text("imported", "导入"),
    "import-json": Text("imported", "导入"),
    "import-markdown": Text("imported from Markdown", "从 Markdown 导入"),
    "edit": Text("reworded", "修改"),
    "forget": Text("removed", "删除"),
    "undo": Text("a change undone", "撤销了一步"),
    "pin": Text("pin changed", "更改置顶"),
    "until": Text("end date changed", "更改期限"),
    "scope": Text("agents changed", "更改范围"),
    "replace": Text("replaced", "被替换"),
    "same": Text("merged", "合并"),
    "expire": Text("ended", "到期"),
}


def why_feature(context: Context) -> Feature:
    summary = Text("Who gave a rule, and which runs get it", "规则是谁提的，哪些运行收得到")
    why = Command("why", ("为什么", "為什麼"), Text.verbatim("R12"), summary, _why, bare=RULE_ID, after="rules")
    return Feature([why], {"why": partial(_compose, context)})


def _why(request: Request) -> DeferredReply:
    rule, _ = request.rule_and_rest(removed_too=True)
    return DeferredReply("why", {"number": rule.number, "private": request.message.private})


def _compose(context: Context, number: int, private: bool) -> Reply:
    """Builds the reply. Deferred, as reading every agent's files is too slow for the message's transaction."""
    audience, zone = Audience.of_chat(private=private), context.options.timezone
    with context.database.read() as db:
        book = RuleBook(db)
        rule, history = book.get(number), book.history.of_rule(number)
        proposal = Proposals(db, context.now()).behind(number)
        agents, deliveries = all_agents(db), load_deliveries(db)
        checks = explain_checks(context, db, rule) if rule else []
        shown = history if len(history) <= _MAX_CHANGES else [history[0], *history[1 - _MAX_CHANGES :]]
        changes = [(change, _format_origin(context, db, change.origin, audience)) for change in shown]
    assert rule is not None
    if not audience.may_see(rule):
        return context.notifier.reply(
            Text(f"{rule.id} is private. Ask me in a private chat.", f"{rule.id} 是私密的，请私聊问我。")
        )
    lines = [rule_summary(rule, zone)]
    if proposal and proposal.source is ProposalSource.MCP:
        client = proposal.details.suggested_by
        lines.append(Text(f"Suggested by the MCP client {client}.", f"由 MCP 客户端 {client} 建议。"))
    elif proposal and proposal.source is not ProposalSource.HEARD:
        lines.append(Text(f"Found in {proposal.where}.", f"来自 {proposal.where}。"))
    lines += [_format_change(change, place, rule, zone, audience) for change, place in changes]
    if rule.active:
        lines += [*_format_coverage(context, rule, audience), *checks]
    else:
        lines.append(Text("It no longer applies.", "它已不再生效。"))
        lines += format_causes(DeliveryStatus.of(rule, history[-1].id, agents, deliveries).causes(audience))
    return context.notifier.reply(Text.lines(lines))


def _format_origin(context: Context, db: Connection, origin: Origin, audience: Audience) -> Text:
    """Who made a change, and where. A group is not told what other chats are called."""
    if origin.platform == TERMINAL or origin.sender == CLOCK:
        return Text("at the command line", "通过命令行")
    chat = Chat.parse(origin.chat)
    where = format_chat(db, chat, with_person=False) if audience is Audience.OWNER else format_platform(chat)
    # An id is of use only to tell several owners apart.
    has_several_owners = len(Owners(db, context.options).everyone()) > 1
    who = origin.sender_name or (origin.sender if has_several_owners else "")
    by = Text(f"by {who} ", f"{who} ") if who else Text("", "")
    gap = " " if where.zh[-1].isascii() else ""
    return by.then(Text(f"in {where.en}", f"在{spaced(where).zh}{gap}里"))


def _format_change(change: Change, place: Text, current: Rule, zone: tzinfo, audience: Audience) -> Text:
    origin, label, (version,) = change.origin, _CHANGE_LABELS[change.kind], change.rules
    when = f"{origin.said_at.astimezone(zone):%F %R}"
    if origin.sender == CLOCK:
        label = label if change.kind == "expire" else Text("back, as the clock had been ahead", "时钟曾偏快，已恢复")
        return Text(f"{when} {label.en}", f"{when} {label.zh}")
    wording = f": {shortened(version.text, 80)}" if version.text != current.text and audience.may_see(version) else ""
    return Text(f"{when} {label.en} {place.en}{wording}", f"{when} {place.zh}{label.zh}{wording}")


def _format_coverage(context: Context, rule: Rule, audience: Audience) -> list[Text]:
    """Which agents and runs get the rule, in few enough lines for a phone."""
    check = check_team(context, only=rule.number)
    # Counted from the same cells as the ticks below, so that the two cannot disagree.
    reached = [row for row in check.rows if any(cell.due - cell.missing for cell in row.cells.values())]
    have, total = len(reached), len(check.rows)
    count = Text(f"It is with {have} of {counted(total, 'agent')}.", f"已同步给 {have}/{total} 个 Agent。")
    if any(cell.missing for row in reached for cell in row.cells.values()):
        count = count.then(Text(" Some kinds of run miss it.", "但有些类型的运行收不到。"))
    lines = [count, *_format_runs(check, rule)]
    found = diagnoses(cause for cause in check.causes if rule.number in cause.affected_rules)
    if found and audience is not Audience.OWNER:  # Causes name paths, other rules and the state of MEMORY.md.
        return [*lines, Text("Ask me in a private chat for the causes.", "原因请私聊问我。")]
    lines += [diagnosis.format(_MAX_NAMES) for diagnosis in found[:_MAX_CAUSES]]
    if found[_MAX_CAUSES:]:
        lines.append(Text("`sayonce doctor` has the rest.", "其余请看 `sayonce doctor`。"))
    return lines


def _format_runs(check: TeamCheck, rule: Rule) -> list[Text]:
    """Kinds of run with the same result share a line."""
    by_result: dict[tuple[str, tuple[str, ...]], list[Text]] = defaultdict(list)
    for run in PromptKind:
        missing = tuple(row.agent.id for row in check.rows if row.cells[run].missing)
        doubtful = tuple(row.agent.id for row in check.rows if row.cells[run].doubtful)
        if any(row.cells[run].due for row in check.rows):
            by_result["✗" if missing else "?" if doubtful else "✓", missing or doubtful].append(RUN_NAMES[run])
    lines = []
    for (mark, agent_ids), names in by_result.items():
        runs = Text(f"{mark} {', '.join(name.en for name in names)}", f"{mark} {'、'.join(name.zh for name in names)}")
        is_everyone = len(agent_ids) == len(check.rows) > 1
        who = Text("every agent", "所有 Agent") if is_everyone else listed(agent_ids, _MAX_NAMES)
        lines.append(runs.then(Text(f": {who.en}", f"：{who.zh}")) if agent_ids else runs)
    if rule.private:
        lines.append(Text("No other kind of run gets a private rule.", "私密规则不会进入其他类型的运行。"))
    return lines
