"""What a command is, and what it is given."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection

from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.outbox.letters import Later
from relay.parts import Relay
from relay.privacy import Audience
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.rules.rule import RULE_ID, Rule
from relay.text import Problem, Text, UsageProblem, half_width
from relay.workspace.team import Agent, all_agents


@dataclass(frozen=True)
class Request:
    """All of a command runs in the transaction that stores its message, so it must be quick."""

    relay: Relay
    db: Connection
    message: Message
    argument: str

    @property
    def audience(self) -> Audience:
        return Audience.of_chat(private=self.message.private)

    @property
    def origin(self) -> Origin:
        return Origin.of(self.message)

    @cached_property
    def book(self) -> RuleBook:
        return RuleBook(self.db)

    @cached_property
    def agents(self) -> tuple[Agent, ...]:
        return all_agents(self.db)

    def rule(self, written: str) -> Rule:
        """The active rule with this id."""
        found = re.fullmatch(RULE_ID, half_width(written).strip(" .。"))
        if not found:
            raise UsageProblem(
                Text(
                    "Name the rule by its id, such as R12. /rules lists them.",
                    "请写规则编号，例如 R12。发「规则」可查看。",
                )
            )
        rule = self.book.get(int(found[1]))
        if rule is None or not rule.active:
            raise Problem(
                Text(
                    f"There is no rule R{found[1]}. /rules lists them.",
                    f"没有 R{found[1]} 这条规则。发「规则」可查看。",
                )
            )
        return rule


Answer = Reply | Later | None


@dataclass(frozen=True)
class Command:
    name: str
    other_names: tuple[str, ...]
    """The first is the Chinese name that help shows."""
    argument: Text | None
    summary: Text
    run: Callable[[Request], Answer]
    bare: str = ""
    """Without a slash, what follows the name must match this, or be an agent's name if `takes_agent`."""
    takes_agent: bool = False
    takes_text: bool = False
    """`name: anything` is this command. Then a slash is not needed even in a group."""
    for_strangers: bool = False
