from contextlib import closing
from dataclasses import replace

import pytest

from briefing.ask.questions import Question, Questions, QuestionState
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from relay.rules.marks import Mark, Marks
from relay.rules.rule import Rule
from relay.store.database import Database
from tests.household import GROUP
from upkeep.move_database import move


def test_a_moved_question_gets_a_free_number_and_is_not_made_to_wait_again(house):
    host, origin = house.app.context.options.host, Origin("terminal", "", "", "", house.now)
    ours = Question("a", 1, host, "pm", GROUP, "1", True, False, "", "", "Friday", "Friday", house.now)
    with house.app.context.database.write() as db:
        Questions(db).save(ours)
    with closing(Database(f"sqlite:///{house.root}/other.db")) as other, other.write() as target:
        there = Questions(target)
        there.save(replace(ours, id="b", host="far"))
        with house.app.context.database.read() as source:
            move(source, target, host, origin)
            assert there.change(replace(ours, number=2), state=QuestionState.ACCEPTED)
            move(source, target, host, origin)
        assert [(one.id, one.number, one.state) for one in there.open()] == [("b", 1, "waiting"), ("a", 2, "accepted")]


@pytest.mark.parametrize("has_rules", [False, True])
def test_the_last_action_moves_only_if_its_rule_keeps_its_number(house, has_rules):
    """Otherwise /undo would stop enforcing whichever rule is R1 there."""
    host, origin = house.app.context.options.host, Origin("cli:far", "", "", "", house.now)
    for said in ("/remember No emoji", "/remember No hashtags", "/undo", "/enforce R1"):
        house.say(said)
    with closing(Database(f"sqlite:///{house.root}/other.db")) as other, other.write() as target:
        if has_rules:
            RuleBook(target).record("remember", origin, [Rule(0, "Never run rm -rf")])
        with house.app.context.database.read() as source:
            move(source, target, host, origin)
        assert bool(Marks(target).of(Mark.LAST_ACTION)) != has_rules
