"""Splits a command's argument into a day and an agent."""

import re

from relay.agents.names import AgentNames
from relay.base import half_width
from relay.nlp.dates import DAY


def day_and_agent(argument: str, names: AgentNames) -> tuple[str, str]:
    """Both as written, in either order, and empty if not given."""
    asked = half_width(argument).lower().strip(" .。!?")
    dated = re.search(rf"(?:^|(?<=\s))(?:{DAY}|[0-9][0-9/.-]{{4,}})(?=\s|$)", asked)
    if not dated or names.knows(asked):
        return "", asked
    return dated[0], (asked[: dated.start()] + asked[dated.end() :]).strip()
