"""An OpenAI-compatible server on loopback that answers from a script."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Raw:
    """A whole HTTP response, for answers that are no chat completion."""

    status: int
    body: str
    headers: tuple = (("Content-Type", "application/json"),)


HANG, TRICKLE, FLOOD = object(), object(), object()
HTML = Raw(200, "<html><body>Sign in to use this network</body></html>", (("Content-Type", "text/html"),))
ERROR_500 = Raw(500, '{"error": {"message": "out of memory"}}')


def refusal(reason, status=400):
    return Raw(status, json.dumps({"error": {"code": "invalid_parameter_error", "param": None, "message": reason}}))


def completion(content, finish_reason="stop", **more):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content}}
    return Raw(200, json.dumps({"id": "1", "object": "chat.completion", "choices": [choice], **more}))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        stub = self.server.stub
        stub.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        stub.headers.append({name.lower(): value for name, value in self.headers.items()})
        answer = stub.answers.pop(0) if stub.answers else ERROR_500
        if callable(answer):
            answer = answer(stub.requests[-1])
        if not (isinstance(answer, Raw) or self.path.endswith("/v1/chat/completions")):
            answer = Raw(404, "{}")
        if isinstance(answer, dict):
            answer = json.dumps(answer, ensure_ascii=False)
        if isinstance(answer, str):
            answer = completion(answer)
        with suppress(ConnectionError):
            if answer is HANG:
                stub.closing.wait()
            elif answer is TRICKLE:
                self._send_for_ever(b" ", pause=0.02)
            elif answer is FLOOD:
                self._send_for_ever(b" " * 65536, pause=0.001)
            else:
                self._send(answer)

    def _send(self, raw):
        self.send_response(raw.status)
        for name, value in raw.headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(raw.body.encode())

    def _send_for_ever(self, chunk, pause):
        self._send(Raw(200, ""))
        while not self.server.stub.closing.wait(pause):
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass


class ModelStub:
    """Each request takes the next of `answers`: a dict as JSON content, a str as it is, a `Raw`, or a constant above.

    A function is called with the request, to give one of those. When they run out it answers 500.
    """

    def __init__(self, *answers, tls=None):
        self._tls = tls
        self.answers = list(answers)
        self.requests = []
        self.headers = []
        self.closing = threading.Event()

    def sent(self):
        """The data of each request."""
        return [json.loads(request["messages"][1]["content"]) for request in self.requests]

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stub = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
