"""Has the model compile the rules that are not plain, and keeps only the checks that get its own examples right."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import BaseModel, Field

from knowledge.compliance.checked_rules import CheckStore, CurrentRules, RuleSet
from relay.base.model import ItemList, Model, ModelUnavailable, NoUsableAnswer, at_most, in_batches
from relay.context import Context
from relay.rules.checks.check import CLOSED_VALUES, LENGTH_KINDS, PLACES, Check, Compiled, Kind
from relay.rules.checks.evaluate import violations
from relay.rules.checks.output import Output
from relay.rules.checks.prose import fold
from relay.rules.private import PrivateTexts
from relay.rules.rule import Rule

_MAX_RULES_A_CALL = 10
_MAX_RULES_BYTES = 3_000
_MAX_CHECKS = 5
_MAX_EXAMPLE_LENGTH = 200_000
# So that a large import leaves most of the day's calls for other work.
_MAX_CALLS_A_DAY = 20
# Rules often come a few at a time, or are undone at once.
_SETTLE = timedelta(seconds=10)
_RETRY_AFTER = timedelta(minutes=10)
_PATH_KINDS = (Kind.BANNED_PATH, Kind.READ_ONLY_PATH)
_ONE_OF_EACH_UNIT = {"words": "word ", "characters": "x", "sentences": "Yes it is. ", "lines": "line\n"}


def _choices(kind: Kind) -> str:
    return ", ".join(CLOSED_VALUES[kind])


_PROMPT = f"""\
An owner has given their AI agents standing `rules`. A program sees each reply that an agent sends to a chat, and each \
tool call. It cannot see files' contents, or know what a text is about. Turn each rule into the checks that it can \
run. Most rules have none: a wrong alarm is worse than no check, so give one only if the owner would call every \
failure of it a breach. Never make up words, numbers or paths, and never check a part that is vague ("short", "fewer").

Kinds, and their `values`:
- banned_words, required_words (every reply has them all), banned_opening, banned_ending, required_opening, \
required_ending, banned_address (what not to call the reader): words copied from the rule. "Call me X" requires nothing.
- banned_characters: {_choices(Kind.BANNED_CHARACTERS)}. required_characters: {_choices(Kind.REQUIRED_CHARACTERS)}.
- banned_format: {_choices(Kind.BANNED_FORMAT)}. required_format: {_choices(Kind.REQUIRED_FORMAT)}.
- max_length, min_length: one of {_choices(Kind.MAX_LENGTH)} (字 is words), with the `limit` that is still allowed.
- language: {_choices(Kind.LANGUAGE)}.
- quiet_hours: start and end as HH:MM, between which no unprompted message goes out.
- banned_tool: among exec, read, write, edit, browser, web_search, web_fetch, message, cron, gateway, tts, \
sessions_spawn, or a tool that the rule names.
- banned_command: a program and the arguments that make it banned, such as "git push --force".
- banned_path (neither read nor changed), read_only_path: a file or folder named in the rule. End a folder with "/".
For the last four, set `ask_first` if it is allowed once the owner agrees.

If the rule holds only in some places, list `places`, from: {", ".join(PLACES)} (cron is any scheduled job, and \
published is posts and other public text). Put any other condition or exception in `condition`, in a few words of the \
rule's language, such as a certain job, group, topic or kind of text. A model will then confirm each failure, so do \
this only for a check that most ordinary replies would pass.

Give each check two examples that it `breaks` on, and two near misses that it `keeps`, ignoring places and condition. \
An example is a short reply; for a tool its name; for a command a command line; for a path a path; for quiet hours a \
time; and for a length just a number.

