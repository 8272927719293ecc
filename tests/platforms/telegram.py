"""Telegram's Bot API on loopback: form-encoded calls, long polling and confirmation by offset."""

import asyncio
import itertools
import json
import re
import time
from contextlib import suppress
from html.parser import HTMLParser

from aiohttp import web

from tests.platforms.base import PATIENCE, LoopbackPlatform, Sent

TOKEN = "7000000001:loopback-Secret_ForTestsOnly"
BOT = {"id": 7000000001, "is_bot": True, "first_name": "sayonce", "username": "sayonce_bot"}
OTHER_BOT = {"id": 7000000002, "is_bot": True, "first_name": "agent", "username": "agent_bot"}
TAGS = {"b": "bold", "i": "italic", "code": "code", "pre": "pre", "a": "text_link"}
MENTION = re.compile(r"(?<![A-Za-z0-9_])@[A-Za-z0-9_]{2,32}")


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


FAULTS = {
    "rate_limit": Refusal(429, "Too Many Requests: retry after 0.2", retry_after=0.2),
    "server_error": Refusal(503, "Service Unavailable"),
    "kicked": Refusal(403, "Forbidden: bot was kicked from the supergroup chat"),
    "bad_card": Refusal(400, "Bad Request: can't parse entities"),
}


def require(condition, description):
    if not condition:
        raise Refusal(400, f"Bad Request: {description}")


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Markup(HTMLParser):
    """HTML as Telegram reads it: text and entities, or a refusal."""

    def __init__(self, source):
        super().__init__()
        self.text, self.entities, self._open = "", [], []
        require(not re.search(r"<(?!/?[a-z]+[ >])", source), "can't parse entities: unsupported start tag")
        self.feed(source)
        self.close()
        require(not self._open, "can't parse entities: can't find end tag")

    def handle_starttag(self, tag, attrs):
        require(tag in TAGS, f"can't parse entities: unsupported start tag {tag}")
        self._open.append({"type": TAGS[tag], "offset": units(self.text), "url": dict(attrs).get("href", "")})

    def handle_endtag(self, tag):
        require(self._open and self._open[-1]["type"] == TAGS.get(tag), "can't parse entities: unmatched end tag")
        entity = self._open.pop()
        self.entities.append(entity | {"length": units(self.text) - entity["offset"]})

    def handle_data(self, data):
        self.text += data


def pings(text, entities):
    entities = entities[:100]  # Telegram ignores the rest.
    if any(entity["type"] == "text_mention" or entity.get("url", "").startswith("tg://user") for entity in entities):
        return True
    code = [range(e["offset"], e["offset"] + e["length"]) for e in entities if e["type"] in ("code", "pre")]
    return any(all(units(text[: name.start()]) not in span for span in code) for name in MENTION.finditer(text))


