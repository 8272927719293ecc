"""Discord's gateway: identify, heartbeat, and resume with a replay of what was missed."""

from aiohttp import web

MESSAGE_CONTENT = 1 << 15


class LoopbackGateway:
    def __init__(self, token, listening, opening_events):
        self._token = token
        self._listening = listening
        self._opening_events = opening_events
        self._socket = self._transport = None
        self._frames = []
        self.allows_message_content = True
        self.hears_content = False
        self.identifies = 0

    async def serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        async for frame in socket:
            op, data = frame.json()["op"], frame.json()["d"]
            if op == 1:
                await socket.send_json({"op": 11})
            elif data["token"] != self._token:
                await socket.close(code=4004)
            elif op == 2:
                await self._identify(request, socket, data["intents"])
            elif op == 6:
                await self.dispatch("RESUMED", {})
                await self._attach(request, socket, after=data["seq"])
        if self._socket is socket:
            self._detach()
        return socket

    async def dispatch(self, event, data):
        self._frames.append({"op": 0, "t": event, "s": len(self._frames) + 1, "d": data})
        if self._socket is not None:
            await self._socket.send_json(self._frames[-1])

    def cut(self):
        self._detach()
        self._transport.abort()

    def fall_silent(self):
        self._detach()
        self._transport.pause_reading()

    async def invalidate_session(self):
        await self._detach().send_json({"op": 9, "d": False})

    async def close(self, code):
        await self._detach().close(code=code)

    async def _identify(self, request, socket, intents):
        self.identifies += 1
        self.hears_content = bool(intents & MESSAGE_CONTENT)
        if self.hears_content and not self.allows_message_content:
            await socket.close(code=4014)
            return
        self._detach()
        self._frames = []
        for event, data in self._opening_events():
            await self.dispatch(event, data)
        await self._attach(request, socket, after=0)

    async def _attach(self, request, socket, after):
        for frame in self._frames[after:]:
            await socket.send_json(frame)
        self._socket, self._transport = socket, request.transport
        self._listening.set()

    def _detach(self):
        socket, self._socket = self._socket, None
        self._listening.clear()
        return socket
