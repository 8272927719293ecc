"""Switches the plugin's reply hooks on and off. Merely having them ends streaming, so they are there only on demand.

The plugin reads relay.json as it loads, so switching is a matter of having the gateway load it again.
"""

import json
import logging
import os
import time
from collections.abc import Callable

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, PluginUnreachable, reply_hooks_marker, secret_path
from relay.agents.openclaw.plugin_install import CONVERSATION_ACCESS, has_conversation_access, plugin_installed
from relay.base import Text, UserError
from relay.base.nested import dig

_FIRST_RETRY_SECONDS = 10
_LAST_RETRY_SECONDS = 3600
_UNREACHABLE_SECONDS = 10
_RECHECK_SECONDS = 60
_STATUS_SECONDS = 2

_NOT_INSTALLED = Text(
    "the OpenClaw plugin is not installed; run `sayonce plugin install`",
    "尚未安装 OpenClaw 插件，请运行 `sayonce plugin install`",
)
_TOO_OLD = Text(
    "the OpenClaw plugin is too old to check agents; run `sayonce plugin install`",
    "OpenClaw 插件版本太旧，无法检查 Agent，请运行 `sayonce plugin install`",
)
_NO_ACCESS = Text(
    f"the OpenClaw plugin may not read replies; run `openclaw config set {CONVERSATION_ACCESS} true`",
    f"OpenClaw 插件无权读取回复，请运行 `openclaw config set {CONVERSATION_ACCESS} true`",
)
_NOT_RELOADED = Text(
    "OpenClaw has yet to reload the plugin, which waits until no agent is at work; "
    "if that lasts while `sayonce serve` is running, run `openclaw gateway restart`",
    "OpenClaw 还没有重新加载插件，这要等所有 Agent 都空闲；"
    "如果 `sayonce serve` 在运行却一直这样，请运行 `openclaw gateway restart`",
)

log = logging.getLogger(__name__)


class ReplyHooks:
    """Has the gateway reload the plugin until its hooks match relay.json, and says why they do not."""

    def __init__(self, openclaw: OpenClaw, clock: Callable[[], float] = time.monotonic) -> None:
        self._openclaw = openclaw
        self._plugin = Plugin(openclaw)
        self._marker = reply_hooks_marker(openclaw)
        self._clock = clock
        self._wanted: bool | None = None
        self._next_look = 0.0
        self._attempts = 0

    def ensure(self, wanted: bool) -> None:
        """Brings the gateway into line with relay.json. It may block, and is meant to be called again and again."""
        if wanted != self._wanted:
            self._wanted, self._next_look, self._attempts = wanted, 0.0, 0
        if self._clock() < self._next_look or not (wanted or os.access(self._marker, os.F_OK)):
            return
        if self._plugin_problem() or self._wanted_in_relay_json() != wanted:
            return
        try:
            pause = self._switch(wanted)
        except PluginUnreachable:
            pause = _UNREACHABLE_SECONDS
        except (UserError, OSError) as error:
            log.warning("OpenClaw did not reload the plugin, which will be tried again: %s", error)
            pause = self._backoff()
        self._next_look = self._clock() + pause

    def problem(self, wanted: bool) -> Text | None:
        """One clause on why agents are not watched or, if the hooks are `wanted`, why replies are not held to rules."""
        if problem := self._plugin_problem():
            return problem
        if not has_conversation_access(self._openclaw):
            return _NO_ACCESS
        try:
            return _NOT_RELOADED if wanted and not self._plugin.has_reply_hooks(_STATUS_SECONDS) else None
        except UserError as error:
            return error.text

    def _switch(self, wanted: bool) -> float:
        """Takes one step, and returns the seconds until the next."""
        self._marker.touch()
        if self._plugin.has_reply_hooks() != wanted:
            return self._backoff() if self._plugin.reload_if_idle() else 0
        if not wanted:
            self._marker.unlink(missing_ok=True)
        self._attempts = 0
        return _RECHECK_SECONDS

    def _backoff(self) -> float:
        """Each reload restarts OpenClaw's channels, so one that changes nothing is repeated ever more rarely."""
        self._attempts += 1
        return min(_FIRST_RETRY_SECONDS * 2.0 ** min(self._attempts - 1, 10), _LAST_RETRY_SECONDS)

    def _plugin_problem(self) -> Text | None:
        if not plugin_installed(self._openclaw):
            return _NOT_INSTALLED
        return None if os.access(self._openclaw.home / "extensions" / "sayonce" / "replies.js", os.F_OK) else _TOO_OLD

    def _wanted_in_relay_json(self) -> bool:
        """What the plugin would read if it were loaded now."""
        try:
            written = json.loads(secret_path(self._openclaw).with_name("relay.json").read_bytes())
        except (OSError, ValueError):
            return False
        return dig(written, "enforcesText") is True