class LoopbackTelegram(LoopbackPlatform):
    name = "telegram"
    owner, colleague, stranger = "1001", "1002", "1003"
    group = "-1002000000001"

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/bot{token}/{method}", self._call)
        self.app.router.add_get(f"/file/bot{TOKEN}/voice/{{recording}}.oga", self.serve_recording)
        self.calls = []  # (method, form), in order.
        self.faults = {}  # A method's name to the Refusals, or whole responses, that its next calls get.
        self.unconfirmed = []
        self.commands = []
        self.privacy_mode = False
        self.webhook_url = ""
        self.memberships = {self.group: {"status": "member"}}  # The bot's own, by group.
        self.migrated = {}  # A group's id to its supergroup's.
        self.update_ids = itertools.count(500)
        self._ids = itertools.count(1)
        self._said = {}
        self._news = asyncio.Event()
        self._poller = self._silenced = None
        self._cut = False

    def credentials(self, valid=True):
        return {"token": TOKEN if valid else "7000000001:revoked-Secret_ForTestsOnly", "api_base": self.url}

    def private_chat(self, sender):
        return sender

    def user(self, sender=None):
        sender = sender or self.owner
        return {"id": int(sender), "is_bot": False, "first_name": "User", "last_name": sender}

    def message(self, text=None, *, sender=None, in_group=False, **fields):
        """A message in wire form, for `push`."""
        user = self.user(sender)
        message = self._envelope(self.group if in_group else user["id"], user)
        if text is not None:
            found = (("bot_command", re.finditer(r"^/\w+(@\w+)?", text, re.ASCII)), ("mention", MENTION.finditer(text)))
            message["text"] = text
            message["entities"] = [
                {"type": kind, "offset": units(text[: match.start()]), "length": units(match[0])}
                for kind, matches in found
                for match in matches
            ]
        return message | fields

    def push(self, **update):
        self.unconfirmed.append({"update_id": next(self.update_ids), **update})
        self._news.set()

    async def say(self, text, *, sender=None, in_group=False, mention=False, quoting=None, forwarded=False):
        if mention:
            name = f"@{BOT['username']}"
            command = re.match(r"/[a-z]+\b", text)
            text = command[0] + name + text[command.end() :] if command else f"{name} {text}"
        message = self.message(text, sender=sender, in_group=in_group)
        if quoting is not None:
            message["reply_to_message"] = self._envelope(message["chat"]["id"], OTHER_BOT) | {"text": quoting}
        if forwarded:
            message["forward_origin"] = {"type": "user", "date": 1, "sender_user": self.user(self.stranger)}
        message_id = str(message["message_id"])
        self._said[message_id] = message
        self.push(message=message)
        return message_id

    async def speak(self, audio, *, seconds=3, sender=None, in_group=False, replying_to=None, forwarded=False):
        file_id = self.keep_recording(audio)
        voice = {"file_id": file_id, "file_unique_id": file_id, "duration": seconds, "file_size": len(audio)}
        message = self.message(sender=sender, in_group=in_group, voice=voice)
        if replying_to:
            message["reply_to_message"] = replying_to.raw["message"]
        if forwarded:
            message["forward_origin"] = {"type": "user", "date": 1, "sender_user": self.user(self.stranger)}
        self.push(message=message)

    async def redeliver(self, message_id):
        self.push(message=self._said[message_id])

    async def press(self, sent, label, *, sender=None):
        press = {"id": str(next(self._ids)), "from": self.user(sender), "chat_instance": sent.chat}
        self.push(callback_query=press | {"message": sent.raw["message"], "data": sent.buttons[label]})

    async def drop_connection(self):
        self._cut = True  # Between two polls, it is the next one that is cut.
        self.listening.clear()
        self._news.set()

    async def fall_silent(self):
        await self.until_confirmed()  # So that a poll is being held.
        self._silenced = self._poller
        self.listening.clear()

    async def until_confirmed(self):
        async with asyncio.timeout(PATIENCE):
            while self.unconfirmed:
                await asyncio.sleep(0.005)

    def forms(self, method):
        return [form for called, form in self.calls if called == method]

    def _envelope(self, chat_id, sender):
        chat = {"id": int(chat_id), "type": "private" if int(chat_id) > 0 else "supergroup"}
        return {"message_id": next(self._ids), "date": int(time.time()), "chat": chat, "from": sender}

    async def _call(self, request):
        method, form = request.match_info["method"], dict(await request.post())
        self.calls.append((method, form))
        try:
            if request.match_info["token"] != TOKEN or self.revoked:
                raise Refusal(401, "Unauthorized")
            if self.faults.get(method):
                fault = self.faults[method].pop(0)
                if isinstance(fault, Refusal):
                    raise fault
                return fault
            return web.json_response({"ok": True, "result": await self._answer(method, form, request)})
        except Refusal as refusal:
            return web.json_response(refusal.body, status=refusal.status)

    async def _answer(self, method, form, request):
        match method:
            case "getMe":
                return BOT | {"can_read_all_group_messages": not self.privacy_mode}
            case "getWebhookInfo":
                return {"url": self.webhook_url, "has_custom_certificate": False, "pending_update_count": 0}
            case "getChat":
                chat = form["chat_id"]
                require(chat in (self.owner, self.colleague, *self.memberships), "chat not found")
                return {"id": int(chat), "type": "supergroup" if chat in self.memberships else "private"}
            case "getFile":
                file_id = form["file_id"]
                return {"file_id": file_id, "file_unique_id": file_id, "file_path": f"voice/{file_id}.oga"}
            case "getChatMember":
                return {"user": BOT} | self.memberships[form["chat_id"]]
            case "getUpdates":
                return await self._get_updates(form, request)
            case "sendMessage":
                return self._send_message(form)
            case "setMyCommands":
                commands = json.loads(form["commands"])
                require(all(re.fullmatch("[a-z0-9_]{1,32}", c["command"]) for c in commands), "BOT_COMMAND_INVALID")
                require(all(0 < len(c["description"]) <= 256 for c in commands), "BOT_COMMAND_DESCRIPTION_INVALID")
                self.commands = commands
                return True
            case "answerCallbackQuery":
                return True
        raise Refusal(404, "Not Found")

    async def _get_updates(self, form, request):
        offset, wait = int(form.get("offset", 0)), int(form.get("timeout", 0))
        self._poller = request
        self._news.set()
        deadline = time.monotonic() + wait
        while request.transport:
            if self._silenced is request:
                await asyncio.Future()
            if self._poller is not request:
                raise Refusal(409, "Conflict: terminated by other getUpdates request")
            if self._cut:
                self._cut = False
                request.transport.close()
                break
            if wait:
                self.listening.set()
            self.unconfirmed = [update for update in self.unconfirmed if update["update_id"] >= offset]
            if self.unconfirmed or time.monotonic() >= deadline:
                return self.unconfirmed[:100]
            self._news.clear()
            with suppress(TimeoutError):  # aiohttp does not tell a handler that its client has gone.
                await asyncio.wait_for(self._news.wait(), 0.05)
        if self._poller is request:
            self.listening.clear()
        return []

    def _send_message(self, form):
        if fault := self.take_fault(is_card="parse_mode" in form):
            raise FAULTS[fault]
        chat, topic = form["chat_id"], form.get("message_thread_id", "")
        if chat in self.migrated:
            description = "Bad Request: group chat was upgraded to a supergroup chat"
            raise Refusal(400, description, migrate_to_chat_id=int(self.migrated[chat]))
        require(re.fullmatch(r"-?\d+", chat), "chat not found")
        require(topic != "1", "message thread not found")

        text, entities = form.get("text", ""), json.loads(form.get("entities", "[]"))
        require(len(text.encode()) <= 32768, "text is too long")
        if "parse_mode" in form:
            require(form["parse_mode"] == "HTML", "unsupported parse_mode")
            markup = Markup(text)
            text, entities = markup.text, markup.entities
        require(text.strip(), "message text is empty")
        require(units(text) <= 4096, "message is too long")
        require(all(e["offset"] + e["length"] <= units(text) for e in entities), "entity ends after the text")

        rows = json.loads(form.get("reply_markup", "{}")).get("inline_keyboard", [])
        keys = [key for row in rows for key in row]
        require(len(keys) <= 100 and all(len(row) <= 8 for row in rows), "reply markup is too long")
        require(all(0 < len(key["callback_data"].encode()) <= 64 for key in keys), "BUTTON_DATA_INVALID")

        message = self._envelope(chat, BOT) | {"text": text}
        if topic:
            message |= {"message_thread_id": int(topic), "is_topic_message": True}
        buttons = {key["text"]: key["callback_data"] for key in keys}
        raw = {"form": form, "message": message}
        self.sent.put_nowait(Sent(chat, text, buttons, pings(text, entities), topic, raw))
        return message
