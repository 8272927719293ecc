"""The settings, with each platform's and job's table added. The docstrings are the table in docs/settings.md."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, SecretStr, create_model, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from bots.common.definition import PlatformDefinition, PlatformSettings
from relay.base import OPENCLAW, Language, Text, half_width
from relay.base.model_settings import EndpointSettings, MainModelSettings
from relay.base.options import DEFAULT_BUDGET_CHARS
from relay.base.setting_types import (
    Budget,
    Cron,
    Folder,
    Id,
    InvalidValue,
    LanguageCode,
    Listed,
    Proxy,
    Secret,
    Table,
    Title,
    WebAddress,
    Zone,
)
from sayonce.registry import PLATFORMS, jobs, platforms
from upkeep.definition import JobDefinition, UpkeepSettings

_PARENT = r"projects/\w[\w.:-]*/locations/[a-z0-9-]+/(?:reasoningEngines|memoryBanks)/[\w-]+"
_MAX_SCOPE_PAIRS = 5


def machine_language() -> Language:
    locale = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    return "zh" if locale.lower().startswith("zh") else "en"


def _validate_chat(address: str) -> str:
    platform, _, chat = (part.strip() for part in half_width(address).partition(":"))
    if platform.lower() == OPENCLAW and re.fullmatch(r"[\w-]+:\S+", chat):
        return f"{OPENCLAW}:{chat}"
    if platform.lower() not in PLATFORMS or not re.fullmatch(r"[^\s:]+(:[^\s:]+)?", chat):
        raise InvalidValue(
            Text(
                "write a chat as PLATFORM:ID, such as telegram:-100123, or as openclaw:CHANNEL:TARGET",
                "聊天请写成 平台:ID（如 telegram:-100123），或 openclaw:渠道:目标",
            )
        )
    return f"{platform.lower()}:{chat}"


def webhook_platform(url: str) -> str | None:
    found = re.match(r"https?://[^/\s]+/(?:(cgi-bin/webhook/send\?)|open-apis/bot/v2/hook/)\S+$", url)
    return ("wecom" if found[1] else "feishu-webhook") if found else None


def _validate_webhook(url: SecretStr) -> SecretStr:
    if url.get_secret_value() and not webhook_platform(url.get_secret_value()):
        raise InvalidValue(
            Text(
                "must be the whole URL of a WeCom or Feishu group's webhook",
                "必须是企业微信或飞书群机器人的完整 webhook 地址",
            )
        )
    return url


def _validate_parent(parent: str) -> str:
    if parent and not re.fullmatch(_PARENT, parent := parent.strip("/"), re.ASCII):
        raise InvalidValue(
            Text(
                "write it as projects/PROJECT/locations/LOCATION/reasoningEngines/ID",
                "请写成 projects/项目/locations/区域/reasoningEngines/ID",
            )
        )
    return parent


def _validate_scope(scope: dict[str, str]) -> dict[str, str]:
    if not 1 <= len(scope) <= _MAX_SCOPE_PAIRS or any(not one or "*" in one for one in (*scope, *scope.values())):
        raise InvalidValue(
            Text(
                f'needs 1 to {_MAX_SCOPE_PAIRS} pairs such as {{ user_id = "me" }}, none empty or with a *',
                f'需要 1 到 {_MAX_SCOPE_PAIRS} 对键值，如 {{ user_id = "me" }}，不能为空或含 *',
            )
        )
    return scope


ChatAddress = Annotated[str, AfterValidator(_validate_chat)]
Webhook = Annotated[Secret, AfterValidator(_validate_webhook)]


class OpenClawSettings(Table):
    home: Folder | None = None
    """Agents come from its roster. Default: [where OpenClaw looks](openclaw.md#finding-the-agents)."""
    gateway_url: WebAddress = ""
    """For a gateway that does not listen on 127.0.0.1."""
    allow: Annotated[tuple[Annotated[str, Field(pattern=r"^[\w-]+:\S+$")], ...], Listed] = ()
    """Owners in OpenClaw's own windows, as `CHANNEL:ID`, besides those it calls owner."""


class AgentSettings(Table):
    workspace: Folder | None = None
    """Makes any existing folder an agent."""
    aliases: Annotated[tuple[str, ...], Listed] = ()
    """More names for an agent, a roster agent too."""
    share: bool = True
    """Whether it gives and receives notes through [recall](recall.md) and the wiki, and is in groups' briefings."""


class TargetSettings(Table):
    to: ChatAddress | None = None
    """One more chat, with options of its own."""
    webhook: Webhook = SecretStr("")
    """Instead of `to`: the URL of a WeCom or Feishu [group webhook](webhooks.md)."""
    secret: Secret = SecretStr("")
    """The webhook's signing secret."""
    proxy: Proxy = ""
    """The webhook's proxy."""
    language: LanguageCode | None = None
    """For this target alone."""
    agents: Annotated[tuple[str, ...], Listed] = ()
    """Only these agents or groups, also in what a group recalls."""
    title: Title = ""
    """For this target alone."""

    @model_validator(mode="after")
    def _has_one_destination(self) -> Self:
        if bool(self.to) == bool(self.webhook.get_secret_value()):
            raise InvalidValue(Text("needs either `to` or `webhook`", "`to` 和 `webhook` 必须二选一"))
        return self


class BriefingSettings(Table):
    schedule: Cron = "0 6 * * *"
    """Cron, with five fields or six (seconds first)."""
    to: Annotated[tuple[ChatAddress, ...], Listed] = ()
    """Chats, as `PLATFORM:ID`, `PLATFORM:ID:TOPIC` or `openclaw:CHANNEL:TARGET`, besides any with `/brief here`."""
    title: Title = ""
    """Instead of "Yesterday"; up to 60 characters."""
    run_history: bool = True
    """Whether to ask OpenClaw for its job runs and costs."""
    targets: dict[Id, TargetSettings] = Field(default_factory=dict)


class ApiSettings(Table):
    host: str = "127.0.0.1"
    """The [HTTP API](api.md) speaks plain HTTP, so put TLS or a tunnel in front of any other address."""
    port: int = Field(default=17690, ge=0, le=65535)
    """0 picks a free port. A taken port stops only the API, and is tried again."""


class RecallSettings(Table):
    auto: bool = True
    """Whether the plugin adds [recalled notes](recall.md#notes-for-a-turn) to agents' turns."""
    cron: bool = False
    """Whether cron jobs get them too, as a chat does after `/share here`."""
    budget: int = Field(default=1_500, ge=200, le=20_000)
    """Characters added to a turn, frame included."""
    open_chats: Annotated[tuple[ChatAddress, ...], Listed] = ()
    """Chats that may see notes, as after `/share here`."""


class RulesSettings(Table):
    agents_budget: Budget = DEFAULT_BUDGET_CHARS["AGENTS.md"]
    """[Characters of block](files.md#the-budget) in AGENTS.md."""
    memory_budget: Budget = DEFAULT_BUDGET_CHARS["MEMORY.md"]
    """The same for MEMORY.md."""
    learnings: bool = True
    """Whether [`.learnings`](learnings.md) is written and read."""


class VertexSettings(Table):
    parent: Annotated[str, AfterValidator(_validate_parent)] = ""
    """A [Memory Bank](memory-bank.md), as `projects/PROJECT/locations/LOCATION/reasoningEngines/ID`."""
    scope: Annotated[dict[str, str], AfterValidator(_validate_scope)] = Field(
        default_factory=lambda: {"agent_name": "openclaw"}
    )
    """The scope that its plugin uses, in the same letter case. Default: `{ agent_name = "openclaw" }`."""
    api_base: WebAddress = ""
    """The root of another server than Google's, without `/v1`."""

    @model_validator(mode="after")
    def _has_a_parent(self) -> Self:
        if self.model_fields_set and "parent" not in self.model_fields_set:
            raise InvalidValue(Text("needs `parent`", "必须填写 `parent`"))
        return self


def _tables(definitions: Mapping[str, PlatformDefinition | JobDefinition]) -> dict[str, Any]:
    return {name: (one.settings, one.settings()) for name, one in definitions.items()}


_Upkeep = create_model("_Upkeep", __base__=UpkeepSettings, **_tables(jobs()))


class _General(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SAYONCE_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        enable_decoding=False,
        env_file_encoding="utf-8-sig",
        dotenv_filtering="match_prefix",
        extra="forbid",
        frozen=True,
    )

    timezone: Zone | None = None
    """For schedules, and for where a day ends. Default: the machine's."""
    language: LanguageCode = Field(default_factory=machine_language)
    """`en` or `zh`, for replies and briefings. Default: `zh` in a Chinese locale. Commands work in both."""
    database_url: Secret = SecretStr("")
    """A [PostgreSQL](hosts.md) URL, or `sqlite:////full/path.db`. Default: `sayonce.db` in the home folder."""
    openclaw: OpenClawSettings = OpenClawSettings()
    agents: dict[Id, AgentSettings] = {}
    groups: dict[str, Annotated[tuple[str, ...], Listed, Field(min_length=1)]] = {}
    """A list of agents that can be called by one name."""
    upkeep: _Upkeep = _Upkeep()
    api: ApiSettings = ApiSettings()
    recall: RecallSettings = RecallSettings()
    embeddings: EndpointSettings = EndpointSettings()
    transcription: EndpointSettings = EndpointSettings()
    vertex: VertexSettings = VertexSettings()
    rules: RulesSettings = RulesSettings()
    model: MainModelSettings = MainModelSettings()


# In three steps, because errors and the manual list the keys in this order.
_WithPlatforms = create_model("_WithPlatforms", __base__=_General, **_tables(platforms()))


class Settings(_WithPlatforms):
    briefing: BriefingSettings = BriefingSettings()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """config.toml arrives as the arguments, and the environment outranks it."""
        return *filter(_has_settings, (env_settings, dotenv_settings)), init_settings

    def secrets(self) -> list[str]:
        return list(_secrets_in(self))

    def platform(self, name: str) -> PlatformSettings:
        settings: PlatformSettings = getattr(self, name)
        return settings


def _has_settings(source: PydanticBaseSettingsSource) -> bool:
    """Searching even an empty source for every field takes longer than validating them."""
    names = getattr(source, "env_vars", ())
    return any(name.startswith("sayonce_") and name != "sayonce_home" for name in names)


def _secrets_in(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict):
        for inner in dict(value).values():
            yield from _secrets_in(inner)
