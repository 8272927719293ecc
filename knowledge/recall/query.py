"""Splits a query into its words and its filters: the days and the agents that it names."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from knowledge.recall.terms import query_terms
from relay.base import UserError, compiled, encodable
from relay.base.redaction import masked
from relay.context import Context
from relay.nlp.day_ranges import DayRange, days_in
from relay.nlp.folding import folded

_MAX_QUERY_CHARS = 2_000
# An agent may be called "data" or "patent". Only with these around it is the word sure to mean the agent.
_BEFORE_AN_AGENT = r"(?:@|\b(?:did|has|does|from|by|agent) )$"
_AFTER_AN_AGENT = r" @s|:| (?:said|says|wrote|noted|did)\b| ?(?:[的说写记做干忙]|提到)"
_ANYTHING = (
    r"\b(?:happen\w*|doing|work\w* on|sa(?:y|ys|id)|wr[io]te|note[sd]?|news?|agents?|team)\b"
    r"|[做干忙说写记聊]了?些?(?:什么|啥|哪些)事?情?|发生|进展|提到|笔记|大家"
)


@dataclass(frozen=True)
class Query:
    text: str
    """As asked, less its days."""
    words: str
    """Less its agents too. Empty if it asks for whatever passes its filters."""
    days: DayRange | None = None
    agents: frozenset[str] = frozenset()
    is_sure_of_agents: bool = False
    typed: str = field(default="", repr=False)
    """The person's own words, whole and unmasked. Empty once it is reworded."""

    def reworded(self, words: str) -> "Query":
        """Other words, under the same filters."""
        words = cleaned(words)
        return replace(self, text=words, words=words, typed="")


def cleaned(query: str) -> str:
    """Masked, and cut: a long prompt says what it wants at its start or its end."""
    if len(query) > _MAX_QUERY_CHARS:
        query = f"{query[: _MAX_QUERY_CHARS // 2]}\n{query[-_MAX_QUERY_CHARS // 2 :]}"
    return masked(encodable(query))


def parse_query(context: Context, asked: str) -> Query:
    # Folding would make "pms" of "pm's".
    days, text = days_in(folded(compiled(r"(?<=\w)['’]s\b").sub(" @s", cleaned(asked))), context.local_now().date())
    team, groups = context.team.everyone, context.options.groups
    names, any_name = _names(*(name for agent in team for name in agent.names), *groups)
    agents, words, is_sure = set[str](), text, False
    for found in any_name.finditer(text):
        try:
            agents.update(context.agent_names.scope_of([names[found[1]]]))
        except UserError:  # A group whose members have all left.
            continue
        words = words[: found.start()] + " " * len(found[0]) + words[found.end() :]
        is_sure |= bool(re.search(_BEFORE_AN_AGENT, text[: found.start()]))
        is_sure |= bool(re.match(_AFTER_AN_AGENT, text[found.end() :]))
    text, words = text.replace(" @s", ""), words.replace(" @s", "")
    if days or agents:
        words = compiled(_ANYTHING).sub(" ", words)
        words = words if query_terms(words) else ""
    return Query(text, words, days, frozenset(agents), is_sure or bool(days and not words), asked)


@lru_cache(maxsize=1)
def _names(*written: str) -> tuple[dict[str, str], re.Pattern[str]]:
    """Each name by its folded form, and a pattern that finds those."""
    names = {folded(name): name for name in written if name}
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return names, re.compile(rf"(?<![a-z0-9_./-])(?<![0-9] )({pattern})(?![a-z0-9_-]|[./][a-z])")
