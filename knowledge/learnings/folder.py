"""The files of a `.learnings` folder."""

from pathlib import Path

from relay.files.safe_write import FileSnapshot, read_file, refuse_linked_folder

FOLDER = ".learnings"
LEARNINGS = "LEARNINGS.md"
ERRORS = "ERRORS.md"
FEATURE_REQUESTS = "FEATURE_REQUESTS.md"
FILES = (LEARNINGS, ERRORS, FEATURE_REQUESTS)


def read_log(workspace: Path, file_name: str) -> FileSnapshot:
    refuse_linked_folder(workspace / FOLDER)
    return read_file(workspace / FOLDER / file_name)
