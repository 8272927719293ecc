"""Writes the parts of the manual and of deploy/ that come from the code. Run it as `python -m docs.generate`."""

import ast
import inspect
import json
import re
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import typer
from pydantic import SecretStr

from relay.base.setting_types import Table
from relay.store.schema import REVISION, TABLES
from sayonce.cli import parser
from sayonce.config.keys import keys_of
from sayonce.registry import jobs
from sayonce.service.definition import LABEL, Definition
from tests.household import Household

ROOT = Path(__file__).parent.parent


def table(headings, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (headings, *rows)]
    lines.insert(1, " | ".join("---" for _ in headings))
    return "".join(f"| {line} |\n" for line in lines)


def code(*words):
    return f"`{' '.join(filter(None, words))}`"


def _said_in_chat():
    with TemporaryDirectory() as folder, ExitStack() as cleanup:
        commands = Household(Path(folder), cleanup).app.bus.commands
    return [one for one in commands if one.name.isascii()]  # The others are further spellings.


def chat_commands():
    rows = [
        (f"{code(f'/{one.name}', one.argument and one.argument.en)} ({one.other_names[0]})", one.summary.en)
        for one in _said_in_chat()
    ]
    return table(("Command (Chinese name)", "What it does"), rows)


def shell_commands():
    groups = [("", parser.app), *((group.name, group.typer_instance) for group in parser.app.registered_groups)]
    in_chat = {one.name for one in _said_in_chat()} - {"pair"}  # This one prints the code that /pair takes.
    rows, as_in_chat = [], []
    for group, app in groups:
        for name, usage, summary, notes in (_usage(group, command) for command in app.registered_commands):
            if name in in_chat and not notes:
                as_in_chat.append(usage)
            else:
                rows.append((usage, summary + notes))
    return table(("`sayonce …`", "What it does"), rows) + f"\nThese work as in chat: {', '.join(as_in_chat)}.\n"


def _usage(group, command):
    parts = [part for one in inspect.signature(command.callback).parameters.values() if (part := _part(one))[0]]
    explained = [(words.strip("[]").split()[0], meaning) for words, meaning in parts if meaning and "json" not in words]
    name = command.name or command.callback.__name__.replace("_", "-")
    usage = code(group, name, *(words for words, _ in parts))
    notes = "".join(f"<br>{code(word)}: {meaning}" for word, meaning in explained)
    return name, usage, command.help or command.callback.__doc__, notes


def _part(parameter):
    """How it is written, and what it means."""
    kind, info = get_args(parameter.annotation)
    value = parameter.name.upper() if info.metavar is None else info.metavar
    if isinstance(info, typer.models.ArgumentInfo):
        is_optional = parameter.default is not parameter.empty and info.metavar is None
        return f"[{value}]" if is_optional else value, info.help
    flag = info.default if isinstance(info.default, str) else f"--{parameter.name.replace('_', '-')}"
    return f"[{flag}]" if bool in (kind, *get_args(kind)) else f"[{flag} {value}]", info.help


def setting_keys():
    meanings, rows = _docstrings(), {}
    for key, owner, field in keys_of():
        if shared := re.match(r"upkeep\.\w+\.(enabled|schedule|model)", key):
            rows[f"upkeep.JOB.{shared[1]}"] = meanings["JobSettings", shared[1]]
            continue
        name = key.removesuffix(".NAME").rpartition(".")[2]
        declarer = next(kind.__name__ for kind in owner.__mro__ if (kind.__name__, name) in meanings)
        written = f"PLATFORM.{name}" if declarer == "PlatformSettings" else key
        rows[written + _default(field)] = meanings[declarer, name]
    return table(("Key", "Meaning"), [(code(key), meaning) for key, meaning in rows.items()])


def _docstrings():
    kinds = {kind for _, owner, _ in keys_of() for kind in owner.__mro__ if issubclass(kind, Table)}
    source = "".join(map(inspect.getsource, {*map(inspect.getmodule, kinds)}))
    tables = (node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))
    return {
        (owner.name, field.target.id): " ".join(following.value.value.split()).removesuffix(".")
        for owner in tables
        for field, following in pairwise(owner.body)
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr)
    }


def _default(field):
    value = None if field.default_factory or isinstance(field.default, SecretStr) else field.default
    return "" if value in (None, "", (), {}) else f" = {json.dumps(value, default=str)}"


def job_defaults():
    rows = [(code(name), code(job.schedule), code(json.dumps(job.enabled))) for name, job in jobs().items()]
    return table(("Job", "`schedule`", "`enabled`"), rows)


def schema():
    def columns(one):
        return ", ".join(f"**{column.name}**" if column.primary_key else column.name for column in one.c)

    lines = [f"- {code(one.name)}: {columns(one)}\n" for one in sorted(TABLES, key=lambda one: one.name)]
    return f"Revision `{REVISION}`, with primary keys in bold:\n\n" + "".join(lines)


def example_service(user_home):
    home, path = user_home / ".sayonce", f"{user_home}/.npm-global/bin:/usr/local/bin:/usr/bin:/bin"
    environment = {"SAYONCE_HOME": str(home), "PATH": path, "HOME": str(user_home)}
    return Definition(
        "USER", user_home / "sayonce/.venv/bin/python", home, environment, [user_home / ".openclaw", home]
    )


PARTS = {part.__name__: part for part in (chat_commands, shell_commands, setting_keys, job_defaults, schema)}


def generated():
    """Each file as it should stand."""
    files = {
        ROOT / f"deploy/{LABEL}.plist": example_service(Path("/Users/USER")).for_launchd(),
        ROOT / "deploy/sayonce.service": example_service(Path("/home/USER")).for_systemd(),
    }
    marked = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in (ROOT / "docs").glob("*.md"):
        files[page] = marked.sub(lambda part: f"{part[1]}\n{PARTS[part[2]]()}\n{part[3]}", page.read_text("utf-8"))
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
