"""Runs the relay temporarily, and guides the owner through pairing with it."""

import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from relay.base import OPENCLAW, Text, is_locked
from relay.messaging.owners import Owners
from sayonce.registry import platforms
from sayonce.terminal.prompts import wait_or_skip, wait_until
from sayonce.terminal.terminal import Terminal

_NEW_RELAY_TIMEOUT_SECONDS = 60
_RUNNING_RELAY_TIMEOUT_SECONDS = 15
_WHY_PAIR = Text(
    "\nPairing tells sayonce who you are. Only those who have paired can make rules.",
    "\n配对是为了让 sayonce 认得你：只有配对过的人才能定规则。",
)
_RESTART = Text(
    "sayonce is running, but has not connected to every bot. If one is new, restart `sayonce serve` now.",
    "sayonce 正在运行，但还没有连上所有机器人。如果是新加的，请现在重启 `sayonce serve`。",
)


@contextmanager
def relay_running(terminal: Terminal, bots: Sequence[str]) -> Iterator[None]:
    """Starts the relay unless one is running, as the service will: in its own process, from the saved settings."""
    options = terminal.context.options
    if is_locked(options.serve_lock):
        if not wait_until(lambda: _is_connected(terminal, bots), _RUNNING_RELAY_TIMEOUT_SECONDS):
            terminal.say(_RESTART)
        yield
        return
    terminal.say(Text("\nStarting sayonce for the next steps…", "\n先临时启动 sayonce，以便完成后面几步……"))
    command, quiet = [sys.executable, "-P", "-m", "sayonce", "serve"], subprocess.DEVNULL
    for ending in (signal.SIGTERM, signal.SIGHUP):  # Left behind, it would hold the lock and the bots unseen.
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as serve:
        try:
            wait_until(lambda: serve.poll() is not None or _is_connected(terminal, bots), _NEW_RELAY_TIMEOUT_SECONDS)
            terminal.say(*(terminal.findings()["platforms"].lines if bots else ()))
            yield
        finally:
            serve.terminate()


def unpaired_platforms(terminal: Terminal, places: Sequence[str]) -> list[str]:
    with terminal.context.database.read() as db:
        owners = Owners(db, terminal.context.options)
        return [one for one in places if not (owners.since(one) or (one == OPENCLAW and owners.private_chats()))]


def pair(terminal: Terminal, place: str, seconds: float) -> bool:
    """Waits for `seconds` if that is given, and otherwise for as long as the person likes."""
    code = terminal.new_pairing_code()
    if place == OPENCLAW:
        line = f"/sayonce pair {code}"
        where = Text("Send this in a private chat with one of your agents:", "请在和任意一个 Agent 的私聊里发送：")
    else:
        line = f"/pair {code}"
        definition = platforms()[place]
        if definition.steps_once_connected:
            terminal.say(definition.steps_once_connected)
        name = definition.title
        spaced = f" {name.zh} " if name.zh.isascii() else name.zh
        where = Text(
            f"Send this to your {name.en} bot, in a private chat:", f"请在私聊里把这行发给你的{spaced}机器人："
        )
    terminal.say(_WHY_PAIR, where, Text.verbatim(f"  {line}"))

    def is_code_used() -> bool:
        with terminal.context.database.read() as db:
            return not Owners(db, terminal.context.options).has_code(code)

    if wait_until(is_code_used, seconds) if seconds else wait_or_skip(terminal, is_code_used):
        terminal.success(Text("Paired.", "配对成功。"))
        return True
    terminal.say(
        Text("Not paired. `sayonce pair` prints a new code.", "还没有配对。运行 `sayonce pair` 可获取新的配对码。")
    )
    return False


def _is_connected(terminal: Terminal, bots: Sequence[str]) -> bool:
    found = terminal.findings()
    connected = {one["platform"] for one in found["platforms"].data if one["connected"]}
    return bool(found["serving"].data and connected >= set(bots) and any(found["api"].data.values()))
