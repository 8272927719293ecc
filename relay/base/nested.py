"""Reads values out of nested JSON whose shape is not known."""

from collections.abc import Mapping
from typing import Any


def dig(value: Any, *keys: str) -> Any:
    """The value under nested keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def dig_str(value: Any, *keys: str) -> str:
    """The stripped string under nested keys, or an empty one."""
    found = dig(value, *keys)
    return found.strip() if isinstance(found, str) else ""


def dig_list(value: Any, *keys: str) -> list[Any]:
    """The list under nested keys, or an empty one."""
    return found if isinstance(found := dig(value, *keys), list) else []


def dig_table(value: Any, *keys: str) -> Mapping[str, Any]:
    """The table under nested keys, or an empty one."""
    return found if isinstance(found := dig(value, *keys), Mapping) else {}
