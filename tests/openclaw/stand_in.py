"""An `openclaw` program that serves a chosen run history and chosen conversations, and a gateway that lends models.

with StandIn(tmp_path / "stand-in") as stand_in:
    stand_in.install(monkeypatch)
    stand_in.serve([entry("ops", "digest", started, error="disk full")])
    stand_in.converse("pm", owner_says("Quote per camera.", at), agent_says("I will.", at))
"""

import json
import os
import shutil
import threading
import uuid
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import MODEL_ROUTE
from sayonce.doctor.gateway import PLUGIN_SOURCE

TIMED_OUT = "cron: job execution timed out"

# Tests start it thousands of times, and Python is slow to start, so it only carries arguments and answers.
_PROGRAM = """#!{bash}
exec 3<>/dev/tcp/127.0.0.1/{port} || exit
printf '%s\\0' {number} "$@" $'\\4' >&3
read -r status stream <&3
exec >&"$stream"
IFS= read -r -d '' -n 2000 start <&3; is_whole=$?  # Most answers are too short to be worth starting cat.
printf %s "$start"
((is_whole)) || {cat} <&3
exit "$status"
"""
_END_OF_ARGUMENTS = b"\0\4\0"
_STDOUT, _STDERR = 1, 2


def entry(agent, job, started, seconds=5, error=None, delivery_error=None, **fields):
    """A run as OpenClaw records it. `error=TIMED_OUT` makes a time-out and `status="skipped"` a skipped run."""
    run = {
        "ts": round((started + timedelta(seconds=seconds)).timestamp() * 1000),
        "jobId": f"{agent}-{job}",
        "jobName": job,
        "action": "finished",
        "status": "error" if error else "ok",
        "completionStatus": "failed" if error or delivery_error else "succeeded",
        "error": error,
        "runAtMs": round(started.timestamp() * 1000),
        "durationMs": round(seconds * 1000),
        "deliveryStatus": "not-delivered" if delivery_error else "not-requested",
        "deliveryError": delivery_error,
        "sessionKey": f"agent:{agent}:cron:{agent}-{job}",
    }
    return {key: value for key, value in (run | fields).items() if value is not None}


def spent(tokens, dollars=0, unpriced_calls=0):
    """An agent's usage as OpenClaw reports it."""
    return {"totalTokens": tokens, "totalCost": dollars, "missingCostEntries": unpriced_calls}


def _message(role, content, at, about=(), **fields):
    about = {"id": uuid.uuid4().hex, **dict(about)}
    return {"role": role, "content": content, "timestamp": round(at.timestamp() * 1000), "__openclaw": about, **fields}


def owner_says(text, at, channel="feishu", **about):
    sender = {"senderIsOwner": True, "senderId": "owner", "transport": {"channel": channel}}
    return _message("user", text, at, sender | about)


def stranger_says(text, at, channel="feishu", sender="stranger"):
    return owner_says(text, at, channel, senderIsOwner=False, senderId=sender)


def agent_says(text, at, **about):
    return _message("assistant", [{"type": "text", "text": text}], at, about)


def agent_uses(tool, arguments, result, at):
    """Two messages: the call and its result."""
    call = {"type": "toolCall", "id": "call1", "name": tool, "arguments": arguments}
    output = [{"type": "text", "text": result}]
    return _message("assistant", [call], at), _message("toolResult", output, at, toolName=tool, toolCallId="call1")


def job_asks(text, at):
    """OpenClaw shows a job's prompt under the agent's role."""
    return _message("assistant", text, at, provenance={"kind": "internal_system", "sourceTool": "cron"})


class _Refused(Exception):
    """The program prints this to standard error, and exits with 1."""


class _Command(StreamRequestHandler):
    """Answers one run of a stand-in's program: its exit status and a stream's number, then the text to print there."""

    def handle(self):
        request = b""
        while not request.endswith(_END_OF_ARGUMENTS):
            if not (more := self.rfile.read1()):
                return
            request += more
        number, *arguments = os.fsdecode(request.removesuffix(_END_OF_ARGUMENTS)).split("\0")
        try:
            status, answer = self.server.stand_ins[int(number)].answer(arguments)
            stream, text = _STDOUT, answer if isinstance(answer, str) else json.dumps(answer, indent=2)
        except Exception as error:
            status, stream, text = 1, _STDERR, str(error) if isinstance(error, _Refused) else repr(error)
        self.wfile.write(f"{status} {stream}\n{text}\n".encode())


