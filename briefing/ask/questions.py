"""The stored questions: what an owner said to which agent, and how far it has got."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Select, func, select

from relay.base import Chat, Text
from relay.store.database import put
from relay.store.tables.questions import questions


class QuestionState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    """The gateway may have it. This is stored first, so only the session's history can allow a second attempt."""
    ACCEPTED = "accepted"
    """The gateway has had it, so it is never sent again."""
    ANSWERED = "answered"
    FAILED = "failed"


_IS_OPEN = questions.c.state.in_((QuestionState.WAITING, QuestionState.SENT, QuestionState.ACCEPTED))
_NEWEST_FIRST = select(questions).order_by(questions.c.number.desc(), questions.c.asked_at.desc())


@dataclass(frozen=True)
class Question:
    id: str
    """The same on every delivery of the owner's message."""
    number: int
    host: str
    agent: str
    chat: Chat
    sender: str
    in_group: bool
    private: bool
    """It runs in the session that loads MEMORY.md, and only an owner may see its answer."""
    item_id: str
    item_digest: str
    words: str
    prompt: str
    asked_at: datetime
    state: QuestionState = QuestionState.WAITING
    attempts: int = 0
    sent_at: datetime | None = None
    answer: str = ""
    failure: Text | None = None

    @property
    def label(self) -> str:
        return f"Q{self.number}"


class Questions:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def next_number(self) -> int:
        return (self._db.scalar(select(func.max(questions.c.number))) or 0) + 1

    def save(self, question: Question) -> None:
        put(self._db, questions, [asdict(question) | {"chat": str(question.chat), "state": question.state.value}])

    def change(self, question: Question, **changes: Any) -> Question | None:
        """None if another host or process has changed it since it was read."""
        if self._load(select(questions).filter_by(id=question.id)) != [question]:
            return None
        self.save(changed := replace(question, **changes))
        return changed

    def any_from(self, id_prefix: str) -> bool:
        return bool(self._load(select(questions).where(questions.c.id.startswith(id_prefix))))

    def numbered(self, number: int) -> Question | None:
        return next(iter(self._load(_NEWEST_FIRST.filter_by(number=number))), None)

    def latest(self, count: int) -> list[Question]:
        return self._load(_NEWEST_FIRST.limit(count))

    def open(self) -> list[Question]:
        """Oldest first."""
        return self._load(_NEWEST_FIRST.where(_IS_OPEN))[::-1]

    def prune(self, before: datetime) -> None:
        self._db.execute(questions.delete().where(~_IS_OPEN, questions.c.asked_at < before))

    def _load(self, query: Select[Any]) -> list[Question]:
        return [
            replace(
                Question(**row._asdict()),
                chat=Chat.parse(row.chat),
                state=QuestionState(row.state),
                failure=row.failure and Text(**row.failure),
            )
            for row in self._db.execute(query)
        ]
