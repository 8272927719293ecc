"""The home folder, and the settings that are read from it."""

import io
import os
import re
import secrets
import socket
import tomllib
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from types import NoneType
from typing import Any, get_args

from dotenv.parser import parse_stream
from pydantic import BaseModel, ValidationError
from pydantic_settings import SettingsError

from relay.base import Text, UsageError, locked
from relay.base.setting_types import InvalidValue
from relay.files.own_files import write_atomically
from sayonce.config.settings import Settings

_MAX_CONFIG_KILOBYTES = 512
_MAX_ENV_KILOBYTES = 64  # python-dotenv takes quadratic time.
_MAX_ERRORS = 20
# By pydantic's error type, or its first word.
_CHINESE_ERRORS = {
    "bool": "必须是 true 或 false",
    "int": "必须是整数",
    "float": "必须是数字",
    "string_type": "必须是带引号的文字",
    "string_too_long": "最多 {max_length} 个字符",
    "string_pattern_mismatch": "请写成 渠道:ID",
    "tuple": "必须是列表",
    "too_short": "不能为空",
    "literal_error": "只能是 {expected}",
    "greater_than": "必须大于 {gt}",
    "greater_than_equal": "不能小于 {ge}",
    "less_than_equal": "不能大于 {le}",
}
_TOML_POSITION = re.compile(r"\(at line (\d+), column (\d+)\)")
_OUR_VARIABLE = re.compile(r"[^=＝#]*?\b(SAYONCE_\w+)", re.IGNORECASE | re.ASCII)


class WrongSettings(UsageError):
    def __init__(self, errors: Text, where: Text) -> None:
        super().__init__(errors.then(where, "\n"))
        self.errors = errors


@dataclass(frozen=True)
class Home:
    """The folder that holds sayonce's settings, database and other files."""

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
        """Resolves a path from the settings against the home folder, not the working folder."""
        return self.path / os.path.expanduser(os.path.expandvars(written))  # noqa: PTH111 - Path raises on ~nobody

    def host(self, stored: str | None = None) -> str:
        """This host's name. Kept in a file, as a laptop's changes with its network. A `stored` name overrides it."""
        file = self.path / "host"
        with locked(self.path):
            written = file.read_text(encoding="utf-8-sig").strip() if file.exists() else ""
            name = stored or written or f"{socket.gethostname().split('.')[0]}-{secrets.token_hex(2)}"
            if name != written:
                write_atomically(file, f"{name}\n".encode())
            return name

    def settings(self) -> Settings:
        written = _read_config(self.config_file)
        _check_env(self.env_file)
        # Pydantic passes over a misspelt table in the environment, and takes a leading underscore as its own option.
        tables = {name.lower()[8:].partition("__")[0] for name in os.environ if looks_like_setting(name)}
        unknown = sorted((tables | written.keys()) - Settings.model_fields.keys())
        errors = [_unknown_key((key,)) for key in unknown[:_MAX_ERRORS]]
        try:
            if not errors:
                return Settings(_env_file=self.env_file, **written)
        except ValidationError as error:
            errors = [_format_error(detail) for detail in error.errors()[:_MAX_ERRORS]]
        except SettingsError as error:
            errors = [Text.verbatim(str(error))]
        where = Text(
            f"Correct that in {self.config_file}, the .env beside it, or the SAYONCE_ variable that sets it.",
            f"请在 {self.config_file}、同目录的 .env 或对应的 SAYONCE_ 环境变量中改正。",
        )
        raise WrongSettings(Text.lines(errors), where)


def looks_like_setting(variable: str) -> bool:
    """Other SAYONCE_ variables may be a script's own, unless they look like one of ours misspelt."""
    name = variable.lower().removeprefix("sayonce_")
    return name != variable.lower() and bool(
        "__" in name
        or name.partition("_")[0] in {*Settings.model_fields} - {"api"}
        or get_close_matches(name, Settings.model_fields, 1, 0.8)
    )


