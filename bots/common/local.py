"""The base of the adapters that run on this machine and have no chat server of their own."""

from collections.abc import Sequence

from relay.base import Chat
from relay.chat.adapter import Rate
from relay.chat.reply import Reply


class LocalSender:
    """Defaults for a platform with no credentials, no rate or size limit, and no connection to close."""

    platform: str

    async def check(self) -> str:
        return self.platform

    def rates(self, chat: Chat) -> Sequence[Rate]:
        return ()

    def fits(self, reply: Reply) -> bool:
        return True

    async def close(self) -> None:
        pass
