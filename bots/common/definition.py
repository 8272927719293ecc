"""What a platform declares for the settings, `init` and `doctor`. Declaring it imports no SDK."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import SecretStr

from relay.base import Text
from relay.base.setting_types import Listed, Proxy, SenderId, Table, WebAddress


class PlatformSettings(Table):
    api_base: WebAddress = ""
    """Instead of the platform's own server."""
    proxy: Proxy = ""
    """An `http://` proxy for this platform alone. `HTTPS_PROXY` and its kin are ignored."""
    allow: Annotated[tuple[SenderId, ...], Listed] = ()
    """Sender ids of owners, besides those who paired."""

    def connection(self) -> dict[str, Any]:
        """The adapter's keyword arguments."""
        values = {key: value.get_secret_value() if isinstance(value, SecretStr) else value for key, value in self}
        return {key: value or None for key, value in values.items() if key != "allow"}


@dataclass(frozen=True)
class PlatformDefinition:
    title: Text
    settings: type[PlatformSettings]
    credentials: tuple[str, ...]
    """The keys that a bot needs. The first identifies the bot."""
    adapter: str
    """The class, as `module:name`. It is imported when a bot is needed."""
    steps: Text
    """How to create a bot and find its credentials."""
    openclaw_key: str = ""
    """Where OpenClaw keeps the first credential of its own bot, under `channels.PLATFORM`."""
    openclaw_variable: str = ""
    """The environment variable that OpenClaw falls back on."""
    permissions: Callable[[], Text] | None = None
    """A list to paste into the platform's console."""
    steps_once_connected: Text | None = None
    aliases: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Other names that `init` accepts, each with the settings that it implies."""
