import errno
import io
import tempfile
from contextlib import closing
from unittest.mock import Mock

import pytest

from relay.base import UserError
from upkeep.spool import Spool


def test_after_a_failed_write_nothing_is_read_back(tmp_path, monkeypatch):
    """What was in memory is lost when the disk refuses it."""
    full = Mock(spec=io.BytesIO)
    full.write.side_effect = OSError(errno.ENOSPC, "No space left on device")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: full)
    with closing(Spool(tmp_path)) as spool:
        first = spool.add(b"small")
        assert spool.read(first) == b"small"
        for attempt in (lambda: spool.add(bytes(2 << 20)), lambda: spool.read(first)):
            with pytest.raises(UserError, match="No space left"):
                attempt()
