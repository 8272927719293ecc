"""The days for which the journal job failed, which its next runs make up."""

from collections.abc import Collection
from contextlib import suppress
from datetime import date
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from relay.files.own_files import write_atomically

_DAYS = TypeAdapter(list[date])


class UnfinishedDays:
    """The list of such days, in a JSON file that is absent when there are none."""

    def __init__(self, folder: Path, since: date) -> None:
        self._path = folder / "unfinished.json"
        self.days = list[date]()
        """Oldest first, and none before `since`."""
        with suppress(FileNotFoundError, ValidationError):
            self.days = sorted(day for day in _DAYS.validate_json(self._path.read_bytes()) if day >= since)

    def record(self, attempted: Collection[date], *, failed: bool) -> None:
        self.days = sorted({*self.days, *attempted} if failed else set(self.days) - set(attempted))
        if self.days:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path, _DAYS.dump_json(self.days))
        else:
            self._path.unlink(missing_ok=True)
