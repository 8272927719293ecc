"""A model on loopback that records what OpenClaw sends it and calls tools or gives set answers when told to."""

import json
import threading
from collections.abc import Generator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 1000, "completion_tokens": 200, "total_tokens": 1200}


class RecordingModel:
    def __init__(self):
        self._prompts = []
        self._scripts = {}
        self._answers = {}
        self.bare_requests = []  # Those without tools, as OpenClaw sent them.
        self.thinking = threading.Lock()  # While a test holds it, no run gets its answer.
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def start(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def script(self, tag, steps):
        """Answer the run whose message holds `tag` with these steps, one a request.

        A (tool, arguments) pair is a call, and a str is a reply. So is a generator, which is streamed as it yields.
        """
        self._scripts[tag] = iter(steps)

    def answer_bare(self, words, *answers):
        """Answer the requests without tools that hold `words`, in turn; the last answer is then repeated.

        A dict goes as JSON, a str as it is, and an int as that HTTP status. A function is called with the request's
        text, to give one of those. Where several calls match, the latest wins.
        """
        self._answers = {words: list(answers)} | {key: one for key, one in self._answers.items() if key != words}

    def prompt(self, tag):
        """All the text of the first request of the run whose message holds `tag`."""
        found = self.prompts(tag)
        assert found, "the run never reached the model"
        return found[0]

    def prompts(self, tag):
        return [text for text, has_tools in self._prompts if tag in text and has_tools]

    def answer(self, request):
        text = "\n".join(text_of(message.get("content")) for message in request["messages"])
        # Side requests, such as naming the session, come without tools.
        has_tools = bool(request.get("tools"))
        with self.thinking:
            self._prompts.append((text, has_tools))
        if not has_tools:
            self.bare_requests.append(request)
            if answers := next((answers for words, answers in self._answers.items() if words in text), None):
                answer = answers.pop(0) if answers[1:] else answers[0]
                answer = answer(text) if callable(answer) else answer
                content = json.dumps(answer, ensure_ascii=False) if isinstance(answer, dict) else answer
                return (
                    (None, answer) if isinstance(answer, int) else ({"role": "assistant", "content": content}, "stop")
                )
        for tag, steps in list(self._scripts.items()):
            if has_tools and tag in text and (step := next(steps, None)):
                if not isinstance(step, tuple):
                    return {"role": "assistant", "content": step}, "stop"
                function = {"name": step[0], "arguments": json.dumps(step[1])}
                tool_call = {"index": 0, "id": f"call{len(self._prompts)}", "type": "function", "function": function}
                return {"role": "assistant", "tool_calls": [tool_call]}, "tool_calls"
        return {"role": "assistant", "content": "Done."}, "stop"


def text_of(content):
    return "\n".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send("application/json", '{"data": []}')

    def do_POST(self):
        delta, reason = self.server.model.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if delta is None:
            self._send("application/json", '{"error": {"message": "scripted failure"}}', status=reason)
            return
        self._send("text/event-stream", "")
        is_streamed = isinstance(delta.get("content"), Generator)
        for piece in (delta | {"content": text} for text in delta["content"]) if is_streamed else [delta]:
            self._send_chunk(choices=[{"index": 0, "delta": piece}])
        self._send_chunk(choices=[{"index": 0, "delta": {}, "finish_reason": reason}])
        self._send_chunk(choices=[], usage=USAGE)
        self.wfile.write(b"data: [DONE]\n\n")

    def _send_chunk(self, **chunk):
        self.wfile.write(f"data: {json.dumps({'id': 'c', 'object': 'chat.completion.chunk', **chunk})}\n\n".encode())

    def _send(self, content_type, body, status=200):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
