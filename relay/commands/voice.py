"""Voice notes: which are taken, and how a transcript becomes a proposal. Nothing spoken changes a rule by itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from relay.agents.names import AgentNames
from relay.base import Chat, Text, UserError, half_width
from relay.chat.message import Message
from relay.commands.command import Answer, Request
from relay.commands.drafts import dated, proposal_of
from relay.commands.proposing import ask_about
from relay.context import Context
from relay.messaging.outbox import DeferredReply
from relay.nlp.asides import is_private_aside
from relay.rules.proposals import Proposal, Proposals
from relay.rules.rule import Rule, fingerprint, validate_rule_text

VOICE_NOTE = "voice_note"
"""Stands in the outbox where a composer's name does, until the dispatcher has had the note transcribed."""
MAX_VOICE_MINUTES = 2
MAX_VOICE_MEGABYTES = 5

NO_ENDPOINT = Text(
    "I cannot hear voice notes until base_url and name are set under [transcription] in config.toml. "
    "Meanwhile, type it: /remember TEXT",
    "我还听不了语音：请先在 config.toml 的 [transcription] 下设置 base_url 和 name。现在可以打字发「记住：内容」。",
)
TOO_LONG = Text(
    f"That voice note is too long: I take up to {MAX_VOICE_MINUTES} minutes and {MAX_VOICE_MEGABYTES} MB. "
    "Send a shorter one.",
    f"这条语音太长了：上限是 {MAX_VOICE_MINUTES} 分钟、{MAX_VOICE_MEGABYTES} MB。请发短一点的。",
)
_NO_WORDS = Text(
    "I heard no rule in that voice note. Say it again, or type it: /remember TEXT",
    "这条语音里没听到规则。请再说一遍，或打字发「记住：内容」。",
)

# Speech has no colon. A transcript has a comma or a full stop in its place, or nothing.
_PAUSE = r"\s*[,:;.!。、—…][\s.]*"
_REMEMBER = re.compile(
    rf"""(?:(?:ok(?:ay)?|hey|please|好的?|[请請])[\s,]*)*
         (?: remember(?:\ this)?(?:{_PAUSE}|$|\s+(?=(?:always|never|private(?:ly)?)\b))
           | [记記]住(?![了吗嗎没沒])(?:{_PAUSE}|\s*)
           | (?P<unsure>remember\s+(?:to\s+|that\s+)?) )""",
    re.IGNORECASE | re.VERBOSE,
)
_PRIVATE = re.compile(
    rf"(?:this is )?private(?:ly)?(?: rule| note)?(?:{_PAUSE}|\s+(?=remember\b))|私下(?:{_PAUSE}|(?=[记記]住))",
    re.IGNORECASE,
)
# These stay in the text, since they may be part of the rule.
_MAY_BE_PRIVATE = re.compile(
    r"^(?:private|私下|私密)|\b(?:keep (?:this|it|that)|this is) private\b|\bprivate(?:ly)?\W*$|保密\W*$", re.IGNORECASE
)
_SOUND = re.compile(r"\[[A-Z_ ]+\]|^\s*[(\[*][^()\[\]*]*[)\]*]\s*$")  # Whisper's "[BLANK_AUDIO]" and "(music)".


@dataclass(frozen=True)
class Speech:
    """A transcript, with its opening words taken off."""

    words: str
    scope: tuple[str, ...]
    private: bool
    is_order: bool
    """It plainly opens with "remember", as "remember when we met?" does not."""


def parse_speech(transcript: str, names: AgentNames) -> Speech:
    """Agents' names, "remember" and "private" may come in any order."""
    words, private, is_order = " ".join(_SOUND.sub("", transcript).split()), False, False
    scope: tuple[str, ...] = ()
    while True:
        plain = half_width(words)
        first, *rest = re.split(r"\.\s|。", plain, maxsplit=1)
        if found := _PRIVATE.match(plain):
            words, private = words[found.end() :], True
        elif not is_order and (found := _REMEMBER.match(plain)):
            words, is_order = words[found.end() :], not (found["unsure"] or plain.endswith("?"))
        elif not scope and rest and names.knows(first):
            scope, words = names.scope_of([first]), words[len(first) + 1 :].lstrip()
        elif not scope and (called := names.called(words))[0]:
            scope, words = called
        else:
            private = private or is_private_aside(words) or bool(_MAY_BE_PRIVATE.search(words))
            return Speech(words, scope, private, is_order)


def take_voice_note(request: Request) -> Answer:
    """Commits what is needed to fetch the note and to answer it, even after a restart."""
    message, note = request.message, request.message.voice
    if not (note and request.context.options.transcription):
        return request.reply(NO_ENDPOINT)
    if note.seconds > MAX_VOICE_MINUTES * 60 or note.size > MAX_VOICE_MEGABYTES * 10**6:
        return request.reply(TOO_LONG)
    said = {"chat": str(message.chat), "id": message.id, "sender_id": message.sender_id, "private": message.private}
    return DeferredReply(VOICE_NOTE, {"handle": note.handle, "sent_at": message.sent_at.isoformat(), **said})


def answer_transcript(context: Context, db: Connection, note: Mapping[str, Any], transcript: str) -> Answer:
    """`note` is what `take_voice_note` stored."""
    chat, sent_at = Chat.parse(note["chat"]), datetime.fromisoformat(note["sent_at"])
    message = Message(
        chat, note["id"], note["sender_id"], "", transcript, sent_at, note["private"], addressed=True, spoken=True
    )
    return propose_speech(Request(context, db, message, transcript))


def propose_speech(request: Request) -> Answer:
    """Shows the words back as a proposal. Of words said to an agent, a group hears nothing, not even an error."""
    message = request.message
    try:
        proposal = _proposal(request)
    except UserError as refusal:
        return request.reply(refusal.text) if message.addressed or message.private else None
    store = Proposals(request.db, request.context.now())
    for earlier in store.waiting() if proposal.private else ():
        # Or the shared one would be shown in its place.
        if fingerprint(earlier.text) == fingerprint(proposal.text) and not earlier.once_approved.private:
            store.withdrawn(earlier)
    return ask_about(request, [proposal])


def _proposal(request: Request) -> Proposal:
    speech = parse_speech(request.message.text, request.names)
    scope, words = (speech.scope, speech.words) if speech.scope else request.names.split(speech.words)
    if not any(map(str.isalnum, words)):
        raise UserError(_NO_WORDS)
    text = validate_rule_text(words)
    was_confided = bool(request.book.given(Rule(0, text, scope, private=True)).number)
    return proposal_of(request, dated(request, Rule(0, text, scope, speech.private or was_confided)))
