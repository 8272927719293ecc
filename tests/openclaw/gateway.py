"""A real OpenClaw gateway with seven agents, in a folder of its own, talking only to a recording model.

with Gateway(program, folder) as gateway:
    gateway.install_plugin()
    assert "a rule" in gateway.group_turn("algo")
"""

import asyncio
import http.client
import json
import os
import pwd
import re
import signal
import socket
import subprocess
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin
from relay.agents.openclaw.plugin_install import install_plugin
from relay.base import UserError
from relay.files.errors import FileChanged
from sayonce.doctor.gateway import PLUGIN_SOURCE
from tests.openclaw.model import RecordingModel, text_of

AGENTS = ("main", "algo", "data", "ideas", "ops", "patent", "pm")
PATIENCE_SECONDS = 240
_SETTINGS_APPLIED = re.compile(rb"reload applied \(.*plugins\.entries\.sayonce\.(hooks|config)")

OFFLINE = {
    "update": {"checkOnStart": False},
    "discovery": {"mdns": {"mode": "off"}},
    "memory": {"search": {"enabled": False}},
}


def isolated_environ(program, user_home):
    """An environment in which `openclaw` sees nothing of the real user's and stays off the network."""
    return {
        "HOME": str(user_home),
        "PATH": os.pathsep.join([str(Path(program).parent), f"{user_home}/bin", os.environ["PATH"]]),
        "OPENCLAW_DISABLE_BONJOUR": "1",
        "OPENCLAW_NO_AUTO_UPDATE": "1",
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Gateway:
    def __init__(self, program, folder, environ=(), identity=None, packages=(), **settings):
        """`settings` are further top-level keys of openclaw.json, and `identity` is that of the agent `main`.

        `packages` are plugins from npm. OpenClaw runs a channel only if it has fetched the package itself.
        """
        self._packages = packages
        self.release = tuple(map(int, json.loads(_manifest(program).read_text())["version"].split(".")))
        self._roster = {agent: {} for agent in AGENTS} | ({"main": {"identity": identity}} if identity else {})
        self._settings = settings
        self.program = str(program)
        self.home = Path(folder) / ".openclaw"
        self.environ = isolated_environ(program, folder) | dict(environ)
        self.openclaw = OpenClaw(environ=self.environ)
        self.plugin = Plugin(self.openclaw)
        self.port = free_port()
        self.model = RecordingModel()
        self.providers = {}  # Besides the recording model. Add them before it starts.
        self._workspaces = self.home / "workspaces"
        self._log = Path(folder) / "gateway.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.model.start()
        self.home.mkdir(parents=True, exist_ok=True)
        self.openclaw.config_path.write_text(json.dumps(self._config()))
        for package in self._packages:
            self.run(
                "plugins", "install", f"npm:{package}", "--force", "--accept-capabilities", environ=_npm_settings()
            )
        config = json.loads(self.openclaw.config_path.read_text())
        self.openclaw.config_path.write_text(json.dumps(config | self._settings, indent=2))
        self._launch()

    def restart(self):
        self._kill()
        self._launch()

    def _launch(self):
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [self.program, "gateway", "run"],
                env=self.environ,
                cwd=self.home.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            self.wait_until(self._is_ready)
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self._kill()
        self.model.stop()

    def _kill(self):
        # The launcher starts the gateway as a child, so the whole group has to go.
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def install_plugin(self, source=PLUGIN_SOURCE):
        start, before = self._log.stat().st_size, self._plugin_settings()
        if install_plugin(self.openclaw, source):
            self.restart()
        elif self._plugin_settings() != before:  # The gateway has yet to see that, and to load the plugin again.
            self.wait_until(lambda: _SETTINGS_APPLIED.search(self._log.read_bytes()[start:]))
        self.wait_until(self._plugin_knows_workspaces)

    def reset(self, **settings):
        """Give every agent a new, empty workspace, of which OpenClaw has no records. Needs the plugin.

        `settings` holds extra config by agent id; an unknown id adds an agent.
        """
        self._workspaces = self.home / f"workspaces-{_tag()[:8]}"
        config = json.loads(self.openclaw.config_path.read_text())
        config["agents"]["defaults"]["workspace"] = str(self._workspaces)
        config["agents"] |= self._agents(self._roster | settings)
        for agent in self._roster | settings:
            self.workspace(agent).mkdir(parents=True)
        self.openclaw.config_path.write_text(json.dumps(config, indent=2))
        self.wait_until(self._plugin_knows_workspaces)

    def workspace(self, agent):
        return self._workspaces / agent

    def memory(self, agent):
        return self.workspace(agent) / "MEMORY.md"

    def turn(self, agent, session_key=None, calls=(), words="Hello"):
        """Run one turn, private and in a new session by default, and return the prompt the model got.

        The model makes each (tool, arguments) call of `calls` before it answers.
        """
        tag = _tag()
        self.model.script(tag, calls)
        key = session_key or f"agent:{agent}:{_tag()}"
        # Before 2026.8 the command speaks as the owner only when it names a model.
        as_owner = ("--model", "stub/m") if self.release < (2026, 8) else ()
        self.run("agent", "--agent", agent, "--session-key", key, *as_owner, "--message", f"{words} {tag}")
        return self.model.prompt(tag)

    def group_turn(self, agent, **how):
        return self.turn(agent, f"agent:{agent}:telegram:group:-{uuid.uuid4().int % 10**9}", **how)

    def subagent_turn(self, agent):
        return self.turn(agent, f"agent:{agent}:subagent:{_tag()}")

    def cron_turn(self, agent, *options, words="Hello"):
        tag = _tag()
        job = ("--name", tag, "--agent", agent, "--every", "24h", "--session", "isolated", "--no-deliver")
        added = json.loads(self.run("cron", "add", *job, *options, "--message", f"{words} {tag}", "--json"))
        self.run("cron", "run", added["id"], "--wait")
        return self.model.prompt(tag)

    def light_turn(self, agent):
        return self.cron_turn(agent, "--light-context")

    def type_in_web_chat(self, text, agent="main"):
        """Say it in a new session, and return a function that gives all that has been answered there."""
        session = {"sessionKey": f"agent:{agent}:{_tag()}"}
        self.call("chat.send", **session, message=text, idempotencyKey=_tag())

        def answers():
            messages = self.call("chat.history", **session)["messages"]
            return "\n".join(text_of(one["content"]) for one in messages if one["role"] == "assistant")

        return answers

    def call(self, method, **parameters):
        options = ("--params", json.dumps(parameters), "--timeout", "60000", "--json")
        return json.loads(self.run("gateway", "call", method, *options))

    def run_job(self, name, agent, *options):
        """Add an isolated job and start it, without waiting for its end. Returns its id."""
        job = ("--name", name, "--agent", agent, "--every", "24h", "--session", "isolated")
        job_id = json.loads(self.run("cron", "add", *job, *options, "--json"))["id"]
        self.run("cron", "run", job_id)
        return job_id

    def agent_writes(self, agent, content):
        """The agent replaces its MEMORY.md with its own `write` tool."""
        self.turn(agent, calls=[("write", {"path": "MEMORY.md", "content": content})])
        assert self.memory(agent).read_bytes() == content.encode()

    def agent_edits(self, agent, old, new):
        """The agent changes its MEMORY.md with its own `edit` tool."""
        self.turn(agent, calls=[edit_call(old, new)])
        assert new.encode() in self.memory(agent).read_bytes()

    def run(self, *arguments, environ=()):
        result = subprocess.run(
            [self.program, *arguments],
            env=self.environ | dict(environ),
            cwd=self.home.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def card(self):
        """What the relay last told the plugin."""
        file = self.home / "sayonce" / "relay.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def knows_the_relay(self):
        return self.card().get("url")

    def wait_for_reply_hooks(self, wanted):
        def is_switched():
            with suppress(UserError):  # While the plugin is reloaded.
                return self.plugin.has_reply_hooks() == self.card().get("enforcesText") == wanted and self._is_ready()

        self.wait_until(is_switched)

    async def while_serving(self, house, steps):
        """Take blocking steps while the household's relay runs, and return their result."""
        async with house.serving():
            await asyncio.to_thread(self.wait_until, self.knows_the_relay)
            return await asyncio.to_thread(steps)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert self._process.poll() is None and time.monotonic() < deadline, self._log.read_text()[-4000:]
            time.sleep(0.2)

    def _is_ready(self):
        with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        return False

    def _plugin_settings(self):
        return [self.openclaw.config().get("plugins", "entries", "sayonce", key) for key in ("hooks", "config")]

    def _plugin_knows_workspaces(self):
        # The plugin checks the workspace before the file, so a write that is bound to fail tells which one it uses.
        try:
            self.plugin.replace("main", self.workspace("main"), b"not there", b"")
        except (FileChanged, UserError) as refusal:
            return isinstance(refusal, FileChanged)

    def _config(self):
        model = {"id": "m", "name": "m", "input": ["text"], "contextWindow": 200000, "maxTokens": 1000}
        priced = {"cost": {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}}
        models = [model | priced, model | {"id": "other", "name": "other"}]
        provider = {"baseUrl": self.model.url, "apiKey": "local", "api": "openai-completions", "models": models}
        is_current = self.release >= (2026, 8)  # Before that, two of these settings are unknown, and so refused.
        catalogue = {"catalogRefresh": {"enabled": False}} if is_current else {"pricing": {"enabled": False}}
        return {name: value for name, value in OFFLINE.items() if is_current or name != "memory"} | {
            "logging": {"file": str(self.home / "openclaw.log")},
            "gateway": {
                "mode": "local",
                "port": self.port,
                "bind": "loopback",
                "auth": {"mode": "token", "token": _tag()},
            },
            "agents": {
                **self._agents(self._roster),
                "defaults": {
                    "workspace": str(self._workspaces),
                    "skipBootstrap": True,
                    "model": {"primary": "stub/m"},
                    "heartbeat": {"every": "0m"},
                    **({} if is_current else {"memorySearch": {"enabled": False}}),
                },
            },
            "models": {"mode": "replace", **catalogue, "providers": {"stub": provider, **self.providers}},
        }

    def _agents(self, entries):
        if self.release >= (2026, 8):
            return {"ownership": "explicit", "entries": entries}
        return {"list": [{"id": one, "workspace": str(self.workspace(one)), **own} for one, own in entries.items()]}


def _npm_settings():
    """The real user's, so that npm finds its registry from the temporary home."""
    home = Path(pwd.getpwuid(os.getuid()).pw_dir)
    own = {
        name: value for name, value in os.environ.items() if re.match("npm_config|NODE_EXTRA_CA", name, re.IGNORECASE)
    }
    return {"npm_config_userconfig": str(home / ".npmrc"), "npm_config_cache": str(home / ".npm"), **own}


def _manifest(program):
    return Path(program).resolve().with_name("package.json")


def edit_call(old, new):
    return "edit", {"path": "MEMORY.md", "edits": [{"oldText": old, "newText": new}]}


def _tag():
    return uuid.uuid4().hex
