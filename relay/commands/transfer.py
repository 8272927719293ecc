"""The JSON in which rules are exported and imported."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import count
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from relay.base import Text, UsageError, UserError, half_width, shortened
from relay.base.redaction import masked
from relay.rules.history import Provenance, RuleHistory
from relay.rules.rule import MAX_ACTIVE_RULES, RULE_ID, Rule, validate_rule_text

_TOO_MANY_RULES = Text(
    f"Nothing was imported: the limit is {MAX_ACTIVE_RULES:,} active rules, and the file holds more. Shorten it.",
    f"没有导入：生效的规则最多 {MAX_ACTIVE_RULES:,} 条，文件里的更多。请精简。",
)


def _normalized(written: object) -> object:
    return half_width(str(written)).strip().lower() if type(written) in (str, int) else written


def _rule_number(written: object) -> object:
    found = re.fullmatch(RULE_ID, str(_normalized(written)))
    return found[1] if found else written


# With the length in the pattern, pydantic would compile it to 7 MB.
_AgentId = Annotated[str, Field(pattern=r"^[\w.-]+$", max_length=64), BeforeValidator(_normalized)]


class _Exported(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: Annotated[int, BeforeValidator(_rule_number), Field(ge=0, lt=1_000_000)] = 0
    text: str
    count: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    agents: Annotated[tuple[_AgentId, ...], Field(fail_fast=True)] = ()
    private: bool = False
    pinned: bool = False
    until: (
        Annotated[AwareDatetime, Field(gt=datetime(2000, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))] | None
    ) = None
    from_markdown: bool = False
    said_by: object = None
    said_in: object = None
    said_at: object = None


class _Export(BaseModel):
    format: Literal[1, "1"] = 1
    database: Annotated[str, Field(pattern=r"^([0-9a-f]{6})?$")] = ""
    rules: Annotated[list[_Exported], Field(fail_fast=True)]


@dataclass
class ImportedRules:
    rules: list[Rule] = field(default_factory=list)
    skipped: list[Text] = field(default_factory=list)
    database: str = ""
    """The id in the blocks that the exporting database wrote."""
    from_markdown: set[str] = field(default_factory=set)
    """The texts of the rules that were first found in Markdown."""

    def add(self, rule: Rule, *, from_markdown: bool = False) -> Rule | None:
        """The rule as it will be stored, or None if it is skipped."""
        if len(self.rules) >= MAX_ACTIVE_RULES:
            raise UsageError(_TOO_MANY_RULES)
        try:
            self.rules.append(replace(rule, text=validate_rule_text(rule.text)))
        except UserError as error:
            words = shortened(masked(rule.text[:2_000]), 40)
            self.skipped.append(Text(f'"{words}": {error.text.en}', f"「{words}」：{error.text.zh}"))
            return None
        if from_markdown:
            self.from_markdown.add(self.rules[-1].text)
        return self.rules[-1]


def as_json(rule: Rule, history: RuleHistory) -> dict[str, Any]:
    origin = history.first_origin(rule.number)
    return {
        "id": rule.id,
        "text": rule.text,
        "count": rule.count,
        "agents": rule.scope,
        "private": rule.private,
        "pinned": rule.pinned,
        "until": rule.expires_at and rule.expires_at.isoformat(),
        "said_by": origin.sender,
        "said_in": origin.chat,
        "said_at": origin.said_at.isoformat(timespec="seconds"),
    }


def exported(rules: Sequence[Rule], history: RuleHistory, database: str) -> dict[str, Any]:
    found = {number for number, source in history.imported().items() if source is Provenance.MARKDOWN}
    written = [as_json(rule, history) | ({"from_markdown": True} if rule.number in found else {}) for rule in rules]
    return {"format": 1, "database": database, "rules": written}


def from_json(text: str) -> ImportedRules:
    """An export, or the list that `rules --json` prints."""
    objects = count()

    def within_limit(parsed: object) -> object:
        """Stops the parser before millions of short rules fill the memory."""
        if next(objects) > MAX_ACTIVE_RULES:
            raise UsageError(_TOO_MANY_RULES)
        return parsed

    try:
        data = json.loads(text, object_hook=within_limit)
        export = _Export.model_validate({"rules": data} if isinstance(data, list) else data)
    except (ValueError, RecursionError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else None
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}" if first else str(error)
        raise UsageError(
            Text(
                f"That is not JSON as `sayonce export` writes it ({fault}). Nothing was imported.",
                f"这不是 `sayonce export` 导出的 JSON（{fault}）。没有导入任何内容。",
            )
        ) from None
    imported = ImportedRules(database=export.database)
    for one in export.rules:
        scope = tuple(sorted(set(one.agents)))
        rule = Rule(one.id, one.text, scope, one.private, one.count, one.pinned, one.until)
        imported.add(rule, from_markdown=one.from_markdown)
    return imported
