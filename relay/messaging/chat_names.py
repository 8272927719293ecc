"""What chats and senders are called in messages to people. Settings, logs and JSON use their addresses."""

from sqlalchemy import Connection, bindparam, select

from relay.base import API, OPENCLAW, WEB_CHAT, Chat, Text, shortened
from relay.base.address import group_of, plain_address
from relay.base.redaction import masked
from relay.chat.message import Message
from relay.store.database import put
from relay.store.tables.chats import chat_names, contacts, owners

_MAX_NAME_CHARS = 30
_PLATFORMS = {
    "feishu": Text("Feishu", "飞书"),
    "whatsapp": Text.verbatim("WhatsApp"),
    API: Text("the HTTP API", "HTTP 接口"),
    WEB_CHAT: Text("OpenClaw's web chat", "OpenClaw 网页聊天"),
}
_STORED = select(chat_names.c.private, chat_names.c.name).where(chat_names.c.chat == bindparam("wanted"))


def record_chat_name(db: Connection, message: Message) -> None:
    """Stores the name of the chat in which an owner spoke. A private chat is named after its person."""
    name = (message.sender_name if message.private else message.chat_name).replace("\0", "")
    if not (name or message.private):
        return
    key = _key(message.chat)
    stored = db.execute(_STORED, {"wanted": key}).first()
    if not stored or (name and name != stored.name):
        put(db, chat_names, [{"chat": key, "private": message.private, "name": name}])


def format_chat(db: Connection, chat: Chat, *, with_person: bool = True) -> Text:
    """The chat's name for people, or its address if no name is known."""
    platform = format_platform(chat)
    if _platform_of(chat) in (API, WEB_CHAT):
        return platform
    is_private, stored_name = _look_up(db, chat)
    name = shortened(masked(stored_name), _MAX_NAME_CHARS)
    on = f"{platform.zh} " if platform.zh.isascii() else platform.zh
    if is_private and name and with_person:
        return Text(f"{name}'s private chat on {platform.en}", f"{on}私聊（{name}）")
    if is_private:
        return Text(f"a private chat on {platform.en}", f"{on}私聊")
    if not name:
        return Text.verbatim(str(chat))
    group = Text(f'the {platform.en} group "{name}"', f"{on}群「{name}」")
    topic = plain_address(chat).removeprefix(_key(chat)).lstrip(":")
    return group.with_notes([Text(f"topic {topic}", f"话题 {topic}")] if topic else [])


def format_platform(chat: Chat) -> Text:
    """The platform's name. For a chat of OpenClaw's, that is its channel."""
    platform = _platform_of(chat)
    return _PLATFORMS.get(platform) or Text.verbatim(platform.capitalize())


def spaced(name: Text) -> Text:
    """A name made ready to follow a Chinese word, from which a space sets Latin letters off."""
    return Text(name.en, f" {name.zh}" if name.zh[:1].isascii() else name.zh)


def name_and_id(message: Message) -> str:
    """A newcomer's name and id. People choose their names, so one must not pass for an id, a command or an owner."""
    letters = "".join(one if one.isalnum() or one in "-.'" else " " for one in masked(message.sender_name))
    name = shortened(letters, _MAX_NAME_CHARS)
    return f"{name} (id {message.sender_id})" if name else f"id {message.sender_id}"


def _look_up(db: Connection, chat: Chat) -> tuple[bool, str]:
    """Whether it is known to be private, and its name. Owners and contacts may be older than the stored names."""
    key = _key(chat)
    if stored := db.execute(_STORED, {"wanted": key}).first():
        return stored.private, stored.name
    platform, _, person = key.partition(":")
    names = select(owners.c.name)
    if (name := db.scalar(names.filter_by(platform=platform, sender_id=person))) is not None:
        return True, name
    if sender := db.scalar(select(contacts.c.sender).filter_by(chat=str(chat))):
        return True, db.scalar(names.filter_by(platform=OPENCLAW, sender_id=sender)) or ""
    return chat.user_id is not None, ""


def _key(chat: Chat) -> str:
    """The same for a group's topics, and whether our bot or OpenClaw reports the chat."""
    platform, _, rest = plain_address(chat).partition(":")
    return group_of(f"{platform}:{rest.removeprefix('user:').removeprefix('@')}")


def _platform_of(chat: Chat) -> str:
    return chat.id if chat.platform == OPENCLAW else chat.platform
