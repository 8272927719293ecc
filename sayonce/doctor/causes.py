"""What is wrong, with its fix."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from relay.base.text import Text, listed


@dataclass(frozen=True)
class Cause:
    code: str
    text: Text
    """The same for all who suffer from it, so that it is said once."""
    subject: str = ""
    """An agent, a platform or a chat."""
    detail: str = ""
    """What differs between subjects, such as a size or a path."""
    broken: bool = True
    """False for advice."""
    costs: frozenset[int] = frozenset()
    """The rules that it keeps, or may keep, from some run."""


@dataclass(frozen=True)
class Diagnosis:
    """One cause, with everyone it holds for."""

    code: str
    text: Text
    subjects: dict[str, str]
    """Each with its detail."""
    broken: bool

    def told(self, most: int) -> Text:
        who = listed((f"{name} ({detail})" if detail else name for name, detail in self.subjects.items()), most)
        en, zh = f"{self.text.en.rstrip('.')}.", f"{self.text.zh.rstrip('。')}。"
        return Text(f"{who.en}: {en}", f"{who.zh}：{zh}") if self.subjects else Text(en, zh)


def diagnoses(causes: Iterable[Cause]) -> list[Diagnosis]:
    """What is broken comes first."""
    groups: dict[tuple[str, Text], list[Cause]] = defaultdict(list)
    for cause in causes:
        groups[cause.code, cause.text].append(cause)
    found = [
        Diagnosis(code, text, {one.subject: one.detail for one in same if one.subject}, any(one.broken for one in same))
        for (code, text), same in groups.items()
    ]
    return sorted(found, key=lambda diagnosis: not diagnosis.broken)
