"""The kinds of value that a setting can hold, as people write them, and the check on each."""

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
    """Pydantic collects only ValueErrors."""


def _language(written: object) -> object:
    return re.split(r"[-_]", written.strip().lower())[0] if isinstance(written, str) else written


def _zone(written: str) -> str:
    name = written.strip()
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == name.lower():
                return known
    raise InvalidValue(
        Text(
            f'"{name}" is not a time zone; write one like Asia/Shanghai',
            f'"{name}" 不是时区；请写成 Asia/Shanghai 这样',
        )
    )


def _cron(expression: str) -> str:
    try:
        next(CronSim(expression, datetime.now(UTC)))
    except (CronSimError, StopIteration):
        raise InvalidValue(
            Text(
                f'"{expression}" is not a cron schedule that ever comes; 06:00 daily is "0 6 * * *"',
                f'"{expression}" 不是有效的 cron 表达式；每天 06:00 是 "0 6 * * *"',
            )
        ) from None
    return expression


def _url(*schemes: str) -> AfterValidator:
    def check(written: str) -> str:
        try:
            parts = urlsplit(written)
            is_url = parts.scheme in schemes and parts.hostname and parts.port != 0
        except ValueError:  # Its message may quote a password.
            is_url = False
        if written and not is_url:
            raise InvalidValue(
                Text(
                    f"must be a URL that begins with {' or '.join(f'{one}://' for one in schemes)}",
                    f"必须是以 {' 或 '.join(f'{one}://' for one in schemes)} 开头的网址",
                )
            )
        return written

    return AfterValidator(check)


def _list(written: object) -> object:
    """One value, or `1,2` or `[1, 2]` in an environment variable, is a list too."""
    if type(written) in (str, int):
        return list(filter(None, (part.strip(" []\"'") for part in re.split("[,，、;；]", str(written)))))
    return written


def _folder(written: object) -> object:
    if isinstance(written, str) and (not written.strip() or "\0" in written):
        raise InvalidValue(Text("must be the path of a folder", "必须是目录的路径"))
    return written


def _id(written: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,64}", written):
        raise InvalidValue(
            Text(
                "an id may hold only letters, digits, dots, dashes and underscores",
                "id 只能包含字母、数字、点、连字符和下划线",
            )
        )
    return written.lower()


def _sender_id(written: str) -> str:
    """Anything else would match no sender, and lock its owner out without a word."""
    plain = half_width(written)
    if plain.startswith("@"):
        raise InvalidValue(
            Text(
                "needs the sender's id, not a user name; the bot tells anyone whom it refuses their id",
                "要填发送者的 id，不是用户名；机器人拒绝某人时会告诉他 id",
            )
        )
    if not re.fullmatch(r"[\w-]+", plain, re.ASCII):
        raise InvalidValue(
            Text(
                "needs bare ids with commas between them, such as [123456, 654321]",
                "只填 id，用逗号分开，如 [123456, 654321]",
            )
        )
    return plain


def _secret(written: object) -> str:
    if isinstance(written, SecretStr):
        return written.get_secret_value()
    if type(written) not in (str, int):
        raise InvalidValue(Text('must be one piece of text in "quotes"', '必须是带 "引号" 的一段文字'))
    return str(written).strip()


Folder = Annotated[Path, BeforeValidator(_folder)]
Listed = BeforeValidator(_list)
Secret = Annotated[SecretStr, BeforeValidator(_secret)]
Id = Annotated[str, AfterValidator(_id)]
Proxy = Annotated[str, _url("http"), Field(repr=False)]
Title = Annotated[str, AfterValidator(lambda written: " ".join(written.split())), Field(max_length=60)]
Tongue = Annotated[Language, BeforeValidator(_language)]
Budget = Annotated[int, Field(ge=500, le=1_000_000)]
SocketAddress = Annotated[str, _url("wss", "ws")]
Cron = Annotated[str, AfterValidator(_cron)]
Zone = Annotated[str, AfterValidator(_zone)]
SenderId = Annotated[str, AfterValidator(_sender_id)]
WebAddress = Annotated[str, _url("https", "http")]
