"""Telegram's Bot API on loopback, as far as OpenClaw's own bot uses it. It outlives any one test's event loop."""

import itertools
import json
import queue
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.openclaw.gateway import PATIENCE_SECONDS
from tests.platforms.telegram import OTHER_BOT, LoopbackTelegram, Markup, pings

OWNER, COLLEAGUE, STRANGER = LoopbackTelegram.owner, LoopbackTelegram.colleague, LoopbackTelegram.stranger
GROUP = LoopbackTelegram.group


class AgentsTelegram:
    def __init__(self):
        self.polled = threading.Event()
        self._sent = queue.Queue()
        self.recording = b""
        self._updates = []
        self._ids = itertools.count(9000)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.telegram = self
        self.channel = {
            "enabled": True,
            "botToken": f"{OTHER_BOT['id']}:loopback-Secret_ForTestsOnly",
            "apiRoot": f"http://127.0.0.1:{self._server.server_port}",
            "dmPolicy": "open",
            "allowFrom": ["*"],
            "groupPolicy": "open",
            "groups": {"*": {"requireMention": False}},
            "streaming": {"mode": "off"},
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def say(self, text, sender=OWNER, in_group=False, quoting=None):
        message = self._message(GROUP if in_group else sender, text)
        message["from"] = {"id": int(sender), "is_bot": False, "first_name": "User"}
        if quoting:
            message["reply_to_message"] = self._message(message["chat"]["id"], quoting) | {"from": OTHER_BOT}
        if text.startswith("/"):
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}]
        self._updates.append({"update_id": next(self._ids), "message": message})

    def speak(self, audio, caption):
        self.recording = audio
        message = self._message(OWNER, "") | {"from": {"id": int(OWNER), "is_bot": False, "first_name": "User"}}
        del message["text"]
        message["caption"] = caption
        message["voice"] = {"file_id": "v", "file_unique_id": "v", "duration": 3, "mime_type": "audio/ogg"}
        self._updates.append({"update_id": next(self._ids), "message": message})

    def next_sent(self):
        """The chat, the text as a reader sees it, and whether it pings anyone."""
        return self._sent.get(timeout=PATIENCE_SECONDS)

    def next_with(self, words):
        """The text of the next message that holds `words`. Those before it are dropped."""
        while words not in (text := self.next_sent()[1]):
            pass
        return text

    def is_silent(self):
        return self._sent.empty()

    def ask(self, text, **how):
        self.say(text, **how)
        return self.next_sent()[1]

    def answer(self, method, request):
        if method == "getMe":
            return OTHER_BOT | {"can_read_all_group_messages": True}
        if method == "getWebhookInfo":
            return {"url": "", "pending_update_count": 0}
        if method == "getUpdates":
            self.polled.set()
            time.sleep(0.2)
            return [update for update in self._updates if update["update_id"] >= request.get("offset", 0)]
        if method == "getFile":
            return {"file_id": "v", "file_unique_id": "v", "file_path": "voice/v.oga"}
        if method == "getChat":
            return self._message(request["chat_id"], "")["chat"]
        if method == "sendMessage":
            shown = Markup(request["text"])
            self._sent.put((str(request["chat_id"]), shown.text, pings(shown.text, shown.entities)))
            return self._message(request["chat_id"], shown.text) | {"from": OTHER_BOT}
        return True

    def _message(self, chat_id, text):
        kind = {"type": "private"} if int(chat_id) > 0 else {"type": "supergroup", "title": "Team"}
        chat = {"id": int(chat_id), **kind}
        return {"message_id": next(self._ids), "date": int(time.time()), "chat": chat, "text": text}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        result = self.server.telegram.answer(self.path.partition("?")[0].rpartition("/")[2], request)
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"ok": True, "result": result}).encode())

    def do_GET(self):
        if not self.path.startswith("/file/"):
            self.do_POST()
            return
        self.send_response(200)
        self.send_header("Content-Type", "audio/ogg")
        self.end_headers()
        self.wfile.write(self.server.telegram.recording)

    def log_message(self, *_):
        pass
