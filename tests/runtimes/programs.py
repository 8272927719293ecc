"""The five real programs, each set up in a temporary home to talk to the recording model and to nothing else."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import tomlkit
import yaml

TIMEOUT = 240
KEY = "not-a-real-key"
BYTE_VOCABULARY = """
def cl100k_base():
    ranks = {bytes([byte]): byte for byte in range(256)}
    return {"name": "bytes", "pat_str": "(?s).{1,64}", "mergeable_ranks": ranks, "special_tokens": {}}
"""


class RefusingProxy:
    """An HTTP proxy that lets nothing through, and notes in `refused` what it was asked for."""

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Refusal)
        self.refused = self._server.refused = []
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Refusal(BaseHTTPRequestHandler):
    def _refuse(self):
        self.server.refused.append(self.path)
        with suppress(ConnectionError):
            self.send_error(403)

    do_CONNECT = do_GET = do_HEAD = do_POST = do_PUT = _refuse

    def log_message(self, *_):
        pass


@dataclass(frozen=True)
class Output:
    status: int
    stdout: str
    stderr: str


class Program:
    """A program as its user has it. It runs in `project`, and keeps its settings in `folder`."""

    name: str
    command: str

    def __init__(self, path, home, model, proxy):
        self.home, self.model = home, model
        self.folder = home / f".{self.command}"
        self.project = home / "project"
        # Only this program goes on PATH: its own folder may hold the others, or another Python.
        self.path = home / ".local/bin" / self.command
        scratch = home / "tmp"
        for folder in (self.folder, self.project, self.path.parent, scratch):
            folder.mkdir(parents=True, exist_ok=True)
        self.path.symlink_to(path)
        if (node := shutil.which("node")) and not self.path.with_name("node").exists():
            self.path.with_name("node").symlink_to(node)
        self.env = {
            "HOME": str(home),
            "PATH": f"{self.path.parent}:/usr/bin:/bin",
            "TMPDIR": str(scratch),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "NO_COLOR": "1",
            "DO_NOT_TRACK": "1",
        }
        proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), proxy.url) | {"NO_PROXY": "127.0.0.1"}
        self.env |= proxies | {name.lower(): value for name, value in proxies.items()}
        self._set_up()

    def run(self, prompt):
        """Run one prompt to its end, without a terminal and with shell commands allowed."""
        return self.call(*self._arguments(prompt))

    def call(self, *arguments, check=True):
        """Run the program with any arguments."""
        # Files, since a child that outlives the program would hold a pipe open.
        with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
            process = self._start(*arguments, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(TIMEOUT)
            finally:
                _end(process)
            stdout.seek(0)
            stderr.seek(0)
            output = Output(process.wait(), stdout.read(), stderr.read())
        assert not (check and output.status), f"{self.name} gave {output.status}:\n{output.stdout}\n{output.stderr}"
        return output

    def trust_hooks(self):
        """Approve the hooks that are now in the settings, where the program wants that."""

    def _start(self, *arguments, **streams):
        command = [self.path, *arguments]
        return subprocess.Popen(command, cwd=self.project, env=self.env, text=True, start_new_session=True, **streams)

    def _write_json(self, name, content):
        (self.folder / name).write_text(json.dumps(content, indent=2) + "\n")

    def _set_up(self):
        raise NotImplementedError

    def _arguments(self, prompt):
        raise NotImplementedError


def _end(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


class ClaudeCode(Program):
    name, command = "claude-code", "claude"

    def _set_up(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        # Named one by one, since root may not skip the permission checks.
        permissions = {"defaultMode": "default", "allow": ["Bash", "Edit", "Write"]}
        self._write_json("settings.json", {"permissions": permissions})

    def _arguments(self, prompt):
        return "-p", prompt


class Codex(Program):
    name = command = "codex"

    def _set_up(self):
        self.env["STUB_API_KEY"] = KEY
        provider = {"name": "Stub", "base_url": f"{self.model.url}/v1", "env_key": "STUB_API_KEY"}
        online = (
            "api_key_model_discovery",
            "apps",
            "daemon_auto_start",
            "daemon_updates",
            "in_app_updates",
            "model_catalog_lookup",
            "plugins",
            "remote_plugin",
            "unbounded_connection_retries",
        )
        settings = {
            "model": "gpt-5.5",
            "model_provider": "stub",
            "approval_policy": "never",
            "sandbox_mode": "danger-full-access",  # Its sandbox needs rights that a container may lack.
            "check_for_update_on_startup": False,
            "web_search": "disabled",
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "features": dict.fromkeys(online, False),
            "model_providers": {"stub": provider | {"wire_api": "responses"}},
            "projects": {str(self.project): {"trust_level": "trusted"}},
        }
        (self.folder / "config.toml").write_text(tomlkit.dumps(settings))

    def _arguments(self, prompt):
        return "exec", "--skip-git-repo-check", prompt

    def hooks(self):
        """The hooks as Codex lists them, each with its `key`, `currentHash` and `trustStatus`."""
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "0"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        with self._start("app-server", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            watchdog = threading.Timer(TIMEOUT, _end, [server])
            watchdog.start()
            try:
                print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
                answer = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
            finally:
                watchdog.cancel()
                _end(server)
        return answer["result"]["data"][0]["hooks"]

    def trust_hooks(self):
        file = self.folder / "config.toml"
        settings = tomlkit.parse(file.read_text())
        for hook in self.hooks():
            state = settings.setdefault("hooks", tomlkit.table(True)).setdefault("state", tomlkit.table(True))
            state[hook["key"]] = {"trusted_hash": hook["currentHash"]}
        file.write_text(tomlkit.dumps(settings))


class Gemini(Program):
    name = command = "gemini"

    def _set_up(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": KEY}
        settings = {
            "model": {"name": "gemini-2.5-flash"},  # Or a side request picks one.
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},
        }
        self._write_json("settings.json", settings)
        self._write_json("trustedFolders.json", {str(self.project): "TRUST_FOLDER"})

    def _arguments(self, prompt):
        return "--approval-mode", "yolo", "-p", prompt


class Hermes(Program):
    name = command = "hermes"

    def _set_up(self):
        model = {"provider": "custom", "default": "stub", "base_url": f"{self.model.url}/v1", "api_key": KEY}
        settings = {
            "model": model | {"context_length": 128000},
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "auxiliary": {"title_generation": {"enabled": False}},
        }
        (self.folder / "config.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
        # No setting stops its update check or its two lists of models, but fresh caches do.
        self._write_json(".update_check", {"ts": time.time(), "behind": 0, "rev": None, "ver": self._version()})
        self._write_json("models_dev_cache.json", {"stub": {"models": {}}})
        (self.folder / "cache").mkdir(exist_ok=True)
        self._write_json("cache/openrouter_model_metadata.json", {"stub": {"context_length": 128000}})
        self.call("hooks", "list")  # Its first run makes SOUL.md and the folders.

    def _version(self):
        (record,) = self.path.resolve().parents[1].glob("lib/*/site-packages/hermes_agent-*.dist-info")
        return record.stem.partition("-")[2]

    def _arguments(self, prompt):
        return "chat", "--yolo", "-Q", "-q", prompt

    def trust_hooks(self):
        hooks = yaml.safe_load((self.folder / "config.yaml").read_text()).get("hooks") or {}
        approvals = [
            {"event": event, "command": hook["command"], "approved_at": datetime.now(UTC).isoformat()}
            for event, listed in hooks.items()
            if isinstance(listed, list)
            for hook in listed
        ]
        self._write_json("shell-hooks-allowlist.json", {"approvals": approvals})


class Nanobot(Program):
    name = command = "nanobot"

    def _set_up(self):
        # It cannot run without tiktoken's vocabulary, which it would download. This one has a token for each byte.
        plugin = self.home / "vocabulary/tiktoken_ext/openai_public.py"
        plugin.parent.mkdir(parents=True)
        plugin.write_text(BYTE_VOCABULARY)
        self.env["PYTHONPATH"] = str(plugin.parents[1])
        self.call("onboard")
        settings = json.loads((self.folder / "config.json").read_text())
        settings["providers"]["custom"] = {"apiBase": f"{self.model.url}/v1", "apiKey": KEY}
        settings["agents"]["defaults"] |= {"provider": "custom", "model": "stub"}
        self._write_json("config.json", settings)

    def _arguments(self, prompt):
        return "agent", "-m", prompt


PROGRAMS = {program.name: program for program in (ClaudeCode, Codex, Gemini, Hermes, Nanobot)}
