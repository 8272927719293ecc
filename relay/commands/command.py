"""The Command and Request types that every command handler uses."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection

from relay.agents.names import AgentNames
from relay.agents.team import Agent, all_agents
from relay.base import Text, UsageError, UserError, half_width
from relay.base.privacy import Audience
from relay.chat.message import Message
from relay.chat.reply import Reply
from relay.context import Context
from relay.messaging.notifier import Choice
from relay.messaging.outbox import DeferredReply
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.rules.rule import RULE_ID, Rule

_ID = re.compile(rf"{RULE_ID}(?![0-9])(?:[.。?!]$|[\s,、:]*+(?:(?:和|and)\s*(?=[rR][0-9]))?)")
_NO_ID = Text("Name the rule by its id, such as R12. /rules lists them.", "请写规则编号，例如 R12。发「规则」可查看。")


@dataclass(frozen=True)
class Request:
    """What a handler is given. It runs in the transaction that stores the message, so it must be quick."""

    context: Context
    db: Connection
    message: Message
    argument: str
    scope: tuple[str, ...] = ()
    """The agents that were called before the command."""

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

    @cached_property
    def names(self) -> AgentNames:
        return self.context.agent_names

    @cached_property
    def edits_earlier_change(self) -> bool:
        return bool(self.message.edited_at and self.book.history.made_by(self.origin))

    def reply(self, text: Text, *choices: Choice) -> Reply:
        return self.context.notifier.reply(text, *choices)

    def rules(self) -> list[Rule]:
        """The active rules, when the argument is nothing but their ids."""
        written = half_width(self.argument)
        if not re.fullmatch(f"(?:{_ID.pattern})+", written):
            raise UsageError(_NO_ID)
        return [self._rule(number) for number in dict.fromkeys(map(int, _ID.findall(written)))]

    def rule_and_rest(self, *, removed_too: bool = False) -> tuple[Rule, str]:
        found = _ID.match(half_width(self.argument))
        if not found:
            raise UsageError(_NO_ID)
        return self._rule(int(found[1]), removed_too=removed_too), self.argument[found.end() :]

    def _rule(self, number: int, *, removed_too: bool = False) -> Rule:
        rule = self.book.get(number)
        if rule is None or not (rule.active or removed_too):
            raise UserError(
                Text(f"There is no rule R{number}. /rules lists them.", f"没有 R{number} 这条规则。发「规则」可查看。")
            )
        return rule


Answer = Reply | DeferredReply | None


@dataclass(frozen=True)
class Command:
    """A command's names, help text and handler, and how it may be typed."""

    name: str
    other_names: tuple[str, ...]
    """The first is the Chinese name that help shows."""
    argument: Text | None
    summary: Text
    run: Callable[[Request], Answer]
    bare: str = ""
    """Without a slash, what follows the name must match this, or be an agent's name if `takes_agent`."""
    after_a_space: str = ""
    """What may also follow a Chinese name without a slash, if a space sets it off."""
    takes_agent: bool = False
    opens_with_agent: bool = False
    """Without a slash, its Chinese name may be followed by an agent's name, a pause and any words."""
    takes_text: bool = False
    """`name: anything` is this command. Then a slash is not needed even in a group."""
    for_strangers: bool = False
    after: str = ""
    """The command that it follows in help and in menus. By default it goes last."""
    in_menu: bool = True
    """False for one that a reply spells out when it is needed."""
    reverse: Callable[[Request], str] | None = None
    """For one that changes no rule. Asked before it runs, it gives the command by which /undo takes it back, if any."""
