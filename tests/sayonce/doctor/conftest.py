import base64
import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.openclaw.gateway import PLUGIN_SOURCE


class _Plugin(BaseHTTPRequestHandler):
    """Our plugin's route, with each agent's trust chosen by the test."""

    def do_POST(self):
        change = json.loads(self.rfile.read(int(self.headers["Content-Length"]))).get("change", {})
        answer = {"distrusted": []}
        if "afterBase64" in change:
            answer = self.server.answers.get(change["agentId"], {"trust": "trusted"})
            after = base64.b64decode(change["afterBase64"])
            if hashlib.sha256(after).hexdigest() != change["beforeSha256"]:
                Path(change["workspace"], "MEMORY.md").write_bytes(after)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"plugin": "sayonce", **answer}).encode())

    def log_message(self, *_):
        pass


class Clinic:
    """A household whose OpenClaw keeps records and has our plugin, and which has no bot."""

    def __init__(self, house, server):
        self.house, self.server = house, server
        self.answers = server.answers = {}
        self.installed = shutil.copytree(PLUGIN_SOURCE, house.openclaw / "extensions" / "sayonce")
        for file in ("state/openclaw.sqlite", "sayonce/secret"):
            (house.openclaw / file).parent.mkdir()
            (house.openclaw / file).write_text("loopback")
        self.set("plugins.entries.sayonce.hooks.allowConversationAccess", True)

    def set(self, keys, value):
        file = self.house.openclaw / "openclaw.json"
        config = table = json.loads(file.read_text())
        *parents, last = keys.split(".")
        for key in parents:
            table = table.setdefault(key, {})
        table[last] = value
        file.write_text(json.dumps(config))

    def stop_gateway(self):
        self.server.shutdown()
        self.server.server_close()

    def examine(self):
        result = self.house.run("doctor", "--json")
        return Report(json.loads(result.stdout), result.exit_code)


class Report:
    def __init__(self, data, exit_code):
        assert exit_code == (0 if data["ok"] else 1)
        self.ok = data["ok"]
        self.runs = {agent["id"]: agent["runs"] for agent in data["agents"]}
        self.causes = [cause for cause in data["causes"] if cause["code"] not in ("no_bot", "not_serving")]
        self.found = [(cause["code"], *cause["subjects"]) for cause in self.causes]
        self.text = "\n".join(cause["text"] for cause in self.causes)

    def states(self, agent):
        """Private chat, group, cron job, sub-agent and light context."""
        return " ".join(run["state"] for run in self.runs[agent].values())


@pytest.fixture
def clinic(house, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), _Plugin)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("OPENCLAW_GATEWAY_PORT", str(server.server_port))
    house.configure(telegram={})
    clinic = Clinic(house, server)
    yield clinic
    clinic.stop_gateway()
