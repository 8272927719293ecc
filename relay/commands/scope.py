"""Reads whom a rule is for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from relay.text import Text, UsageProblem, half_width, listed, shortened
from relay.workspace.team import Agent

_EVERYONE = ("all", "everyone", "here", "_all", "所有人")
_BEFORE_A_COLON = re.compile(r"([^:\n]{1,200}):(?!//)")
_BETWEEN_NAMES = re.compile(r"\s*(?:[,、&]|\sand\s)\s*", re.IGNORECASE)


class Names:
    """Every way to call the agents: id, name or alias, in any letter case."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        self._agents = agents
        self._ids: dict[str, set[str]] = defaultdict(set)
        for agent in agents:
            for name in agent.names:
                self._ids[_folded(name)].add(agent.id)
        self._ids |= {_folded(agent.id): {agent.id} for agent in agents}

    def knows(self, name: str) -> bool:
        return _folded(name) in self._ids

    def scope_of(self, names: Iterable[str]) -> tuple[str, ...]:
        ids: set[str] = set()
        for name in names:
            if not self.knows(name):
                known, asked = listed((agent.id for agent in self._agents), 20), shortened(name, 40)
                raise UsageProblem(
                    Text(
                        f'No agent is called "{asked}". Which did you mean: {known.en}?',
                        f"没有叫「{asked}」的 Agent。你指的是哪一个：{known.zh}？",
                    )
                )
            ids |= self._ids[_folded(name)]
        return tuple(sorted(ids))

    def split(self, said: str) -> tuple[tuple[str, ...], str]:
        """The scope and the rule in `kelly, ross: TEXT` or `@kelly TEXT`. Anything else is for everyone."""
        plain = half_width(said)
        mentioned, at = self._mentions(plain)
        if mentioned:
            return self.scope_of(mentioned), said[at:]
        if opening := _BEFORE_A_COLON.match(plain):
            names = _BETWEEN_NAMES.split(opening[1].strip())
            if len(names) == 1 and all(map(self.knows, words := re.split(r"\s*和\s*|\s+", names[0]))):
                names = words
            # One known name in a list of single words makes a misspelt one a question, not a broadcast.
            if any(map(self.knows, names)) and all(self.knows(name) or _is_one_word(name) for name in names):
                return self.scope_of(names), said[opening.end() :]
        return (), said

    def _mentions(self, plain: str) -> tuple[list[str], int]:
        known = "|".join(map(re.escape, sorted(self._ids, key=len, reverse=True))) or "(?!)"
        mention = re.compile(rf"@((?:{known})(?![a-z0-9_-])|[^\s,、:@]+)(?:\s+and(?=\s+@))?[\s,、:]*", re.IGNORECASE)
        names, at = [], 0
        while (found := mention.match(plain, at)) and found[1].lower() not in _EVERYONE:
            names.append(found[1])
            at = found.end()
        return names, at


def _folded(name: str) -> str:
    return half_width(name).strip().lstrip("@").lower()


def _is_one_word(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9_-]+|\w{1,3}", name))
