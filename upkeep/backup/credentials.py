"""Takes credentials out of whatever leaves this machine or is shown: by key, by shape, and by known value."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from dotenv import dotenv_values

from relay.secrets import MASK, masked
from upkeep.backup.manifest import CRON_JOBS, DATABASES, MANIFEST, is_config, is_dotenv
from upkeep.backup.sources import as_json, parsed

_WORDS = r"token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookies?|[_-]pass|[_-]pwd"
_KEYS = r"(?:api|access|secret|private|encrypt|encryption|signing|aes|app|auth|license|master)[_-]?key"
_SECRET_NAME = re.compile(
    rf"(?:{_WORDS}|{_KEYS}|(?<!session)[_-]key|^(?:key|pass|pin|auth))s?(?<!tokens)$", re.IGNORECASE
)
_ALL_SECRET = frozenset(("env", "headers", "serviceAccount"))
_REFERENCE = re.compile(r"(?:Bearer )?\$\{[A-Z_][A-Z0-9_]*\}")
_RANDOM = re.compile(r"(?<![\w/.-])(?=\w*[0-9])(?=\w*[A-Za-z])[A-Za-z0-9]{32,}(?![\w/.-])", re.ASCII)
_PASSWORDS = r"passw(?:or)?d|passphrase|(?<![a-z])pwd"
_CHINESE = "密码|密碼|口令|授权码|授權碼|密钥|密鑰|秘钥|令牌"
_LINK = r"""["'`*]{0,3}[ \t]{0,3}[:=：]\*{0,2}[ \t]{0,3}["'`*“「]{0,3}"""
# Mail providers show an app password in four groups.
_PASSWORD = r"(?P<value>(?:[a-z]{4} ){3}[a-z]{4}\b|(?![$<{\[\"'`*=])[!-~]{4,}(?<![\"'`,]))"
_ARGUMENT = r"""(?P<value>'[^'\n]+'|"[^"$\n][^"\n]*"|[^\s"'$`]+)"""
_SECRET_COLUMN = re.compile(rf"(?:{_WORDS}|{_KEYS}|{_PASSWORDS}|\bkey|_key)(?![a-z])|{_CHINESE}", re.IGNORECASE)
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_UNDER_HEADER = re.compile(r"(?=.*\|)(?=.*-)[\s|:>-]+")
_IN_TEXT = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE | re.ASCII)
    for pattern in (
        rf"""(?:{_WORDS}|{_KEYS})["']?[ \t]{{0,3}}[:=][ \t]{{0,3}}["'`](?P<value>[^\s"'`$<{{][^"'`\n]{{3,500}})["'`]""",
        rf"(?:{_WORDS}|{_KEYS}|密码|密钥|令牌)\**(?::|：|=)\**[ \t]{{0,3}}(?P<value>[\w!@#%^&*+/=~-]{{6,}})[ \t\r]*$",
        r"authorization[\"']?: ?[\"']?(?:basic|bearer|token) (?P<value>[\w+/=.~-]{8,})",
        r"[?&][\w-]{0,30}(?:token|key|secret|password|sig|signature)=(?P<value>[\w%+/=.~-]{8,})",
        r"https?://(?P<value>[\w-]{16,})@",
        rf"--[\w-]{{0,30}}(?:{_WORDS}|{_KEYS})[ =](?P<value>\w[\w!@#%^&*+/=.~-]{{7,}})",
        r"curl [^\n]{0,300}(?:-u|--user) [\"']?[^\s:]{1,80}:(?P<value>[^\s\"'$]{4,})",
        rf"cookies?{_LINK}(?P<value>[\w.-]{{1,100}}=[^\r\n]+)",
        rf"(?:{_PASSWORDS}){_LINK}{_PASSWORD}",
        rf"(?:{_CHINESE})(?:是|为|為)?(?:{_LINK}|[ \t`*“「]{{0,4}}){_PASSWORD}",
        rf"(?:{_WORDS}|{_KEYS}|_key){_LINK}(?P<value>\w[\w!@#%^&*+/=.~-]{{7,}}+)(?![(\[])",
        rf"(?<!pattern-)key{_LINK}(?P<value>[\w+/=.~-]{{16,}}+)(?![(\[])",
        rf"\bsshpass [^\n]{{0,100}}?(?<= )(?-i:-p) ?{_ARGUMENT}",
        rf"\b(?:mysql|mariadb)[\w-]{{0,10}} [^\n]{{0,300}}?(?<= )(?-i:-p){_ARGUMENT}",
        rf"\bredis-cli [^\n]{{0,300}}?(?<= )-a {_ARGUMENT}",
        rf"\|[ *]{{0,4}}(?:{_PASSWORDS}|{_KEYS}|token|secret|{_CHINESE})[ *]{{0,4}}\|[ `]{{0,4}}{_PASSWORD}"
        r"(?=[ `]*\|[ \t\r]*$(?!\n[ |:]*-))",
    )
]
_KEY_STORE = re.compile(
    r"(?:^|/)(?:id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:netrc|npmrc|pypirc|pgpass|git-credentials)"
    r"|\.?(?:[^/]*[_.-])?(?:credentials?|secrets?|tokens?|cookies?|api[_-]?key)(?:\.(?:txt|json|ya?ml|toml|ini))?"
    r"|[^/]*\.(?:pem|key|p8))$",
    re.IGNORECASE,
)
_USER_IN_URL = re.compile(r"://(?:[^/:@]*:)?([^/]+)@")
_SHORTEST_KNOWN = 8


