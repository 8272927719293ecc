"""Which chat something happened in, who can read it and who spoke, from what OpenClaw tells a plugin."""

import re

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from relay.base import OPENCLAW, WEB_CHAT, Chat

ACCOUNT_MARK = ":account:"
TOPIC_MARK = ":topic:"
AFTER_TURN_PREFIX = "after:"
"""Opens a reply handle, before the session whose turn the reply waits for."""
TICKET_MARK = "\n"
"""Follows that session, before the message's ticket."""

_SHARED = re.compile(r"(?:^|:)(?:group|channel|room|chat|cron|subagent|acp|hook)(?::|$)")
# Whoever uses an app built on OpenClaw's OpenAI-compatible routes arrives as the web chat.
_OPENAI_SESSION = re.compile(r"(?:openai|openresponses)(?:-user)?:")
_DIRECT = re.compile(r":(?:direct|dm):")
_MAIN_SESSION = re.compile(r"agent:[^:]+:[^:]+(?::thread:.+)?")
_KIND = re.compile(r"^(?:group|channel|chat|user):")
# There `to` can be the bot's own address.
_KNOWN_BY_FROM = ("whatsapp",)
_GROUPS_WITH_TOPICS = {"telegram": ("-",), "feishu": ("chat:", "oc_")}


class Window(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True, frozen=True)

    channel: str = ""
    account_id: str = ""
    session_key: str = ""
    sender_id: str = ""
    to: str = ""
    origin: str = ""
    """OpenClaw's `from`."""
    thread_id: str = ""
    sender_is_owner: bool = False
    """By OpenClaw's `commands.ownerAllowFrom`."""
    rooms_join_main: bool = True
    """OpenClaw is set to run some groups in an agent's main session."""

    @property
    def is_local(self) -> bool:
        """The operator's web chat or terminal, which only the gateway's credentials open."""
        return self.channel == WEB_CHAT or not (self.channel or self.sender_id)

    @property
    def vouched(self) -> bool:
        return (self.is_local or self.sender_is_owner) and not _OPENAI_SESSION.match(self._session)

    @property
    def agent(self) -> str:
        return self.session_key.removeprefix("agent:").partition(":")[0]

    @property
    def _session(self) -> str:
        return self.session_key.split(":", 2)[-1]

    @property
    def sender(self) -> str:
        return f"{WEB_CHAT}:operator" if self.is_local else f"{self.channel}:{self.sender_id}"

    @property
    def chat(self) -> Chat:
        if self.is_local:
            return Chat(OPENCLAW, WEB_CHAT, self.session_key)
        account = ACCOUNT_MARK + self.account_id if self.account_id not in ("", "default") else ""
        return Chat(OPENCLAW, self.channel, self._target + account)

    @property
    def same_as(self) -> Chat:
        chat_id, _, topic = _KIND.sub("", self._target).partition(TOPIC_MARK)
        return Chat(self.channel, chat_id, topic)

    @property
    def private(self) -> bool:
        """False when in doubt."""
        if _SHARED.search(self._session) or _SHARED.search(self.origin) or _OPENAI_SESSION.match(self._session):
            return False
        peer = _DIRECT.split(self.session_key)[1:]
        if self.channel in _KNOWN_BY_FROM and peer not in ([], [self.sender_id]):  # The owner, writing to a customer.
            return False
        if self.is_local:  # The operator can also type into someone else's conversation.
            return not _DIRECT.search(self.session_key)
        if self.same_as.id == self.sender_id != "":
            return True
        if self.channel == "telegram":  # A private chat there always has its user's id.
            return False
        in_main = _MAIN_SESSION.fullmatch(self.session_key) and not self.rooms_join_main
        return bool(in_main or _DIRECT.search(self.session_key))

    @property
    def _target(self) -> str:
        """As `openclaw message send` takes it."""
        is_slash_menu = self.to.startswith("slash:")
        address = self.origin if self.origin and (is_slash_menu or self.channel in _KNOWN_BY_FROM) else self.to
        target = address.removeprefix(f"{self.channel}:")
        if is_slash_menu:
            return f"user:{target}" if target == self.sender_id else _KIND.sub("channel:", target)
        has_topics = target.startswith(_GROUPS_WITH_TOPICS.get(self.channel, ())) and TOPIC_MARK not in target
        # A run is told no thread.
        topic = self.thread_id or self.session_key.partition(TOPIC_MARK)[2].partition(":")[0]
        return f"{target}{TOPIC_MARK}{topic}" if has_topics and topic else target
