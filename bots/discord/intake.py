"""Commits what arrives from Discord. Discord never resends, so a failed commit is retried here."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

import discord
from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from bots.common.backfill import Backfill, LocatedMessage
from bots.discord.delivery import send_plain
from bots.discord.errors import translated_errors
from bots.discord.rest import RestClient
from relay.base import Text, UserError
from relay.chat.adapter import Inbox, Outgoing
from relay.chat.reply import Reply

log = logging.getLogger(__name__)

DEFER_TIMEOUT_SECONDS = 3  # Discord wants a first response to an interaction within this.
STOP_TIMEOUT_SECONDS = 1  # Given, on stopping, to commands and presses, which no history holds.
NOT_STORED = Text(
    "I could not store that. Run sayonce status on the server to see why, then send it again.",
    "这条消息没能保存。请在服务器上运行 sayonce status 查看原因，然后重发。",
)


class Intake:
    """Commits messages in order in background tasks, and acknowledges interactions meanwhile."""

    def __init__(self, rest: RestClient) -> None:
        self.backfill = Backfill()
        self._rest = rest
        self._commit_lock = asyncio.Lock()  # First come, first served: this keeps messages in order.
        self._tasks: set[asyncio.Task[Any]] = set()
        self._interactions: set[asyncio.Task[Any]] = set()

    def submit(self, inbox: Inbox, located: LocatedMessage, interaction: discord.Interaction | None = None) -> None:
        # Deferring cannot wait behind a slow commit.
        deferral = self._start(self._defer(interaction)) if interaction else None
        storing = self._start(self._store(inbox, located, interaction, deferral))
        if interaction:
            self._interactions.add(storing)
            storing.add_done_callback(self._interactions.discard)

    async def stop(self) -> None:
        try:
            if self._interactions:
                await asyncio.wait(self._interactions, timeout=STOP_TIMEOUT_SECONDS)
        finally:
            for task in self._tasks:
                task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self.backfill.drop_waiting()

    def _start(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _store(
        self,
        inbox: Inbox,
        located: LocatedMessage,
        interaction: discord.Interaction | None,
        deferral: asyncio.Task[bool] | None,
    ) -> None:
        message = located.message
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(UserError), wait=wait_exponential(multiplier=0.1, max=10)
        )
        try:
            async with self._commit_lock:
                if deferral:
                    await deferral
                will_reply: bool = await retrying(self.backfill.commit, located)
        except Exception as error:
            # Only the type: a database error quotes its parameters, the interaction's token among them.
            log.error("Gave up storing Discord message %s: %s", message.id, type(error).__name__)
            if message.addressed:
                apology = Outgoing(message.chat, Reply(NOT_STORED[inbox.language]), message.id, message.reply_handle)
                await _best_effort("report a lost message", send_plain(self._rest, apology))
        else:
            if interaction and deferral and deferral.result() and not will_reply:
                await self._remove_placeholder(interaction)

    async def _defer(self, interaction: discord.Interaction) -> bool:
        """Whether we put "thinking…" up. A button shows none, and a repeated event was answered the first time."""
        thinking = interaction.type is discord.InteractionType.application_command
        kinds = discord.InteractionResponseType
        kind = kinds.deferred_channel_message if thinking else kinds.deferred_message_update
        path = "/interactions/{webhook_id}/{webhook_token}/callback"
        callback = self._rest.request(
            "POST", path, {"type": kind.value}, webhook_id=interaction.id, webhook_token=interaction.token
        )
        return await _best_effort("defer an interaction", callback, DEFER_TIMEOUT_SECONDS) and thinking

    async def _remove_placeholder(self, interaction: discord.Interaction) -> None:
        path = "/webhooks/{webhook_id}/{webhook_token}/messages/@original"
        removal = self._rest.request(
            "DELETE", path, webhook_id=interaction.application_id, webhook_token=interaction.token
        )
        await _best_effort("remove a placeholder", removal)


async def _best_effort(purpose: str, request: Coroutine[Any, Any, object], seconds: float | None = None) -> bool:
    try:
        with translated_errors():
            async with asyncio.timeout(seconds):
                await request
    except UserError as error:
        log.warning("Could not %s: %s", purpose, error)
        return False
    return True
