"""Writes settings for the user, and keeps their comments and layout."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from dotenv import dotenv_values, set_key
from tomlkit.items import InlineTable

from relay.own_files import write_whole
from relay.text import Text, UsageProblem
from sayonce.home import Home, WrongSettings
from sayonce.setting_keys import is_secret


def save(home: Home, settings: Mapping[str, object]) -> None:
    """Keys are dotted. Secrets go to .env and the rest to config.toml. If the result is wrong, nothing changes."""
    files = [home.config_file.resolve(), home.env_file.resolve()]
    before = {file: file.read_bytes() if file.exists() else None for file in files}
    try:
        _write(home, settings)
        home.settings()
    except UsageProblem as problem:
        for file, content in before.items():
            write_whole(file, content) if content is not None else file.unlink(missing_ok=True)
        if isinstance(problem, WrongSettings):
            raise UsageProblem(problem.faults.then(Text("\nNothing was saved.", "\n没有保存任何设置。"))) from None
        raise


def variable_for(key: str) -> str:
    return f"SAYONCE_{key.replace('.', '__').upper()}"


def _write(home: Home, settings: Mapping[str, object]) -> None:
    config_file, env_file = home.config_file.resolve(), home.env_file.resolve()
    written = config_file.read_text(encoding="utf-8-sig") if config_file.exists() else ""
    config = tomlkit.parse(written)
    in_env = {name.upper(): name for name in dotenv_values(env_file, encoding="utf-8-sig")}
    for key, value in settings.items():
        if is_secret(key) or variable_for(key) in in_env:  # There it would outrank config.toml.
            env_file.touch(0o600)
            set_key(env_file, in_env.get(variable_for(key), variable_for(key)), str(value))
            env_file.chmod(0o600)
        else:
            _set(config, key.split("."), value)
    if (text := tomlkit.dumps(config)) != written:
        write_whole(config_file, text.encode())


def _set(table: Any, path: list[str], value: object) -> None:
    if not isinstance(table, dict):
        raise UsageProblem(
            Text(f"`{path[0]}` is under a setting that is no table.", f"`{path[0]}` 的上一级不是配置表。")
        )
    name = next((one for one in table if one.lower() == path[0]), path[0])
    if len(path) == 1:
        table[name] = value
    else:
        table.setdefault(
            name, tomlkit.inline_table() if isinstance(table, InlineTable) else tomlkit.table(len(path) > 2)
        )
        _set(table[name], path[1:], value)