class Scrubber:
    def __init__(self, settings: Mapping[str, bytes], remote: str) -> None:
        """A credential in the settings or the environment is known wherever else it turns up, whatever its shape."""
        variables = [one for name in filter(is_dotenv, settings) for one in dotenv(settings[name]).items()]
        known = {value for name, value in [*variables, *os.environ.items()] if _SECRET_NAME.search(name)}
        known |= {value for _, value in variables if _is_token_like(value)}
        for name in filter(is_config, settings):
            known |= set(_known_in(parsed(settings[name]), ()))
        if user := _USER_IN_URL.search(remote):
            known |= {user[1], unquote(user[1])}
        worth_seeking = (one for one in known if len(one) >= _SHORTEST_KNOWN and not _REFERENCE.fullmatch(one))
        self._known = sorted(worth_seeking, key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, MASK)
        text = masked(_without_secret_columns(text))
        for pattern in _IN_TEXT:
            text = pattern.sub(_without_value, text)
        return text

    def file(self, name: str, content: bytes) -> bytes | None:
        """None for a file that cannot be made safe."""
        if is_config(name) or name == CRON_JOBS:
            return None if (value := parsed(content)) is None else as_json(self.settings(value))
        if name == MANIFEST:  # A file's name can hold a credential. A folder masked by chance would be lost.
            manifest = parsed(content)
            return as_json(self._strings(manifest) | {key: manifest[key] for key in ("homes", "places")})
        if name.startswith(DATABASES):
            return as_json(self._strings(parsed(content)))
        if b"\0" in content or self.text(name) != name:
            return None
        if is_dotenv(name):
            return "".join(f"{key}={MASK}\n" for key in dotenv(content) if self.text(key) == key).encode()
        if _KEY_STORE.search(name):
            return None
        if name.endswith((".json", ".json5")) and (value := parsed(content)) != (clean := self.settings(value)):
            return as_json(clean)
        return self.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def settings(self, value: Any, keys: tuple[str, ...] = ()) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self.settings(item, (*keys, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.settings(item, _keys_in_list(value, at, keys)) for at, item in enumerate(value)]
        if _is_secret(value, keys):
            return MASK
        return _RANDOM.sub(MASK, self.text(value)) if isinstance(value, str) else value

    def _strings(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self._strings(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._strings(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def dotenv(content: bytes) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(content.decode("utf-8-sig", errors="replace")), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def is_credential(value: Any, keys: tuple[str, ...]) -> bool:
    """By its own key, as opposed to merely standing where credentials often do."""
    return bool(keys and _SECRET_NAME.search(keys[-1])) and _is_secret(value, keys)


def _is_secret(value: Any, keys: tuple[str, ...]) -> bool:
    if not (keys and value) or isinstance(value, bool) or _REFERENCE.fullmatch(str(value)):
        return False
    if keys[-1] == "auth" and value in ("api-key", "aws-sdk", "oauth", "token"):  # A provider's way of signing in.
        return False
    return bool(_SECRET_NAME.search(keys[-1])) or (isinstance(value, str) and not _ALL_SECRET.isdisjoint(keys[:-1]))


def _keys_in_list(items: list[Any], at: int, keys: tuple[str, ...]) -> tuple[str, ...]:
    """In a command's arguments, an option is the key of what follows it."""
    before = items[at - 1] if at else None
    return (*keys, before) if isinstance(before, str) and before.startswith("--") else keys


def _known_in(value: Any, keys: tuple[str, ...]) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _known_in(item, (*keys, key))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from _known_in(item, _keys_in_list(value, at, keys))
    elif is_credential(value, keys) or (_is_secret(value, keys) and _is_token_like(value)):
        yield str(value).removeprefix("Bearer ")


def _is_token_like(value: str) -> bool:
    return bool(re.fullmatch(r"(?=.*[0-9])(?=.*[A-Za-z])[\w+=-]{16,}", value))


def _without_value(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start("value")] + MASK + match.string[match.end("value") : match.end()]


def _without_secret_columns(text: str) -> str:
    """In a Markdown table, the label is the column's heading."""
    lines, columns = text.split("\n"), list[int]()
    for at, line in enumerate(lines):
        if "|" not in line:
            columns = []
        elif at and _UNDER_HEADER.fullmatch(line):
            columns = [place for place, cell in enumerate(_cells(lines[at - 1])[1]) if _SECRET_COLUMN.search(cell)]
        elif columns:
            edge, cells = _cells(line)
            kept = (f" {MASK} " if place in columns and cell.strip() else cell for place, cell in enumerate(cells))
            lines[at] = edge + "|".join(kept)
    return "\n".join(lines)


def _cells(row: str) -> tuple[str, list[str]]:
    """A row's opening bar, which is optional, and what follows it."""
    before, bar, rest = row.partition("|")
    return ("", _CELL_EDGE.split(row)) if before.strip(" \t>") else (before + bar, _CELL_EDGE.split(rest))
