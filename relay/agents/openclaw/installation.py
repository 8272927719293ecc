"""One OpenClaw installation: where it lives, who is in it, and how to reach its gateway."""

import os
import re
import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from relay.agents.openclaw.config import Config, ConfigFile
from relay.agents.openclaw.roster import Roster, RosterPaths, expand_home, read_roster
from relay.agents.openclaw.state import PairingStore, read_rows
from relay.base import UserError
from relay.base.nested import dig, dig_list

DEFAULT_PORT = 18789
FIRST_TRACKING_RELEASE = (2026, 7, 33)
_ANY_PROVENANCE_RECORD = "WHERE plugin_id = 'core:memory-artifact-provenance' LIMIT 1"
_LOCATION_VARIABLES = ("OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_PROFILE", "OPENCLAW_WORKSPACE_DIR")


class OpenClaw:
    """An OpenClaw installation's paths, config and roster. Thread-safe, and cached until their files change."""

    def __init__(
        self, home: Path | None = None, gateway_url: str | None = None, environ: Mapping[str, str] = os.environ
    ) -> None:
        account_home = Path(environ.get("HOME") or Path.home())
        user_home = _path_in(environ, "OPENCLAW_HOME", account_home) or account_home
        default_home, default_workspace = _default_folders(environ, user_home)
        self.home = default_home if home is None else expand_home(str(home), user_home).absolute()
        if self.home != default_home:  # Then the environment describes some other installation.
            environ = {name: value for name, value in environ.items() if name not in _LOCATION_VARIABLES}
            default_workspace = self.home / "workspace"
        self.config_path = _path_in(environ, "OPENCLAW_CONFIG_PATH", user_home) or self.home / "openclaw.json"
        # What OpenClaw's own command line needs in order to act on this installation.
        self.environ = {**environ, "OPENCLAW_STATE_DIR": str(self.home), "OPENCLAW_CONFIG_PATH": str(self.config_path)}
        self._gateway_url = gateway_url
        self._paths = RosterPaths(user_home, self.home, self.config_path, default_workspace)
        self._config = ConfigFile(self.config_path, self.home / ".env", environ)
        self._last_good_config = Config({}, environ)
        self._roster: tuple[Config, Roster] | None = None
        self._state = self.home / "state" / "openclaw.sqlite"
        credentials = _path_in(environ, "OPENCLAW_OAUTH_DIR", user_home) or self.home / "credentials"
        self.pairings = PairingStore(self._state, credentials)

    def roster(self) -> Roster:
        config = self._last_good_config = self._config.read()
        if not config.values and not self.home.is_dir():
            return Roster((), declared=False)
        if not (self._roster and self._roster[0] is config):
            self._roster = config, read_roster(config, self._paths)
        return self._roster[1]

    def config(self) -> Config:
        """The last config that could be read: a running gateway, too, ignores a broken config."""
        with suppress(UserError):
            self._last_good_config = self._config.read()
        return self._last_good_config

    def agent_setting(self, agent_id: str, *keys: str) -> Any:
        """The agent's own value, or else the one in `agents.defaults`."""
        agents = self.config().get("agents")
        keyed = dig(agents, "entries")
        if not isinstance(keyed, dict):
            keyed = {str(dig(entry, "id")): entry for entry in dig_list(agents, "list")}
        own = next((dig(entry, *keys) for written, entry in keyed.items() if written.strip().lower() == agent_id), None)
        return dig(agents, "defaults", *keys) if own is None else own

    def expand_home(self, path: str) -> Path:
        return expand_home(path, self._paths.user_home)

    def tracks_provenance(self) -> bool:
        """Whether an outside write could cost an agent its MEMORY.md. True when in doubt."""
        try:
            self._state.stat()
            if (last_release(self._config.read()) or FIRST_TRACKING_RELEASE) >= FIRST_TRACKING_RELEASE:
                return True
            # The config may have been saved last by an older release than the one that now runs, so its records decide.
            return bool(read_rows(self._state, "plugin_state_entries", "1", _ANY_PROVENANCE_RECORD))
        except (FileNotFoundError, NotADirectoryError):
            return False
        except (OSError, UserError, sqlite3.Error):
            return True

    def is_before_2026_8(self) -> bool:
        """Releases before 2026.8 load MEMORY.md in groups too and, if they keep records, drop a changed one at once."""
        release = last_release(self.config())
        return release is not None and release < (2026, 8)

    def sets_up_workspaces(self) -> bool:
        """Whether a gateway that has run here will fill a new workspace at its agent's first run."""
        try:
            return (
                self.tracks_provenance() and self._config.read().get("agents", "defaults", "skipBootstrap") is not True
            )
        except UserError:
            return True

    def gateway_url(self) -> str:
        if self._gateway_url:
            return self._gateway_url.rstrip("/")
        config = self.config()
        scheme = "https" if config.get("gateway", "tls", "enabled") is True else "http"
        return f"{scheme}://127.0.0.1:{_port(config)}"


def release_in(text: str) -> tuple[int, ...] | None:
    found = re.search(r"(\d{4})\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else None


def last_release(config: Config) -> tuple[int, ...] | None:
    """The release that last saved the config. A later one may have been installed since."""
    return release_in(str(config.get("meta", "lastTouchedVersion")))


def _default_folders(environ: Mapping[str, str], user_home: Path) -> tuple[Path, Path]:
    """The home and the default workspace that the environment points to."""
    if state := _path_in(environ, "OPENCLAW_STATE_DIR", user_home):
        return state, state / "workspace"
    profile = _profile(environ)
    folder = user_home / (f".openclaw-{profile}" if profile else ".openclaw")
    # `openclaw --profile` moves the whole home there; the variable alone moves only the workspace.
    is_home = os.access(folder / "openclaw.json", os.F_OK)
    return folder if is_home else user_home / ".openclaw", folder / "workspace"


def _path_in(environ: Mapping[str, str], name: str, user_home: Path) -> Path | None:
    value = environ.get(name, "").strip()
    return expand_home(value, user_home).absolute() if value else None


def _profile(environ: Mapping[str, str]) -> str:
    profile = environ.get("OPENCLAW_PROFILE", "").strip()
    return "" if profile.lower() == "default" else profile


def _port(config: Config) -> int:
    from_environment = config.variables.get("OPENCLAW_GATEWAY_PORT", "").strip().rpartition(":")[2]
    for written in (from_environment, str(config.get("gateway", "port")).removesuffix(".0")):
        if re.fullmatch(r"[0-9]{1,5}", written) and 0 < int(written) < 65536:
            return int(written)
    profile = _profile(config.variables)
    return 20000 + _fnv1a(profile.encode()) % 40000 if profile else DEFAULT_PORT


def _fnv1a(data: bytes) -> int:
    digest = 2166136261
    for byte in data:
        digest = (digest ^ byte) * 16777619 % 2**32
    return digest
