"""A model on loopback that speaks four protocols, records what it is sent and answers from a script."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

# Each program's shell tool, and the argument that takes the command.
SHELL_TOOLS = {
    "Bash": "command",
    "exec_command": "cmd",
    "run_shell_command": "command",
    "terminal": "command",
    "exec": "command",
}


@dataclass(frozen=True)
class Shell:
    """A call of the shell tool that the request offers."""

    command: str


@dataclass(frozen=True)
class Call:
    """A call of a named tool. Codex's `apply_patch` takes a str in place of a dict."""

    name: str
    arguments: dict | str


class RecordingModel:
    def __init__(self):
        self.prompts = []  # All the text of each main request.
        self.requests = []  # The same requests, as they were sent.
        self._steps = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        """Clear the record, and answer the next main requests with a str, `Shell` or `Call` each, then with "Done."."""
        self._steps = list(steps)
        self.prompts.clear()
        self.requests.clear()

    def answer(self, request):
        # Side requests, such as naming the session, come without tools.
        tools = set(_tool_names(request.get("tools") or []))
        if not tools:
            return "Done."
        self.requests.append(request)
        self.prompts.append("\n".join(_strings({key: part for key, part in request.items() if key != "tools"})))
        step = self._steps.pop(0) if self._steps else "Done."
        if isinstance(step, Shell):
            name = next(name for name in SHELL_TOOLS if name in tools)
            return Call(name, {SHELL_TOOLS[name]: step.command})
        return step


def _tool_names(tools):
    for tool in tools:
        yield from _tool_names(tool.get("functionDeclarations", []))
        if name := tool.get("function", tool).get("name"):
            yield name


def _strings(value):
    if isinstance(value, str):
        # Some programs send a tool's arguments and result as JSON within a string, with their own escapes.
        with suppress(ValueError):
            if value.startswith("{") and "\\" in value:
                yield from _strings(json.loads(value))
                return
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _new_id(kind):
    return f"{kind}_{uuid4().hex[:24]}"


def _messages(step, request):
    """Anthropic Messages. Like the three below, it gives the whole answer and the events that stream it."""
    if isinstance(step, str):
        start, reason = {"type": "text", "text": ""}, "end_turn"
        block, delta = start | {"text": step}, {"type": "text_delta", "text": step}
    else:
        start, reason = {"type": "tool_use", "id": _new_id("toolu"), "name": step.name, "input": {}}, "tool_use"
        block = start | {"input": step.arguments}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": request["model"], "usage": usage}
    return message | {"content": [block], "stop_reason": reason}, [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step, _request):
    """OpenAI Responses."""
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": _new_id("call"), "name": step.name, "input": step.arguments}
    else:
        namespace, _, name = step.name.rpartition(".")
        item = {"type": "function_call", "call_id": _new_id("call"), "name": name}
        item |= {"arguments": json.dumps(step.arguments)} | ({"namespace": namespace} if namespace else {})
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    response = {"id": _new_id("resp"), "status": "completed", "output": [item], "usage": usage}
    return response, [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def _generate_content(step, _request):
    """Gemini."""
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step.name, "args": step.arguments}}
    whole = {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }
    return whole, [whole]


def _chat_completions(step, request):
    """OpenAI Chat Completions."""
    if isinstance(step, str):
        message, reason = {"role": "assistant", "content": step}, "stop"
    else:
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        message, reason = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    head = {"id": _new_id("chat"), "object": "chat.completion.chunk", "created": 0, "model": request["model"]}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    choice = {"index": 0, "finish_reason": reason}
    return head | {"object": "chat.completion", "choices": [choice | {"message": message}], "usage": usage}, [
        head | {"choices": [{"index": 0, "delta": message}]},
        head | {"choices": [choice | {"delta": {}}], "usage": usage},
    ]


PROTOCOLS = {
    "/messages": _messages,
    "/responses": _responses,
    ":generateContent": _generate_content,
    ":streamGenerateContent": _generate_content,
    "/chat/completions": _chat_completions,
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send("{}", status=404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        protocol = next((protocol for end, protocol in PROTOCOLS.items() if path.endswith(end)), None)
        if path.endswith(("/count_tokens", ":countTokens")):
            self._send('{"input_tokens": 100, "totalTokens": 100}')
        elif protocol is None:
            self._send("{}", status=404)
        else:
            whole, events = protocol(self.server.model.answer(request), request)
            if request.get("stream") or path.endswith(":streamGenerateContent"):
                end = "data: [DONE]\n\n" if protocol is _chat_completions else ""
                self._send("".join(map(_server_sent, events)) + end, "text/event-stream")
            else:
                self._send(json.dumps(whole))

    def _send(self, text, content_type="application/json", status=200):
        body = text.encode()
        with suppress(ConnectionError):  # A program may exit without waiting for a side request.
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
