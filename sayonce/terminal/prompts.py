"""Interactive prompts. Without a terminal, nothing is asked and the answer is no."""

import re
import select
import sys
import time
from collections.abc import Callable

import typer

from relay.base import Text, half_width
from sayonce.terminal.terminal import Terminal

_POLL_SECONDS = 0.3
_ANSWERS = dict.fromkeys(("y", "yes", "是", "好", "要"), True) | dict.fromkeys(("n", "no", "否", "不", "不要"), False)
_ALL_BUT = re.compile(r"^(?:all (?:but|except)|(?:全部)?,? ?除了)")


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


def pick(terminal: Terminal, question: Text, total: int) -> list[int]:
    """The chosen numbers, from 1 to `total`. Yes is all of them, and no is none."""
    hint = Text("y = all, N = none, or pick: 1-5 8, all but 3", "y 全部，N 不要，或挑选：1-5 8、除了 3")
    while can_ask():
        words = f"{question[terminal.language]} [{hint[terminal.language]}]"
        if (chosen := numbers_in(typer.prompt(words, default="", show_default=False), total)) is not None:
            return chosen
        terminal.say(Text(f"Type y, n or numbers from 1 to {total}.", f"请输入 y、n，或 1 到 {total} 的编号。"))
    return []


def numbers_in(typed: str, total: int) -> list[int] | None:
    """None if the answer cannot be read, or names a number that is not in the list."""
    answer, every = half_width(typed).strip().lower(), range(1, total + 1)
    if answer in ("all", "全部") or _ANSWERS.get(answer):
        return list(every)
    if answer in ("", "none", *_ANSWERS):
        return []
    rest, named = _ALL_BUT.sub("", answer), set[int]()
    for part in re.split(r"[\s,、]+", re.sub(r"\s*[-–~到]\s*", "-", rest).strip(" ,、")):
        found = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", part)
        if not found or not 1 <= (first := int(found[1])) <= (last := int(found[2] or first)) <= total:
            return None
        named.update(range(first, last + 1))
    return [number for number in every if (number in named) == (rest == answer)]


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
