"""/suggestions, which opens a chat to colleagues, and what their /remember does there."""

from sqlalchemy import Connection, select

from relay.base import Chat, Text, UsageError, UserError, half_width
from relay.base.address import group_of, plain_address
from relay.chat.message import Message
from relay.commands.command import Answer, Command, Request
from relay.commands.drafts import dated
from relay.commands.proposing import source_of, withdraw_proposals
from relay.messaging.chat_names import name_and_id
from relay.messaging.outbox import DeferredReply, Outbox
from relay.messaging.owners import MAX_ATTEMPTS_PER_HOUR, Owners
from relay.rules.proposals import Proposal, ProposalDetails, Proposals, ProposalSource
from relay.rules.rule import Rule, validate_rule_text
from relay.store.database import put
from relay.store.tables.chats import suggestion_chats

MAX_SUGGESTIONS_PER_CHAT = 15  # In an hour.

_ON = ("on", "here", "开", "开启", "打开", "開", "開啟", "这里", "這裡")
_OFF = ("off", "关", "关闭", "關", "關閉")
_OPEN = Text(
    "Anyone here can suggest a rule with /remember TEXT. It counts only if an owner agrees. To stop: /suggestions off",
    "这里的任何人都可以发「记住：内容」建议规则，主人同意后才生效。要关闭，发「同事建议 关闭」。",
)
_CLOSED = Text(
    "Only owners can give rules here. To let others suggest them: /suggestions on",
    "这里只有主人能提规则。想让其他人也能建议，发「同事建议 开启」。",
)
_ONLY_GROUPS = Text(
    "Send /suggestions on in the group where colleagues may suggest rules.",
    "请在允许同事建议规则的那个群里发「同事建议 开启」。",
)
_NOTED = Text("Noted as a suggestion. It counts only if an owner agrees.", "已作为建议收到，主人同意后才生效。")
_TOO_MANY = Text(
    "That is too many suggestions for now, so I did not pass it on. Try again in an hour.",
    "建议太多了，这条没有转达。请一小时后再试。",
)


def takes_suggestions(db: Connection, message: Message) -> bool:
    """A topic follows its group until it is told otherwise, and a group that has moved keeps its setting."""
    stored = {row.chat: row.allowed for row in db.execute(select(suggestion_chats))}
    moved = {str(Outbox(db).current_address(Chat.parse(chat))): allowed for chat, allowed in stored.items()}
    allowed, address = moved | stored, plain_address(message.chat)
    return not message.private and bool(allowed.get(address, allowed.get(group_of(address))))


def suggest(request: Request) -> Answer:
    """Proposes a colleague's rule. A repeated or declined one gets the same answer, which so reveals nothing."""
    if (excess := _over_the_limit(request)) > 0:
        return request.reply(_TOO_MANY) if excess == 1 else None
    try:
        proposal = _proposal(request)
    except UserError as refusal:  # Raising would take back the count.
        return request.reply(refusal.text)
    withdraw_proposals(request, [proposal.text])
    store = Proposals(request.db, request.context.now())
    if not store.was_declined(proposal.text) and (added := store.add(proposal)):
        question = DeferredReply("proposal", {"numbers": [added.number]})
        request.context.notifier.tell_owners(request.db, f"proposal:{added.number}", question)
    return None if request.message.edited_at else request.reply(_NOTED)


def _over_the_limit(request: Request) -> int:
    """How many suggestions too many this is. Someone over their own limit uses up none of the chat's."""
    owners, now = Owners(request.db, request.context.options), request.context.now()
    if (excess := owners.count_attempt(request.message, "suggestion", now) - MAX_ATTEMPTS_PER_HOUR) > 0:
        return excess
    group = group_of(plain_address(request.message.chat))
    return owners.count(group, "suggestion in chat", now, MAX_SUGGESTIONS_PER_CHAT) - MAX_SUGGESTIONS_PER_CHAT


def _proposal(request: Request) -> Proposal:
    """One for each message, even for a list, which would otherwise get round the limit."""
    message = request.message
    scope, words = (request.scope, request.argument) if request.scope else request.names.split(request.argument)
    draft = dated(request, Rule(0, validate_rule_text(words if words.strip() else message.quoted), scope))
    details = ProposalDetails(suggested_by=name_and_id(message), ends_at=draft.expires_at)
    return Proposal(draft.text, ProposalSource.HEARD, source_of(message), scope, details=details)


def _suggestions(request: Request) -> Answer:
    asked, message = half_width(request.argument).lower().strip(" .。!"), request.message
    if message.private:
        return request.reply(_ONLY_GROUPS)
    if asked in _ON + _OFF:
        addresses = {plain_address(chat) for chat in (message.chat, message.same_as) if chat}
        put(request.db, suggestion_chats, [{"chat": address, "allowed": asked in _ON} for address in addresses])
    elif asked:
        raise UsageError(
            Text("Send /suggestions on or /suggestions off.", "请发「同事建议 开启」或「同事建议 关闭」。")
        )
    return request.reply(_OPEN if takes_suggestions(request.db, message) else _CLOSED)


SUGGESTIONS = Command(
    "suggestions",
    ("同事建议", "同事建議"),
    Text("on|off", "开启|关闭"),
    Text("Let others in this group suggest rules", "允许群里的其他人建议规则"),
    _suggestions,
    bare="|".join(_ON + _OFF),
)