def _read_text(path: Path, kilobytes: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(kilobytes * 1024 + 1)
    except FileNotFoundError:
        return ""
    if len(content) > kilobytes * 1024:
        raise _bad_file(path, f"is over the {kilobytes} KB limit. Shorten it", f"超过 {kilobytes} KB 上限，请精简")
    with suppress(UnicodeDecodeError):
        if b"\0" not in content:
            return content.decode("utf-8-sig")
    raise _bad_file(path, "is not UTF-8. Save it as UTF-8", "不是 UTF-8 编码，请另存为 UTF-8")


def _read_config(path: Path) -> dict[str, Any]:
    text = _read_text(path, _MAX_CONFIG_KILOBYTES)
    try:
        return _lower_case_keys(tomllib.loads(text), path)
    except RecursionError:
        raise _bad_file(path, "is nested too deeply. Flatten it", "嵌套层数过多，请精简") from None
    except ValueError as error:
        advice = _toml_advice(text, str(error))
        raise _bad_file(
            path, f"is not valid TOML: {error}. {advice.en}", f"不是有效的 TOML：{error}。{advice.zh}"
        ) from None


def _toml_advice(text: str, error: str) -> Text:
    """Names a stray character from a Chinese keyboard or a web page, because it looks right on screen."""
    location = _TOML_POSITION.search(error)
    rest = text.split("\n")[int(location[1]) - 1][int(location[2]) - 1 :] if location else ""
    if rest.startswith("```"):
        return Text("Remove the ``` lines", "请删掉 ``` 所在的行")
    if not rest[:1].isascii() and not rest[0].isalnum():
        name = unicodedata.name(rest[0], f"U+{ord(rest[0]):04X}")
        return Text(f"Retype the {name} there in plain ASCII", f"请把那里的「{rest[0]}」（{name}）改成半角字符")
    return Text('Text needs plain "quotes" around it', '文字两边要用半角 "引号"')


def _lower_case_keys(table: Mapping[str, Any], path: Path, within: tuple[str, ...] = ()) -> dict[str, Any]:
    if within == ("vertex", "scope"):  # These keys are Google's, which tells the cases apart.
        return dict(table)
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise _bad_file(
                path,
                f"has `{key}` twice, in different letter case. Keep one",
                f"里 `{key}` 以不同的大小写出现了两次，请只留一个",
            )
        name = key.lower()
        lowered[name] = _lower_case_keys(value, path, (*within, name)) if isinstance(value, dict) else value
    return lowered


def _check_env(path: Path) -> None:
    """python-dotenv drops a line that it cannot read, and takes curly quotes for part of a token."""
    for binding in parse_stream(io.StringIO(_read_text(path, _MAX_ENV_KILOBYTES), newline=None)):
        if ours := _OUR_VARIABLE.match(binding.original.string):
            name = ours[1]
            if binding.key != name or binding.value is None or binding.value.startswith(tuple("“”‘’「")):
                raise _bad_file(
                    path,
                    f"has a line that cannot be read. Write it as {name}=value, with plain paired quotes or none",
                    f"里有一行无法读取。请写成 {name}=值；如用引号，须是成对的半角引号",
                )


def _bad_file(path: Path, en: str, zh: str) -> UsageError:
    return UsageError(Text(f"{path} {en}.", f"{path} {zh}。"))


def _format_error(detail: Mapping[str, Any]) -> Text:
    """Describes a validation error without repeating the value, which may be a token."""
    location = tuple(str(part) for part in detail["loc"] if not isinstance(part, int) and part != "[key]")
    if detail["type"] == "extra_forbidden":
        return _unknown_key(location)
    key, why = ".".join(location), _reason(detail, ".".join(location))
    return Text(f"The setting `{key}` is wrong: {why.en}.", f"设置项 `{key}` 有误：{why.zh}。")


def _reason(detail: Mapping[str, Any], key: str) -> Text:
    kind, context = detail["type"], detail.get("ctx", {})
    if isinstance(error := context.get("error"), InvalidValue):
        return error.text
    if kind in ("model_type", "dict_type"):
        return Text(f"must be a table, written [{key}]", f"必须是配置表，写成 [{key}]")
    chinese = _CHINESE_ERRORS.get(kind) or _CHINESE_ERRORS.get(kind.partition("_")[0])
    return Text(detail["msg"], chinese.format(**context) if chinese else detail["msg"])


def _unknown_key(location: tuple[str, ...]) -> Text:
    table: Any = Settings
    for part in location[:-1]:
        is_table = isinstance(table, type) and issubclass(table, BaseModel)
        table = table.model_fields[part].annotation if is_table else get_args(table)[1]
        table = get_args(table)[0] if NoneType in get_args(table) else table
    key, known = ".".join(location), list(table.model_fields)
    if (parts := key.partition("_"))[0] in known and parts[2]:
        variable = f"SAYONCE_{parts[0]}__{parts[2]}".upper()
        return Text(
            f"Unknown setting `{key}`. Write `{parts[2]}` under [{parts[0]}], or {variable} with two underscores.",
            f"没有 `{key}` 这个设置项。请在 [{parts[0]}] 下写 `{parts[2]}`，或用带两个下划线的 {variable}。",
        )
    if close := get_close_matches(location[-1], known, 1):
        return Text(
            f"Unknown setting `{key}`. Did you mean `{close[0]}`?", f"没有 `{key}` 这个设置项，是不是 `{close[0]}`？"
        )
    return Text(
        f"Unknown setting `{key}`. The keys there are: {', '.join(known)}.",
        f"没有 `{key}` 这个设置项。此处可用：{'、'.join(known)}。",
    )
