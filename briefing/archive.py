"""Each day's briefing as Markdown, kept after the notes and the run history behind it are gone."""

import logging
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from relay.base.redaction import masked
from relay.chat.reply import Reply, Section
from relay.files.own_files import write_atomically

log = logging.getLogger(__name__)


def as_markdown(reply: Reply) -> str:
    blocks = [f"# {reply.title}", reply.text]
    for section in reply.sections:
        bullets = (f"- {line.removeprefix('• ')}" for line in section.text.split("\n"))
        blocks.append("\n".join([f"## {section.heading}", *bullets]))
    return "\n\n".join(filter(None, blocks)) + "\n"


@dataclass(frozen=True)
class Archive:
    """The folder of past briefings. They hold no private items; contact details are masked when a group reads one."""

    folder: Path

    def save(self, day: date, reply: Reply) -> None:
        try:
            write_atomically(self.folder / f"{day}.md", as_markdown(reply).encode(errors="replace"))
        except OSError as error:  # The briefing itself must still go out.
            log.warning("The briefing of %s was not archived: %s", day, error)

    def read(self, day: date) -> Reply | None:
        try:
            text = masked((self.folder / f"{day}.md").read_text(encoding="utf-8-sig", errors="replace"))
        except OSError:
            return None
        opening, *parts = (part.strip().partition("\n") for part in text.split("\n## "))
        sections = (
            Section(heading, "\n".join(line.removeprefix("- ") for line in body.split("\n") if line.strip()))
            for heading, _, body in parts
        )
        return Reply(opening[2].strip(), opening[0].removeprefix("# "), tuple(sections))
