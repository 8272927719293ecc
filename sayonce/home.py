"""The home folder, and the settings that are read from it."""

import os
import secrets
import socket
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from types import NoneType
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_settings import SettingsError

from relay.locks import locked
from relay.text import Text, UsageProblem
from sayonce.settings import Settings


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls) -> "Home":
        path = Path(os.environ.get("SAYONCE_HOME") or "~/.sayonce").expanduser().absolute()
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(path)

    @property
    def config_file(self) -> Path:
        return self.path / "config.toml"

    @property
    def env_file(self) -> Path:
        return self.path / ".env"

    def resolve(self, written: Path) -> Path:
        """A relative path in the settings starts here, wherever the command was run."""
        return self.path / os.path.expanduser(os.path.expandvars(written))  # noqa: PTH111 - Path raises on ~nobody

    def host(self) -> str:
        """Kept in a file, because a laptop's host name changes with its network."""
        file = self.path / "host"
        with locked(self.path):
            if not (file.exists() and file.stat().st_size):
                file.write_text(f"{socket.gethostname().split('.')[0]}-{secrets.token_hex(2)}\n", encoding="utf-8")
            return file.read_text(encoding="utf-8").strip()

    def settings(self) -> Settings:
        try:
            text = self.config_file.read_text(encoding="utf-8-sig") if self.config_file.exists() else ""
            written = _lower_case_keys(tomllib.loads(text))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise _unreadable(self.config_file, "TOML", error) from None
        # Pydantic passes over a misspelt table in the environment, and takes a leading underscore as its own option.
        tables = {name.lower()[8:].partition("__")[0] for name in os.environ if _is_meant_as_setting(name)}
        faults = [_unknown_key((key,)) for key in sorted((tables | written.keys()) - Settings.model_fields.keys())]
        try:
            if not faults:
                return Settings(_env_file=self.env_file, **written)
        except ValidationError as error:
            faults = [_fault(detail) for detail in error.errors()]
        except UnicodeDecodeError as error:
            raise _unreadable(self.env_file, "KEY=value", error) from None
        except SettingsError as error:
            faults = [Text.verbatim(str(error))]
        where = Text(
            f"Correct that in {self.config_file}, the .env beside it, or the SAYONCE_ variable that sets it.",
            f"请在 {self.config_file}、同目录的 .env 或对应的 SAYONCE_ 环境变量中改正。",
        )
        raise UsageProblem(Text.lines([*faults, where]))


def _is_meant_as_setting(variable: str) -> bool:
    """Other SAYONCE_ variables may be a script's own, unless they look like one of ours misspelt."""
    name = variable.lower().removeprefix("sayonce_")
    resembles = (
        "__" in name
        or name.partition("_")[0] in {*Settings.model_fields} - {"api"}
        or get_close_matches(name, Settings.model_fields, 1, 0.8)
    )
    return name != variable.lower() and bool(resembles)


def _lower_case_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower(): _lower_case_keys(value) if isinstance(value, dict) else value for key, value in table.items()}


def _unreadable(path: Path, form: str, error: Exception) -> UsageProblem:
    if isinstance(error, UnicodeDecodeError):
        return UsageProblem(
            Text(f"{path} is not UTF-8. Save it as UTF-8.", f"{path} 不是 UTF-8 编码，请另存为 UTF-8。")
        )
    return UsageProblem(
        Text(
            f'{path} is not valid {form}: {error}. Text needs plain "quotes" around it.',
            f'{path} 不是有效的 {form}：{error}。文字两边要用半角 "引号"。',
        )
    )


def _fault(detail: Mapping[str, Any]) -> Text:
    """Never repeats the value, which may be a token."""
    place = tuple(str(part) for part in detail["loc"] if not isinstance(part, int) and part != "[key]")
    if detail["type"] == "extra_forbidden":
        return _unknown_key(place)
    key, why = ".".join(place), detail["msg"].removeprefix("Value error, ")
    why = f"must be a table, written [{key}]" if detail["type"] in ("model_type", "dict_type") else why
    return Text(f"The setting `{key}` is wrong: {why}.", f"设置项 `{key}` 有误：{why}。")


def _unknown_key(place: tuple[str, ...]) -> Text:
    table: Any = Settings
    for part in place[:-1]:
        table = table.model_fields[part].annotation if _is_table(table) else get_args(table)[1]
        table = get_args(table)[0] if NoneType in get_args(table) else table
    key, known = ".".join(place), list(table.model_fields)
    if (parts := key.partition("_"))[0] in known and parts[2]:
        variable = f"SAYONCE_{parts[0]}__{parts[2]}".upper()
        return Text(
            f"Unknown setting `{key}`. Write `{parts[2]}` under [{parts[0]}], or {variable} with two underscores.",
            f"没有 `{key}` 这个设置项。请在 [{parts[0]}] 下写 `{parts[2]}`，或用带两个下划线的 {variable}。",
        )
    if close := get_close_matches(place[-1], known, 1):
        return Text(
            f"Unknown setting `{key}`. Did you mean `{close[0]}`?", f"没有 `{key}` 这个设置项，是不是 `{close[0]}`？"
        )
    return Text(
        f"Unknown setting `{key}`. The keys there are: {', '.join(known)}.",
        f"没有 `{key}` 这个设置项。此处可用：{'、'.join(known)}。",
    )


def _is_table(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)
