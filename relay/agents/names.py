"""Parses agent names in a message, to find which agents a rule is for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property

from relay.agents.team import Agent
from relay.base import Text, UsageError, half_width, listed, shortened
from relay.nlp.subjects import continues_a_subject, describes

EVERYONE = ("all", "everyone", "here", "_all", "所有人", "全部", "所有")

_BEFORE_A_COLON = re.compile(r"([^:\n]{1,200}):(?!//)")
_BETWEEN_NAMES = re.compile(r"\s*(?:[,、&]|\sand\s)\s*", re.IGNORECASE)
# Without a comma, a name is a call only before words that address someone: "data never leaves" calls nobody.
_AFTER_A_CALL = (
    r"\s*[,:!]\s*|\s+(?=please\b|from now on\b|you\b)"
    r"|\s*(?=以[后後]|今[后後]|下次|你|[别別](?![名称稱人的处處])|不要|[请請](?![求假款示客])|[记記][住得]|[从從][现現]在)"
)


class AgentNames:
    """Resolves an id, name, alias or group, in any letter case, to agent ids."""

    def __init__(self, agents: Sequence[Agent], groups: Mapping[str, Iterable[str]]) -> None:
        self._agents = agents
        self._ids: dict[str, set[str]] = defaultdict(set)
        for agent in agents:
            for name in agent.names:
                self._ids[_folded(name)].add(agent.id)
        self._ids = {**self._ids, **{_folded(agent.id): {agent.id} for agent in agents}}  # An id beats a name.
        # A member that has left the team is skipped. `status` names it.
        self._groups = {
            _folded(group): [one for one in members if _folded(one) in self._ids] for group, members in groups.items()
        }

    def knows(self, name: str) -> bool:
        return _folded(name) in self._ids or _folded(name) in self._groups

    def scope_of(self, names: Iterable[str]) -> tuple[str, ...]:
        """The ids of the named agents. A group expands to its current members."""
        members = (one for name in names for one in ([name] if _folded(name) in self._ids else self._members(name)))
        return tuple(sorted({agent_id for name in members for agent_id in self._ids_or_raise(name)}))

    def listed_in(self, written: str) -> tuple[str, ...]:
        plain = half_width(written).strip(" .。")
        return self.scope_of([plain] if self.knows(plain) else filter(None, re.split(r"[\s,、]+", plain)))

    def scope_in(self, written: str) -> tuple[str, ...]:
        """The scope that a list of names gives, or "all"."""
        return () if half_width(written).lower().strip("@ .。") in EVERYONE else self.listed_in(written)

    def split(self, text: str) -> tuple[tuple[str, ...], str]:
        """The scope and the rule in `kelly, ross: TEXT`, `@kelly TEXT` or `kelly, TEXT`. The rest is for everyone."""
        plain = half_width(text)
        mentioned, at = self._mentions(_lowered(text))
        if mentioned and describes(text[len(plain[:at].rstrip()) :]) and not plain[:at].rstrip().endswith(":"):
            return (), text
        if mentioned:
            self._require_known(mentioned)
            more, rest = self.split(text[at:]) if plain[:at].rstrip().endswith((",", "、")) else ((), text[at:])
            return self.scope_of([*mentioned, *more]), rest
        if opening := _BEFORE_A_COLON.match(plain):
            names = _BETWEEN_NAMES.split(opening[1].strip())
            if _folded(opening[1]) in EVERYONE and not self.knows(opening[1]):
                return (), text[opening.end() :]
            # One known name in a list of single words makes a misspelt one a question, not a broadcast.
            if any(map(self.knows, names)) and all(self.knows(name) or _is_one_word(name) for name in names):
                return self.scope_of(names), text[opening.end() :]
            if len(names) == 1 and self._is_misspelt(_folded(names[0])):
                self._ids_or_raise(names[0])
        if self._is_misspelt(first := _folded(plain.partition(",")[0])):
            self._ids_or_raise(first)
        return self.called(text)

    def called(self, text: str) -> tuple[tuple[str, ...], str]:
        """The agents that a plain message addresses at its start, and the rest of it."""
        plain = _lowered(text)
        name = rf"(?:{self._name_pattern})(?![a-z0-9_-])"
        mention = rf"@(?:{self._name_pattern})(?:_?bot)?(?![a-z0-9_-]|[./][a-z])"
        mentions = rf"({mention}(?:[\s,、]*{mention})*)[\s,:]*"
        call = rf"(?:(?:hey|hi|ok)[ ,]+)?({name}(?:\s*(?:[,、&和跟]|and\s)\s*{name})*)(?:{_AFTER_A_CALL})"
        found = re.match(rf"\s*(?:{mentions}|{call})", plain)
        if not found or self._is_subject(plain, found):
            return (), text
        names = re.findall(rf"(?<![a-z0-9])({self._name_pattern})(?:_?bot)?(?![a-z0-9_-])", found[1] or found[2])
        return self.scope_of(names), text[found.end() :]

    def _is_subject(self, plain: str, call: re.Match[str]) -> bool:
        if call[1]:
            return describes(plain[call.end(1) :])
        rest = plain[call.end() :]
        more_names = re.match(rf"(?:{self._name_pattern})\s*(?:[、和跟都]|(?:and|or)\s)", rest)
        return bool(continues_a_subject(rest) or more_names) and plain[call.end(2) :].lstrip().startswith(",")

    def _require_known(self, mentioned: Iterable[str]) -> None:
        try:
            self.scope_of(mentioned)
        except UsageError as unknown:
            hint = Text(
                "If the name is part of the rule, put `all:` before it.",
                "如果这个名字是规则的一部分，请在它前面加上「所有人：」。",
            )
            raise UsageError(Text.lines([unknown.text, hint])) from None

    @cached_property
    def _name_pattern(self) -> str:
        return "|".join(map(re.escape, sorted({*self._ids, *self._groups} - {""}, key=len, reverse=True))) or "(?!)"

    def _is_misspelt(self, word: str) -> bool:
        """A label such as "Idea:" is not a typo for an agent called "ideas"."""
        close = get_close_matches(word, self._ids, 1, 0.85) if len(word) > 3 and _is_one_word(word) else []
        return bool(close) and not self.knows(word) and close[0].rstrip("s") != word.rstrip("s")

    def _members(self, name: str) -> Iterable[str]:
        if (members := self._groups.get(_folded(name), [name])) == []:
            raise UsageError(
                Text(
                    f'No agent of the group "{name}" is in the team. Correct it under [groups] in config.toml.',
                    f"分组「{name}」里的 Agent 都不在团队中。请在 config.toml 的 [groups] 下改正。",
                )
            )
        return members

    def _ids_or_raise(self, name: str) -> set[str]:
        if _folded(name) not in self._ids:
            known, asked = listed(dict.fromkeys(agent.id for agent in self._agents), 20), shortened(name, 40)
            raise UsageError(
                Text(
                    f'No agent is called "{asked}". Which did you mean: {known.en}?',
                    f"没有叫「{asked}」的 Agent。你指的是哪一个：{known.zh}？",
                )
            )
        return self._ids[_folded(name)]

    def _mentions(self, plain: str) -> tuple[list[str], int]:
        # @main.py and @types/node are no mentions.
        name = rf"({self._name_pattern})(?:_?bot)?(?![a-z0-9_-]|[./][a-z])|(?![\w-]+[./][a-z])([^\s,、:@]+)"
        mention = re.compile(rf"@(?:{name})(?:\s+and(?=\s+@))?[\s,、:]*")
        names, at = [], 0
        while (found := mention.match(plain, at)) and (found[1] or found[2] not in EVERYONE):
            names.append(found[1] or found[2])
            at = found.end()
        return names, at


def _folded(name: str) -> str:
    return _lowered(name).strip().lstrip("@")


def _lowered(words: str) -> str:
    """Lower case with offsets unchanged: İ would become two characters, and re.IGNORECASE would take it for an i."""
    return "".join(lower if len(lower := char.lower()) == 1 else char for char in half_width(words))


def _is_one_word(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9_-]+|\w{1,3}", name))
