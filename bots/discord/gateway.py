"""One gateway session. discord.py resumes it, or identifies again, for as long as it can."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

import discord
from discord.gateway import DiscordWebSocket

from bots.common.backfill import LocatedMessage
from bots.discord.errors import unreachable
from bots.discord.history import DiscordHistory
from bots.discord.inbound import from_interaction, from_message, locate
from bots.discord.intake import Intake
from bots.discord.rest import RestClient, connector
from relay.base import Text
from relay.chat.adapter import Inbox, TryAgain

log = logging.getLogger(__name__)

IDLE_SECONDS = 60.0  # A socket is dead after this long without a frame, heartbeats' answers included.
RESUME_TIMEOUT_SECONDS = 60.0  # discord.py's own waits between tries grow to 17 minutes.
RESERVED_LOGINS = 50  # Of Discord's 1,000 a day, past which it resets the bot's token.
RECONNECTING = Text("The connection to Discord dropped. Reconnecting.", "与 Discord 的连接已断开，正在重连。")
OUT_OF_SESSIONS = Text(
    "The bot has used nearly all of today's Discord logins, and waits so that Discord does not reset its token. "
    "Look for a restart loop or another program on the same token.",
    "机器人今天的 Discord 登录次数快用完了，先暂停连接，以免令牌被重置。请检查是否在反复重启，或有其他程序共用此令牌。",
)


async def _check_login_quota(rest: RestClient) -> None:
    """Raises TryAgain when few of today's logins are left. Discord keeps the count, so it holds across restarts."""
    try:
        allowance = (await rest.request("GET", "/gateway/bot")).get("session_start_limit")
    except discord.NotFound:
        return  # A compatible server need not keep one.
    if allowance and allowance["remaining"] <= RESERVED_LOGINS:
        raise TryAgain(OUT_OF_SESSIONS, allowance["reset_after"] / 1000)


class Gateway(discord.Client):
    """A discord.py client that passes events to the Intake and reports its connection's state."""

    def __init__(
        self, rest: RestClient, intake: Intake, inbox: Inbox, caveats: list[Text], *, message_content: bool
    ) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # We have no use for voice.
        intents = discord.Intents(guilds=True, messages=True, message_content=message_content)
        super().__init__(
            intents=intents, connector=connector(), proxy=rest.proxy, max_messages=None, heartbeat_timeout=IDLE_SECONDS
        )
        self._rest = rest
        self._intake = intake
        self._inbox = inbox
        self._caveats = caveats
        self._backlog: Text | None = None
        self._deadline = asyncio.timeout(None)  # Set while there is no connection.
        self._listening = False
        # An event that discord.py cannot parse would end the session, and it has no public hook for that.
        parsers = self._connection.parsers
        parsers.update(
            {event: _skip_parse_errors(event, parse) for event, parse in parsers.items() if event != "READY"}
        )
        # This is all that it tells of a socket before its handshake is over. Its own use of it is for voice.
        self._latest_socket: DiscordWebSocket | None = None
        self._connection._update_references = self._replace_socket  # type: ignore[method-assign]

    async def listen(self) -> None:
        await _check_login_quota(self._rest)
        await self._intake.backfill.prepare(self._inbox)
        async with self:
            try:
                async with asyncio.timeout(RESUME_TIMEOUT_SECONDS) as self._deadline:
                    self._listening = True
                    await self._run_until_cancelled()
            except AttributeError as error:
                if self.ws is not None:
                    raise
                # If the very first connection fails, discord.py tries to resume a socket that it never had.
                raise unreachable("WebSocket", error) from None
            finally:
                self._listening = False
                self._replace_socket(None)
                await self._intake.backfill.end()
        raise unreachable("WebSocket")

    async def _run_until_cancelled(self) -> None:
        """discord.py connects under wait_for, which on Python 3.11 drops a cancellation that comes as it finishes."""
        session = asyncio.create_task(self.start(self._rest.token))
        try:
            await asyncio.shield(session)
        finally:
            while session.cancel():
                await asyncio.wait([session], timeout=0.05)

    def _replace_socket(self, ws: DiscordWebSocket | None) -> None:
        """discord.py stops a socket's heartbeat thread only if that socket is open and past its handshake."""
        if self._latest_socket and self._latest_socket._keep_alive:
            self._latest_socket._keep_alive.stop()
        self._latest_socket = ws

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        if not initial:
            await _check_login_quota(self._rest)
        await super().before_identify_hook(shard_id, initial=initial)

    async def on_connect(self) -> None:
        """A new session, to which Discord replays nothing."""
        if self._listening:
            self._intake.backfill.begin(DiscordHistory(self, self._rest), self._report_backlog)
            await self.on_resumed()

    async def on_resumed(self) -> None:
        if self._listening and not self._deadline.expired():
            self._deadline.reschedule(None)
            await self._report_backlog(self._backlog)

    async def on_disconnect(self) -> None:
        if self._listening and self._deadline.when() is None:
            self._deadline.reschedule(asyncio.get_running_loop().time() + RESUME_TIMEOUT_SECONDS)
        await self._inbox.disconnected(RECONNECTING)

    async def on_message(self, event: discord.Message) -> None:
        if self.user and (message := from_message(event, self.user.id)):
            self._intake.submit(self._inbox, locate(message))

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        if event.message.edited_at:  # A link preview or a pin is an update too.
            await self.on_message(event.message)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if self.user and (message := from_interaction(interaction, self.user.id)):
            self._intake.submit(self._inbox, LocatedMessage(message), interaction)

    async def _report_backlog(self, backlog: Text | None) -> None:
        self._backlog = backlog
        if self._deadline.when() is None:
            caveats = [*self._caveats, *filter(None, [backlog])]
            await self._inbox.connected(Text.lines(caveats) if caveats else None)


def _skip_parse_errors(event: str, parse: Callable[[Any], None]) -> Callable[[Any], None]:
    def guarded(payload: Any) -> None:
        try:
            parse(payload)
        except Exception as error:
            log.warning("Skipped a Discord %s event that cannot be parsed: %r", event, error)

    return guarded
