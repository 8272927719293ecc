"""Converts Discord's messages and interactions into Messages."""

import re
from collections.abc import Mapping
from typing import Any

import discord

from bots.common.backfill import LocatedMessage
from bots.common.mentions import strip_bot_mention
from relay.base import Chat
from relay.chat.history import HistoryChannel
from relay.chat.message import Message, VoiceNote

PLATFORM = "discord"

_TAG = re.compile(r"<(?P<sigil>@&|@|#)!?(?P<id>[0-9]{1,20})>|<a?(?P<emoji>:\w+:)\d+>")
_OPENING_MENTION = re.compile(r"\s*<@[!&]?(?P<id>[0-9]{1,20})>\s*(?P<command>/\w)?")


def from_message(message: discord.Message, bot_id: int) -> Message | None:
    """None for what is not a person's words, or is a command for another bot."""
    forwarded = bool(message.message_snapshots)
    text = "\n".join(map(_text_of, message.message_snapshots)) if forwarded else message.content
    # `guild` is also None for a server that is not cached yet, so it cannot tell.
    private = isinstance(message.channel, discord.DMChannel)
    voice = _voice_note(message)
    if message.author.bot or message.webhook_id or message.is_system() or not (text or private or voice):
        return None
    own_ids = _own_ids(bot_id, message.guild)
    target = message.reference.resolved if message.reference and not forwarded else None
    replied = target if isinstance(target, discord.Message) else None
    author = replied.author if replied else None
    replies_to_a_person = author is not None and not author.bot and author.id != message.author.id
    mentioned = any(int(tag["id"]) in own_ids for tag in _TAG.finditer(message.content) if tag["id"])
    addressed = private or mentioned or (author is not None and author.id == bot_id)
    if not (text or addressed):
        return None
    opening = _OPENING_MENTION.match(message.content)
    other_bots = {user.id for user in message.mentions if user.bot} - own_ids
    if opening and opening["command"] and int(opening["id"]) in other_bots and not private:
        return None
    names = {user.id: user.display_name for user in (*message.mentions, *(replied.mentions if replied else ()))}
    return Message(
        chat=chat_of(message.channel),
        id=str(message.id),
        sender_id=str(message.author.id),
        sender_name=message.author.display_name,
        chat_name=_name_of(message.channel),
        text=_resolve_tags(_strip_own_mention(text, own_ids, private=private), names, message.guild),
        sent_at=message.created_at,
        private=private,
        addressed=addressed,
        for_someone_else=not addressed and (bool(opening) or replies_to_a_person),
        quoted=_resolve_tags(_quoted_text(replied), names, message.guild) if replied else "",
        forwarded=forwarded,
        edited_at=message.edited_at,
        voice=voice,
        topic_is_channel=True,
        reply_handle=f"message:{message.id}",
    )


def from_interaction(interaction: discord.Interaction, bot_id: int) -> Message | None:
    """A slash command, the message menu or a button, as the command that could have been typed."""
    if interaction.channel is None or not interaction.user:
        raise ValueError(f"Interaction {interaction.id} has no channel or no sender")
    data: Mapping[str, Any] = interaction.data or {}
    resolved = data.get("resolved", {})
    users = list(resolved.get("users", {}).values())
    quoted = ""
    if interaction.type is discord.InteractionType.component:
        text = data["custom_id"]
    elif interaction.type is not discord.InteractionType.application_command:
        return None
    elif data.get("type") == discord.AppCommandType.message.value:
        payload = resolved["messages"][data["target_id"]]
        target = discord.Message(state=interaction._state, channel=interaction.channel, data=payload)  # type: ignore[arg-type]
        text, quoted = "/remember", _quoted_text(target)
        users += payload.get("mentions", [])
    else:
        text = " ".join([f"/{data['name']}", *(str(option["value"]) for option in data.get("options", []))])
    names = {int(user["id"]): user.get("global_name") or user["username"] for user in users}
    own_ids = _own_ids(bot_id, interaction.guild)
    return Message(
        chat=chat_of(interaction.channel),
        id=str(interaction.id),
        sender_id=str(interaction.user.id),
        sender_name=interaction.user.display_name,
        chat_name=_name_of(interaction.channel),
        text=_resolve_tags(_strip_own_mention(text, own_ids, private=True), names, interaction.guild),
        sent_at=interaction.created_at,
        private=isinstance(interaction.channel, discord.DMChannel),
        addressed=True,
        quoted=_resolve_tags(quoted, names, interaction.guild),
        topic_is_channel=True,
        awaited=interaction.type is discord.InteractionType.application_command,  # It shows "thinking…".
        reply_handle=f"interaction:{interaction.application_id}:{interaction.token}",
    )


def locate(message: Message) -> LocatedMessage:
    channel = HistoryChannel(message.chat.topic or message.chat.id, message.chat, message.private)
    return LocatedMessage(message, [channel])


def chat_of(channel: discord.abc.Snowflake) -> Chat:
    if isinstance(channel, discord.Thread):
        return Chat(PLATFORM, str(channel.parent_id), str(channel.id))
    return Chat(PLATFORM, str(channel.id))


def _voice_note(message: discord.Message) -> VoiceNote | None:
    """Its handle is the message: the recording's own link expires, and lets anyone hear it."""
    if not (message.flags.voice and message.attachments):
        return None
    recording = message.attachments[0]
    return VoiceNote(f"{message.channel.id}/{message.id}", recording.duration or 0, recording.size)


def _own_ids(bot_id: int, guild: discord.Guild | None) -> set[int]:
    """Discord gives the bot a role of the same name, and people pick either one when they type @."""
    roles = guild.roles if guild else ()
    return {bot_id, *(role.id for role in roles if role.tags and role.tags.bot_id == bot_id)}


def _text_of(message: discord.Message | discord.MessageSnapshot) -> str:
    parts: list[str | None] = [message.content]
    for embed in message.embeds:
        if embed.type == "rich":  # The other types are link previews.
            parts += [embed.title, embed.description, *(f"{field.name}\n{field.value}" for field in embed.fields)]
    return "\n".join(filter(None, parts))


def _quoted_text(message: discord.Message) -> str:
    return "\n".join(filter(None, (_text_of(message), *map(_text_of, message.message_snapshots))))


def _strip_own_mention(text: str, own_ids: set[int], *, private: bool) -> str:
    return strip_bot_mention(text, f"<@[!&]?(?:{'|'.join(map(str, own_ids))})>", private=private)


def _resolve_tags(text: str, names: Mapping[int, str], guild: discord.Guild | None) -> str:
    def resolve(tag: re.Match[str]) -> str:
        if tag["emoji"]:
            return tag["emoji"]
        snowflake = int(tag["id"])
        known = guild and (guild.get_role(snowflake) or guild.get_channel_or_thread(snowflake))
        name = known.name if known else names.get(snowflake, snowflake)
        return f"{tag['sigil'][0]}{name}"

    return _TAG.sub(resolve, text).strip()


def _name_of(channel: object) -> str:
    """A thread goes by its channel's name. A direct message has none."""
    named = channel.parent if isinstance(channel, discord.Thread) else channel
    return named.name if isinstance(named, discord.abc.GuildChannel) else ""
