"""Our entries in ERRORS.md, one for each way in which a job has failed. The agent may resolve or annotate them."""

import re
from dataclasses import dataclass
from datetime import datetime

from knowledge.learnings.template import CODE_INITIALS
from relay.files.markdown import LINE_END

FAILURE_KEY_PREFIX = "sayonce.job."
FAILURE_NOTE = "sayonce logged this from OpenClaw's run history. Find the cause before the job runs again."

_NEXT_ENTRY = re.compile(rb"[\r\n]## |\Z")


@dataclass(frozen=True)
class Failure:
    digest: str
    """Hexadecimal, and the same for each recurrence."""
    job: str
    summary: str
    count: int
    first_seen: datetime
    last_seen: datetime


def with_failure(log: bytes, failure: Failure) -> bytes:
    """Appends its entry, or brings two values in the one that is there up to date. No other byte changes."""
    start = log.find(f"Pattern-Key: {FAILURE_KEY_PREFIX}{failure.digest}".encode())
    if start < 0:
        ending = found[0] if (found := LINE_END.search(log)) else b"\n"
        gap = b"" if not log or log.endswith(ending * 2) else ending if log.endswith(ending) else ending * 2
        ids = [f"ERR-{failure.first_seen:%Y%m%d}-{letter}{failure.digest[:2].upper()}" for letter in CODE_INITIALS]
        entry_id = next((one for one in ids if one.encode() not in log), ids[0])
        return log + gap + _entry(entry_id, failure).encode(errors="replace").replace(b"\n", ending)
    end = next(_NEXT_ENTRY.finditer(log, start)).start()
    fields = log[start:end]
    for name, value in (("Recurrence-Count", failure.count), ("Last-Seen", failure.last_seen.date())):
        fields = re.sub(rf"(?<={name}: )[0-9-]+".encode(), str(value).encode(), fields, count=1)
    return log[:start] + fields + log[end:]


def _entry(entry_id: str, failure: Failure) -> str:
    return f"""\
## [{entry_id}] {_escaped(failure.job)}

**Logged**: {failure.first_seen.isoformat(timespec="seconds")}
**Priority**: high
**Status**: pending
**Area**: infra

### Summary
{_escaped(failure.summary)}

### Suggested Fix
{FAILURE_NOTE}

### Metadata
- Source: error
- Pattern-Key: {FAILURE_KEY_PREFIX}{failure.digest}
- Recurrence-Count: {failure.count}
- First-Seen: {failure.first_seen.date()}
- Last-Seen: {failure.last_seen.date()}

---
"""


def _escaped(text: str) -> str:
    """One line that opens no comment and names no field."""
    return " ".join(text.split()).replace("<!--", "&lt;!--").replace("**", "").replace("Pattern-Key", "Pattern Key")
