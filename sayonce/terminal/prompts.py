"""Interactive prompts. Without a terminal, nothing is asked and the answer is no."""

import select
import sys
import time
from collections.abc import Callable

import typer

from relay.base import Text, half_width
from sayonce.terminal.terminal import Terminal

_POLL_SECONDS = 0.3
_ANSWERS = dict.fromkeys(("y", "yes", "是", "好", "要"), True) | dict.fromkeys(("n", "no", "否", "不", "不要"), False)


def can_ask() -> bool:
    return sys.stdin.isatty()


def confirm(terminal: Terminal, question: Text, *, default: bool = False) -> bool:
    while can_ask():
        words = f"{question[terminal.language]} [{'Y/n' if default else 'y/N'}]"
        answer = half_width(typer.prompt(words, default="", show_default=False)).strip().lower()
        if not answer or answer in _ANSWERS:
            return _ANSWERS.get(answer, default)
        terminal.say(Text("Type y or n.", "请输入 y 或 n。"))
    return False


def ask(terminal: Terminal, question: Text, *, hidden: bool = False) -> str:
    if not can_ask():
        return ""
    words = Text(f"{question.en} (Enter to skip)", f"{question.zh}（回车跳过）")[terminal.language]
    return str(typer.prompt(words, default="", show_default=False, hide_input=hidden)).strip()


def wait_or_skip(terminal: Terminal, is_done: Callable[[], bool]) -> bool:
    """Returns False if the user presses Enter before it is done."""
    if not can_ask():
        return is_done()
    terminal.say(Text("Waiting. Enter skips this.", "等待中，按回车跳过。"))
    while not is_done():
        if select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
            sys.stdin.readline()
            return False
    return True


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
