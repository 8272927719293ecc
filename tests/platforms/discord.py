"""Discord's HTTP API and gateway on loopback: one server with a channel and a thread, and direct messages."""

import itertools
import json
import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from aiohttp import web

from tests.platforms.base import LoopbackPlatform
from tests.platforms.discord_gateway import LoopbackGateway
from tests.platforms.discord_wire import as_sent, is_valid, is_valid_command

TOKEN = "loopback.discord.token"
EPOCH_MS = 1420070400000
MESSAGE_CONTENT_LIMITED = 1 << 19
VOICE_MESSAGE = 1 << 13
VIEW_CHANNEL, READ_MESSAGE_HISTORY = 1 << 10, 1 << 16
SEND_FAULTS = {"rate_limit": (429, 0), "server_error": (503, 0), "kicked": (403, 50001), "bad_card": (400, 50035)}


def answer(data, status=200):
    # discord.py takes a content type with a charset for plain text, and a 429 without Via for a ban.
    headers = {"Content-Type": "application/json", "Via": "1.1 loopback"}
    return web.Response(body=json.dumps(data).encode(), status=status, headers=headers)


def refusal(status, code):
    if code == "cloudflare":
        return web.Response(status=status, text="error code: 1015", headers={"Retry-After": "0.2"})
    wait = {"retry_after": 0.2, "global": False} if status == 429 else {}
    return answer({"code": code, "message": "Refused", **wait}, status)


@dataclass
class Interaction:
    payload: dict
    acknowledged: bool = False
    thinking: bool = False
    expired: bool = False
    deletions: int = 0


