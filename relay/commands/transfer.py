"""Imports and exports rules: our own JSON, and the lists that people already keep in Markdown."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count, groupby
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from relay.base import Text, UsageError, UserError, half_width, listed, shortened
from relay.base.redaction import masked
from relay.files.document import Document
from relay.files.markdown import FRONT_MATTER, MAX_LINES_AND_CELLS
from relay.files.outline import COMMONMARK, Element, outline_of
from relay.nlp.corrections.classifier import Verdict, classify
from relay.rules.history import RuleHistory
from relay.rules.rule import MAX_ACTIVE_RULES, MAX_RULE_CHARS, RULE_ID, Rule, validate_rule_text

_RULE_HEADING = re.compile(
    r"\brules?\b|correction|preference|guideline|convention|standing|red line|do'?s and don|don'?ts|\bnever\b"
    r"|\balways\b|[规規][则則范範矩]|[纠糾]正|偏好|禁[止忌]|[铁鐵]律|[红紅][线線]|[准準守原][则則]|[约約]定|注意事[项項]",
    re.IGNORECASE,
)
_BAN = (
    r"\b(?:never|don['’]?ts?|do not|must not|avoid|no|not)\b|禁止|[严嚴]禁|不要|不[得许許准能可]|[别別]|避免|[杜][绝絕]"
)
_BANNING = re.compile(
    rf"^(?!.*\bdo['’]?s\b).*(?:{_BAN}|forbidden|prohibited|banned|red lines?|禁忌|[红紅][线線])", re.IGNORECASE
)
_NEGATED = re.compile(rf"\W*(?:{_BAN}|不|[绝絕]不|永[远遠]不)", re.IGNORECASE)
_BOLD_LINE = re.compile(r"\*\*([^*]+)\*\*\s*[:：]?")
_BOLD_HEADING_LEVEL = 7
_MAX_HEADING_CHARS = 100
_TOO_MANY_RULES = Text(
    f"Nothing was imported: the limit is {MAX_ACTIVE_RULES:,} active rules, and the file holds more. Shorten it.",
    f"没有导入：生效的规则最多 {MAX_ACTIVE_RULES:,} 条，文件里的更多。请精简。",
)


def _normalized(written: object) -> object:
    return half_width(str(written)).strip().lower() if type(written) in (str, int) else written


def _rule_number(written: object) -> object:
    found = re.fullmatch(RULE_ID, str(_normalized(written)))
    return found[1] if found else written


_AgentId = Annotated[str, Field(pattern=r"^[\w.-]{1,64}$"), BeforeValidator(_normalized)]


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

    def add(self, rule: Rule) -> None:
        if len(self.rules) >= MAX_ACTIVE_RULES:
            raise UsageError(_TOO_MANY_RULES)
        try:
            self.rules.append(replace(rule, text=validate_rule_text(rule.text)))
        except UserError as error:
            words = shortened(masked(rule.text[:2_000]), 40)
            self.skipped.append(Text(f'"{words}": {error.text.en}', f"「{words}」：{error.text.zh}"))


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
    return {"format": 1, "database": database, "rules": [as_json(rule, history) for rule in rules]}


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
        imported.add(Rule(one.id, one.text, scope, one.private, one.count, one.pinned, one.until))
    return imported


def from_markdown(text: str, section: str = "") -> ImportedRules:
    """All of the named section; or else what stands under a heading about rules, or is worded as one.

    Our own block is skipped: it does not say whom its rules are for, nor which are private.
    """
    text = re.sub(r"\r\n?", "\n", text)
    if text.count("\n") + text.count("|") > MAX_LINES_AND_CELLS:
        raise UsageError(
            Text(
                f"Nothing was imported: the limit is {MAX_LINES_AND_CELLS:,} lines and table cells. Split the file.",
                f"没有导入：行数和表格单元格合计最多 {MAX_LINES_AND_CELLS:,} 个。请拆分文件。",
            )
        )
    document, imported, wanted = Document.parse(text.encode()), ImportedRules(), _folded(section).lstrip("# ")
    items = list(_items(document.theirs.decode()))
    if wanted and not any(wanted in _folded(heading) for headings, _ in items for heading in headings):
        known = listed(dict.fromkeys(heading for headings, _ in items for heading in headings), 20)
        raise UsageError(
            Text(
                f'No section with any text is called "{section}". There are: {known.en}',
                f"没有叫「{section}」且有内容的小节。现有：{known.zh}",
            )
        )
    for headings, words in items:
        if wanted:
            is_rule = any(wanted in _folded(heading) for heading in headings)
        else:
            is_rule = any(map(_RULE_HEADING.search, headings))
            is_rule = is_rule or classify(words[:2_000], addressed=False) is Verdict.CORRECTION
        if is_rule:
            imported.add(Rule(0, words))
    return imported


def _items(text: str) -> Iterator[tuple[list[str], str]]:
    """Each outermost list item, with all that it holds, each paragraph and each table row, under its headings."""
    headings: dict[int, str] = {}
    lead_in, elements = "", outline_of(FRONT_MATTER.sub("", text.replace("\xa0", " ")), (*COMMONMARK, "table"))
    for _, group in groupby(elements, lambda one: one.lines.start if one.list_item is None else one.list_item):
        first, *rest = group
        words = " ".join(first.text.split())
        if first.list_item is not None or first.kind == "row":
            if parts := [part for element in (first, *rest) for part in _parts(element)]:
                yield list(headings.values()), _with_lead_in(lead_in, re.sub(r"([:：]);", r"\1", "; ".join(parts)))
        elif first.kind == "code" or not words:
            continue
        elif first.kind == "heading" or _BOLD_LINE.fullmatch(words):
            level = first.level or _BOLD_HEADING_LEVEL
            headings = {above: title for above, title in headings.items() if above < level}
            headings[level] = words.strip("*")[:_MAX_HEADING_CHARS]
            lead_in = words
        elif words.endswith((":", "：")):
            lead_in = words
        else:
            yield list(headings.values()), _with_lead_in(lead_in, words)


def _parts(element: Element) -> list[str]:
    texts = [" ".join(text.split()) for text in (element.text, *(cell for _, cell in element.cells))]
    return [f"`{texts[0]}`"] if element.kind == "code" else [re.sub(r"^\[[ xX]\] ", "", one) for one in texts if one]


def _with_lead_in(lead_in: str, item: str) -> str:
    """Under "Never", "force push" is a ban, and alone it would be an order."""
    label = _ban_in(lead_in)
    return f"{label}: {item}" if label and not _NEGATED.match(item) else item


@lru_cache(maxsize=1)  # Each item of a list asks again.
def _ban_in(lead_in: str) -> str:
    label = lead_in.strip("*:： ")
    return label[:MAX_RULE_CHARS] if _BANNING.search(label) else ""


def _folded(words: str) -> str:
    return half_width(words).strip().casefold()
