"""Writes settings for the user, and keeps their comments and layout."""

from collections.abc import Mapping

import tomlkit
from dotenv import set_key

from relay.own_files import write_whole
from sayonce.home import Home


def save_secrets(home: Home, variables: Mapping[str, str]) -> None:
    home.env_file.touch(0o600)
    for name, value in variables.items():
        set_key(home.env_file, name, value)
    home.env_file.chmod(0o600)


def save_settings(home: Home, settings: Mapping[str, object]) -> None:
    """Each key is a dotted path."""
    config = tomlkit.parse(home.config_file.read_text(encoding="utf-8-sig"))
    for path, value in settings.items():
        *parents, key = path.split(".")
        table = config
        for name in parents:
            # Keys are read in any letter case.
            written = next((one for one in table if one.lower() == name), name)
            table = table.setdefault(written, tomlkit.table(is_super_table=name != parents[-1]))
        table[next((one for one in table if one.lower() == key), key)] = value
    write_whole(home.config_file.resolve(), tomlkit.dumps(config).encode())
