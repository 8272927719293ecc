"""Who may make rules: those who paired, and those named in the settings."""

import hashlib
import re
import secrets
import unicodedata
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from relay.base import OPENCLAW, WEB_CHAT, Chat
from relay.base.options import Options
from relay.chat.message import Message
from relay.store.database import put
from relay.store.hosts import all_hosts
from relay.store.tables.chats import contacts, knocks, owners, pairing_codes

CODE_LIFETIME = timedelta(minutes=15)
MAX_ATTEMPTS_PER_HOUR = 5
# Hosts' clocks may differ by this much. What lies further ahead was stored under a wrong clock.
_MAX_CLOCK_SKEW = timedelta(minutes=15)

# Ten of these are 49 bits, so many accounts guessing at once get no further than one. None looks like another.
_CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
_LATEST_CONTACTS = select(contacts.c.chat).order_by(contacts.c.seen_at.desc()).limit(3)


class Owners:
    """The owners, their private chats, and the pairing codes by which someone becomes one."""

    def __init__(self, db: Connection, options: Options) -> None:
        self._db = db
        self._options = options

    def includes(self, message: Message) -> bool:
        names = {(message.chat.platform, message.sender_id), _native_sender(message)}
        return message.vouched or bool(names & self._options.allowed or names & self._paired())

    def since(self, platform: str) -> dict[str, datetime | None]:
        """When each owner on the platform paired, by its clock, keyed by id. None for those in the settings."""
        paired = {row.sender_id: row.paired_at for row in self._db.execute(select(owners).filter_by(platform=platform))}
        return paired | {sender: None for where, sender in self._options.allowed if where == platform}

    def everyone(self) -> frozenset[tuple[str, str]]:
        """Each owner's platform and id."""
        return self._options.allowed | self._paired()

    def as_openclaw_senders(self) -> list[str]:
        """Each owner as `channel:id`."""
        everyone = self.everyone()
        return sorted(sender if platform == OPENCLAW else f"{platform}:{sender}" for platform, sender in everyone)

    def private_chats(self) -> list[Chat]:
        """The owners' private chats with our bots or, if there are none, their latest private chats with OpenClaw."""
        return self._chats_with_our_bots() or [Chat.parse(chat) for chat in self._db.scalars(_LATEST_CONTACTS)]

    def private_chats_of(self, message: Message) -> list[Chat]:
        platform, sender_id = _native_sender(message)
        if platform in self._options.platforms and (platform, sender_id) in self.everyone():
            return [Chat.with_user(platform, sender_id)]
        own = self._db.scalars(select(contacts.c.chat).filter_by(sender=message.sender_id))
        return self._chats_with_our_bots() or [*map(Chat.parse, own)] or self.private_chats()

    def forget_contact(self, message: Message) -> None:
        """Call it for a message from a non-owner: OpenClaw may no longer call them an owner."""
        if message.chat.platform == OPENCLAW:
            self._db.execute(contacts.delete().filter_by(sender=message.sender_id))

    def record_contact(self, message: Message, now: datetime) -> None:
        """Call it for an owner's message. Agents can speak in the web chat too, so that is never a contact."""
        if message.chat.platform == OPENCLAW and message.private and message.chat.id != WEB_CHAT:
            put(self._db, contacts, [{"sender": message.sender_id, "chat": str(message.chat), "seen_at": now}])

    def is_own_chat(self, chat: Chat) -> bool:
        """Whether it is an owner's private chat. Works where such a chat has its user's id, as on Telegram."""
        if chat.platform == OPENCLAW:
            return self._db.execute(select(contacts).filter_by(chat=str(chat))).first() is not None
        return (chat.platform, chat.user_id or chat.id) in self.everyone()

    def new_code(self, now: datetime) -> str:
        code = "".join(secrets.choice(_CODE_ALPHABET) for _ in range(10))
        self._db.execute(pairing_codes.delete().where(pairing_codes.c.expires_at <= now))
        put(self._db, pairing_codes, [{"digest": _digest(code), "expires_at": now + CODE_LIFETIME}])
        return f"{code[:5]}-{code[5:]}"

    def has_code(self, code: str) -> bool:
        return self._db.execute(select(pairing_codes).filter_by(digest=_digest(code))).first() is not None

    def pair(self, code: str, message: Message, now: datetime) -> bool:
        valid = (pairing_codes.c.digest == _digest(code)) & (pairing_codes.c.expires_at > now)
        if not self._db.execute(pairing_codes.delete().where(valid)).rowcount:
            return False
        owner = {"platform": message.chat.platform, "sender_id": message.sender_id, "name": message.sender_name}
        put(self._db, owners, [{**owner, "paired_at": message.sent_at}])
        return True

    def count_attempt(self, message: Message, kind: str, now: datetime) -> int:
        """Count a stranger's attempt, and return how many of this kind they have made within the hour."""
        return self.count(f"{message.chat.platform}:{message.sender_id}", kind, now, MAX_ATTEMPTS_PER_HOUR)

    def count(self, source: str, kind: str, now: datetime, limit: int) -> int:
        """The same for any source, such as a chat. It counts no further than two over the limit."""
        who = {"sender": source, "kind": kind}
        self._db.execute(
            knocks.delete().where((knocks.c.at <= now - timedelta(hours=1)) | (knocks.c.at > now + _MAX_CLOCK_SKEW))
        )
        earlier: int = self._db.execute(select(func.count(knocks.c.id)).filter_by(**who)).scalar_one()
        if earlier <= limit:
            self._db.execute(knocks.insert(), {**who, "at": now})
        return earlier + 1

    def _chats_with_our_bots(self) -> list[Chat]:
        """A host that has no bot sends through those of the others."""
        paired = self._paired()
        with_bots = [(self._options.platforms, self._options.allowed)]
        if not self._options.platforms:
            with_bots = [(host.platforms, frozenset(host.owners)) for host in all_hosts(self._db)]
        reached = {owner for platforms, allowed in with_bots for owner in allowed | paired if owner[0] in platforms}
        return [Chat.with_user(*owner) for owner in sorted(reached)]

    def _paired(self) -> set[tuple[str, str]]:
        return {(row.platform, row.sender_id) for row in self._db.execute(select(owners))}


def _native_sender(message: Message) -> tuple[str, str]:
    if message.chat.platform == OPENCLAW:
        channel, _, sender_id = message.sender_id.partition(":")
        return channel, sender_id
    return message.chat.platform, message.sender_id


def _digest(code: str) -> str:
    normalized = re.sub(r"[^A-Z0-9]", "", unicodedata.normalize("NFKC", code).upper())
    return hashlib.sha256(normalized.encode()).hexdigest()