class LoopbackDiscord(LoopbackPlatform):
    name = "discord"
    owner, colleague, stranger = "1001", "1002", "1003"
    bot, other_bot, bot_role = "2001", "2002", "2003"
    guild, group, thread = "3000", "3001", "3002"

    def __init__(self):
        super().__init__()
        self.gateway = LoopbackGateway(TOKEN, self.listening, self._opening_events)
        self.commands = []
        self.commands_fault = None  # A (status, code), which is also a valid entry of send_faults.
        self.interactions = {}  # By token.
        self.interactions_endpoint_url = None
        self.identify_allowance = 1000
        self.may_embed = self.may_read_history = True
        self.history = defaultdict(dict)  # By channel, then by id, oldest first.
        self.pages = []  # The channel of each page of history that was asked for.
        self.thread_archived = self.guild_down = False
        self._events = {}
        self._nonces = {}
        self._serial = itertools.count()
        self._dms = {self.private_chat(user) for user in (self.owner, self.colleague, self.stranger)}
        self.app.middlewares.append(self._authenticate)
        self.app.router.add_get("/gw", self.gateway.serve)
        self.app.router.add_get("/attachments/{recording}/voice-message.ogg", self.serve_recording)
        for method, path, handler in (
            ("GET", "/users/@me", self._me),
            ("GET", "/oauth2/applications/@me", self._application),
            ("GET", "/gateway", self._gateway_address),
            ("GET", "/gateway/bot", self._gateway_allowance),
            ("PUT", f"/applications/{self.bot}/commands", self._put_commands),
            ("POST", "/users/@me/channels", self._open_dm),
            ("GET", "/channels/{channel}", self._channel),
            ("GET", "/channels/{channel}/messages", self._list_messages),
            ("GET", "/channels/{channel}/messages/{id}", self._get_message),
            ("POST", "/channels/{channel}/messages", self._create_message),
            ("POST", "/interactions/{id}/{token}/callback", self._callback),
            ("POST", f"/webhooks/{self.bot}/{{token}}", self._follow_up),
            ("DELETE", f"/webhooks/{self.bot}/{{token}}/messages/@original", self._delete_original),
        ):
            self.app.router.add_route(method, f"/api/v10{path}", handler)

    @property
    def gateway_url(self):
        return f"{self.url.replace('http', 'ws', 1)}/gw"

    def credentials(self, valid=True):
        return {"token": TOKEN if valid else "wrong.token", "api_base": self.url, "gateway_url": self.gateway_url}

    def private_chat(self, sender):
        return f"9{sender}"

    def user(self, user_id):
        names = {self.owner: "owner", self.colleague: "colleague", self.bot: "sayonce", self.other_bot: "openclaw"}
        user = {"id": user_id, "username": names.get(user_id, "stranger"), "discriminator": "0", "avatar": None}
        return user | {"bot": user_id in (self.bot, self.other_bot)}

    def message(self, content, sender, channel, **fields):
        named = (user for user in (self.owner, self.colleague, self.bot, self.other_bot) if f"<@{user}>" in content)
        return {
            **{"id": self._snowflake(), "type": 0, "content": content, "author": self.user(sender)},
            **{"channel_id": channel, "timestamp": datetime.now(UTC).isoformat(), "edited_timestamp": None},
            **{"mentions": [self.user(user) for user in named], "mention_roles": [], "mention_everyone": False},
            **{"attachments": [], "embeds": [], "tts": False, "pinned": False},
            **({} if channel in self._dms else {"guild_id": self.guild}),
            **fields,
        }

    def reply_to(self, target):
        reference = {"type": 0, "message_id": target["id"], "channel_id": target["channel_id"]}
        return {"type": 19, "message_reference": reference, "referenced_message": target}

    async def say(self, text, *, sender=None, in_group=False, mention=False, quoting=None, forwarded=False):
        sender = sender or self.owner
        channel = self.group if in_group else self._dm_with(sender)
        message = self.message(f"<@{self.bot}> {text}" if mention else text, sender, channel)
        if in_group and not mention and not self.gateway.allows_message_content:
            message["content"] = ""
        if quoting is not None:
            message |= self.reply_to(self.message(quoting, self.other_bot, channel))
        if forwarded:
            kept = ("type", "content", "embeds", "attachments", "timestamp", "edited_timestamp", "mentions")
            reference = {"type": 1, "message_id": self._snowflake(), "channel_id": self.group}
            snapshots = [{"message": {key: message[key] for key in kept}}]
            message |= {"content": "", "mentions": [], "message_reference": reference, "message_snapshots": snapshots}
        return await self.emit("MESSAGE_CREATE", message)

    async def speak(self, audio, *, seconds=3, sender=None, in_group=False, replying_to=None, forwarded=False):
        sender, number = sender or self.owner, self.keep_recording(audio)
        url = f"{self.url}/attachments/{number}/voice-message.ogg"
        file = {"id": number, "filename": "voice-message.ogg", "size": len(audio), "url": url, "proxy_url": url}
        file |= {"content_type": "audio/ogg", "duration_secs": seconds, "waveform": "AAAA"}
        channel = self.group if in_group else self._dm_with(sender)
        message = self.message("", sender, channel, attachments=[file], flags=VOICE_MESSAGE)
        if replying_to:
            message |= self.reply_to(self.message(replying_to.text, self.bot, channel))
        if forwarded:
            reference = {"type": 1, "message_id": self._snowflake(), "channel_id": self.group}
            forward = {"message_reference": reference, "message_snapshots": [{"message": message}]}
            message = self.message("", sender, channel, **forward)
        return await self.emit("MESSAGE_CREATE", message)

    async def emit(self, event, data):
        self._events[data["id"]] = (event, data)
        if event in ("MESSAGE_CREATE", "MESSAGE_UPDATE") and "author" in data:
            self.history[data["channel_id"]][data["id"]] = data
        if not self._unheard:
            await self.gateway.dispatch(event, data)
        return data["id"]

    async def redeliver(self, message_id):
        await self.gateway.dispatch(*self._events[message_id])

    async def press(self, sent, label, *, sender=None):
        channel = sent.topic or sent.chat
        message = self.message("", self.bot, channel, components=sent.raw["components"])
        data = {"custom_id": sent.buttons[label], "component_type": 2}
        return await self._interact(3, data, sender, channel, message=message)

    async def slash(self, name, text=None, *, sender=None, channel=None):
        options = {} if text is None else {"options": [{"name": "text", "type": 3, "value": text}]}
        return await self._interact(2, {"id": "1", "name": name, "type": 1, **options}, sender, channel)

    async def remember_this(self, target, *, sender=None):
        data = {"id": "2", "name": "Remember this", "type": 3, "target_id": target["id"]}
        data["resolved"] = {"messages": {target["id"]: target}}
        return await self._interact(2, data, sender, target["channel_id"])

    async def drop_connection(self):
        self.gateway.cut()

    async def fall_silent(self):
        self.gateway.fall_silent()

    async def _interact(self, kind, data, sender, channel, **fields):
        user, token = self.user(sender or self.owner), f"interaction-secret-{next(self._serial)}"
        channel = channel or self._dm_with(user["id"])
        if channel in self._dms:
            place = {"user": user, "channel": {"id": channel, "type": 1, "recipients": [user]}}
        else:
            member = {"user": user, "roles": [], "flags": 0, "joined_at": None, "permissions": "0"}
            described = {"id": channel, "type": 11 if channel == self.thread else 0}
            place = {"member": member, "guild_id": self.guild, "channel": described}
        payload = {"id": self._snowflake(), "application_id": self.bot, "type": kind, "token": token, "version": 1}
        payload |= {"attachment_size_limit": 1 << 20, "data": data, **place, **fields}
        self.interactions[token] = Interaction(payload)
        await self.emit("INTERACTION_CREATE", payload)
        return self.interactions[token]

    def _dm_with(self, user):
        self._dms.add(self.private_chat(user))
        return self.private_chat(user)

    def _snowflake(self):
        return str((int(time.time() * 1000) - EPOCH_MS << 22) + next(self._serial))

    def _opening_events(self):
        ready = {"user": self.user(self.bot), "session_id": self._snowflake(), "resume_gateway_url": self.gateway_url}
        ready |= {"guilds": [{"id": self.guild, "unavailable": True}], "application": {"id": self.bot, "flags": 0}}
        channel = {"id": self.group, "type": 0, "name": "team", "position": 0, "permission_overwrites": []}
        metadata = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": "2026-01-01T00:00:00+00:00"}
        thread = {"id": self.thread, "type": 11, "name": "launch", "parent_id": self.group, "owner_id": self.owner}
        thread |= {"message_count": 0, "member_count": 1, "thread_metadata": metadata}
        for each in (channel, thread):
            each["last_message_id"] = max(self.history[each["id"]], key=int, default=None)
        role = {"id": self.bot_role, "name": "sayonce", "managed": True, "tags": {"bot_id": self.bot}}
        everyone = {"id": self.guild, "name": "@everyone"}
        everyone["permissions"] = str(VIEW_CHANNEL | READ_MESSAGE_HISTORY * self.may_read_history)
        guild = {"id": self.guild, "name": "Team", "channels": [channel], "threads": [thread]}
        guild |= {"roles": [everyone, role], "members": [{"user": self.user(self.bot), "roles": [], "flags": 0}]}
        guild |= {"unavailable": self.guild_down} | ({"threads": []} if self.thread_archived else {})
        return [("READY", ready), ("GUILD_CREATE", guild)]

    @web.middleware
    async def _authenticate(self, request, handler):
        if "recording" in request.match_info:  # Another host serves these, and must not be given the token.
            return refusal(400, 0) if "Authorization" in request.headers else await handler(request)
        exempt = request.path in ("/gw", "/api/v10/gateway") or "token" in request.match_info
        if exempt or (request.headers.get("Authorization") == f"Bot {TOKEN}" and not self.revoked):
            return await handler(request)
        return refusal(401, 0)

    async def _me(self, _):
        return answer(self.user(self.bot))

    async def _application(self, _):
        application = {"id": self.bot, "name": "sayonce", "description": "", "icon": None, "verify_key": ""}
        application |= {"bot_public": False, "bot_require_code_grant": False, "owner": self.user(self.owner)}
        application["flags"] = MESSAGE_CONTENT_LIMITED if self.gateway.allows_message_content else 0
        return answer(application | {"interactions_endpoint_url": self.interactions_endpoint_url})

    async def _gateway_address(self, _):
        return answer({"url": self.gateway_url})

    async def _gateway_allowance(self, _):
        limit = {"total": 1000, "remaining": self.identify_allowance - self.gateway.identifies}
        limit |= {"reset_after": 3_600_000, "max_concurrency": 1}
        return answer({"url": self.gateway_url, "shards": 1, "session_start_limit": limit})

    async def _put_commands(self, request):
        commands = await request.json()
        if self.commands_fault or not all(map(is_valid_command, commands)):
            return refusal(*self.commands_fault or (400, 50035))
        self.commands = commands
        return answer([{"id": self._snowflake(), "application_id": self.bot, **command} for command in commands])

    async def _open_dm(self, request):
        user = (await request.json())["recipient_id"]
        return answer({"id": self._dm_with(user), "type": 1, "recipients": [self.user(user)]})

    async def _channel(self, request):
        channel = request.match_info["channel"]
        return answer({"id": channel}) if channel in (self.group, self.thread, *self._dms) else refusal(404, 10003)

    async def _get_message(self, request):
        message = self.history[request.match_info["channel"]].get(request.match_info["id"])
        return answer(message) if message else refusal(404, 10008)

    async def _list_messages(self, request):
        channel, after, limit = request.match_info["channel"], int(request.query["after"]), int(request.query["limit"])
        self.pages.append(channel)
        if self.history_faults and (fault := self.history_faults.pop(0)):
            return refusal(*SEND_FAULTS.get(fault, fault))
        if limit > 100:
            return refusal(400, 50035)
        later = sorted((key for key in self.history[channel] if int(key) > after), key=int)[:limit]
        page = [{**self.history[channel][key]} for key in reversed(later)]
        for message in page:
            message.pop("guild_id", None)  # Only the gateway gives it.
        return answer(page if self.may_read_history else [])

    async def _create_message(self, request):
        channel, body = request.match_info["channel"], await request.json()
        if channel not in (self.group, self.thread, *self._dms):
            return refusal(404, 10003)
        if "message_reference" in body and not self.may_read_history:
            return refusal(400, 160002)
        if body.get("embeds") and not self.may_embed:
            return refusal(403, 50013)
        return self._publish(channel, body, body.get("nonce") if body.get("enforce_nonce") else None)

    async def _callback(self, request):
        interaction, kind = self.interactions[request.match_info["token"]], (await request.json())["type"]
        if interaction.acknowledged:
            return refusal(400, 40060)
        if interaction.expired:
            return refusal(404, 10062)
        if kind == 6 and interaction.payload["type"] != 3:
            return refusal(400, 50035)
        interaction.acknowledged, interaction.thinking = True, kind == 5
        return web.Response(status=204)

    async def _follow_up(self, request):
        interaction = self.interactions[request.match_info["token"]]
        if not interaction.acknowledged:
            return refusal(404, 10015)
        if interaction.expired:
            return refusal(401, 50027)
        response = self._publish(interaction.payload["channel"]["id"], await request.json(), None)
        interaction.thinking &= response.status != 200
        return response

    async def _delete_original(self, request):
        interaction = self.interactions[request.match_info["token"]]
        interaction.thinking = False
        interaction.deletions += 1
        return web.Response(status=204)

    def _publish(self, channel, body, nonce):
        if fault := self.take_fault(is_card=bool(body.get("embeds"))):
            return refusal(*SEND_FAULTS.get(fault, fault))
        if nonce in self._nonces:
            return answer(self._nonces[nonce])
        if not is_valid(body):
            return refusal(400, 50035)
        sent = as_sent(body, *((self.group, channel) if channel == self.thread else (channel, "")))
        if not (sent.text.strip() or sent.buttons):
            return refusal(400, 50006)
        self.sent.put_nowait(sent)
        message = self.message(body.get("content", ""), self.bot, channel, embeds=body.get("embeds", []))
        self.history[channel][message["id"]] = message
        if nonce:
            self._nonces[nonce] = message
        return answer(message)
