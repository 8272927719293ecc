"""Writes settings for the user, and keeps their comments and layout."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from dotenv import dotenv_values, set_key
from tomlkit.items import InlineTable

from relay.base import Text, UsageError, locked
from relay.files.own_files import write_atomically
from sayonce.config.home import Home, WrongSettings
from sayonce.config.keys import is_secret


def save(home: Home, settings: Mapping[str, object]) -> None:
    """Keys are dotted. Secrets go to .env and the rest to config.toml. If the result is wrong, nothing changes."""
    # Tried on a copy, so that a kill leaves neither a wrong setting nor half of a pair.
    draft = Home(home.path / ".saving")
    files = {draft.env_file: home.env_file.resolve(), draft.config_file: home.config_file.resolve()}
    with locked(home.path):
        shutil.rmtree(draft.path, ignore_errors=True)
        try:
            draft.path.mkdir(0o700)
            for copy, file in files.items():
                write_atomically(copy, _read_or_empty(file))
            _write(draft, settings)
            draft.settings()
            for copy, file in files.items():  # Secrets first: `init` does not ask again for a model that is named.
                if (content := copy.read_bytes()) != _read_or_empty(file):
                    write_atomically(file, content)
        except WrongSettings as error:
            raise UsageError(error.errors.then(Text("\nNothing was saved.", "\n没有保存任何设置。"))) from None
        except UsageError as error:
            en, zh = (words.replace(str(draft.path), str(home.path)) for words in (error.text.en, error.text.zh))
            raise UsageError(Text(en, zh)) from None
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)


def variable_for(key: str) -> str:
    return f"SAYONCE_{key.replace('.', '__').upper()}"


def _read_or_empty(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


def _write(draft: Home, settings: Mapping[str, object]) -> None:
    written = draft.config_file.read_text(encoding="utf-8-sig")
    config = tomlkit.parse(written)
    in_env = {name.upper(): name for name in dotenv_values(draft.env_file, encoding="utf-8-sig")}
    for key, value in settings.items():
        if is_secret(key) or variable_for(key) in in_env:  # There it would outrank config.toml.
            set_key(draft.env_file, in_env.get(variable_for(key), variable_for(key)), str(value))
        else:
            _set(config, key.split("."), value)
    if (text := tomlkit.dumps(config)) != written:
        write_atomically(draft.config_file, text.encode())


def _set(table: Any, path: list[str], value: object) -> None:
    if not isinstance(table, dict):
        raise UsageError(Text(f"`{path[0]}` is under a setting that is no table.", f"`{path[0]}` 的上一级不是配置表。"))
    name = next((one for one in table if one.lower() == path[0]), path[0])
    if len(path) == 1:
        table[name] = value
    else:
        empty = tomlkit.inline_table() if isinstance(table, InlineTable) else tomlkit.table(len(path) > 2)
        table.setdefault(name, empty)
        _set(table[name], path[1:], value)
