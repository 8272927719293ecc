"""Converts Feishu's events and history items into Messages."""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from bots.common.backfill import LocatedMessage
from bots.common.mentions import strip_bot_mention
from bots.feishu.api import Api
from bots.feishu.card import Json
from bots.feishu.content import flatten, mentions_in_post, name_mentions
from bots.feishu.errors import NameUnknown, Refusal
from relay.base import Chat
from relay.chat.history import HistoryChannel
from relay.chat.message import Message, VoiceNote
from relay.nlp.corrections.classifier import Classification, classify

T = TypeVar("T")

PLATFORM = "feishu"
LOOKUP_TIMEOUT_SECONDS = 1.5  # Half of the time that Feishu allows for an acknowledgement.

_MAY_BE_A_COMMAND = re.compile(r"[/／]|remember|记住|記住|[nｎ] ?\d", re.IGNORECASE)
_COMMAND_FOR_ANOTHER = re.compile(r"@_\w+\s*[/／]\w|[/／]\w+@")
_OPENS_WITH_A_PERSON = re.compile(r"@_(?!all\b)")

log = logging.getLogger(__name__)


def _may_be_a_rule(text: str) -> bool:
    """Only then is the message replied to worth a call from the quota."""
    return bool(_MAY_BE_A_COMMAND.match(text)) or classify(text[:1000], addressed=False) is not Classification.CHAT


def created_at(message: Json) -> datetime:
    return datetime.fromtimestamp(int(message["create_time"]) / 1000, UTC)


@dataclass(frozen=True)
class _FetchedMessage:
    text: str
    sender_id: str
    """A person's open id, or a bot's app id."""
    by_a_person: bool


