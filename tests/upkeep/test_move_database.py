from contextlib import closing
from dataclasses import replace

from briefing.ask.questions import Question, Questions, QuestionState
from relay.rules.history import Origin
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
