"""Runs the relay for a while, and sees the owner through pairing with it."""

import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from relay.base.address import OPENCLAW
from relay.base.locks import is_locked
from relay.base.text import Text
from relay.bus.status import marked
from relay.messaging.owners import Owners
from sayonce.registry import platforms
from sayonce.terminal.prompts import comes_true, wait_for
from sayonce.terminal.terminal import Terminal

_CONNECTING_SECONDS, _RUNNING_SECONDS = 60, 15
_RESTART = Text(
    "The relay that is running has not connected to every bot. If one is new, restart `sayonce serve` now.",
    "正在运行的中继还没有连上所有机器人。如果是新加的，请现在重启 `sayonce serve`。",
)


@contextmanager
def relay_running(terminal: Terminal, bots: Sequence[str]) -> Iterator[None]:
    """As the service will run it: in a process of its own, from the saved settings."""
    options = terminal.app.context.options
    if is_locked(options.serve_lock):
        if not comes_true(lambda: _is_connected(terminal, bots), _RUNNING_SECONDS):
            terminal.say(_RESTART)
        yield
        return
    terminal.say(Text("\nStarting the relay…", "\n正在启动中继……"))
    command, quiet = [sys.executable, "-P", "-m", "sayonce", "serve"], subprocess.DEVNULL
    for ending in (signal.SIGTERM, signal.SIGHUP):  # Left behind, it would hold the lock and the bots unseen.
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as serve:
        try:
            comes_true(lambda: serve.poll() is not None or _is_connected(terminal, bots), _CONNECTING_SECONDS)
            terminal.say(*(terminal.findings()["platforms"].lines if bots else ()))
            yield
        finally:
            serve.terminate()


def lacking_an_owner(terminal: Terminal, places: Sequence[str]) -> list[str]:
    with terminal.app.context.database.read() as db:
        owners = Owners(db, terminal.app.context.options)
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
    terminal.say(Text.verbatim(""), where, Text.verbatim(f"  {line}"))
    is_spent = partial(_is_spent, terminal, code)
    if comes_true(is_spent, seconds) if seconds else wait_for(terminal, is_spent):
        terminal.say(marked(Text("Paired.", "配对成功。"), well=True))
        return True
    terminal.say(
        Text("Not paired. `sayonce pair` prints a new code.", "还没有配对。运行 `sayonce pair` 可获取新的配对码。")
    )
    return False


def _is_spent(terminal: Terminal, code: str) -> bool:
    with terminal.app.context.database.read() as db:
        return not Owners(db, terminal.app.context.options).has_code(code)


def _is_connected(terminal: Terminal, bots: Sequence[str]) -> bool:
    found = terminal.findings()
    connected = {one["platform"] for one in found["platforms"].data if one["connected"]}
    return bool(found["serving"].data and connected >= set(bots) and any(found["api"].data.values()))
