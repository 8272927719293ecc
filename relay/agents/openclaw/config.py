"""Reads openclaw.json as OpenClaw does: JSON5, `$include` and `${VAR}`.

We read it ourselves because `openclaw agents list` takes seconds, and may not be on a service's PATH.
"""

import io
import json
import os
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import json5
from dotenv import dotenv_values

from relay.base import Text, UserError
from relay.base.nested import dig
from relay.files.signature import Signature, signature

MAX_BYTES = 2 * 1024 * 1024
MAX_INCLUDE_DEPTH = 10
MAX_INCLUDES = 1_000
_VARIABLE = re.compile(r"(\$?)\$\{([A-Z_][A-Z0-9_]*)\}")
_ERROR_POSITION = re.compile(r":(\d+) .* column (\d+)", re.DOTALL)


class UnsetVariable(Exception):
    """A `${VAR}` has no value. The argument is its name."""


@dataclass(frozen=True)
class Config:
    values: Mapping[str, Any]
    variables: Mapping[str, str]

    def get(self, *keys: str) -> Any:
        return dig(self.values, *keys)

    def expand(self, value: str) -> str:
        """Fill in `${VAR}`. Done on demand, so an unset variable matters only where we use it."""

        def fill(match: re.Match[str]) -> str:
            if match[1]:
                return match[0][1:]
            if not self.variables.get(match[2]):
                raise UnsetVariable(match[2])
            return self.variables[match[2]]

        return _VARIABLE.sub(fill, value)

    def expand_or(self, value: str, if_unset: str) -> str:
        try:
            return self.expand(value)
        except UnsetVariable:
            return if_unset


class ConfigFile:
    """Loads openclaw.json. The result, or the error, is cached until a file that went into it changes."""

    def __init__(self, path: Path, dotenv_path: Path, environ: Mapping[str, str]) -> None:
        self._path = path
        self._dotenv_path = dotenv_path
        self._environ = environ
        self._lock = threading.Lock()
        self._signatures: dict[Path, Signature] = {}
        self._result: Config | Text | None = None
        self._includes = 0

    def read(self) -> Config:
        with self._lock:
            changes = (signature(path, follow_symlinks=True) != cached for path, cached in self._signatures.items())
            if self._result is None or any(changes):
                self._signatures, self._includes = {}, 0
                try:
                    self._result = self._load()
                except UserError as error:
                    self._result = error.text
            if isinstance(self._result, Text):
                raise UserError(self._result)
            return self._result

    def _load(self) -> Config:
        values = self._parse((self._path,))
        if not isinstance(values, dict):
            raise config_error(self._path, Text("does not hold a {…} object", "的内容不是 {…} 对象"))
        layers = (dig(values, "env"), dig(values, "env", "vars"), self._dotenv(), self._environ)
        variables = {
            name: value
            for layer in layers
            if isinstance(layer, Mapping)
            for name, value in layer.items()
            # OpenClaw ignores a variable that is itself an unresolved reference.
            if isinstance(value, str) and value and not _VARIABLE.search(value)
        }
        return Config(values, variables)

    def _dotenv(self) -> Mapping[str, str | None]:
        try:
            return dotenv_values(stream=io.StringIO(self._text(self._dotenv_path)), interpolate=False)
        except OSError:
            return {}

    def _text(self, path: Path) -> str:
        # Taken before reading, so that a write in between is noticed next time.
        self._signatures.setdefault(path, signature(path, follow_symlinks=True))
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise config_error(path, Text("is larger than the 2 MB limit", "超过了 2 MB 的上限"))
        return content.decode("utf-8-sig", errors="replace")

    def _parse(self, chain: tuple[Path, ...]) -> Any:
        """The last file of a chain of includes, with its own includes resolved."""
        path = chain[-1]
        try:
            return self._resolve(_decode(path, self._text(path)), chain)
        except FileNotFoundError:
            if len(chain) == 1:
                return {}
            raise config_error(chain[-2], Text(f"includes {path}, which is missing", f"引用的 {path} 不存在")) from None
        except OSError as error:
            fault = Text(f"cannot be read ({error.strerror})", f"无法读取（{error.strerror}）")
            raise config_error(path, fault) from None
        except RecursionError:
            raise config_error(path, Text("is nested too deeply", "嵌套层数过多")) from None

    def _resolve(self, value: Any, chain: tuple[Path, ...]) -> Any:
        if isinstance(value, list):
            return [self._resolve(item, chain) for item in value]
        if not isinstance(value, dict):
            return value
        siblings = {key: self._resolve(item, chain) for key, item in value.items() if key != "$include"}
        if "$include" not in value:
            return siblings
        names = value["$include"] if isinstance(value["$include"], list) else [value["$include"]]
        included: Any = reduce(_merge, (self._include(name, chain) for name in names), {})
        return _merge(included, siblings) if siblings else included

    def _include(self, name: object, chain: tuple[Path, ...]) -> Any:
        if not (isinstance(name, str) and name.isprintable()):
            raise config_error(chain[-1], Text("has an $include that is not a file name", "中的 $include 不是文件名"))
        path = Path(os.path.normpath(chain[-1].parent / name))
        if path in chain:
            raise config_error(chain[-1], Text(f"includes {name} in a circle", f"循环引用了 {name}"))
        if len(chain) > MAX_INCLUDE_DEPTH:
            fault = Text(
                f"nests $include more than {MAX_INCLUDE_DEPTH} deep", f"的 $include 超过了 {MAX_INCLUDE_DEPTH} 层"
            )
            raise config_error(chain[-1], fault)
        self._includes += 1
        if self._includes > MAX_INCLUDES:
            fault = Text(f"is over the limit of {MAX_INCLUDES:,} includes", f"的 $include 超过了 {MAX_INCLUDES:,} 次")
            raise config_error(chain[0], fault)
        return self._parse((*chain, path))


def config_error(path: Path, fault: Text) -> UserError:
    return UserError(
        Text(
            f"{path} {fault.en}. Repair it or restore a backup, then check with `openclaw config validate`.",
            f"{path} {fault.zh}。请修复或从备份恢复，再用 `openclaw config validate` 检查。",
        )
    )


def _decode(path: Path, text: str) -> Any:
    if not text.strip():
        raise config_error(path, Text("is empty", "是空的"))
    if "\0" in text:
        raise config_error(path, Text("is not UTF-8 text", "不是 UTF-8 文本"))
    with suppress(ValueError):  # OpenClaw itself writes plain JSON, which parses far faster.
        return json.loads(text)
    try:
        return json5.loads(text)
    except ValueError as error:
        # Only the place is passed on: the text around it may be a token.
        where = Text("", "")
        if place := _ERROR_POSITION.search(str(error)):
            where = Text(f" at line {place[1]}, column {place[2]}", f"第 {place[1]} 行第 {place[2]} 列")
        raise config_error(path, Text(f"has a syntax error{where.en}", f"{where.zh}有语法错误")) from None


def _merge(base: Any, override: Any) -> Any:
    if isinstance(base, list) and isinstance(override, list):
        return base + override
    if isinstance(base, dict) and isinstance(override, dict):
        return base | {key: _merge(base.get(key), value) for key, value in override.items()}
    return override
