"""Our plugin's route to an agent's session, on loopback. It keeps histories in the shapes that OpenClaw gives."""

import json
import shutil
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from relay.agents.openclaw.plugin import AGENT_ROUTE
from sayonce.doctor.gateway import PLUGIN_SOURCE


class SessionGateway:
    """Every start is a new turn whatever its key, as after a restart. A turn runs until `finish`."""

    def __init__(self, house):
        self.turns = []
        self.messages, self.info = defaultdict(list), defaultdict(dict)
        self.is_starting = False
        self.on_start = "accept"  # Or "hang up" after taking the turn, or "drop" it and hang up.
        self.page = 200
        self._house = house
        shutil.copytree(PLUGIN_SOURCE, house.openclaw / "extensions" / "sayonce")
        (house.openclaw / "sayonce").mkdir()
        (house.openclaw / "sayonce" / "secret").write_text("loopback")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Route)
        self._server.gateway = self
        self.port = self._server.server_port

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def configure(self, **settings):
        config = self._house.openclaw / "openclaw.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | settings))

    def finish(self, text=None, status="done", stop="stop", turn=-1, **info):
        key = self.turns[turn]["sessionKey"]
        if text is not None:
            self.add(key, "assistant", text, stopReason=stop)
        self.info[key] = {"hasActiveRun": False, "status": status, **info}

    def add(self, key, role, text, **more):
        at = round(self._house.now.timestamp() * 1000) + 1
        self.messages[key].append({"role": role, "content": text, "timestamp": at, **more})

    def answer(self, request):
        key = request["sessionKey"]
        if "message" not in request:
            history = self.messages[key]
            return {
                "messages": history[-self.page :],
                "hasMore": len(history) > self.page,
                "sessionInfo": self.info[key],
            }
        if self.on_start != "drop":
            self.turns.append(request)
            self.add(key, "user", request["message"])
            self.info[key] = {"hasActiveRun": True, "status": "running"}
        return {} if self.on_start == "accept" else None


class _Route(BaseHTTPRequestHandler):
    def do_POST(self):
        gateway = self.server.gateway
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if gateway.is_starting:
            self.send_error(503)
            return
        answer = gateway.answer(request["session"]) if self.path == AGENT_ROUTE else {"distrusted": []}
        if answer is not None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"plugin": "sayonce", **answer}).encode())

    def log_message(self, *_):
        pass
