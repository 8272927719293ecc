"""An outgoing message. Every string is plain text: adapters escape it, and it pings nobody."""

from collections.abc import Callable
from dataclasses import dataclass

_MAX_BUTTON_BYTES = 64  # Telegram's limit for a button's data.


@dataclass(frozen=True)
class Button:
    label: str
    command: str
    """Pressing is the same as typing this. At most 64 bytes, which is Telegram's limit."""


@dataclass(frozen=True)
class Section:
    heading: str
    text: str


@dataclass(frozen=True)
class Reply:
    """Shown in this order: title, text, sections, buttons. With a title or sections it is a card."""

    text: str = ""
    title: str = ""
    sections: tuple[Section, ...] = ()
    buttons: tuple[Button, ...] = ()

    @property
    def is_card(self) -> bool:
        return bool(self.title or self.sections)

    def reworded(self, change: Callable[[str], str]) -> "Reply":
        sections = tuple(Section(change(one.heading), change(one.text)) for one in self.sections)
        return Reply(change(self.text), change(self.title), sections, self.buttons)

    def plain(self) -> str:
        opening = "\n".join(filter(None, (self.title, self.text)))
        sections = ("\n".join(filter(None, (section.heading, section.text))) for section in self.sections)
        return "\n\n".join(filter(None, (opening, *sections)))


def fits_a_button(command: str) -> bool:
    return len(command.encode()) <= _MAX_BUTTON_BYTES
