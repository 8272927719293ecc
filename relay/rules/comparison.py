"""Compares rules by meaning: a shortlist by words, and then the model's verdict on it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from relay.base.model import Model
from relay.nlp.folding import folded
from relay.nlp.script import has_chinese
from relay.nlp.similarity import terms
from relay.nlp.topics import OTHER, concepts_in, topic_of
from relay.rules.rule import Rule
from relay.rules.verdicts import Pair, Verdict, share_an_agent

MAX_SHORTLIST_RULES = 40
MAX_REVIEW_SHORTLIST_RULES = 8
"""Fewer, as a review checks every rule, and so finds a pair from either side."""
_MAX_REQUEST_BYTES = 6_000
_MAX_CHECKED_RULES = 30
_BYTES_AROUND_A_RULE = 12

_TASK = """\
An owner has given standing rules to their AI agents. `rules` maps ids to rules, which may be in different languages.
For each id in `check`, compare that rule's meaning with every other rule, and give one entry with:
- same: the ids of rules that ask for the same thing in other words or in another language, so that one of the two \
could be dropped and little would be lost.
- opposite: the ids of rules that cannot be followed together with it in the same situation, such as an order and its \
ban, or two different values for one thing.
Leave out every other rule: those are unrelated. Sharing a subject is not enough. Two rules that can both be followed, \
and that each ask for something of their own or apply to different situations, are unrelated. Most lists are empty."""


class _Entry(BaseModel):
    id: int
    same: list[int] = []
    opposite: list[int] = []


class _Answer(BaseModel):
    entries: list[_Entry]


class Shortlists:
    """Ranks rules by the words, concepts and characters that they share with one. Rare ones count for more."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._newest_first = sorted(rules, key=lambda rule: -rule.number)
        self._with_feature = defaultdict[str, list[int]](list)
        self._sizes = {}
        for rule in rules:
            features = _features(rule.text)
            self._sizes[rule.number] = sum(features.values()) + 1
            for feature in features:
                self._with_feature[feature].append(rule.number)

    def of(self, rule: Rule, most: int = MAX_SHORTLIST_RULES) -> list[Rule]:
        """Best first. Rules with nothing in common fill what room is left, so that a small book is compared whole."""
        scores = defaultdict[int, float](float)
        for feature, weight in sorted(_features(rule.text).items()):
            for number in (numbers := self._with_feature.get(feature, [])):
                scores[number] += weight * math.log(1 + len(self._sizes) / len(numbers))
        others = [one for one in self._newest_first if one.number != rule.number and share_an_agent(rule, one)]
        others.sort(key=lambda one: -scores.get(one.number, 0) / self._sizes[one.number] ** 0.25)
        shortlist, room = list[Rule](), _MAX_REQUEST_BYTES - _size([rule])
        for other in others:
            if len(shortlist) == most:
                break
            if (size := _size([other])) <= room:
                shortlist.append(other)
                room -= size
        return shortlist


def _features(text: str) -> dict[str, float]:
    characters = dict.fromkeys(filter(has_chinese, folded(text)), 0.3)
    topic = {} if (found := topic_of(text)) is OTHER else {f"#{found.name.en}": 0.5}
    return characters | topic | dict.fromkeys([*terms(text), *(f"={one}" for one in concepts_in(text))], 1.0)


def _size(rules: Iterable[Rule]) -> int:
    return sum(len(rule.text.encode()) + _BYTES_AROUND_A_RULE for rule in rules)


@dataclass
class Batch:
    """One request: some rules to check, among the union of their shortlists."""

    model: Model
    checked: list[Rule] = field(default_factory=list)
    rules: set[Rule] = field(default_factory=set)

    def goes_to(self, model: Model) -> bool:
        """By identity, as an agent's model is a new object each time that it is asked for."""
        return [one.identity for one in self.model.endpoints] == [one.identity for one in model.endpoints]

    def has_room_for(self, rules: Iterable[Rule]) -> bool:
        return len(self.checked) < _MAX_CHECKED_RULES and _size(self.rules.union(rules)) <= _MAX_REQUEST_BYTES

    def ask(self) -> dict[Rule, dict[Pair, Verdict]]:
        """The verdicts for each checked rule that the model answered for. Raises as `Model.answer` does."""
        by_id = dict(enumerate(sorted(self.rules, key=lambda rule: rule.number), 1))
        checked = {id_: rule for id_, rule in by_id.items() if rule in self.checked}
        data = {"rules": {str(id_): rule.text for id_, rule in by_id.items()}, "check": list(checked)}
        # What is usable is stored as verdicts, so the cache would only serve a useless answer again.
        answer = self.model.answer(_TASK, data, _Answer, use_cache=False)
        entries = [entry for entry in answer.entries if entry.id in checked]
        # Either rule's entry can name the pair. One that is called both is asked about as a contradiction.
        said = {frozenset((one.id, other)): Verdict.SAME for one in entries for other in one.same}
        said |= {frozenset((one.id, other)): Verdict.OPPOSITE for one in entries for other in one.opposite}
        return {
            checked[entry.id]: {
                (other, checked[entry.id]): said.get(frozenset((entry.id, id_)), Verdict.UNRELATED)
                for id_, other in by_id.items()
                if id_ != entry.id and share_an_agent(other, checked[entry.id])
            }
            for entry in entries
        }


def batches(model: Model, shortlisted: Iterable[tuple[Rule, Sequence[Rule]]]) -> list[Batch]:
    """Packs rules and their shortlists into few requests. The caller leaves out all that is private."""
    packed: list[Batch] = []
    for rule, shortlist in shortlisted:
        for reader, others in _by_reader(model, rule, shortlist):
            fitting = (one for one in packed if one.goes_to(reader) and one.has_room_for([rule, *others]))
            if (batch := next(fitting, None)) is None:
                packed.append(batch := Batch(reader))
            batch.checked.append(rule)
            batch.rules.update([rule, *others])
    return packed


def _by_reader(model: Model, rule: Rule, shortlist: Sequence[Rule]) -> Iterator[tuple[Model, Sequence[Rule]]]:
    """A rule for some agents goes only to a model that may read what is theirs."""

    def reader_of(rules: Iterable[Rule]) -> Model:
        agent_ids = sorted({agent_id for one in (rule, *rules) for agent_id in one.scope})
        return model.for_agents(agent_ids) if agent_ids else model

    if shortlist and (reader := reader_of(shortlist)):
        yield reader, shortlist
        return
    for scope in dict.fromkeys(other.scope for other in shortlist):
        if reader := reader_of(others := [other for other in shortlist if other.scope == scope]):
            yield reader, others
