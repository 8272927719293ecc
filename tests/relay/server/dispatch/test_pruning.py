import pytest
from sqlalchemy import func, select

from relay.store.tables.chats import messages, outbox


def rows(house):
    with house.app.context.database.read() as db:
        return [db.scalar(select(func.count()).select_from(table)) for table in (messages, outbox)]


def test_keys_and_sent_letters_are_kept_for_thirty_days(house):
    for _ in range(40):
        house.say("/rules")
        house.wait(days=1)
        house.app.bus.run_periodic_tasks()
    assert rows(house) == [30, 30]


def test_a_letter_that_still_waits_is_never_pruned(house):
    message = house.message("/remember be brief")
    house.app.bus.accept(message)
    house.wait(days=400)
    house.app.bus.run_periodic_tasks()
    assert [reply.text for reply in house.mail(message.chat)] == ['✓ R1 is with all 7 agents.\n"be brief"']


@pytest.mark.parametrize("wrong_by", [400, -400])
def test_a_correction_counts_once_even_when_a_wrong_clock_has_pruned_its_key(house, wrong_by):
    message = house.message("/remember be brief")
    house.wait(days=min(wrong_by, 0))
    house.send(message)
    house.wait(days=400)
    house.app.bus.run_periodic_tasks()
    house.wait(days=-max(wrong_by, 0))
    assert rows(house) == [0, 0]
    assert house.send(message) is None
    assert [rule.count for rule in house.rules()] == [1]


def test_pruning_goes_on_after_the_clock_is_set_back(house):
    house.wait(days=400)
    house.app.bus.run_periodic_tasks()
    house.wait(days=-400)
    house.say("/rules")
    house.wait(days=31)
    house.app.bus.run_periodic_tasks()
    assert rows(house) == [0, 0]