class _CommandServer(TCPServer):
    request_queue_size = 128  # Jobs ask for several agents at once.

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Command)
        self.stand_ins = []
        threading.Thread(target=self.serve_forever, args=(None,), name="stand-ins", daemon=True).start()


@cache
def _command_server():
    """One for the whole process, so that a stand-in needs no closing."""
    return _CommandServer()


def _tool(name):
    return shutil.which(name, path=os.defpath)


def _copied(value):
    return json.loads(json.dumps(value))


class StandIn:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.program = self.folder / "openclaw"
        server = _command_server()
        address = {"port": server.server_address[1], "number": len(server.stand_ins)}
        server.stand_ins.append(self)
        self.program.write_text(_PROGRAM.format(bash=_tool("bash"), cat=_tool("cat"), **address))
        self.program.chmod(0o755)
        self.environ = {
            "PATH": f"{self.folder}{os.pathsep}{os.environ['PATH']}",
        }
        self.openclaw = OpenClaw(environ=self.environ | {"HOME": str(self.folder)})
        self._is_old = self._is_down = False
        self.serve([])
        self.serve_usage({})
        self.forget_conversations()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def install(self, monkeypatch):
        """Be the OpenClaw of every installation that is opened after this, in this process and its children."""
        for name, value in self.environ.items():
            monkeypatch.setenv(name, value)

    def serve(self, runs, jobs=()):
        """`runs` are `entry`s in any order. With `jobs=None`, asking for the job list fails."""
        self.serve_as_given(sorted(runs, key=lambda run: -run["ts"]), jobs=jobs)

    def serve_as_given(self, *histories, jobs=(), **overrides):
        """Each page comes from the next history, and then from the last. `overrides` go into every page."""
        self._histories, self._jobs, self._page_overrides = _copied([histories, jobs, overrides])
        self._pages_served = 0

    def serve_usage(self, days, cold_answers=0, **overrides):
        """`days` maps a date to what each agent `spent`. The first `cold_answers` answers are empty, as it counts."""
        self._usage = _copied({str(day): agents for day, agents in days.items()})
        self._cold_answers, self._usage_overrides, self._usage_queries = cold_answers, overrides, []

    def usage_queries(self):
        return list(self._usage_queries)

    def converse(self, agent, *messages, key="main", kind="direct", **overrides):
        """Add messages to the session `agent:AGENT:KEY`. `overrides` go into every page of its history."""
        key = f"agent:{agent}:{key}"
        messages = [*self._sessions.get(key, {}).get("messages", ()), *messages]
        row = {"key": key, "agentId": agent, "kind": kind, "updatedAt": messages[-1]["timestamp"]}
        self._sessions[key] = _copied({"row": row, "messages": messages, "overrides": overrides})

    def forget_conversations(self):
        self._sessions, self._histories_served = {}, []

    def histories_served(self):
        """The session key of each page that was asked for."""
        return list(self._histories_served)

    def pages_served(self):
        return self._pages_served

    def be_old(self):
        """As 2026.3.24."""
        self._is_old = True

    def stop(self):
        """The gateway goes down."""
        self._is_down = True

    def answer(self, arguments):
        """The program's exit status, and the text or JSON value that it prints."""
        if arguments == ["--version"]:
            return 0, "OpenClaw 2026.3.24 (cff6dc9)" if self._is_old else "OpenClaw 2026.9.6 (eb377ac)"
        if self._is_old and "--limit" in arguments:
            raise _Refused("error: unknown option '--limit'")
        if arguments[:2] == ["sessions", "--all-agents"]:  # Needs no gateway.
            return 0, {"sessions": [session["row"] for session in self._sessions.values()]}
        if self._is_down:
            return 1, {"ok": False, "error": {"message": "Gateway not reachable (ECONNREFUSED)."}}
        if arguments[:3] == ["cron", "list", "--all"]:
            if self._jobs is None:
                raise _Refused("no job list")
            return 0, {"jobs": self._jobs}
        methods = {"cron.runs": self._runs_page, "sessions.usage": self._usage_of_day, "chat.history": self._chat_page}
        if arguments[:2] == ["gateway", "call"] and arguments[2] in methods:
            return 0, methods[arguments[2]](json.loads(arguments[arguments.index("--params") + 1]))
        raise _Refused(f"the stand-in does not know {arguments}")

    def _runs_page(self, wanted):
        if wanted["limit"] > 200:
            raise _Refused("invalid cron.runs params: at /limit: must be <= 200")
        history = self._histories[min(self._pages_served, len(self._histories) - 1)]
        self._pages_served += 1
        end = wanted["offset"] + wanted["limit"]
        page = {"entries": history[wanted["offset"] : end], "total": len(history), "hasMore": end < len(history)}
        return page | self._page_overrides

    def _usage_of_day(self, wanted):
        self._usage_queries.append(wanted)
        is_cold = len(self._usage_queries) <= self._cold_answers
        agents = {} if is_cold else self._usage.get(wanted["startDate"], {})
        by_agent = [{"agentId": agent, "totals": totals} for agent, totals in agents.items()]
        status = {"status": "refreshing" if is_cold else "fresh"}
        return {"aggregates": {"byAgent": by_agent}, "cacheStatus": status} | self._usage_overrides

    def _chat_page(self, wanted):
        if self._is_old and "offset" in wanted:
            raise _Refused(
                "Gateway call failed: Error: invalid chat.history params: at root: unexpected property 'agentId'"
            )
        self._histories_served.append(wanted["sessionKey"])
        session = self._sessions[wanted["sessionKey"]]
        end = len(session["messages"]) - wanted.get("offset", 0)
        start = max(0, end - wanted["limit"])
        page = {"messages": session["messages"][start:end], "hasMore": start > 0}
        return page | {"nextOffset": len(session["messages"]) - start} | session["overrides"]


