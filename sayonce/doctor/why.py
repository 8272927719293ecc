"""/why: one rule's history, and which runs get it."""

from datetime import tzinfo

from relay.agents.team import all_agents
from relay.base.address import TERMINAL
from relay.base.privacy import Audience
from relay.base.text import Text, format_causes, shortened
from relay.chat.reply import Reply
from relay.commands.command import Command, Request
from relay.commands.delivery_status import DeliveryStatus
from relay.commands.listing import rule_summary
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from relay.rules.book import RuleBook
from relay.rules.history import CLOCK, Change
from relay.rules.proposals import Proposals, ProposalSource
from relay.rules.rule import RULE_ID, Rule
from relay.sync.deliveries import load_deliveries
from sayonce.doctor.coverage import format_coverage

_MAX_CHANGES = 10

_DEEDS = {
    "remember": Text("given", "提出"),
    "import": Text("imported", "导入"),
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


def _why(request: Request) -> DeferredReply:
    rule, _ = request.rule_and_rest(removed_too=True)
    return DeferredReply("why", {"number": rule.number, "private": request.message.private})


def compose_why(context: Context, number: int, private: bool) -> Reply:
    """Reads every agent's files and asks the plugin, which is too slow for the message's transaction."""
    audience, zone = Audience.of_chat(private=private), context.options.timezone
    with context.database.read() as db:
        book = RuleBook(db)
        rule, story = book.get(number), book.history.of_rule(number)
        proposal = Proposals(db, context.now()).behind(number)
        agents, read_back = all_agents(db), load_deliveries(db)
    assert rule is not None
    if not audience.may_see(rule):
        return context.notifier.reply(
            Text(f"{rule.id} is private. Ask me in a private chat.", f"{rule.id} 是私密的，请私聊问我。")
        )
    told = story if len(story) <= _MAX_CHANGES else [story[0], *story[1 - _MAX_CHANGES :]]
    lines = [rule_summary(rule, zone)]
    if proposal and proposal.source is not ProposalSource.HEARD:
        lines.append(Text(f"Found in {proposal.where}.", f"来自 {proposal.where}。"))
    lines += [_deed(change, rule, zone, audience) for change in told]
    if rule.active:
        lines += format_coverage(context, rule, audience)
    else:
        lines.append(Text("It no longer applies.", "它已不再生效。"))
        lines += format_causes(DeliveryStatus.of(rule, story[-1].id, agents, read_back).causes(audience))
    return context.notifier.reply(Text.lines(lines))


def _deed(change: Change, now: Rule, zone: tzinfo, audience: Audience) -> Text:
    origin, deed, (then,) = change.origin, _DEEDS[change.kind], change.rules
    when = f"{origin.said_at.astimezone(zone):%F %R}"
    if origin.sender == CLOCK:
        deed = deed if change.kind == "expire" else Text("back, as the clock had been ahead", "时钟曾偏快，已恢复")
        return Text(f"{when} {deed.en}", f"{when} {deed.zh}")
    who, where = origin.sender_name or origin.sender, origin.chat
    place = (
        Text("at the command line", "通过命令行")
        if origin.platform == TERMINAL
        else Text(f"by {who} in {where}", f"{who} 在 {where} ")
    )
    wording = f": {shortened(then.text, 80)}" if then.text != now.text and audience.may_see(then) else ""
    return Text(f"{when} {deed.en} {place.en}{wording}", f"{when} {place.zh}{deed.zh}{wording}")


WHY = Command(
    "why",
    ("为什么", "為什麼"),
    Text.verbatim("R12"),
    Text("Who gave a rule, and which runs get it", "规则是谁提的，哪些运行收得到"),
    _why,
    bare=RULE_ID,
    after="rules",
)
