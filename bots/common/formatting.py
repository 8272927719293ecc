"""Text formatting that several platforms share."""

from collections.abc import Callable

from relay.chat.reply import Reply, Section


def format_card(reply: Reply, bold: Callable[[str], str], escape: Callable[[str], str]) -> str:
    """The reply laid out like its plain text, in a platform's markup."""
    sections = tuple(Section(bold(section.heading), escape(section.text)) for section in reply.sections)
    return Reply(escape(reply.text), bold(reply.title), sections).plain()
