"""Proposals keep their details, and messages their place in the queue, when the database is restored or moved."""

from contextlib import closing

import pytest

from relay.detection.queue import OverheardQueue
from relay.rules.history import Origin
from relay.rules.proposals import Proposals
from relay.store.database import Database
from tests.relay.detection.test_with_model import SAID, found
from tests.upkeep.test_backup import back_up, everything_in, local
from tests.upkeep.test_restore import lose_database, restore
from upkeep.move_database import move


@pytest.fixture
def waiting(house, model, chat):
    """One proposal, and one message that has not been read."""
    house.say("/remember be brief")
    model.answers.append(found(last_day="2046-04-12", setting="mention"))
    chat.say(SAID, private=True)
    chat.questions()
    chat.say("how are the zebras?")
    with house.app.context.database.read() as db:
        (proposal,) = Proposals(db, house.now).waiting()
    assert proposal.details.ends_at
    return proposal


@pytest.mark.slow
@pytest.mark.sqlite
def test_a_backup_holds_a_proposals_details_and_no_unread_chat(house, waiting):
    back_up(house)
    assert b"zebras" not in everything_in(local(house))
    lose_database(house)
    restore(house)
    with house.app.context.database.read() as db:
        assert Proposals(db, house.now).waiting() == [waiting]


def test_a_move_takes_both_along_once(house, waiting):
    host, origin = house.app.context.options.host, Origin("terminal", "", "", "", house.now)
    with closing(Database(f"sqlite:///{house.root}/other.db")) as other, other.write() as target:
        for _ in range(2):
            with house.app.context.database.read() as source:
                move(source, target, host, origin)
        assert Proposals(target, house.now).waiting() == [waiting]
        house.wait(minutes=2)
        assert [one.turn.reply for one in OverheardQueue(target, host).due(house.now)] == ["Done."]
