"""The files of a `.learnings` folder."""

from pathlib import Path

from relay.files.safe_write import FileSnapshot, read_file, refuse_linked_folder

FOLDER = ".learnings"
LEARNINGS, ERRORS, FEATURE_REQUESTS = FILES = ("LEARNINGS.md", "ERRORS.md", "FEATURE_REQUESTS.md")


def read_log(workspace: Path, file_name: str) -> FileSnapshot:
    refuse_linked_folder(workspace / FOLDER)
    return read_file(workspace / FOLDER / file_name)
