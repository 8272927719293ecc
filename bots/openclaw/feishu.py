"""Recovers what was typed in OpenClaw's Feishu channel, from Feishu's own copy or else from OpenClaw's."""

import re
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from bots.feishu.content import flatten, mentions_in_post, name_mentions

_TAG = re.compile(r'<at user_id="[^"]*">([^<]*)</at>')
_ESCAPE = re.compile(r"\\([\\`*_{}\[\]()#+\-!|>~])")
_BEFORE_A_RULE = r"(?:/(?:sayonce\s+/?)?(?:remember|private)[\s:：]+|(?:remember|(?:私下)?[记記]住)\s*[:：]\s*)"


class Originals(BaseModel):
    """Messages as Feishu's API gives them."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    message: dict[str, Any]
    replied_to: dict[str, Any] = {}
    bot_ids: tuple[str, ...] = ()

    @property
    def thread(self) -> str:
        """It is known by its first message, as with our own bot."""
        message = self.message
        return str(message.get("root_id") or message.get("message_id", "")) if message.get("thread_id") else ""

    @property
    def quoted(self) -> str:
        return name_mentions(_flattened(self.replied_to), _names(self.replied_to))

    def has_fewer_lines_than(self, text: str) -> bool:
        return self.message.get("msg_type") == "text" and _flattened(self.message).count("\n") < text.count("\n")

    def text(self, agent_id: str) -> tuple[str, bool]:
        """The words, and whether a mention that was left out may have been one of them.

        The bot is an agent, so its mention calls it only at either end. Elsewhere it is part of what is said.
        """
        text, mentions = _flattened(self.message), _mentions(self.message)
        keys = (re.escape(str(one.get("key"))) for one in mentions if one.get("id") in self.bot_ids)
        bot = rf"(?:{'|'.join(keys) or '(?!)'})(?!\d)"
        text, calls = re.subn(rf"^(?:{bot}[\s,，:：]*)+|(?<=^/)(\w+){bot}", r"\1", text, flags=re.ASCII)
        may_be_altered = False
        if not calls and (last := re.search(rf"{bot}$", text)):
            text = text[: last.start()]
            may_be_altered = not re.search(rf"[\n.。!！] *\Z|^{_BEFORE_A_RULE}\Z", text)
        # The bot's name in Feishu need not be the agent's.
        text = re.sub(rf"^({_BEFORE_A_RULE}){bot}", lambda found: f"{found[1]}@{agent_id}", text, flags=re.IGNORECASE)
        return name_mentions(text, _names(self.message)).strip(), may_be_altered


def unrender(text: str) -> str:
    """Without OpenClaw's tags, and without its escapes if every backslash is part of one."""
    text = _TAG.sub(lambda tag: f"@{tag[1]}".replace("&lt;", "<").replace("&gt;", ">"), text)
    return text if "\\" in _ESCAPE.sub("", text) else _ESCAPE.sub(r"\1", text)


def may_be_rendered(text: str) -> bool:
    return bool(_ESCAPE.search(text) or re.search(r"@_user_\d|\*|~~|<u>", text))


def _flattened(message: dict[str, Any]) -> str:
    with suppress(LookupError, TypeError, ValueError, AttributeError, StopIteration):  # OpenClaw's copy will do.
        if message["msg_type"] in ("text", "post"):
            return flatten(message["msg_type"], message["body"]["content"])
    return ""


def _mentions(message: dict[str, Any]) -> list[dict[str, Any]]:
    if message.get("msg_type") == "post" and not message.get("mentions") and _flattened(message):
        return [one | {"id": one["id"]["open_id"]} for one in mentions_in_post(message["body"]["content"])]
    return message.get("mentions") or []


def _names(message: dict[str, Any]) -> dict[str, str]:
    return {one["key"]: one["name"] for one in _mentions(message) if one.get("key") and one.get("name")}
