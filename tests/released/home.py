"""A home as release a65cce4 left it. `make.py` made the archive, which is never made again."""

import tarfile
from pathlib import Path

ARCHIVE = Path(__file__).with_name("a65cce4.tar.gz")
MADE_IN = Path("/srv/released")
PLUGIN = Path(".openclaw/extensions/sayonce")
"""Within the folder that it is unpacked into."""


def unpack(folder):
    """The folder then stands for the user's home, moved from another machine."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return Path(folder)