class EventReader:
    """Parses events, and asks the API for what they leave out: a quoted or forwarded message, a chat's type."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._is_private: dict[str, bool] = {}

    async def read(self, payload: bytes) -> LocatedMessage | None:
        """None for whatever is not a person's words, and for an event that cannot be understood."""
        try:
            envelope = json.loads(payload)
            match envelope.get("header"):
                case {"event_type": "im.message.receive_v1"}:
                    return await self._located_message(envelope["event"])
                case {"event_type": "card.action.trigger", "event_id": event_id}:
                    press = await self._press(envelope["event"], event_id)
                    return LocatedMessage(press) if press else None
        except NameUnknown:
            raise
        except Exception:
            log.exception("Skipped a Feishu event that could not be read")
        return None

    async def read_item(self, item: Json, private: bool) -> LocatedMessage | None:
        """An entry in a chat's history, whose fields differ from an event's."""
        try:
            sender = {"sender_id": {"open_id": item["sender"]["id"]}, "sender_type": item["sender"]["sender_type"]}
            api = self._api
            mentions = [
                mention | {"id": {"open_id": api.bot_open_id if mention["id"] == api.app_id else mention["id"]}}
                for mention in item.get("mentions") or ()
            ]
            message = item | {"message_type": item["msg_type"], "content": item["body"]["content"]}
            message |= {"chat_type": "p2p" if private else "group", "mentions": mentions}
            return await self._located_message({"sender": sender, "message": message})
        except Exception:
            log.exception("Skipped a Feishu message that could not be read")
        return None

    async def _located_message(self, event: Json) -> LocatedMessage | None:
        if not (message := await self._message(event)):
            return None
        channels = [HistoryChannel(message.chat.id, Chat(PLATFORM, message.chat.id), message.private)]
        if message.chat.topic not in ("", message.id):
            channels.append(HistoryChannel(event["message"]["thread_id"], message.chat, message.private))
        return LocatedMessage(message, channels)

    async def _message(self, event: Json) -> Message | None:
        sender, message = event["sender"], event["message"]
        sender_id = (sender.get("sender_id") or {}).get("open_id")
        if sender["sender_type"] != "user" or not sender_id:
            return None
        private = self._is_private[message["chat_id"]] = message["chat_type"] in ("p2p", "private")
        raw, mentions = _content_of(message["message_type"], message.get("content"), message.get("mentions"))
        if mentions and not (private or self._api.bot_open_id):
            raise NameUnknown
        text, mentions_us = self._strip_bot_mention(raw, mentions, private=private)

        forwarded = message["message_type"] == "merge_forward"
        voice = _voice_note(message)
        if forwarded and private:
            forward = await _try_lookup(self._fetch(message["message_id"]))
            text = forward.text if forward else ""
        elif not (raw or private or (voice and message.get("parent_id"))):
            return None

        # A thread is known by its first message, which is also the only way to post in it.
        topic = (message.get("root_id") or message["message_id"]) if message.get("thread_id") else ""
        parent_id = message.get("parent_id") or ""
        # Everything in a thread has that first message as its parent, whoever it speaks to.
        is_reply = parent_id not in ("", topic)
        addressed = private or mentions_us or (is_reply and parent_id in self._api.sent_ids)

        parent = None
        replies_to_another = is_reply
        if parent_id and not forwarded and (addressed or (voice and is_reply) or _may_be_a_rule(text)):
            parent = await _try_lookup(self._fetch(parent_id))
            replies_to_another = False
            if parent and is_reply:
                addressed = addressed or parent.sender_id == self._api.app_id
                replies_to_another = parent.by_a_person and parent.sender_id != sender_id
        # A reply can overtake the answer to our own send.
        addressed = addressed or (is_reply and parent_id in self._api.sent_ids)
        if not addressed and (not raw or _COMMAND_FOR_ANOTHER.match(raw)):
            return None

        return Message(
            chat=Chat(PLATFORM, message["chat_id"], topic),
            id=message["message_id"],
            sender_id=sender_id,
            sender_name="",  # Not in the event, and not worth a call from the quota.
            text=text,
            sent_at=created_at(message),
            private=private,
            addressed=addressed,
            for_someone_else=not addressed and (bool(_OPENS_WITH_A_PERSON.match(raw)) or replies_to_another),
            quoted=parent.text if parent else "",
            forwarded=forwarded,
            voice=voice,
            reply_handle=message["message_id"],
        )

    def _strip_bot_mention(self, raw: str, mentions: list[Json], *, private: bool) -> tuple[str, bool]:
        """The text with mentions named, and whether one of them was of the bot."""
        ours = [re.escape(mention["key"]) for mention in mentions if self._is_us(mention)]
        raw = strip_bot_mention(raw, rf"(?:{'|'.join(ours)})(?![0-9])", private=private) if ours else raw
        own_suffix = re.compile(rf"^([/／]\w+)@{re.escape(self._api.bot_name)}(?!\S)", re.IGNORECASE)
        text, suffixes = own_suffix.subn(r"\1", _with_names(raw, mentions))
        return text, bool(ours or suffixes)

    def _is_us(self, mention: Json) -> bool:
        open_id = mention["id"].get("open_id")
        if open_id == mention["key"]:  # A post's placeholder with no list of mentions, so the name is all there is.
            return bool(mention["name"] == self._api.bot_name)
        return open_id in (self._api.bot_open_id, self._api.app_id)

    async def _press(self, event: Json, event_id: str) -> Message | None:
        value, chat_id = event["action"]["value"], event["context"]["open_chat_id"]
        if not (sender_id := event["operator"].get("open_id")):
            return None
        # A press does not say what kind of chat it came from. In doubt it is a group, where nothing private is shown.
        if chat_id not in self._is_private:
            private = await _try_lookup(self._api.is_private(chat_id))
            if private is not None:
                self._is_private[chat_id] = private
        return Message(
            chat=Chat(PLATFORM, chat_id, value.get("topic", "")),
            id=event_id,
            sender_id=sender_id,
            sender_name="",
            text=value["command"],
            sent_at=datetime.now(UTC),
            private=self._is_private.get(chat_id, False),
            addressed=True,
            reply_handle=event["context"].get("open_message_id", ""),
        )

    async def _fetch(self, message_id: str) -> _FetchedMessage:
        items = await self._api.messages(message_id)
        texts = (
            _with_names(*_content_of(item["msg_type"], item["body"]["content"], item.get("mentions")))
            for item in items
            if not item.get("deleted")
        )
        sender = items[0]["sender"]
        return _FetchedMessage("\n".join(filter(None, texts)), sender["id"], sender["sender_type"] == "user")


def _content_of(kind: str, content: str, listed: list[Json] | None) -> tuple[str, list[Json]]:
    """The words and their mentions. Content of an unknown shape has none, so that its sender is still answered."""
    try:
        mentions = [*(mentions_in_post(content) if kind == "post" else ()), *(listed or ())]
        return flatten(kind, content), list({mention["key"]: mention for mention in mentions}.values())
    except Exception as error:
        log.warning("Could not read the content of a Feishu message: %s", type(error).__name__)
        return "", []


def _voice_note(message: Json) -> VoiceNote | None:
    if message["message_type"] == "audio":
        with suppress(ValueError, KeyError, TypeError):
            audio = json.loads(message["content"])
            return VoiceNote(f"{message['message_id']}/{audio['file_key']}", int(audio.get("duration") or 0) / 1000)
    return None


def _with_names(raw: str, mentions: list[Json]) -> str:
    return name_mentions(raw, {one["key"]: one.get("name") or one["key"].removeprefix("@_") for one in mentions})


async def _try_lookup(request: Awaitable[T]) -> T | None:
    """None if it fails or is slow: a detail is never worth losing the message for."""
    try:
        async with asyncio.timeout(LOOKUP_TIMEOUT_SECONDS):
            return await request
    except Exception as error:
        cause = error.to_error() if isinstance(error, Refusal) else error
        log.warning("Went on without a look-up in Feishu: %r", cause)
        return None
