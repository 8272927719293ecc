"""The settings table for a model, which `[model]` and each upkeep job have."""

from typing import Self

from pydantic import Field, SecretStr, model_validator

from relay.base.setting_types import InvalidValue, Secret, Table, WebAddress
from relay.base.text import Text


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
    timeout: float = Field(default=30, gt=0, le=240)
    """Seconds for each [model](model.md), from name lookup to last byte; at most 240."""
    fallback: str = ""
    """A second model, asked when the first is late, fails or does not answer with the JSON asked for."""
    fallback_base_url: WebAddress = ""
    """Another server for the fallback. It never gets the first one's key."""
    fallback_api_key: Secret = SecretStr("")
    """That server's key."""
