"""Has the model compare some of the stored rules with the rest, and stores what it says."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from sqlalchemy import Connection

from relay.base.model import Model, ModelUnavailable, NoUsableAnswer
from relay.context import Context
from relay.rules.book import RuleBook
from relay.rules.comparison import Batch
from relay.rules.marks import Mark, Marks, scoped_key
from relay.rules.private import PrivateTexts
from relay.rules.rule import Rule
from relay.rules.similar import look_alike
from relay.rules.verdicts import Pair, Verdict, Verdicts


def rules_for_the_model(context: Context, db: Connection) -> list[Rule]:
    """The active rules that are neither private nor repeat anything that is."""
    private = PrivateTexts(db, context.now())
    return [rule for rule in RuleBook(db).active() if not rule.private and not private.are_repeated_in(rule.text)]


def compare(context: Context, packed: Sequence[Batch], max_calls: int) -> Iterator[dict[Pair, Verdict]]:
    """Yields each call's verdicts, for the caller to act on before its rules count as compared.

    A model that fails is not asked again, and holds up no other agent's. Its error is raised at the end.
    """
    calls_left = Counter(rule for batch in packed for rule in batch.checked)
    failed, errors = list[Model](), list[Exception]()
    for batch in islice((batch for batch in packed if not any(map(batch.goes_to, failed))), max_calls):
        try:
            answered = batch.ask()
        except (ModelUnavailable, NoUsableAnswer) as error:
            failed.append(batch.model)
            errors.append(error)
            continue
        calls_left.subtract(answered.keys())
        verdicts = {pair: verdict for each in answered.values() for pair, verdict in each.items()}
        # "Unrelated" is worth storing only where the words alone would raise the pair.
        kept = {pair: one for pair, one in verdicts.items() if one is not Verdict.UNRELATED or look_alike(*pair)}
        yield kept
        with context.database.write() as db:
            Verdicts(db).store(kept)
            Marks(db).add(Mark.COMPARED, [scoped_key(one) for one in answered if not calls_left[one]], context.now())
    if errors:
        raise errors[0]
