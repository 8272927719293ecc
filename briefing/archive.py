"""Each day's briefing as Markdown, kept after the notes and the run history behind it are gone."""

import logging
from datetime import date
from pathlib import Path

from relay.base.redaction import masked
from relay.chat.reply import Reply, Section
from relay.files.own_files import write_atomically

log = logging.getLogger(__name__)


def as_markdown(reply: Reply) -> str:
    blocks = [f"# {reply.title}", reply.text]
    for section in reply.sections:
        blocks.append(
            "\n".join([f"## {section.heading}", *(f"- {line.removeprefix('• ')}" for line in section.text.split("\n"))])
        )
    return "\n\n".join(filter(None, blocks)) + "\n"


class Archive:
    """It holds no private items, but contact details are masked only when a group is shown it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, day: date, reply: Reply) -> None:
        try:
            write_atomically(self._folder / f"{day}.md", as_markdown(reply).encode(errors="replace"))
        except OSError as error:  # The briefing itself must still go out.
            log.warning("The briefing of %s was not archived: %s", day, error)

    def read(self, day: date) -> Reply | None:
        try:
            text = masked((self._folder / f"{day}.md").read_text(encoding="utf-8-sig", errors="replace"))
        except OSError:
            return None
        opening, *parts = (part.strip().partition("\n") for part in text.split("\n## "))
        sections = (
            Section(heading, "\n".join(line.removeprefix("- ") for line in body.split("\n") if line.strip()))
            for heading, _, body in parts
        )
        return Reply(opening[2].strip(), opening[0].removeprefix("# "), tuple(sections))
