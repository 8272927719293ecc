"""Feishu's REST API and long connection, on loopback."""

import asyncio
import json
import time
from uuid import uuid4

from aiohttp import WSMsgType, web
from lark_oapi.ws.pb.pbbp2_pb2 import Frame

from tests.platforms.base import PATIENCE, LoopbackPlatform, Sent
from tests.platforms.feishu_rendering import Refused, render

FAULTS = {"rate_limit": (429, 99991400), "kicked": (400, 230002), "bad_card": (400, 230099)}
SCOPES = (
    *("im:message:send_as_bot", "im:message.p2p_msg:readonly", "im:message.group_at_msg:readonly"),
    *("im:message.group_msg", "im:message:readonly", "im:chat:readonly"),
)


def new_id(prefix):
    return f"{prefix}_{uuid4().hex}"


class LoopbackFeishu(LoopbackPlatform):
    """Besides the shared names, `send_faults` takes (HTTP status, Feishu code) pairs."""

    name = "feishu"
    owner, colleague, stranger = "ou_owner", "ou_colleague", "ou_stranger"
    group = "oc_group"
    bot, bot_name = "ou_bot", "sayonce"
    secret, ticket = "loopback-app-secret", "loopback-socket-ticket"

    def __init__(self):
        super().__init__()
        self.app_id = new_id("cli")  # The SDK caches tokens by app id for the whole process.
        self.tokens = set()
        self.scopes = set(SCOPES)  # Those granted. Only the scope list and a chat's details heed them.
        self.in_group = True
        self.group_name = ""
        self.calls = []  # Those that count against the monthly quota.
        self.quota_spent = False
        self.history = {}
        self.acks = {}  # By message id: a future for the code of its latest acknowledgement.
        self.pinged = asyncio.Event()
        self.lookups_open = asyncio.Event()
        self.lookups_open.set()
        self.discovery_code = 0
        self.handshake_refusal = None
        self._events, self._waiting, self._by_uuid = {}, {}, {}
        self._socket = self._transport = None
        self.app.middlewares.append(self._gateway)
        self.app.add_routes(
            [
                web.post("/callback/ws/endpoint", self._discover),
                web.get("/ws", self._connect),
                web.post("/open-apis/auth/v3/tenant_access_token/internal", self._issue_token),
                web.get("/open-apis/bot/v3/info", self._bot_info),
                web.get("/open-apis/im/v1/messages", self._list_messages),
                web.post("/open-apis/im/v1/messages", self._send),
                web.post("/open-apis/im/v1/messages/{id}/reply", self._send),
                web.get("/open-apis/im/v1/messages/{id}", self._get_message),
                web.get("/open-apis/im/v1/messages/{id}/resources/{recording}", self._get_resource),
                web.get("/open-apis/im/v1/chats/{id}", self._get_chat),
                web.get("/open-apis/im/v1/chats/{id}/members/is_in_chat", self._is_in_chat),
                web.get("/open-apis/application/v6/scopes", self._list_scopes),
            ]
        )

    def credentials(self, valid=True):
        return {"app_id": self.app_id, "app_secret": self.secret if valid else "wrong-secret", "api_base": self.url}

    def private_chat(self, sender):
        return f"oc_with_{sender}"

    async def say(self, text, *, sender=None, in_group=False, mention=False, quoting=None, forwarded=False):
        chat = self.group if in_group else self.private_chat(sender or self.owner)
        how = {"sender": sender, "in_group": in_group}
        if quoting is not None:
            how["parent_id"] = how["root_id"] = self.store(chat, "text", {"text": quoting}, "cli_other_bot")
        if forwarded:
            inside = self.store("oc_elsewhere", "text", {"text": text}, self.stranger)
            return await self.deliver("merge_forward", "Merged and Forwarded Message", inside=[inside], **how)
        if mention:
            text, how["mentions"] = f"@_user_1 {text}", {self.bot: self.bot_name}
        return await self.deliver("text", {"text": text}, **how)

    async def speak(self, audio, *, seconds=3, sender=None, in_group=False, replying_to=None, forwarded=False):
        audio = {"file_key": self.keep_recording(audio), "duration": seconds * 1000}
        how = {"sender": sender, "in_group": in_group}
        if replying_to:
            how["parent_id"] = how["root_id"] = replying_to.raw["message_id"]
        if forwarded:
            inside = self.store("oc_elsewhere", "audio", audio, self.stranger)
            return await self.deliver("merge_forward", "Merged and Forwarded Message", inside=[inside], **how)
        return await self.deliver("audio", audio, **how)

    def store(self, chat, kind, content, sender, **more):
        message_id = new_id("om")
        self.history[message_id] = {
            "message_id": message_id,
            "chat_id": chat,
            "msg_type": kind,
            "create_time": str(time.time_ns() // 10**6),
            "body": {"content": content if isinstance(content, str) else json.dumps(content)},
            "sender": {"id": sender, "sender_type": "app" if sender.startswith("cli_") else "user"},
            **more,
        }
        return message_id

    async def deliver(self, kind, content, *, sender=None, in_group=False, mentions=None, inside=(), parts=1, **more):
        """`mentions` maps open ids to names, in the order of their placeholders. `more` goes into the message."""
        sender = sender or self.owner
        chat = self.group if in_group else self.private_chat(sender)
        message_id = self.store(chat, kind, content, sender, inside=inside)
        stored = self.history[message_id]
        stored["topic"] = more.get("root_id", message_id) if "thread_id" in more else ""
        message = {
            "message_id": message_id,
            "chat_id": chat,
            "chat_type": "group" if in_group else "p2p",
            "message_type": kind,
            "create_time": stored["create_time"],
            "content": stored["body"]["content"],
        }
        if mentions:
            message["mentions"] = [
                {"key": f"@_user_{number}", "id": {"open_id": open_id}, "name": name}
                for number, (open_id, name) in enumerate(mentions.items(), 1)
            ]
        origin = {"sender_id": {"open_id": sender}, "sender_type": stored["sender"]["sender_type"]}
        self._events[message_id] = {"sender": origin, "message": message | more}
        stored |= more | {"mentions": [one | {"id": one["id"]["open_id"]} for one in message.get("mentions", ())]}
        if not self._unheard:
            await self.redeliver(message_id, parts)
        return message_id

    async def redeliver(self, message_id, parts=1):
        self.acks[message_id] = await self.push("im.message.receive_v1", self._events[message_id], parts=parts)

    async def press(self, sent, label, *, sender=None, frame_type="event"):
        event = {
            "operator": {"open_id": sender or self.owner},
            "action": {"tag": "button", "value": sent.buttons[label]},
            "context": {"open_message_id": sent.raw["message_id"], "open_chat_id": sent.chat},
        }
        await self.push("card.action.trigger", event, frame_type=frame_type)

    async def push(self, event_type, event, *, parts=1, frame_type="event"):
        """Send an event, last part first, and return a future for its acknowledgement's code."""
        await self.until_listening()
        header = {"event_id": uuid4().hex, "event_type": event_type}
        payload = json.dumps({"schema": "2.0", "header": header, "event": event}).encode()
        frame_id, size = uuid4().hex, -(-len(payload) // parts)
        ack = self._waiting[frame_id] = asyncio.get_running_loop().create_future()
        for part in reversed(range(parts)):
            frame = Frame(SeqID=1, LogID=1, service=7, method=1, payload=payload[part * size : (part + 1) * size])
            headers = {"type": frame_type, "message_id": frame_id, "trace_id": frame_id, "sum": parts, "seq": part}
            for key, value in headers.items():
                frame.headers.add(key=key, value=str(value))
            await self.push_bytes(frame.SerializeToString())
        return ack

    async def push_bytes(self, data):
        await self._socket.send_bytes(data)

    async def ack(self, message_id):
        return await asyncio.wait_for(self.acks[message_id], PATIENCE)

    async def drop_connection(self):
        self.listening.clear()
        self._socket = None
        self._transport.close()

    async def fall_silent(self):
        self.listening.clear()
        self._socket = None
        self._transport.pause_reading()

    @web.middleware
    async def _gateway(self, request, handler):
        try:
            if request.path.startswith(("/open-apis/im/", "/open-apis/bot/", "/open-apis/application/")):
                if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens or self.revoked:
                    raise Refused(99991663)
                if self.quota_spent:
                    raise Refused(99991403, 429)
                self.calls.append(f"{request.method} {request.path}")
            return await handler(request)
        except Refused as refused:
            headers = {"x-ogw-ratelimit-reset": "0.2"} if refused.code == 99991400 else {}
            return web.json_response({"code": refused.code, "msg": "refused"}, status=refused.status, headers=headers)

    async def _discover(self, request):
        if await request.json() != {"AppID": self.app_id, "AppSecret": self.secret} or self.revoked:
            raise Refused(1000040345, 200)
        if self.discovery_code:
            raise Refused(self.discovery_code, 200)
        url = f"{self.url.replace('http', 'ws')}/ws?device_id=d&service_id=7&ticket={self.ticket}"
        config = {"ReconnectCount": -1, "ReconnectInterval": 1, "ReconnectNonce": 0, "PingInterval": 60}
        return web.json_response({"code": 0, "data": {"URL": url, "ClientConfig": config}})

    async def _connect(self, request):
        if self.handshake_refusal or request.query.get("ticket") != self.ticket:
            return web.Response(status=403, headers=self.handshake_refusal)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self._socket, self._transport = socket, request.transport
        self.listening.set()
        try:
            async for received in socket:
                if received.type == WSMsgType.BINARY:
                    self._take(Frame.FromString(received.data))
        finally:
            if self._socket is socket:
                self.listening.clear()
        return socket

    def _take(self, frame):
        headers = {header.key: header.value for header in frame.headers}
        if frame.method == 1:
            self._waiting.pop(headers["message_id"]).set_result(json.loads(frame.payload)["code"])
        elif headers["type"] == "ping" and frame.service == 7:
            self.pinged.set()

    async def _issue_token(self, request):
        if json.loads(await request.read()) != {"app_id": self.app_id, "app_secret": self.secret} or self.revoked:
            raise Refused(10014, 200)
        self.tokens.add(token := f"t-{uuid4().hex}")
        return web.json_response({"code": 0, "tenant_access_token": token, "expire": 7200})

    async def _bot_info(self, _):
        return web.json_response({"code": 0, "bot": {"open_id": self.bot, "app_name": self.bot_name}})

    async def _get_message(self, request):
        await self.lookups_open.wait()
        message = self._stored(request)
        items = [message, *(self.history[inner] for inner in message.get("inside", ()))]
        if message["msg_type"] == "interactive" and request.query.get("card_msg_content_type") != "user_card_content":
            items = [message | {"body": {"content": '{"elements":[[{"tag":"text","text":"Please upgrade"}]]}'}}]
        return web.json_response({"code": 0, "data": {"items": items}})

    async def _get_resource(self, request):
        if request.query.get("type") != "file" or self._stored(request)["msg_type"] != "audio":
            raise Refused(234001)
        return await self.serve_recording(request)

    async def _list_messages(self, request):
        if self.history_faults and (fault := self.history_faults.pop(0)):
            return self._refuse(fault)
        query = request.query
        container, size, start = query["container_id"], int(query["page_size"]), int(query.get("page_token", 0))
        if size > 50:
            raise Refused(230001)
        if query["container_id_type"] == "thread":  # It takes no start time.
            items = [one for one in self.history.values() if one.get("thread_id") == container]
        else:
            earliest = int(query.get("start_time", 0)) * 1000
            items = [
                one
                for one in self.history.values()
                if one["chat_id"] == container
                and int(one["create_time"]) >= earliest
                and one.get("topic", "") in ("", one["message_id"])
            ]
        items.sort(key=lambda one: int(one["create_time"]))
        items = items[::-1] if query.get("sort_type") == "ByCreateTimeDesc" else items
        page = {"items": items[start : start + size], "has_more": start + size < len(items)}
        return web.json_response({"code": 0, "data": page | {"page_token": str(start + size)}})

    def _refuse(self, fault):
        if fault == "server_error":
            return web.Response(status=503, text="<h1>Service Unavailable</h1>", content_type="text/html")
        status, code = FAULTS.get(fault, fault)
        raise Refused(code, status)

    async def _get_chat(self, request):
        await self.lookups_open.wait()
        if self.scopes.isdisjoint(("im:chat:readonly", "im:chat", "im:chat:read")):
            raise Refused(99991672)
        is_group = request.match_info["id"] == self.group
        chat = {"chat_mode": "group", "name": self.group_name} if is_group else {"chat_mode": "p2p"}
        return web.json_response({"code": 0, "data": chat})

    async def _is_in_chat(self, request):
        chat = request.match_info["id"]
        if not chat.startswith("oc_"):
            raise Refused(232006)
        return web.json_response({"code": 0, "data": {"is_in_chat": chat == self.group and self.in_group}})

    async def _list_scopes(self, _):
        scopes = [
            {"scope_name": name, "scope_type": "tenant", "grant_status": 1 if name in self.scopes else 2}
            for name in {*SCOPES, *self.scopes}
        ]
        return web.json_response({"code": 0, "data": {"scopes": scopes}})

    def _stored(self, request):
        if request.match_info["id"] not in self.history:
            raise Refused(230011)
        return self.history[request.match_info["id"]]

    async def _send(self, request):
        body = await request.json()
        if fault := self.take_fault(is_card=body["msg_type"] == "interactive"):
            return self._refuse(fault)
        chat, topic = self._destination(request, body)
        text, buttons, pings = render(body, len(await request.read()))
        if not (message_id := self._by_uuid.get(body.get("uuid"))):
            message_id = self.store(chat, body["msg_type"], body["content"], self.app_id, topic=topic)
            self._by_uuid[body.get("uuid") or message_id] = message_id
            raw = body | {"message_id": message_id, "reply_to": request.match_info.get("id")}
            self.sent.put_nowait(Sent(chat, text, buttons, pings, topic, raw))
        return web.json_response({"code": 0, "data": {"message_id": message_id}})

    def _destination(self, request, body):
        if "id" in request.match_info:
            target = self._stored(request)
            new_topic = target["message_id"] if body.get("reply_in_thread") else ""
            return target["chat_id"], target.get("topic") or new_topic
        kind, receiver = request.query["receive_id_type"], body["receive_id"]
        if not receiver.startswith({"chat_id": "oc_", "open_id": "ou_"}[kind]):
            raise Refused(230034)
        return (self.private_chat(receiver) if kind == "open_id" else receiver), ""
