"""Memory Bank and Google's token endpoint on loopback. Google's discovery document decides which requests are valid."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from itertools import count
from urllib.parse import parse_qsl, unquote, urlsplit

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

PARENT = "projects/acme/locations/us-central1/reasoningEngines/42"
SCOPE = {"user_id": "me"}
HANG = object()
_TYPES = {"string": str, "integer": int, "number": (int, float), "boolean": bool, "array": list, "object": dict}
_FORMATS = {"google-datetime": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", "int32": r"-?\d+"}


class Failure(Exception):
    def __init__(self, status, message="injected", retry_after=None):
        self.status, self.message, self.retry_after = status, message, retry_after


@cache
def discovery():
    return json.loads((files("googleapiclient") / "discovery_cache/documents/aiplatform.v1.json").read_bytes())


def _methods(resource):
    yield from resource.get("methods", {}).values()
    for inner in resource.get("resources", {}).values():
        yield from _methods(inner)


def _require(condition, message):
    if not condition:
        raise ValueError(message)


def check_value(value, schema, where, *, is_request=True):
    schema = discovery()["schemas"][schema["$ref"]] if "$ref" in schema else schema
    _require(isinstance(value, _TYPES.get(schema["type"], object)), f"{where} is no {schema['type']}")
    _require(value in schema.get("enum", [value]), f"{where} is not in its enum")
    _require(re.fullmatch(_FORMATS.get(schema.get("format"), "(?s).*"), str(value)), f"{where} is in another format")
    for item in value if schema["type"] == "array" else ():
        check_value(item, schema["items"], where, is_request=is_request)
    for key, item in value.items() if schema["type"] == "object" else ():
        inner = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
        _require(inner and not (is_request and inner.get("readOnly")), f"{where}.{key} cannot be sent")
        check_value(item, inner, f"{where}.{key}", is_request=is_request)


def check_request(verb, path, query, body):
    """The document's method that the request calls, and its resource's name. Raises ValueError if it is not valid."""
    locations = discovery()["resources"]["projects"]["resources"]["locations"]["resources"]
    for method in _methods({"resources": {kind: locations[kind] for kind in ("reasoningEngines", "memoryBanks")}}):
        before, name, after = re.split(r"\{\+(\w+)\}", method["path"], maxsplit=1)
        pattern = method["parameters"][name]["pattern"].strip("^$").replace("[^/]", "[^/:]")
        if method["httpMethod"] == verb and (found := re.fullmatch(f"/{before}({pattern}){after}", path)):
            break
    else:
        raise ValueError(f"no method is {verb} {path}")
    for key, value in query.items():
        parameter = method["parameters"].get(key, {})
        _require(parameter.get("location") == "query", f"{key} is no query parameter")
        check_value(int(value) if parameter["type"] == "integer" else value, parameter, key)
    _require((body is not None) == ("request" in method), "a body is missing, or not allowed")
    if body is not None:
        check_value(body, method["request"], "body")
        fields = discovery()["schemas"][method["request"]["$ref"]]["properties"]
        required = {key for key, one in fields.items() if one.get("description", "").startswith("Required.")}
        mask = set(query["updateMask"].split(",")) if "updateMask" in query else None
        _require(required <= body.keys() if mask is None else mask <= fields.keys() - required, "wrong fields")
    # The document gives this rule in words.
    _require(re.fullmatch(r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?", query.get("memoryId", "a")), "memoryId is not valid")
    return method, found[1]


@cache
def _private_key():
    # Short, because Google's library checks its primes each time it loads it.
    key, form = rsa.generate_private_key(65537, 1024), serialization.PrivateFormat.PKCS8
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


@dataclass(frozen=True)
class Call:
    method: str
    """`token`, `create`, `patch`, `delete`, `list`, `retrieve`, or `get` for an operation."""
    text: str
    at: datetime


class _Handler(BaseHTTPRequestHandler):
    def _answer(self):
        content, headers = self.rfile.read(int(self.headers.get("Content-Length", 0))), {}
        try:
            status, answer = 200, self.server.bank.answer(self.command, self.path, self.headers, content)
        except Failure as failure:
            status, answer = failure.status, {"error": {"code": failure.status, "message": failure.message}}
            headers = {"Retry-After": failure.retry_after} if failure.retry_after else {}
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = _answer

    def log_message(self, *_):
        pass


class LoopbackMemoryBank:
    """A call first takes the next of `faults[method]`: a `Failure`, `HANG`, a function to run, or None."""

    def __init__(self, clock=lambda: datetime.now(UTC), tls=None):
        self._clock, self._tls, self._ids, self._lock = clock, tls, count(1), threading.RLock()
        self._operations = {}
        self.memories = {}  # By name, which has the project's number, as Google's names do.
        self.faults = {}
        self.calls = []
        self.invalid = []
        self.tokens = []  # Those that are accepted.
        self.page_size = 100
        self.polls_needed = 0  # A write takes effect only when its operation has been asked about this often.
        self.closing = threading.Event()

    def __enter__(self):
        discovery()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.bank = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **others):
        return {"parent": PARENT, "scope": SCOPE, "api_base": self.url} | others

    def environment(self, key_file):
        """Writes a made-up service account's key, and gives the variables that keep google-auth on this server."""
        key = {"type": "service_account", "project_id": "acme", "client_email": "relay@acme.invalid"}
        key_file.write_text(json.dumps(key | {"private_key": _private_key(), "token_uri": f"{self.url}/token"}))
        return {"GOOGLE_APPLICATION_CREDENTIALS": str(key_file), "NO_GCE_CHECK": "true"}

    def add(self, fact, memory_id=None, scope=SCOPE, parent=PARENT, **fields):
        name = f"{_numbered(parent)}/memories/{memory_id or next(self._ids)}"
        self.memories[name] = {"name": name, "fact": fact, "scope": scope, "updateTime": self._now(), **fields}
        return self.memories[name]

    def facts(self, scope=SCOPE, parent=PARENT):
        with self._lock:
            return sorted(one["fact"] for one in self._within(_numbered(parent), scope))

    def made(self, *methods):
        return [call for call in self.calls if call.method in methods]

    def answer(self, verb, address, headers, content):
        path, query = unquote(urlsplit(address).path), dict(parse_qsl(urlsplit(address).query))
        if (verb, path) == ("POST", "/token"):
            self._begin("token", "")
            self.tokens.append(f"made-up-access-{next(self._ids)}")
            return {"access_token": self.tokens[-1], "expires_in": 3600}
        try:
            body = json.loads(content) if content else None
            method, name = check_request(verb, path, query, body)
        except ValueError as error:
            self.invalid.append(str(error))
            raise Failure(400, str(error)) from None
        action = method["id"].rpartition(".")[2]
        self._begin(action, f"{unquote(address)} {json.dumps(body, ensure_ascii=False)}")
        if (bearer := headers.get("Authorization", "")).removeprefix("Bearer ") not in self.tokens:
            raise Failure(401, f"Invalid credentials: {bearer}")
        with self._lock:
            answer = getattr(self, f"_{action}")(_numbered(name), query, body)
        check_value(answer, method["response"], "answer", is_request=False)
        return answer

    def _begin(self, method, text):
        self.calls.append(Call(method, text, self._clock()))
        fault = self.faults[method].pop(0) if self.faults.get(method) else None
        if fault is HANG:
            self.closing.wait()
            raise Failure(400)
        if isinstance(fault, Failure):
            raise fault
        if fault:
            fault()

    def _now(self):
        return f"{self._clock().astimezone(UTC):%Y-%m-%dT%H:%M:%S}.123456789Z"

    def _within(self, parent, scope):
        """Newest first."""
        inside = [one for name, one in self.memories.items() if name.startswith(f"{parent}/")]
        return [one for one in reversed(inside) if scope in (None, one["scope"])]

    def _list(self, parent, query, _):
        scope = json.loads(json.loads(query["filter"].removeprefix("scope="))) if "filter" in query else None
        start, every = int(query.get("pageToken", 0)), self._within(parent, scope)
        end = start + min(int(query.get("pageSize", 10)), self.page_size)
        page = {"memories": every[start:end], "nextPageToken": str(end) if every[end:] else ""}
        return {key: value for key, value in page.items() if value}

    def _retrieve(self, parent, _, body):
        search = body["similaritySearchParams"]
        words = set(search["searchQuery"].lower().split())
        found = [
            {"memory": one, "distance": 1 / (1 + len(words.intersection(one["fact"].lower().split())))}
            for one in self._within(parent, body["scope"])
        ]
        nearest = sorted(found, key=lambda one: one["distance"])[: min(search.get("topK", 3), 100)]
        return {"retrievedMemories": nearest} if nearest else {}

    def _create(self, parent, query, body):
        if (name := f"{parent}/memories/{query['memoryId']}") in self.memories:
            raise Failure(409, "Memory already exists.")
        return self._start(name, lambda: self.add(memory_id=query["memoryId"], parent=parent, **body))

    def _patch(self, name, query, body):
        memory = self._existing(name)
        return self._start(name, lambda: memory.update({key: body[key] for key in query["updateMask"].split(",")}))

    def _delete(self, name, *_):
        self._existing(name)
        return self._start(name, lambda: self.memories.pop(name, None))

    def _existing(self, name):
        if name not in self.memories:
            raise Failure(404, "Memory not found.")
        return self.memories[name]

    def _start(self, memory, effect):
        """A `Failure` in `faults["operation"]` ends the operation with that gRPC code."""
        name = f"{memory}/operations/{next(self._ids)}"
        failure = self.faults["operation"].pop(0) if self.faults.get("operation") else None
        self._operations[name] = count(), effect, failure
        return self._get(name)

    def _get(self, name, *_):
        if name not in self._operations:
            raise Failure(404, "Operation not found.")
        polls, effect, failure = self._operations[name]
        if next(polls) < self.polls_needed:
            return {"name": name}
        if failure:
            return {"name": name, "done": True, "error": {"code": failure.status, "message": failure.message}}
        effect()
        del self._operations[name]
        return {"name": name, "done": True, "response": {}}


def _numbered(name):
    return name.replace("projects/acme/", "projects/1234/")
