"""Decides, as a message is committed, whether it is proposed at once, queued to be read, or passed over."""

from dataclasses import replace
from datetime import timedelta

from relay.agents.names import AgentNames
from relay.chat.message import Message
from relay.commands.command import Request
from relay.commands.intent import Intent
from relay.commands.proposing import source_of, withdraw_proposals
from relay.context import Context
from relay.detection.proposer import model_for, propose
from relay.detection.queue import Overheard, OverheardQueue, for_storage
from relay.detection.without_model import candidates_in, may_be_a_rule
from relay.messaging.deduplication import Deduplicator
from relay.messaging.owners import Owners
from relay.store.facts import Facts

# With the model's own time, this keeps within two minutes.
_MAX_WAIT_FOR_TURN = timedelta(seconds=75)
# With no model nothing is proposed unless the agent's answer bears it out, so that is worth a longer wait.
_MAX_WAIT_WITHOUT_MODEL = timedelta(minutes=10)
# OpenClaw may be about to report the same message, with the agent's turn.
_WAIT_FOR_OPENCLAW = timedelta(seconds=10)
_MAX_MESSAGE_CHARS = 50_000


def overheard_intent(context: Context, message: Message) -> Intent | None:
    """For a message that is neither a command nor said to us."""
    heard = _overheard(context, message)
    if heard and (may_be_a_rule(heard.message.text) or (context.model and _is_an_owners(context, message))):
        return Intent(_take, heard.message.text, heard.called, handles_edits=True, dedup_action="overhear")
    return Intent(_withdraw) if message.edited_at else None


def overhear(context: Context, message: Message) -> None:
    """For a prompt to a connected runtime. Any program there could have sent it, so it is never a command."""
    if message.turn:
        record_turn(context, message)
    elif intent := overheard_intent(context, message):
        with context.database.write() as db:
            intent.run(Request(context, db, message, intent.argument, intent.scope))


def record_turn(context: Context, message: Message) -> None:
    """Adds what the agent said and wrote to the waiting message that it answers."""
    if not (heard := _overheard(context, message)):
        return
    stored, seems_a_rule = for_storage(heard.message, heard.message.text), may_be_a_rule(heard.message.text)
    has_model = bool(model_for(context, heard))
    # With no model it was passed over, and only the agent's answer shows that it was a correction.
    is_promised = not (has_model or seems_a_rule) and heard.turn.ended and candidates_in(heard)
    if not (has_model or seems_a_rule or is_promised) or not _is_an_owners(context, message):
        return
    with context.database.write() as db:
        queue = OverheardQueue(db, context.options.host)
        if not is_promised:
            # What looks like a correction is read as soon as it is answered. The rest waits to share a call.
            is_urgent = heard.turn.ended and (heard.turn.noted or seems_a_rule)
            queue.add_turn(stored, due=context.now() if is_urgent else None)
        elif Deduplicator(db, context.now()).is_new(message, f"promise/{heard.key}"):
            queue.put(replace(heard, message=stored), context.now())


def _is_an_owners(context: Context, message: Message) -> bool:
    """Asked first, so that a busy group does not take the write lock for everyone's chat."""
    with context.database.read() as db:
        return Owners(db, context.options).includes(message)


def _overheard(context: Context, message: Message) -> Overheard | None:
    # Nobody talks to Codex in a chat, so a message that opens with that name is about it.
    called, words = AgentNames(context.team.in_chats, context.options.groups).called(message.text)
    if message.forwarded or not words.strip() or words.lstrip().startswith(("/", "／")):
        return None
    is_for_a_person = message.for_someone_else and not (called and message.text.startswith("@"))
    if is_for_a_person and not message.agent:  # Through OpenClaw, a turn will show that the agent was meant.
        return None
    return Overheard(replace(message, text=words[:_MAX_MESSAGE_CHARS], for_someone_else=is_for_a_person), called)


def _take(request: Request) -> None:
    context, heard = request.context, _overheard(request.context, request.message)
    assert heard is not None
    heard = replace(heard, message=for_storage(heard.message, heard.message.text))
    queue, words = OverheardQueue(request.db, context.options.host), heard.message.text
    has_model = bool(model_for(context, heard))
    found = [] if has_model or heard.message.for_someone_else else candidates_in(heard)
    if request.message.edited_at:
        _withdraw(request, *(candidate.text for candidate in found))
    if found:
        propose(context, request.db, heard, found)
    elif has_model:
        may_hurry = not heard.message.agent and may_be_a_rule(words)
        queue.put(heard, context.now() + (_WAIT_FOR_OPENCLAW if may_hurry else _MAX_WAIT_FOR_TURN))
    elif heard.message.agent and may_be_a_rule(words):
        queue.put(heard, context.now() + _MAX_WAIT_WITHOUT_MODEL)


def _withdraw(request: Request, *still_meant: str) -> None:
    OverheardQueue(request.db, request.context.options.host).remove_earlier_versions(request.message)
    withdraw_proposals(request, still_meant)
    Facts(request.db).withdraw(source_of(request.message))
