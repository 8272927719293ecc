"""The problems that the doctor finds, each with its fix."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from relay.base import Text, listed


@dataclass(frozen=True)
class Cause:
    """One problem of one subject."""

    code: str
    text: Text
    """The same for every subject, so that it is printed once."""
    subject: str = ""
    """An agent, a platform or a chat."""
    detail: str = ""
    """What differs between subjects, such as a size or a path."""
    broken: bool = True
    """False for advice."""
    affected_rules: frozenset[int] = frozenset()
    """The rules that it keeps, or may keep, out of some run."""
    label: Text | None = None
    """What people call the subject, if not by its id."""


@dataclass(frozen=True)
class Diagnosis:
    """One problem, with every subject that has it."""

    code: str
    text: Text
    subjects: dict[str, str]
    """Each with its detail."""
    broken: bool
    labels: dict[str, Text]

    def format(self, max_names: int) -> Text:
        names = [
            self.labels.get(subject, Text.verbatim(subject)).then(Text.verbatim(f" ({detail})" if detail else ""))
            for subject, detail in self.subjects.items()
        ]
        who = Text(listed((one.en for one in names), max_names).en, listed((one.zh for one in names), max_names).zh)
        en, zh = f"{self.text.en.rstrip('.')}.", f"{self.text.zh.rstrip('。')}。"
        return Text(f"{who.en}: {en}", f"{who.zh}：{zh}") if self.subjects else Text(en, zh)


def diagnoses(causes: Iterable[Cause]) -> list[Diagnosis]:
    """Groups equal causes, and puts faults before advice."""
    groups: dict[tuple[str, Text], list[Cause]] = defaultdict(list)
    for cause in causes:
        groups[cause.code, cause.text].append(cause)
    found = [
        Diagnosis(
            code,
            text,
            {one.subject: one.detail for one in same if one.subject},
            any(one.broken for one in same),
            {one.subject: one.label for one in same if one.label},
        )
        for (code, text), same in groups.items()
    ]
    return sorted(found, key=lambda diagnosis: not diagnosis.broken)
