"""Stores the proposals that a message gives rise to, and asks an owner about them in private."""

from collections.abc import Sequence

from relay.base import Text
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.commands.command import Answer, Request
from relay.context import Context
from relay.messaging.offers import offer
from relay.messaging.outbox import DeferredReply
from relay.messaging.owners import Owners
from relay.rules.proposals import Proposal, Proposals
from relay.rules.rule import fingerprint


def source_of(message: Message) -> str:
    """The `where` of its proposals."""
    return f"{message.chat}#{message.id}"


def withdraw_proposals(request: Request, still_meant: Sequence[str] = ()) -> None:
    """Dismisses an edited message's proposals, except those that it still says."""
    store = Proposals(request.db, request.context.now())
    for earlier in store.waiting():
        if earlier.where == source_of(request.message) and earlier.text not in still_meant:
            store.withdrawn(earlier)


def ask_about(request: Request, proposals: Sequence[Proposal]) -> Answer:
    """Stores the proposals and asks the sender in private. A group hears of it only if it addressed us."""
    message, store = request.message, Proposals(request.db, request.context.now())
    numbers = [added.number for added in map(store.add, proposals) if added]
    if message.private and message.addressed:  # It is asked again, even if it was waiting already.
        wanted = {fingerprint(proposal.text) for proposal in proposals}
        numbers = [one.number for one in store.waiting() if fingerprint(one.text) in wanted]
    if not numbers:
        return None
    question = DeferredReply("proposal", {"numbers": numbers})
    if message.private and message.addressed:
        return question
    own_chats = Owners(request.db, request.context.options).private_chats_of(message)
    request.context.notifier.tell(request.db, own_chats, f"proposal:{numbers[0]}", question)
    asked = Text("I have asked you about that in private.", "已私聊你确认。")
    return request.reply(asked) if message.addressed else None


def compose_proposal(relay_context: Context, numbers: Sequence[int], correction: str = "", context: str = "") -> Reply:
    """`correction` and `context` are in questions that an earlier release left in the outbox."""
    with relay_context.database.read() as db:
        waiting = [one.once_approved for one in Proposals(db, relay_context.now()).waiting() if one.number in numbers]
    if not waiting:
        return Reply()
    en, zh = ("this", "这条") if len(waiting) == 1 else ("these", "这几条")
    opening = Text(f"Should the agents remember {en}?", f"要让 Agent 记住{zh}吗？")
    return offer(relay_context.notifier, opening, waiting)
