"""The Telegram adapter."""

import logging
import re
from collections.abc import Sequence
from typing import Any

from telegram import Bot, BotCommand, Update, User
from telegram.constants import BotCommandLimit
from telegram.error import BadRequest, InvalidToken
from telegram.request import HTTPXRequest

from bots.telegram import outbound
from bots.telegram.checkup import PRIVACY_MODE, setup_faults
from bots.telegram.errors import BAD_PROXY, BAD_TOKEN, NOT_STORED, silence_token_logging, translated_errors
from bots.telegram.inbound import PLATFORM, message_from, parse_update
from relay.base import Chat, UserError, shortened
from relay.base.tls import client_context
from relay.chat.adapter import (
    VOICE_NOTE_GONE,
    Inbox,
    Misconfigured,
    Outgoing,
    Rate,
    SetupFault,
    TryAgain,
    Undeliverable,
)
from relay.chat.reply import Reply
from relay.store.database import DatabaseUnavailable

log = logging.getLogger(__name__)

_POLL_SECONDS = 25
# Generous, because a send that times out may have gone through, and its retry is then a duplicate.
_TIMEOUT_SECONDS = 20
_UPDATE_KINDS = (Update.MESSAGE, Update.EDITED_MESSAGE, Update.CALLBACK_QUERY)


class TelegramAdapter:
    """Long-polls and sends. The loop is our own: the SDK's confirms updates before they are stored."""

    platform = PLATFORM

    def __init__(self, *, token: str, api_base: str | None = None, proxy: str | None = None) -> None:
        self._token = token
        self._server = (api_base or "https://api.telegram.org").rstrip("/")
        self._proxy = proxy
        self._open_bot: Bot | None = None
        self._menu_published = False

    async def check(self) -> str:
        return (await self._get_me()).name

    async def examine(self, chats: Sequence[Chat]) -> list[SetupFault]:
        return await setup_faults(self._bot, await self._get_me(), chats)

    async def listen(self, inbox: Inbox) -> None:
        me = await self._get_me()
        await self._publish_menu(inbox)
        updates = await self._poll(offset=None, wait=0)
        await inbox.connected(PRIVACY_MODE if me.can_read_all_group_messages is False else None)
        try:
            while True:
                for update in updates:
                    await self._receive(update, me, inbox)
                # The offset confirms this batch and is then dropped: after an idle week, ids restart at random.
                offset = updates[-1]["update_id"] + 1 if updates else None
                updates = await self._poll(offset, wait=_POLL_SECONDS)
        except UserError as error:
            await inbox.disconnected(error.text)
            raise

    def rates(self, chat: Chat) -> Sequence[Rate]:
        return Rate(3, 3), Rate(30, 1, per_chat=False), *([Rate(20, 60)] if chat.id.startswith("-") else [])

    def fits(self, reply: Reply) -> bool:
        return outbound.fits(reply)

    async def send(self, outgoing: Outgoing) -> None:
        with translated_errors(self._token, sending=True):
            try:
                await self._bot.send_message(**outbound.rich_arguments(outgoing))
            except BadRequest:
                if not (outgoing.reply.is_card or outgoing.reply_handle):
                    raise
                await self._bot.send_message(**outbound.plain_arguments(outgoing))

    async def download_voice(self, handle: str) -> bytes:
        with translated_errors(self._token):
            try:
                return bytes(await (await self._bot.get_file(handle)).download_as_bytearray())
            except (BadRequest, InvalidToken):  # The SDK takes every 404 for a bad token.
                raise Undeliverable(VOICE_NOTE_GONE) from None

    async def close(self) -> None:
        bot, self._open_bot = self._open_bot, None
        if bot:
            await bot.request.shutdown()

    @property
    def _bot(self) -> Bot:
        """Built on first use. `Bot.initialize` is never called: it puts a rejected token in its error."""
        if self._open_bot is None:
            if not re.fullmatch(r"[\w:-]+", self._token, re.ASCII):
                raise Misconfigured(BAD_TOKEN)
            silence_token_logging()
            try:
                request = HTTPXRequest(
                    proxy=self._proxy,
                    connect_timeout=_TIMEOUT_SECONDS,
                    read_timeout=_TIMEOUT_SECONDS,
                    httpx_kwargs={"trust_env": False, "verify": client_context()},
                )
            except Exception:  # Its errors share no base class, and may quote the proxy's password.
                raise Misconfigured(BAD_PROXY) from None
            self._open_bot = Bot(
                self._token,
                base_url=f"{self._server}/bot",
                base_file_url=f"{self._server}/file/bot",
                request=request,
                get_updates_request=request,
            )
        return self._open_bot

    async def _get_me(self) -> User:
        with translated_errors(self._token):
            return await self._bot.get_me()

    async def _publish_menu(self, inbox: Inbox) -> None:
        if self._menu_published:
            return
        commands = []
        for entry in inbox.menu:
            description = " · ".join(filter(None, (entry.argument, entry.summary)))
            commands.append(BotCommand(entry.name, shortened(description, BotCommandLimit.MAX_DESCRIPTION)))
        try:
            with translated_errors(self._token):
                self._menu_published = await self._bot.set_my_commands(commands)
        except UserError as error:
            log.warning("Telegram's command menu was not set; typed commands still work. %s", error)

    async def _poll(self, offset: int | None, wait: int) -> list[dict[str, Any]]:
        with translated_errors(self._token):
            # Raw, because `get_updates` fails a whole batch over one update that it cannot parse.
            # This spelling is sent as getUpdates, without the SDK's warning to use that method.
            updates: list[dict[str, Any]] = await self._bot.do_api_request(
                "get_Updates",
                {"offset": offset, "timeout": wait, "allowed_updates": _UPDATE_KINDS},
                read_timeout=wait + _TIMEOUT_SECONDS,
            )
        return updates

    async def _receive(self, raw: dict[str, Any], me: User, inbox: Inbox) -> None:
        try:
            update = parse_update(raw)
            message = message_from(update, me)
        except Exception:
            log.exception("Skipped Telegram update %s, which could not be read", raw["update_id"])
            return
        try:
            if update.message and (new_id := update.message.migrate_to_chat_id):
                await inbox.chat_moved(Chat(PLATFORM, str(update.message.chat_id)), str(new_id))
            if message:
                await inbox.accept(message)
        except DatabaseUnavailable as outage:
            raise TryAgain(NOT_STORED.then(outage.text)) from outage
        except Exception:  # Fetched again, it would fail again, ahead of every later update.
            log.exception("Skipped Telegram update %s, which could not be handled", update.update_id)
        if update.callback_query:
            await self._stop_spinner(update.callback_query.id)

    async def _stop_spinner(self, press_id: str) -> None:
        try:
            with translated_errors(self._token):
                await self._bot.answer_callback_query(press_id)
        except UserError as error:
            log.info("A Telegram button press was stored but could not be answered. %s", error)
