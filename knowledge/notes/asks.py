"""Tells what an agent puts to its owner from its own troubles and to-dos."""

import re

from knowledge.notes.cues import StateCue
from knowledge.notes.labels import Role
from knowledge.notes.model import ItemKind
from knowledge.notes.node import NodeForm
from knowledge.notes.statements import Statement
from relay.nlp.script import simplified

# One capitalised word is taken for the owner's name, and any other party for someone else.
_NAME = r"(?-i:[A-Z][a-z]+)"
_ANSWER = "(?:approval|decision|input|sign-?off|confirmation|go-ahead)"
_ASK = re.compile(
    rf"""\b(?:needs?|requires?|awaiting|pending|(?:waiting|blocked)\ (?:for|on))
           \ (?:your?\b|(?:the\ )?(?:owner|user|human)(?:'s\b|\ to\b|\ {_ANSWER}|\W*$)|(?:{_NAME}(?:'s)?\ )?{_ANSWER}
               |{_NAME}(?:'s\ review|\ to\b)|re-?auth)
      | \b(?:decision|approval)s?\ (?:needed|required|pending)\b
      | \b(?:user|owner)\ (?:must|needs\ to)\b
      | 等待(?:用户|老板|主人)
      | (?<![无不])(?:需要?|等待?|待|请)\ ?(?:你|您|(?:用户|人工|老板|主人|{_NAME}\ ?)(?:手动|来|去)?
           (?:确认|处理|决[策定]|操作|介入|提供|授权|登录|审[批阅核]|批准|回复|反馈|检查))
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_STUCK = re.compile(r"\b(?:block(?:ed|ers?)|stuck)\b|阻塞|卡点|受阻|待决|待审批", re.IGNORECASE)
_UNLESS = re.compile(r"\b(?:if|unless|always|never|no|not|without)\b|如果|若|否则|必须", re.IGNORECASE)


def matter_of(text: str) -> str:
    """What it asks about, without the words that ask."""
    return _ASK.sub(" ", simplified(text))


def is_put_to_owner(statement: Statement, kind: ItemKind, text: str) -> bool:
    """The item's `text` asks in so many words, or it is listed as what the agent as a whole is blocked on."""
    entry, scope = statement.entry, statement.scope
    if entry.box or entry.is_quotation or kind is ItemKind.lesson or entry.cues[-1:] == [StateCue.fixed]:
        return False
    if entry.label.role is Role.blocker and entry.name:
        label = entry.name
    else:
        label = scope.section.text if scope.section and scope.section.label.role is Role.blocker else ""
    label = simplified(label)
    is_stuck = _STUCK.search(label) and not scope.topic and entry.form is not NodeForm.row
    if kind is ItemKind.problem and (is_stuck or _ASK.search(label)):
        return True
    words = simplified(text)
    ask = _ASK.search(words)
    return bool(ask and not _UNLESS.search(re.split(r"[.;。；—]", words[: ask.start()])[-1]))
