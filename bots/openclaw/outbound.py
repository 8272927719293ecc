"""Formats a Reply for an OpenClaw window, which has no buttons and knows only a few of our commands."""

import re
from collections.abc import Sequence

from relay.base import WEB_CHAT, encodable
from relay.chat.reply import Button, Reply
from relay.commands.command import Command

PLUGIN_COMMANDS = ("remember", "forget", "rules", "recall", "brief", "ask")
"""The plugin's commands, besides /sayonce."""

# Mentions on any channel, and what OpenClaw would act on: attachments, directives, links and a written-out \n.
_ACTIVE_MARKUP = re.compile(
    r"(?<![A-Za-z0-9])@(?=\S)|@(?=everyone|here|all)|<(?=[!@#/a-z])|MEDIA(?=:)|\[(?=\[)|!(?=\[)|\](?=\()|\\(?=n)"
    # And what Markdown would swallow: an escape, an entity, a heading's or a quotation's mark.
    r"|\\(?=[!-/:-@\[-`{-~]|$)|&(?=#?\w+;)|^(?=[#>])",
    re.IGNORECASE | re.MULTILINE,
)
# No invisible character disarms these. A code span shows its content as it is.
_EMPHASIS = re.compile(r"(`[^`\n]+`)|(?<=\S)\*|\*(?=\S)|(?<![^\W_])_|_(?![^\W_])|([~|])(?=\2)|(?<=~)~|(?<=\|)\|")
_MARKDOWN_CHANNELS = (WEB_CHAT, "telegram", "feishu", "discord")
_JOINER = "\u2060"


class ReplyFormatter:
    def __init__(self, commands: Sequence[Command]) -> None:
        slashed = "|".join(re.escape(command.name) for command in commands if command.name not in PLUGIN_COMMANDS)
        # 记住：… is understood when said to an agent. The other Chinese names are not.
        chinese = "|".join(re.escape(command.other_names[0]) for command in commands if not command.takes_text)
        self._slashed = re.compile(rf"(?<![A-Za-z0-9_/.~:-])/(?=(?:{slashed})(?![A-Za-z0-9_/-]|\.\w))")
        self._chinese = re.compile(
            rf"(?:(?<=[发或用说复]「)(?=(?:{chinese})[ 」])|(?<=(?:删除|一页|恢复)：)(?=(?:{chinese}) ))"
        )
        self._in_chinese = {f"/{command.name}": command.other_names[0] for command in commands}

    def format(self, reply: Reply, channel: str = "") -> str:
        text = reply.plain()
        buttons = [f"{button.label}: {button.command}" for button in reply.buttons if not self._is_in(text, button)]
        text = self._slashed.sub("/sayonce ", self._chinese.sub("/sayonce ", "\n".join([text, *buttons])))
        text = _ACTIVE_MARKUP.sub(rf"\g<0>{_JOINER}", text.replace("\0", ""))
        if channel in _MARKDOWN_CHANNELS:
            text = _EMPHASIS.sub(lambda found: found[1] or f"\\{found[0]}", text)
        return encodable(text)

    def _is_in(self, text: str, button: Button) -> bool:
        name, space, rest = button.command.partition(" ")
        return button.command in text or f"「{self._in_chinese.get(name, name)}{space}{rest}」" in text
