"""An OpenAI-compatible /audio/transcriptions on loopback, which answers from a script."""

import asyncio

from aiohttp import web

from tests.platforms.base import LoopbackServer

KEY = "key-of-the-transcription-server"


class LoopbackTranscription(LoopbackServer):
    """Each request takes the next of `answers`: a transcript, or a whole response."""

    def __init__(self):
        super().__init__()
        self.answers = []
        self.heard = []  # Each request's model and audio.
        self.open = asyncio.Event()  # While it is clear, no request gets its answer.
        self.open.set()
        self.app.router.add_post("/v1/audio/transcriptions", self._transcribe)

    @property
    def settings(self):
        return {"base_url": f"{self.url}/v1", "name": "whisper", "api_key": KEY}

    async def _transcribe(self, request):
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return web.json_response({"error": {"message": f"bad {request.headers.get('Authorization')}"}}, status=401)
        form = await request.post()
        with form["file"].file as audio:
            self.heard.append((form["model"], audio.read()))
        await self.open.wait()
        if not request.transport:
            return web.Response()
        answer = self.answers.pop(0)
        return web.json_response({"text": answer}) if isinstance(answer, str) else answer
