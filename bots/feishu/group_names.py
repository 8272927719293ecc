"""Looks up groups' names, which Feishu's events leave out."""

import asyncio
import logging
from dataclasses import replace

from bots.feishu.api import Api
from bots.feishu.errors import Refusal
from relay.base import UserError
from relay.chat.adapter import Inbox
from relay.chat.message import Message

log = logging.getLogger(__name__)


class GroupNames:
    """The names that are known. Each group is asked about once, even if that fails, to spare the quota."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._names: dict[str, str] = {}
        self._lookups: set[asyncio.Task[None]] = set()

    def named(self, message: Message) -> Message:
        return replace(message, chat_name=self._names.get(message.chat.id, ""))

    def look_up(self, message: Message, inbox: Inbox) -> None:
        """Call it for a message that was answered. It returns at once, so no acknowledgement waits."""
        if not message.private and message.chat.id not in self._names:
            self._names[message.chat.id] = ""
            self._lookups.add(task := asyncio.create_task(self._fetch_and_store(message, inbox)))
            task.add_done_callback(self._lookups.discard)

    def cancel(self) -> None:
        for task in self._lookups:
            task.cancel()

    async def _fetch_and_store(self, message: Message, inbox: Inbox) -> None:
        try:
            if name := await self._api.group_name(message.chat.id):
                self._names[message.chat.id] = name
                # `/brief here` may be all that is ever said there. A redelivery stores the name, and nothing else.
                await inbox.accept(self.named(message))
        except (Refusal, UserError) as error:
            log.info("Went on without a Feishu group's name: %r", error)
