"""Finds citations of notes: a wiki line's "(pm, memory/2026-04-05.md:3)", and a distilled entry's, with no agent."""

from relay.base import compiled

CITED_AGENT = r"\(([^(),]{1,200}), "
"""How a wiki line's citation opens."""


def cited_agents(text: str) -> list[str]:
    """The agents that a text cites, even in a citation that was cut short: who may see the text depends on them."""
    return compiled(f"{CITED_AGENT}memory/").findall(text)


def citations_in(text: str) -> list[tuple[str, str]]:
    """The agent and the source of each whole wiki citation."""
    return compiled(rf"{CITED_AGENT}(memory/.{{1,400}}?:[0-9]+)\)").findall(text)


def cited_lines(text: str) -> list[tuple[str, str, int]]:
    """The agent, file and number of each line of a note that a text names. Only a wiki citation gives the agent."""
    found = compiled(rf"(?:{CITED_AGENT})?(memory/[^:()]{{1,400}}):([0-9]{{1,7}})").findall(text)
    return [(agent, path, int(line)) for agent, path, line in found]


def without_citations(text: str) -> str:
    return compiled(r"\([^()]{0,80}(?:memory/[^()]{1,120}|, M[0-9]+)\)").sub(" ", text)
