"""Looks at earlier days' notes, for how long an agent has been silent."""

from datetime import date
from itertools import islice

from knowledge.notes.files import NoteFolder
from knowledge.notes.journal import has_only_journals
from knowledge.notes.model import DayStatus
from knowledge.notes.reader import read_day

_DAYS_SEARCHED = 4


def last_report_before(folder: NoteFolder, day: date) -> date | None:
    """A file that holds only a template or a dreaming block is no report, so the newest few are read."""
    days = list(islice((one for one in folder.days_before(day) if not has_only_journals(folder, one)), _DAYS_SEARCHED))
    reported = (one for one in days if read_day(folder, one).standing is not DayStatus.no_notes)
    return next(reported, days[-1] if days else None)
