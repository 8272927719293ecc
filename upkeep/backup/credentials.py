"""Finds the credentials in settings files, and masks them in the copy of the backup that is pushed."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from dotenv import dotenv_values

from relay.agents.openclaw.config import Config
from relay.base.redaction import MASK, has_code, is_placeholder, masked
from upkeep.backup.manifest import CRON_JOBS, DATABASES, MANIFEST, is_config, is_dotenv
from upkeep.backup.sources import as_json, parse_json5

_WORDS = r"token|secret|passw(?:or)?d|passphrase|credentials?|authorization|cookies?|[_-]pass|[_-]pwd"
_KEYS = r"(?:api|access|secret|private|encrypt|encryption|signing|aes|app|auth|license|master)[_-]?key"
_SECRET_NAME = re.compile(
    rf"(?:{_WORDS}|{_KEYS}|(?<!session)[_-]key|^(?:key|pass|pin|auth))s?(?<!tokens)$", re.IGNORECASE
)
_SECRET_SECTIONS = frozenset(("env", "headers", "serviceAccount"))
_REFERENCE = re.compile(r"(?:Bearer )?\$\{[A-Z_][A-Z0-9_]*\}")
_RANDOM = re.compile(r"(?<![\w/.-])(?=\w*[0-9])(?=\w*[A-Za-z])[A-Za-z0-9]{32,}(?![\w/.-])", re.ASCII)
_KEY_STORE = re.compile(
    r"(?:^|/)(?:id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:netrc|npmrc|pypirc|pgpass|git-credentials)"
    r"|\.?(?:[^/]*[_.-])?(?:credentials?|secrets?|tokens?|cookies?|api[_-]?key)(?:\.(?:txt|json|ya?ml|toml|ini))?"
    r"|[^/]*\.(?:pem|key|p8))$",
    re.IGNORECASE,
)
_USER_IN_URL = re.compile(r"://(?:[^/:@]*:)?([^/]+)@")
_PASSWORD_NAME = re.compile(r"pass|pwd|^pin", re.IGNORECASE)
_MIN_SECRET_CHARS = 8
_MIN_WORDLIKE_KEY_CHARS = 16


class Scrubber:
    """Masks credentials in files and text."""

    def __init__(self, settings: Mapping[str, bytes], remote: str) -> None:
        """A credential in the settings or the environment is known wherever else it turns up, whatever its shape."""
        variables = [one for name in filter(is_dotenv, settings) for one in dotenv(settings[name]).items()]
        known = {value for name, value in [*variables, *os.environ.items()] if _SECRET_NAME.search(name)}
        known |= {value for _, value in variables if _is_token_like(value)}
        for name in filter(is_config, settings):
            found = _secrets_in(parse_json5(settings[name]), ())
            known |= {value for value, keys in found if is_credential(value, keys) or _is_token_like(value)}
        if user := _USER_IN_URL.search(remote):
            known |= {user[1], unquote(user[1])}
        self._known = [one for one in known if len(one) >= _MIN_SECRET_CHARS and not _REFERENCE.fullmatch(one)]

    def text(self, text: str) -> str:
        return masked(text, known=self._known)

    def file(self, name: str, content: bytes) -> bytes | None:
        """None for a file that cannot be made safe."""
        if is_config(name) or name == CRON_JOBS:
            return None if (value := parse_json5(content)) is None else as_json(self.settings(value))
        if name == MANIFEST:  # A file's name can hold a credential. A folder masked by chance would be lost.
            manifest = parse_json5(content)
            return as_json(self._mask_strings(manifest) | {key: manifest[key] for key in ("homes", "places")})
        if name.startswith(DATABASES):
            return as_json(self._mask_strings(parse_json5(content)))
        if b"\0" in content or self.text(name) != name:
            return None
        if is_dotenv(name):
            return "".join(f"{key}={MASK}\n" for key in dotenv(content) if self.text(key) == key).encode()
        if _KEY_STORE.search(name):
            return None
        if name.endswith((".json", ".json5")) and (value := parse_json5(content)) != (clean := self.settings(value)):
            return as_json(clean)
        return self.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def settings(self, value: Any, keys: tuple[str, ...] = ()) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self.settings(item, (*keys, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.settings(item, _keys_in_list(value, index, keys)) for index, item in enumerate(value)]
        if _is_secret(value, keys):
            return MASK
        return _RANDOM.sub(MASK, self.text(value)) if isinstance(value, str) else value

    def _mask_strings(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self._mask_strings(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._mask_strings(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def credentials_in(config: Config) -> list[str]:
    """The credentials in OpenClaw's settings and environment. By key only: a model's name can look like one too."""
    found = (*_secrets_in(config.values, ()), *_secrets_in(dict(config.variables), ()))
    return [value for value, keys in found if is_credential(value, keys) and not _is_harmless(value, keys[-1])]


def _is_harmless(value: str, key: str) -> bool:
    """Whether it is no secret, and a rule may mention it: a dummy key, a project's key or a key file's path."""
    if is_placeholder(value):
        return True
    if _PASSWORD_NAME.search(key) or has_code(value, 8):
        return False
    return len(value) < _MIN_WORDLIKE_KEY_CHARS or not re.search(f"{_WORDS}|{_KEYS}", key, re.IGNORECASE)


def dotenv(content: bytes) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(content.decode("utf-8-sig", errors="replace")), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def is_credential(value: Any, keys: tuple[str, ...]) -> bool:
    """Whether its own key names a credential, as opposed to its merely being under `env` or `headers`."""
    return bool(keys and _SECRET_NAME.search(keys[-1])) and _is_secret(value, keys)


def _is_secret(value: Any, keys: tuple[str, ...]) -> bool:
    if not (keys and value) or isinstance(value, bool) or _REFERENCE.fullmatch(str(value)):
        return False
    if keys[-1] == "auth" and value in ("api-key", "aws-sdk", "oauth", "token"):  # A provider's way of signing in.
        return False
    is_in_secret_section = isinstance(value, str) and not _SECRET_SECTIONS.isdisjoint(keys[:-1])
    return bool(_SECRET_NAME.search(keys[-1])) or is_in_secret_section


def _keys_in_list(items: list[Any], index: int, keys: tuple[str, ...]) -> tuple[str, ...]:
    """In a command's arguments, an option is the key of what follows it."""
    before = items[index - 1] if index else None
    return (*keys, before) if isinstance(before, str) and before.startswith("--") else keys


def _secrets_in(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _secrets_in(item, (*keys, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _secrets_in(item, _keys_in_list(value, index, keys))
    elif _is_secret(value, keys):
        yield str(value).removeprefix("Bearer "), keys


def _is_token_like(value: str) -> bool:
    return bool(re.fullmatch(r"(?=.*[0-9])(?=.*[A-Za-z])[\w+=-]{16,}", value))
