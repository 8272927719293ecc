"""Keeps each platform's adapter listening, and notes in the database how it is doing."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence

from relay.base import UNEXPECTED, Chat, Language, Text, UserError
from relay.bus.bus import Bus
from relay.chat.adapter import Adapter, MenuEntry, Misconfigured, Sender, TryAgain, Undeliverable
from relay.chat.message import Message
from relay.messaging.outbox import Outbox
from relay.server.bookmarks import StoredBookmarks
from relay.server.transactions import transact
from relay.store.database import DatabaseUnavailable, put
from relay.store.tables.chats import connections

# Discord resets a bot's token after 1,000 logins in a day, so the longest wait must stay above 87 s.
_MAX_WAIT_SECONDS = 120.0
_FIRST_WAIT_SECONDS = 0.5
_MISCONFIGURED_WAIT_SECONDS = 30.0

_CONNECTING = Text("Connecting.", "正在连接。")

log = logging.getLogger(__name__)


class AdapterPool:
    """Builds each adapter on first use, off the event loop: importing an SDK takes seconds."""

    def __init__(self, builders: Mapping[str, Callable[[], Sender]]) -> None:
        self._builders = builders
        self.platforms = tuple(builders)
        self._built: dict[str, Sender] = {}
        self._building = {platform: asyncio.Lock() for platform in builders}

    async def get(self, platform: str) -> Sender:
        if platform not in self._builders:
            raise Undeliverable(
                Text(
                    f"No {platform} bot is set up. Add [{platform}] to config.toml, or run `sayonce init`.",
                    f"还没有配置 {platform} 机器人。请在 config.toml 中添加 [{platform}]，或运行 `sayonce init`。",
                )
            )
        async with self._building[platform]:
            if platform not in self._built:
                self._built[platform] = await asyncio.to_thread(self._builders[platform])
        return self._built[platform]

    async def close(self) -> None:
        await asyncio.gather(*(adapter.close() for adapter in self._built.values()), return_exceptions=True)


class AdapterSupervisor:
    """Keeps one adapter listening, with back-off between attempts, and is the `Inbox` that it reports to."""

    def __init__(self, bus: Bus, platform: str, accept: Callable[[Message], Awaitable[bool]]) -> None:
        self._context = bus.context
        self._platform = platform
        self._accept = accept
        self._noted: tuple[bool, Text | None] | None = None
        self.language: Language = bus.context.options.language
        self.menu: Sequence[MenuEntry] = bus.menu
        self.bookmarks = StoredBookmarks(bus.context.database, bus.context.options, platform)

    async def keep_listening(self, adapters: AdapterPool) -> None:
        await self._note(False, _CONNECTING)
        wait = _FIRST_WAIT_SECONDS
        while True:
            started = time.monotonic()
            problem = await self._listen(adapters)
            await self.disconnected(problem.text)
            wait = _FIRST_WAIT_SECONDS if time.monotonic() - started > _MAX_WAIT_SECONDS else wait
            asked = problem.after if isinstance(problem, TryAgain) else None
            await asyncio.sleep(
                max(wait, asked or 0, _MISCONFIGURED_WAIT_SECONDS if isinstance(problem, Misconfigured) else 0)
            )
            wait = min(wait * 2, _MAX_WAIT_SECONDS)

    async def _listen(self, adapters: AdapterPool) -> UserError:
        try:
            adapter = await adapters.get(self._platform)
            assert isinstance(adapter, Adapter)
            await adapter.listen(self)
        except UserError as problem:
            return problem
        except Exception:
            log.exception("The %s adapter failed", self._platform)
        return UserError(UNEXPECTED)

    async def accept(self, message: Message) -> bool:
        return await self._accept(message)

    async def connected(self, caveat: Text | None = None) -> None:
        await self._note(True, caveat)

    async def disconnected(self, cause: Text) -> None:
        await self._note(False, cause)

    async def chat_moved(self, old: Chat, new_id: str) -> None:
        await transact(self._context.database.write, lambda db: Outbox(db).record_chat_move(old, new_id))

    async def _note(self, up: bool, remark: Text | None) -> None:
        if self._noted != (up, remark):
            if remark is not _CONNECTING:
                state = "connected" if up else "not connected"
                log.info("%s is %s. %s", self._platform, state, remark.en if remark else "")
            host = self._context.options.host
            row = {"host": host, "platform": self._platform, "up": up, "remark": remark and vars(remark)}
            try:
                await transact(self._context.database.write, lambda db: put(db, connections, [row]))
                self._noted = (up, remark)
            except DatabaseUnavailable as problem:
                log.warning("%s", problem)
