"""A connection to the gateway like its web chat's. It sees a reply grow, and a call costs no new process."""

import json
import threading
import uuid
from concurrent.futures import Future
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.openclaw.gateway import PATIENCE_SECONDS
from tests.openclaw.model import text_of

CLIENT = {"id": "gateway-client", "version": "1", "platform": "linux", "mode": "backend"}


class WebChat:
    def __init__(self, gateway):
        self._gateway = gateway
        self._answers = {}
        self._chat_events = []

    def __enter__(self):
        url = f"ws://127.0.0.1:{self._gateway.port}"
        self._socket = connect(url, proxy=None, max_size=None, open_timeout=PATIENCE_SECONDS, ping_interval=None)
        self._socket.recv(PATIENCE_SECONDS)  # A challenge, which a client on loopback need not sign.
        threading.Thread(target=self._listen, daemon=True).start()
        auth = {"token": self._gateway.openclaw.config().get("gateway", "auth", "token")}
        rights = {"role": "operator", "scopes": ["operator.admin"]}
        self.call("connect", minProtocol=4, maxProtocol=4, client=CLIENT, auth=auth, **rights)
        return self

    def __exit__(self, *_):
        self._socket.close()

    def call(self, method, **parameters):
        answer = self._answers[key := uuid.uuid4().hex] = Future()
        self._socket.send(json.dumps({"type": "req", "id": key, "method": method, "params": parameters}))
        frame = answer.result(PATIENCE_SECONDS)
        assert frame["ok"], frame
        return frame["payload"]

    def say(self, text, agent="main"):
        """Say it in a new session, and return the run's id."""
        key = uuid.uuid4().hex
        return self.call("chat.send", sessionKey=f"agent:{agent}:{key}", message=text, idempotencyKey=key)["runId"]

    def shown(self, run, state):
        """The reply as it stood at each "delta", or at "final"."""
        events = (one for one in self._chat_events if (one["runId"], one["state"]) == (run, state))
        return [text_of(one.get("message", {}).get("content")) for one in events]

    def answer(self, run):
        self._gateway.wait_until(lambda: self.shown(run, "final"))
        return self.shown(run, "final")[0]

    def _listen(self):
        with suppress(ConnectionClosed):
            for frame in map(json.loads, self._socket):
                if frame.get("event") == "chat":
                    self._chat_events.append(frame["payload"])
                elif answer := self._answers.pop(frame.get("id"), None):
                    answer.set_result(frame)
