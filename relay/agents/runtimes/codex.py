"""Codex. It reads AGENTS.override.md in place of AGENTS.md, and skips a hook until the user has trusted it."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from relay.agents.hook_format import HookFormat
from relay.agents.runtime import AGENTS_FILE, MORE_RULES, OVERRIDE_FILE, ConnectedRuntime, folder_from
from relay.base import Text
from relay.base.nested import dig, dig_list

_TIMEOUT_SECONDS = 15


class _CodexHooks(HookFormat):
    file = "hooks.json"
    trusts_by_position = True

    def ask_user(self, question: str) -> None:
        """Unsupported: Codex would take the question for a failed hook, and run the tool."""


class Codex(ConnectedRuntime):
    name, title, command = "codex", "Codex", "codex"
    files = {AGENTS_FILE: AGENTS_FILE, OVERRIDE_FILE: OVERRIDE_FILE, MORE_RULES: MORE_RULES}
    hooks = _CodexHooks()

    @classmethod
    def find_folder(cls) -> Path:
        return folder_from("CODEX_HOME", "~/.codex")

    def why_hooks_are_skipped(self, command: str) -> Iterator[Text]:
        fix = Text("start `codex`, type /hooks and trust ours", "请启动 `codex`，输入 /hooks 并信任我们的钩子")
        if (listed := self._listed_hooks()) is None:
            yield Text(
                "it skips hooks until you trust them, and could not be asked whether you have; ",
                "它会跳过未经你信任的钩子，而现在无法查询是否已信任；",
            ).then(fix)
        elif not (ours := [hook for hook in listed if dig(hook, "command") == command]):
            yield Text(
                "it does not list our hooks; update it, and remove any `hooks = false` from its config.toml and any "
                "comment from its hooks.json",
                "它没有列出我们的钩子；请升级，并删掉它的 config.toml 里的 `hooks = false` 和 hooks.json 里的注释",
            )
        elif any(hook.get("trustStatus") != "trusted" or hook.get("enabled") is False for hook in ours):
            yield Text("it skips hooks until you trust them; ", "它会跳过未经你信任的钩子；").then(fix)

    def _listed_hooks(self) -> list[Any] | None:
        """Only Codex can tell whether the hash that it has stored is still a hook's."""
        requests = (
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "sayonce", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.folder)]}},
        )
        if not self.program:
            return None
        path = f"{self.program.parent}:{os.environ.get('PATH', '')}"  # Its Node is usually beside it.
        try:
            with subprocess.Popen(
                [self.program, "app-server"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"CODEX_HOME": str(self.folder), "PATH": path},
                encoding="utf-8",
                start_new_session=True,
            ) as server:
                watchdog = threading.Timer(_TIMEOUT_SECONDS, _end, [server])
                watchdog.start()
                try:
                    print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
                    answer = next((one for one in map(json.loads, server.stdout or ()) if dig(one, "id") == 2), None)
                finally:
                    watchdog.cancel()
                    _end(server)
        except (OSError, ValueError):
            return None
        return next((dig_list(one, "hooks") for one in dig_list(answer, "result", "data")), None)


def _end(process: subprocess.Popen[str]) -> None:
    """Ends the process with its children: npm's `codex` only starts the real one."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
