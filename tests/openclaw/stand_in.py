"""An `openclaw` program that serves a chosen run history and chosen conversations, and a gateway that lends models.

with StandIn(tmp_path / "stand-in") as stand_in:
    stand_in.install(monkeypatch)
    stand_in.serve([entry("ops", "digest", started, error="disk full")])
    stand_in.converse("pm", owner_says("Quote per camera.", at), agent_says("I will.", at))
"""

import json
import os
import shutil
import sys
import threading
import uuid
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import MODEL_ROUTE
from sayonce.doctor.gateway import PLUGIN_SOURCE

TIMED_OUT = "cron: job execution timed out"

_LIGHT_JSON = Path(__file__).with_name("light_json.py").read_text()
_SCRIPT = """
import posix, sys  # Importing pathlib would take longer than the answer.

folder, arguments = __file__.rpartition("/")[0], sys.argv[1:]
served = loads(open(f"{folder}/served.json").read())
sessions = loads(open(f"{folder}/sessions.json").read())
is_old = "old" in posix.listdir(folder)
if arguments == ["--version"]:
    print("OpenClaw 2026.3.24 (cff6dc9)" if is_old else "OpenClaw 2026.9.6 (eb377ac)")
elif is_old and "--limit" in arguments:
    sys.exit("error: unknown option '--limit'")
elif arguments[:2] == ["sessions", "--all-agents"]:  # Needs no gateway.
    print(dumps({"sessions": [session["row"] for session in sessions.values()]}))
elif "down" in posix.listdir(folder):
    print(dumps({"ok": False, "error": {"message": "Gateway not reachable (ECONNREFUSED)."}}))
    sys.exit(1)
elif arguments[:3] == ["cron", "list", "--all"]:
    sys.exit("no job list") if served["jobs"] is None else print(dumps({"jobs": served["jobs"]}))
elif arguments[:3] == ["gateway", "call", "cron.runs"]:
    wanted = loads(arguments[arguments.index("--params") + 1])
    if wanted["limit"] > 200:
        sys.exit("invalid cron.runs params: at /limit: must be <= 200")
    with open(f"{folder}/pages", "a") as pages:
        history = served["histories"][min(pages.tell(), len(served["histories"]) - 1)]
        pages.write(".")
    end = wanted["offset"] + wanted["limit"]
    page = {"entries": history[wanted["offset"] : end], "total": len(history), "hasMore": end < len(history)}
    print(dumps(page | served["overrides"]))
elif arguments[:3] == ["gateway", "call", "sessions.usage"]:
    wanted = loads(arguments[arguments.index("--params") + 1])
    usage = loads(open(f"{folder}/usage.json").read())
    with open(f"{folder}/usage-queries", "a") as asked:
        print(arguments[arguments.index("--params") + 1], file=asked)
    is_cold = len(open(f"{folder}/usage-queries").read().splitlines()) <= usage["cold_answers"]
    agents = {} if is_cold else usage["days"].get(wanted["startDate"], {})
    by_agent = [{"agentId": agent, "totals": totals} for agent, totals in agents.items()]
    status = {"status": "refreshing" if is_cold else "fresh"}
    print(dumps({"aggregates": {"byAgent": by_agent}, "cacheStatus": status} | usage["overrides"]))
elif arguments[:3] == ["gateway", "call", "chat.history"]:
    wanted = loads(arguments[arguments.index("--params") + 1])
    if is_old and "offset" in wanted:
        sys.exit("Gateway call failed: Error: invalid chat.history params: at root: unexpected property 'agentId'")
    with open(f"{folder}/histories", "a") as asked:
        print(wanted["sessionKey"], file=asked)
    session = sessions[wanted["sessionKey"]]
    end = len(session["messages"]) - wanted.get("offset", 0)
    start = max(0, end - wanted["limit"])
    page = {"messages": session["messages"][start:end], "hasMore": start > 0}
    print(dumps(page | {"nextOffset": len(session["messages"]) - start} | session["overrides"]))
else:
    sys.exit(f"the stand-in does not know {arguments}")
"""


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


class StandIn:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.program = self.folder / "openclaw"
        self.program.write_text(f"#!{sys.executable} -IS\n{_LIGHT_JSON}{_SCRIPT}")
        self.program.chmod(0o755)
        self.environ = {
            "PATH": f"{self.folder}{os.pathsep}{os.environ['PATH']}",
        }
        self.openclaw = OpenClaw(environ=self.environ | {"HOME": str(self.folder)})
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
        served = {"histories": histories, "jobs": jobs, "overrides": overrides}
        (self.folder / "served.json").write_text(json.dumps(served))
        (self.folder / "pages").write_text("")

    def serve_usage(self, days, cold_answers=0, **overrides):
        """`days` maps a date to what each agent `spent`. The first `cold_answers` answers are empty, as it counts."""
        usage = {"days": {str(day): agents for day, agents in days.items()}, "cold_answers": cold_answers}
        (self.folder / "usage.json").write_text(json.dumps(usage | {"overrides": overrides}))
        (self.folder / "usage-queries").write_text("")

    def usage_queries(self):
        return [json.loads(line) for line in (self.folder / "usage-queries").read_text().splitlines()]

    def converse(self, agent, *messages, key="main", kind="direct", **overrides):
        """Add messages to the session `agent:AGENT:KEY`. `overrides` go into every page of its history."""
        key = f"agent:{agent}:{key}"
        messages = [*self._sessions.get(key, {}).get("messages", ()), *messages]
        row = {"key": key, "agentId": agent, "kind": kind, "updatedAt": messages[-1]["timestamp"]}
        self._sessions[key] = {"row": row, "messages": messages, "overrides": overrides}
        (self.folder / "sessions.json").write_text(json.dumps(self._sessions))

    def forget_conversations(self):
        self._sessions = {}
        (self.folder / "sessions.json").write_text("{}")
        (self.folder / "histories").write_text("")

    def histories_served(self):
        """The session key of each page that was asked for."""
        return (self.folder / "histories").read_text().split()

    def pages_served(self):
        return (self.folder / "pages").stat().st_size

    def be_old(self):
        """As 2026.3.24."""
        (self.folder / "old").touch()

    def stop(self):
        """The gateway goes down."""
        (self.folder / "down").touch()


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
