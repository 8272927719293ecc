"""The settings that must be in place before anything is opened: the language, and those given with --set."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress

import typer

from relay.base import Text, UsageError
from relay.files.own_files import write_atomically
from sayonce.config.home import Home
from sayonce.config.keys import is_secret
from sayonce.config.save import save
from sayonce.terminal.prompts import can_ask

_FIRST_CONFIG = """\
language = "{language}"  # "en" or "zh"
# timezone = "Asia/Shanghai"  # Default: this machine's.

[briefing]
schedule = "0 6 * * *"
"""


def save_initial_settings(assignments: Sequence[str], home: Home) -> None:
    given = dict(map(_parse_assignment, assignments))
    language = home.settings().language
    if not home.config_file.exists():  # A service may start with another locale, so the language is written down.
        if can_ask() and "language" not in given:
            answer = typer.prompt("Language 语言 (en, zh)", default=language).strip().lower()
            language = "zh" if answer.startswith(("z", "c", "中")) else "en"
        write_atomically(home.config_file, _FIRST_CONFIG.format(language=language).encode())
    save(home, given)


def _parse_assignment(assignment: str) -> tuple[str, object]:
    key, _, value = (part.strip() for part in assignment.partition("="))
    if not value or not re.fullmatch(r"[\w-]+(\.[\w-]+)*", key):
        raise UsageError(Text("Write it as --set telegram.token=VALUE", "请写成 --set telegram.token=值"))
    with suppress(tomllib.TOMLDecodeError):
        if not is_secret(key.lower()) and isinstance(typed := tomllib.loads(f"v = {value}")["v"], int | list):
            return key.lower(), typed
    return key.lower(), value
