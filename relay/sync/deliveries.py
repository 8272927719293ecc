"""What was last read back from each agent's files. Receipts and status are built from this alone."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

from sqlalchemy import Connection, String, cast, select

from relay.agents.openclaw.plugin import Trust
from relay.agents.runtime import ConnectedRuntime, Runtime
from relay.base import Text
from relay.store.database import put
from relay.store.tables.workspaces import deliveries

CROWDED = "crowded"
"""A warning, as are the values of `Trust`."""

_REJECTED = "rejected:R"

Place = tuple[str, str, str]
"""Host, agent id and kind of file."""


class DeliveryState(StrEnum):
    DELIVERED = "delivered"
    PENDING = "pending"
    FAILED = "failed"


@dataclass(frozen=True)
class Delivery:
    state: DeliveryState = DeliveryState.PENDING
    revision: int = 0
    """The rules' revision when the file was last read back, and `numbers` the rules that it held then."""
    numbers: tuple[int, ...] = ()
    created: bool = False
    """We made the file, so it goes when nothing is left in it."""
    remark: Text | None = None
    """Why it is not delivered."""
    warnings: Mapping[str, int] = field(default_factory=dict)
    """Each with the revision at which it was first true."""
    dropped: tuple[int, ...] = ()
    """The rules that left the file at this revision."""

    @property
    def rejected(self) -> set[int]:
        """The rules that were held back, because the runtime would have dropped the whole file for them."""
        return {int(one.removeprefix(_REJECTED)) for one in self.warnings if one.startswith(_REJECTED)}


def rejection(number: int) -> str:
    """The warning for one of `Delivery.rejected`."""
    return f"{_REJECTED}{number}"


def warning_text(warning: str, kind: str, runtime: Runtime) -> Text:
    file = runtime.files[kind]
    if warning.startswith(_REJECTED):
        rule = warning.partition(":")[2]
        return Text(
            f"{rule} is held back, as its scanner takes those words for an attack and would drop all of {file}; "
            f"say it another way with /edit {rule}",
            f"没有写入 {rule}：它的扫描器会把这句话当成攻击，从而丢弃整个 {file}；请发「修改 {rule}」换个说法",
        )
    if warning == CROWDED and isinstance(runtime, ConnectedRuntime):
        return Text(
            f"our block takes {file} past {runtime.prompt_limit:,} characters, so its middle may be cut from the "
            "prompt; shorten the file",
            f"加上规则后 {file} 超过了 {runtime.prompt_limit:,} 个字符，中间部分可能不会进入提示词；请精简文件",
        )
    if warning == CROWDED:
        return Text(
            f"our block takes {file} past OpenClaw's limit, so its middle is cut from the prompt; shorten the file, "
            "or raise `bootstrapMaxChars`",
            f"加上规则后 {file} 超过了 OpenClaw 的长度上限，中间部分不会进入提示词；"
            "请精简文件，或调高 `bootstrapMaxChars`",
        )
    if warning == Trust.AT_RISK:
        return Text(
            f"{file} was changed outside OpenClaw, which will stop loading it once the agent next edits it; "
            "AGENTS.md is not affected",
            f"{file} 曾在 OpenClaw 之外被改动，Agent 下次编辑后 OpenClaw 将不再加载它；AGENTS.md 不受影响",
        )
    return Text(
        f"OpenClaw distrusts {file} and does not load it; AGENTS.md is not affected",
        f"OpenClaw 不信任 {file}，不会加载它；AGENTS.md 不受影响",
    )


_JSON_AS_TEXT = [cast(deliveries.c[name], String) for name in ("numbers", "warnings", "dropped", "remark")]
_ALL = select(*deliveries.c["host", "agent", "file", "state", "revision", "created"], *_JSON_AS_TEXT)


def load_deliveries(db: Connection) -> dict[Place, Delivery]:
    decode = cache(_delivery_from)  # Most files hold the same rules, so most rows are alike.
    return {(host, agent, file): decode(*rest) for host, agent, file, *rest in db.execute(_ALL).all()}


def _delivery_from(state: str, revision: int, created: bool, *as_json: str | None) -> Delivery:
    numbers, warnings, dropped, remark = (json.loads(text or "null") for text in as_json)
    return Delivery(
        DeliveryState(state), revision, tuple(numbers), created, remark and Text(**remark), warnings, tuple(dropped)
    )


def outdate_deliveries(db: Connection, host: str) -> None:
    db.execute(deliveries.update().filter_by(host=host).values(revision=0))


def forget_deliveries(db: Connection, host: str, agent_id: str) -> None:
    db.execute(deliveries.delete().filter_by(host=host, agent=agent_id))


def store_deliveries(db: Connection, changed: Mapping[Place, Delivery]) -> None:
    rows = [
        {**vars(one), "host": host, "agent": agent, "file": file, "remark": one.remark and vars(one.remark)}
        for (host, agent, file), one in changed.items()
    ]
    put(db, deliveries, rows)
