"""Pydantic types for settings, which accept values as people write them and validate them."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from relay.base.errors import UserError
from relay.base.text import Language, Text, half_width


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)


class InvalidValue(UserError, ValueError):
    """A setting that fails validation. Also a ValueError, since pydantic collects only those."""


def _invalid(en: str, zh: str) -> InvalidValue:
    return InvalidValue(Text(en, zh))


def _language(value: object) -> object:
    return re.split(r"[-_]", value.strip().lower())[0] if isinstance(value, str) else value


def _zone(value: str) -> str:
    name = value.strip()
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == name.lower():
                return known
    raise _invalid(
        f'"{name}" is not a time zone; write one like Asia/Shanghai',
        f'"{name}" 不是时区；请写成 Asia/Shanghai 这样',
    )


def _cron(expression: str) -> str:
    try:
        next(CronSim(expression, datetime.now(UTC)))
    except (CronSimError, StopIteration):
        raise _invalid(
            f'"{expression}" is not a cron schedule that ever comes; 06:00 daily is "0 6 * * *"',
            f'"{expression}" 不是有效的 cron 表达式；每天 06:00 是 "0 6 * * *"',
        ) from None
    return expression


def _url(*schemes: str) -> AfterValidator:
    def check(value: str) -> str:
        try:
            parts = urlsplit(value)
            is_url = parts.scheme in schemes and parts.hostname and parts.port != 0
        except ValueError:  # Its message may quote a password.
            is_url = False
        if value and not is_url:
            raise _invalid(
                f"must be a URL that begins with {' or '.join(f'{one}://' for one in schemes)}",
                f"必须是以 {' 或 '.join(f'{one}://' for one in schemes)} 开头的网址",
            )
        return value

    return AfterValidator(check)


def _list(value: object) -> object:
    """One value, or `1,2` or `[1, 2]` in an environment variable, is a list too."""
    if type(value) in (str, int):
        return list(filter(None, (part.strip(" []\"'") for part in re.split("[,，、;；]", str(value)))))
    return value


def _folder(value: object) -> object:
    if isinstance(value, str) and (not value.strip() or "\0" in value):
        raise _invalid("must be the path of a folder", "必须是目录的路径")
    return value


def _id(value: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,64}", value):
        raise _invalid(
            "an id may hold only letters, digits, dots, dashes and underscores",
            "id 只能包含字母、数字、点、连字符和下划线",
        )
    return value.lower()


def _sender_id(value: str) -> str:
    """Accepts only a bare id: anything else would match no sender, and silently lock its owner out."""
    plain = half_width(value)
    if plain.startswith("@"):
        raise _invalid(
            "needs the sender's id, not a user name; the bot tells anyone whom it refuses their id",
            "要填发送者的 id，不是用户名；机器人拒绝某人时会告诉他 id",
        )
    if not re.fullmatch(r"[\w-]+", plain, re.ASCII):
        raise _invalid(
            "needs bare ids with commas between them, such as [123456, 654321]",
            "只填 id，用逗号分开，如 [123456, 654321]",
        )
    return plain


def _secret(value: object) -> str:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if type(value) not in (str, int):
        raise _invalid('must be one piece of text in "quotes"', '必须是带 "引号" 的一段文字')
    return str(value).strip()


Folder = Annotated[Path, BeforeValidator(_folder)]
Listed = BeforeValidator(_list)
Secret = Annotated[SecretStr, BeforeValidator(_secret)]
Id = Annotated[str, AfterValidator(_id)]
Proxy = Annotated[str, _url("http"), Field(repr=False)]
Title = Annotated[str, AfterValidator(lambda value: " ".join(value.split())), Field(max_length=60)]
LanguageCode = Annotated[Language, BeforeValidator(_language)]
Budget = Annotated[int, Field(ge=500, le=1_000_000)]
SocketAddress = Annotated[str, _url("wss", "ws")]
Cron = Annotated[str, AfterValidator(_cron)]
Zone = Annotated[str, AfterValidator(_zone)]
SenderId = Annotated[str, AfterValidator(_sender_id)]
WebAddress = Annotated[str, _url("https", "http")]