class _ModelRoute(BaseHTTPRequestHandler):
    def do_POST(self):
        gateway = self.server.gateway
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"]))).get("completion", {})
        if self.path != MODEL_ROUTE:
            answer = {"distrusted": []}
        elif gateway.is_old:
            self.send_error(404)
            return
        elif "message" not in request:
            answer = {"ready": True}
        else:
            gateway.requests.append(request)
            answer = gateway.answers.pop(0) if gateway.answers else {"error": "failed", "detail": "500 no script"}
            answer = {"text": answer} if isinstance(answer, str) else answer
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"plugin": "sayonce", **answer}).encode())

    def log_message(self, *_):
        pass


class LendingGateway:
    """Our plugin, installed in a household's OpenClaw, with a scripted model route.

    Each request takes the next of `answers`: a str is the model's text, and a dict the plugin's whole answer.
    """

    def __init__(self, house):
        self.answers, self.requests, self.is_old = [], [], False
        self._config = house.openclaw / "openclaw.json"
        shutil.copytree(PLUGIN_SOURCE, house.openclaw / "extensions" / "sayonce")
        (house.openclaw / "sayonce").mkdir()
        (house.openclaw / "sayonce" / "secret").write_text("loopback")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _ModelRoute)
        self._server.gateway = self
        self.set_models("cloud/big")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def set_models(self, default, **own):
        config = json.loads(self._config.read_text()) | {"gateway": {"port": self._server.server_port}}
        config["agents"]["defaults"] = {"model": default}
        for agent, model in own.items():
            config["agents"]["entries"][agent]["model"] = model
        self._config.write_text(json.dumps(config))

    def readers_of(self, words):
        """The agents whose models were sent these words."""
        return {request["agentId"] for request in self.requests if words in request["message"]}

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


@contextmanager
def borrowed_models(house):
    """A household that borrows its agents' models. They share one in the cloud, except ops, whose own is local."""
    with LendingGateway(house) as gateway:
        gateway.set_models("cloud/big", ops="ollama/local")
        house.configure(model={"use": "openclaw"})
        yield gateway