Answer for every rule, with its `id`. `complete` is true if its checks test all that it asks."""

_Examples = Annotated[list[str], Field(json_schema_extra=at_most(3))]


class _Proposed(BaseModel, coerce_numbers_to_str=True):
    kind: Kind
    values: Annotated[list[str], Field(json_schema_extra=at_most(10))]
    limit: int | None = None
    ask_first: bool | None = None
    places: Annotated[list[str], Field(json_schema_extra=at_most(4))] | None = None
    condition: str | None = None
    breaks: _Examples
    keeps: _Examples


class _Rule(BaseModel):
    id: str
    checks: Annotated[list[_Proposed], Field(json_schema_extra=at_most(_MAX_CHECKS))] = []
    complete: bool = False


class _Rules(BaseModel):
    rules: Annotated[ItemList[_Rule], Field(json_schema_extra=at_most(_MAX_RULES_A_CALL))]


class ModelCompiler:
    """The model task that compiles every rule that awaits it, old ones too, newest first."""

    def __init__(self, context: Context, rules: CurrentRules) -> None:
        self._context = context
        self._rules = rules
        self._seen: RuleSet | None = None
        self._pause: tuple[datetime, timedelta] | None = None
        self._calls: tuple[date, int] = (date.min, 0)

    def run(self) -> None:
        context, now = self._context, self._context.local_now()
        if not context.model:
            return
        if (rules := self._rules.get()) is not self._seen:
            self._seen, self._pause = rules, (now, _SETTLE)
        if not self._pause or abs(now - self._pause[0]) < self._pause[1]:
            return
        with context.database.read() as db:
            is_private = PrivateTexts(db, now).are_repeated_in
        waiting = [one.rule for one in reversed(rules.watched) if one.awaits_model and not is_private(one.rule.text)]
        self._pause = (now, _RETRY_AFTER) if waiting else None
        calls = self._calls[1] if self._calls[0] == now.date() else 0
        for scope in dict.fromkeys(rule.scope[:1] for rule in waiting) if calls < _MAX_CALLS_A_DAY else ():
            own = (rule for rule in waiting if rule.scope[:1] == scope)
            batch = next(in_batches(own, lambda rule: rule.text, _MAX_RULES_A_CALL, _MAX_RULES_BYTES))
            if self._compile(context.model.for_agents(scope).unhurried(), batch):
                self._calls = (now.date(), calls + 1)
                return

    def _compile(self, model: Model, batch: Sequence[Rule]) -> bool:
        """False if the model could not be asked."""
        try:
            compiled = compile_with(model, batch)
        except ModelUnavailable:
            return False
        except NoUsableAnswer:
            compiled = {}
        with self._context.database.write() as db:
            for rule in batch:
                if rule in compiled:
                    CheckStore(db).set_compiled(rule, compiled[rule])
                else:
                    CheckStore(db).add_failure(rule)
        return True


def compile_with(model: Model, rules: Sequence[Rule]) -> dict[Rule, Compiled]:
    """For each rule that the model answered. Blocks and raises as `Model.answer` does."""
    data = {"rules": {rule.id: rule.text for rule in rules}}
    answers, found = {one.id: one for one in model.answer(_PROMPT, data, _Rules, use_cache=False).rules}, {}
    for rule, answer in ((rule, answers[rule.id]) for rule in rules if rule.id in answers):
        checks = tuple(filter(None, (_verified(one, rule) for one in answer.checks[:_MAX_CHECKS])))
        found[rule] = Compiled(checks, answer.complete and 0 < len(checks) == len(answer.checks))
    return found


def _verified(proposed: _Proposed, rule: Rule) -> Check | None:
    try:
        check = Check(
            kind=proposed.kind,
            values=tuple(value.strip() for value in proposed.values),
            limit=proposed.limit or 0,
            ask_first=bool(proposed.ask_first),
            places=tuple(proposed.places or ()),
            condition=" ".join((proposed.condition or "").split()),
        )
        broken, kept = ([_fails(check, one) for one in examples] for examples in (proposed.breaks, proposed.keeps))
    except ValueError:
        return None
    return check if broken and kept and all(broken) and not any(kept) and _is_grounded(check, rule) else None


def _is_grounded(check: Check, rule: Rule) -> bool:
    """Words and paths must be the owner's own."""
    if check.kind in _PATH_KINDS:
        return all(fold(PurePosixPath(value).name.lstrip("*")) in fold(rule.text) for value in check.values)
    is_literal = not (check.kind in CLOSED_VALUES or check.is_for_tools or check.kind is Kind.QUIET_HOURS)
    return not is_literal or all(fold(value) in fold(rule.text) or value in "?？" for value in check.values)


def _fails(check: Check, example: str) -> bool:
    """Raises ValueError for an example of the wrong form."""
    if check.kind in LENGTH_KINDS and example.isdecimal():
        output = Output(_ONE_OF_EACH_UNIT[check.values[0]] * min(int(example), _MAX_EXAMPLE_LENGTH))
    elif check.kind is Kind.QUIET_HOURS:
        output = Output("Hello", unprompted_at=time.fromisoformat(example.zfill(5)).replace(tzinfo=None))
    elif check.kind is Kind.BANNED_TOOL:
        output = Output(tool=example)
    elif check.kind is Kind.BANNED_COMMAND:
        output = Output(tool="exec", arguments={"command": example})
    else:
        output = Output(tool="write", arguments={"path": example}) if check.is_for_tools else Output(example)
    return any(violations(check, output))
