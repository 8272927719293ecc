"""Every key that the settings have."""

from collections.abc import Iterator
from typing import get_args, get_origin

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo

from sayonce.config.settings import Settings


def keys_of(table: type[BaseModel] = Settings, prefix: str = "") -> Iterator[tuple[str, type[BaseModel], FieldInfo]]:
    """Yields each key with its table and field. A key is dotted, with NAME for a part that the user chooses."""
    for name, field in table.model_fields.items():
        key = f"{prefix}{name}.NAME" if get_origin(field.annotation) is dict else f"{prefix}{name}"
        kinds = (field.annotation, *get_args(field.annotation))
        if inner := next((one for one in kinds if isinstance(one, type) and issubclass(one, BaseModel)), None):
            yield from keys_of(inner, f"{key}.")
        else:
            yield key, table, field


def is_secret(key: str) -> bool:
    name = key.rpartition(".")[2]
    return any(field.annotation is SecretStr and known.rpartition(".")[2] == name for known, _, field in keys_of())
