"""What has been extracted from one day's conversations. The journals are rendered from it.

With it a model reads each turn once, and the entries outlive a transcript that OpenClaw has dropped.
"""

from datetime import date
from pathlib import Path

from pydantic import BaseModel, ValidationError

from knowledge.notes.journal import JournalSection
from relay.agents.openclaw.conversations import Doubt
from relay.base import Text, UserError
from relay.files.safe_write import read_file, replace_file

JournalEntry = tuple[JournalSection, str]


class ConversationState(BaseModel):
    doubt: Doubt | None = None
    read: list[str] = []
    """The messages that a model has been through."""
    entries: list[JournalEntry] = []


class _Stored(BaseModel):
    accounts: dict[str, ConversationState] = {}


class JournalState:
    """One agent's conversations of one day, stored in a JSON file."""

    def __init__(self, folder: Path, day: date) -> None:
        self._path = folder / "drawn" / f"{day}.json"
        self._content = read_file(self._path).content
        try:
            self.conversations = _Stored.model_validate_json(self._content or "{}").accounts
            """By session key."""
        except ValidationError:
            raise UserError(Text(f"{self._path} is damaged; delete it", f"{self._path} 已损坏；请删除")) from None

    def save(self) -> None:
        content = _Stored(accounts=self.conversations).model_dump_json().encode()
        if self.conversations and content != self._content:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(self._path, self._content, content)
            self._content = content
