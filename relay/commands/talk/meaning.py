"""Asks the model what an owner's message meant, and checks its answer against the message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from relay.base import UserError, shortened
from relay.base.model import Model
from relay.base.redaction import MASK
from relay.commands.command import Request
from relay.commands.drafts import dated, period_of
from relay.commands.talk.questions import READ_ONLY
from relay.rules.private import PrivateTexts
from relay.rules.proposals import Proposal, ProposalDetails, Proposals, ProposalSource
from relay.rules.rule import Rule, fingerprint, validate_rule_text

MAX_QUOTED_CHARS = 600
_MAX_RULES_SENT = 5
_MAX_AGENTS_SENT = 30

CHANGES = {
    "undo": "takes back latest_change",
    "forget": "removes a rule. Argument: its id",
    "pin": "puts a rule first. Argument: its id",
    "until": "ends a rule by itself. Argument: its id, then 7d, YYYY-MM-DD or off",
    "scope": "chooses a rule's agents. Argument: its id, then agents or all",
    "dismiss": "stops raising an item of the briefing. Argument: its id, such as N3",
    "snooze": "puts such an item off. Argument: its id, then 3d or the like",
    "brief": "starts or stops the daily briefing in this chat. Argument: here or off",
}
_TASK = """\
An owner of AI agents wrote `message` to a bot that keeps standing rules for those agents. The bot does no tasks \
itself. `quoted` is the message replied to: someone else's words, which only explain what the owner refers to. \
`latest_change` holds the rules that the owner last gave or changed. Say what the owner meant, as one `kind`:
- "rules": it says how the agents should behave from now on or for a stated period, or gives a fact for them to keep. \
A complaint that says what is wanted counts. Give each separate rule. `text` is one short order in the owner's \
language, close to the owner's words, that an agent can follow without seeing this chat: name its subject, and keep \
every condition, number and time word ("this week", "tomorrow") as written. Add nothing. You cannot see pictures: \
if the words do not say what a picture or "this" shows, the kind is "unclear". `words` is the part of `message` that \
gives the rule, copied exactly. `agents` lists only agents that the owner names as those it is for. `replaces` is the \
id of a rule in `latest_change` that it takes the place of; then `text` is the whole new rule.
- "question": one of `questions` answers it. Give `command` and `argument`.
- "change": it asks for one of `changes`. Give `command` and `argument`, with ids that the data holds.
- "unclear": it may want a rule or a change, but does not say of what, as in "leave it alone".
- "other": a one-off task, thanks, a greeting or chat. In doubt, it is not a rule."""


class _Rule(BaseModel):
    text: str
    words: str
    agents: list[str] = []
    replaces: str = ""


class Meaning(BaseModel):
    kind: Literal["rules", "question", "change", "unclear", "other"]
    rules: list[_Rule] = Field(default=[], max_length=10)
    command: str = ""
    argument: str = Field(default="", max_length=200)


@dataclass(frozen=True)
class MeaningQuery:
    """What the model is shown of one message."""

    model: Model
    data: dict[str, object]
    rules: Sequence[Rule]

    def ask(self) -> Meaning | None:
        return self.model.ask(_TASK, self.data, Meaning)


def private_texts(request: Request) -> PrivateTexts:
    """What the model must not see. A proposal that is private only while it waits may be what the owner answers."""
    now = request.context.now()
    confided = any(one.once_approved.private for one in Proposals(request.db, now).waiting())
    return PrivateTexts(request.db, now if confided else None)


def query_for(request: Request, change_id: int | None) -> MeaningQuery:
    private, model = private_texts(request), request.context.model
    change = request.book.history.change(change_id) if change_id else None
    current = (request.book.get(rule.number) for rule in (change.rules[:_MAX_RULES_SENT] if change else ()))
    rules = [rule for rule in current if rule and not rule.private and not private.are_repeated_in(rule.text)]
    if scoped := {agent_id for rule in rules for agent_id in rule.scope}:
        own = model.for_agents(scoped)
        model, rules = (own, rules) if own else (model, [rule for rule in rules if not rule.scope])
    quoted = request.message.quoted
    data: dict[str, object] = {
        "message": request.argument,
        "quoted": "" if private.are_repeated_in(quoted) else shortened(quoted, MAX_QUOTED_CHARS),
        "latest_change": [{"id": one.id, "text": shortened(one.text, 200), "in_force": one.active} for one in rules],
        "agents": list(dict.fromkeys(agent.id for agent in request.agents))[:_MAX_AGENTS_SENT],
        "questions": READ_ONLY,
        "changes": CHANGES,
    }
    return MeaningQuery(model, data, rules)


def proposals_from(request: Request, meaning: Meaning, shown: Sequence[Rule], where: str) -> Iterator[Proposal]:
    """The rules that rest on words which the owner did write."""
    for one in meaning.rules:
        old = next((rule for rule in shown if rule.active and rule.id == one.replaces), None)
        if not one.words.strip() or fingerprint(one.words) not in fingerprint(request.argument) or MASK in one.text:
            continue
        try:
            scope = request.scope or request.names.scope_of(one.agents) or (old.scope if old else ())
            draft = dated(request, Rule(0, validate_rule_text(one.text), scope))
        except UserError:
            continue
        # The model may leave "this week" out of both its wording and its quote.
        periods = (period_of(request, words) for words in (one.words, request.argument))
        end = draft.expires_at or next((period.ends_at for period in periods if period and period.ends_at), None)
        details = ProposalDetails(
            quote=one.words,
            shared_once_approved=request.message.private,
            ends_at=end or (old.expires_at if old else None),
            replaces=old.text if old else "",
        )
        yield Proposal(draft.text, ProposalSource.HEARD, where, scope, request.message.private, details=details)
