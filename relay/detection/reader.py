"""Reads the queued messages once they are due, with the model that each may go to, and reports the backlog."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from relay.base import HOOK, Text, counted
from relay.base.model import ModelUnavailable, NoUsableAnswer
from relay.context import Context
from relay.detection.candidate import Candidate
from relay.detection.facts import FactsHeard, known_facts
from relay.detection.proposer import known_texts, model_for, propose
from relay.detection.queue import Overheard, OverheardQueue
from relay.detection.with_model import ask_model, batches_of
from relay.detection.without_model import candidates_in
from relay.rules.private import PrivateTexts

READER_THREADS = 3  # OpenClaw runs no more calls for a plugin.
_RETRY_UNAVAILABLE = timedelta(seconds=45)
# After each answer that was late or junk. Then the message is read without a model.
_RETRY_FAILED = tuple(timedelta(minutes=minutes) for minutes in (1, 10, 60, 300))
# Chat is not kept for longer than this, whatever keeps the model away.
_MAX_AGE = timedelta(days=7)
_LATE_AFTER = timedelta(minutes=15)


class Reader:
    """Reads each agent's messages apart, so that none is shown to another's model."""

    def __init__(self, context: Context, publish: Callable[[FactsHeard], None] = lambda _: None) -> None:
        self._context = context
        self._publish = publish
        self._lock = threading.Lock()
        self._being_read: set[tuple[str, ...]] = set()

    def run(self) -> None:
        """Blocks while models answer. Several threads may run it, so that a slow model holds up no other agent."""
        done: set[tuple[str, ...]] = set()
        while messages := self._claim(done):
            try:
                _read(self._context, messages, self._publish)
            finally:
                with self._lock:
                    self._being_read.remove(_conversation_of(messages[0]))
            done.add(_conversation_of(messages[0]))
        if done:
            self._context.database.scrub()

    def _claim(self, done: set[tuple[str, ...]]) -> list[Overheard]:
        """The due messages of one agent that no other thread is reading."""
        with self._lock, self._context.database.read() as db:
            due = OverheardQueue(db, self._context.options.host).due(self._context.now())
            taken = done | self._being_read
            if (free := next((one for one in map(_conversation_of, due) if one not in taken), None)) is None:
                return []
            self._being_read.add(free)
        return [heard for heard in due if _conversation_of(heard) == free]


def _conversation_of(heard: Overheard) -> tuple[str, ...]:
    return heard.message.agent, *heard.called


def backlog(context: Context, db: Connection) -> tuple[int, Text | None]:
    """How many messages wait, and a warning if they have waited long."""
    size, oldest = OverheardQueue(db, context.options.host).size_and_oldest()
    if not oldest or context.now() - oldest < _LATE_AFTER:
        return size, None
    since = f"{oldest.astimezone(context.options.timezone):%F %R}"
    return size, Text(
        f"{counted(size, 'message')} not yet read for corrections, since {since}: the model has not answered. "
        "They are kept for a week. `sayonce doctor` checks the model.",
        f"自 {since} 起，有 {size} 条消息还没检查是否含有纠正：模型没有回应。它们会保留一周。"
        "可运行 `sayonce doctor` 检查模型。",
    )


def _read(context: Context, messages: Sequence[Overheard], publish: Callable[[FactsHeard], None]) -> None:
    model, zone, for_model = model_for(context, messages[0]), context.options.timezone, []
    with context.database.write() as db:
        is_private = PrivateTexts(db).are_repeated_in
        for heard in messages:
            has_given_up = heard.attempts > len(_RETRY_FAILED) or context.now() - heard.message.sent_at > _MAX_AGE
            if heard.message.for_someone_else and not heard.message.turn:
                _finish(context, db, heard, [])
            elif not model or has_given_up or is_private(heard.message.text):
                _finish(context, db, heard, candidates_in(heard))
            else:
                for_model.append(heard.with_context(lambda text: "" if is_private(text) else text))
    for batch in batches_of(for_model, zone):
        with context.database.read() as db:
            known, facts = known_texts(context, db, batch), known_facts(context, db, batch)
        try:
            answers = ask_model(model, batch, known, facts, zone)
        except ModelUnavailable:
            with context.database.write() as db:
                queue, later = OverheardQueue(db, context.options.host), context.now() + _RETRY_UNAVAILABLE
                queue.postpone(for_model, later)
                for heard in filter(queue.remove, batch):
                    queue.put(replace(heard, outages=heard.outages + 1), later)
            return
        except NoUsableAnswer:
            _retry_later(context, batch)
            continue
        with context.database.write() as db:
            for heard, found in zip(batch, answers, strict=True):
                # A fact needs no approval, and a script's prompt looks the same to a hook as the owner's.
                if _finish(context, db, heard, found.rules) and found.facts and heard.message.chat.platform != HOOK:
                    publish(FactsHeard(db, heard, found.facts, batch, facts))


def _retry_later(context: Context, batch: Sequence[Overheard]) -> None:
    with context.database.write() as db:
        queue = OverheardQueue(db, context.options.host)
        for heard in filter(queue.remove, batch):
            wait = _RETRY_FAILED[heard.attempts] if heard.attempts < len(_RETRY_FAILED) else timedelta()
            queue.put(replace(heard, attempts=heard.attempts + 1), context.now() + wait)


def _finish(context: Context, db: Connection, heard: Overheard, candidates: Sequence[Candidate]) -> bool:
    """Deletes the message as its proposals are stored, so a crash loses and doubles nothing. False if it was gone."""
    if was_waiting := OverheardQueue(db, context.options.host).remove(heard):
        propose(context, db, heard, candidates)
    return was_waiting
