"""Fits what is unread in a day's conversations into as few model calls as it can."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from relay.agents.openclaw.conversations import Utterance
from relay.base.model import LONG_BATCH_BYTES, in_batches
from upkeep.journal.state import ConversationState

# Tried in turn. The model client cuts any string at 2,000 characters.
_MESSAGE_CHARS = (1_900, 1_200, 800, 500, 300)


@dataclass(frozen=True)
class ShownMessage:
    """One message, as a model is shown it."""

    session: str
    turn: Utterance
    is_read: bool = False
    """It is shown again only because the next message may refer to it, as "yes, do that" does."""

    @property
    def shown(self) -> dict[str, str]:
        return {"owner" if self.turn.by_owner else "agent": self.turn.text}


def batches(
    turns: Mapping[str, Sequence[Utterance]], records: Mapping[str, ConversationState], calls: int
) -> list[list[ShownMessage]]:
    """Long messages lose their middle until all fit in `calls`. None is left out, so a very long day takes more."""
    unread = [passage for session in turns for passage in _unread(session, turns[session], records[session])]
    for chars in _MESSAGE_CHARS:
        cut = [replace(one, turn=replace(one.turn, text=_without_middle(one.turn.text, chars))) for one in unread]
        found = list(in_batches(cut, lambda one: {"n": 1_000, **one.shown}, max_bytes=LONG_BATCH_BYTES))
        if len(found) <= calls:
            break
    return found


def _unread(session: str, turns: Sequence[Utterance], record: ConversationState) -> Iterator[ShownMessage]:
    read = {name.partition(".")[0] for name in record.read}  # An earlier release numbered each part of a message.
    before: Utterance | None = None
    for turn in turns:
        if before and (turn.by_owner, turn.text) == (before.by_owner, before.text):
            continue  # As each heartbeat's answer is.
        if turn.id not in read:
            if before and before.id in read:
                yield ShownMessage(session, before, is_read=True)
            yield ShownMessage(session, turn)
        before = turn


def _without_middle(text: str, chars: int) -> str:
    """A report gives its conclusion first or last."""
    return text if len(text) <= chars else f"{text[: chars * 2 // 3]} […] {text[-chars // 3 :]}"
