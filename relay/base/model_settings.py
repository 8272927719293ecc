"""The settings table for a model, which `[model]` and each upkeep job have."""

from typing import Literal, Self

from pydantic import Field, SecretStr, model_validator

from relay.base.setting_types import InvalidValue, Secret, Table, WebAddress
from relay.base.text import Text

DEFAULT_DAILY_CALLS = 200
_LONG_TIMEOUT_SECONDS = 120.0  # An agent's model often thinks first, and a day's notes are long.


class EndpointSettings(Table):
    base_url: WebAddress = ""
    """An OpenAI-compatible server. Set it and `name`, or neither."""
    name: str = ""
    """The model."""
    api_key: Secret = SecretStr("")
    """Sent as a bearer token."""

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        if bool(self.base_url) != bool(self.name):
            raise InvalidValue(Text("needs both `base_url` and `name`", "`base_url` 和 `name` 都要填"))
        return self


class ModelSettings(EndpointSettings):
    use: Literal["", "openclaw"] = ""
    """`"openclaw"` borrows each agent's own [model](model.md), in place of `base_url` and `name`."""
    timeout: float = Field(default=30, gt=0, le=240)
    """Seconds for each [model](model.md), from name lookup to the last byte of its retry; at most 240. Unless this
    is set, a borrowed one gets 120, as does any for the briefing and the jobs."""
    fallback: str = ""
    """A second model, asked when the first is late, fails or does not answer with the JSON asked for."""
    fallback_base_url: WebAddress = ""
    """Another server for the fallback. It never gets the first one's key."""
    fallback_api_key: Secret = SecretStr("")
    """That server's key."""

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if self.use and (self.base_url or self.fallback or self.fallback_base_url):
            raise InvalidValue(
                Text(
                    "has `use` beside `base_url` or a fallback; remove one or the other",
                    "`use` 不能和 `base_url` 或备用模型同时设置，请去掉其中一种",
                )
            )
        return self

    @property
    def seconds(self) -> float:
        return self.long_seconds if self.use else self.timeout

    @property
    def long_seconds(self) -> float:
        return self.timeout if "timeout" in self.model_fields_set else _LONG_TIMEOUT_SECONDS


class MainModelSettings(ModelSettings):
    daily_calls: int = Field(default=DEFAULT_DAILY_CALLS, ge=0)
    """The most calls in a day, those of jobs with a model of their own included."""
