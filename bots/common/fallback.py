"""Sends a rejected card as plain text, on platforms where that can take more than one message."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from relay.chat.adapter import Misconfigured, Outgoing, TryAgain
from relay.chat.split import Fits, part_key, split


@dataclass
class PlainFallback:
    try_card: Callable[[Outgoing], Awaitable[bool]]
    """False if the platform rejected the card itself. Any other failure raises."""
    send_plain: Callable[[Outgoing], Awaitable[None]]
    fits_plain: Fits
    # The relay retries a whole Outgoing. Without this, the parts that had got through would be posted again.
    _unsent: dict[Outgoing, list[Outgoing]] = field(default_factory=dict, init=False)

    async def send(self, outgoing: Outgoing) -> None:
        if not outgoing.reply.is_card:
            await self.send_plain(outgoing)
        elif outgoing in self._unsent or not await self.try_card(outgoing):
            parts = self._unsent.pop(outgoing, None) or self._split(outgoing)
            for index, part in enumerate(parts):
                try:
                    await self.send_plain(part)
                except (TryAgain, Misconfigured):
                    self._unsent[outgoing] = parts[index:]
                    raise

    def _split(self, outgoing: Outgoing) -> list[Outgoing]:
        parts = split(outgoing.reply, self.fits_plain)
        return [replace(outgoing, reply=part, key=part_key(outgoing.key, index)) for index, part in enumerate(parts)]
