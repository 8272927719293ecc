from relay.messaging.owners import Owners
from tests.household import COLLEAGUE, STRANGER


def new_code(house):
    with house.app.context.database.write() as db:
        return Owners(db, house.app.context.options).new_code(house.now)


def test_a_code_works_once_however_it_is_typed_and_the_owner_is_notified(house):
    code = new_code(house)
    assert "Paired" in house.say(f"配对 {code.lower().replace('-', ' ')}", sender=COLLEAGUE)
    assert "wrong, used or expired" in house.say(f"/pair {code}", sender=STRANGER)
    assert "(id 2) has paired on Telegram" in house.mail()[0].text
    house.restart()
    assert "R1 is with" in house.say("/remember be brief", sender=COLLEAGUE)


def test_a_code_expires(house):
    code = new_code(house)
    house.wait(minutes=16)
    assert "expired" in house.say(f"/pair {code}", sender=STRANGER)


def test_after_five_guesses_even_the_right_code_fails_until_an_hour_has_passed(house):
    code = new_code(house)
    for guess in range(5):
        house.say(f"/pair AAAAA-AAAA{guess}", sender=STRANGER)
    house.restart()
    assert "Too many" in house.say(f"/pair {code}", sender=STRANGER)
    assert house.say(f"/pair {code}", sender=STRANGER) is None
    house.wait(minutes=61)
    assert "Paired" in house.say(f"/pair {new_code(house)}", sender=STRANGER)


def test_a_stranger_learns_nothing_and_cannot_make_us_flood_a_group(house):
    house.say("/remember be brief")
    assert house.say("/status", sender=STRANGER, group=True) is None
    answers = [house.say("/rules", sender=STRANGER, group=True, addressed=True) for _ in range(8)]
    assert all(answer.startswith("Only my owner") for answer in answers[:5])
    assert answers[5:] == [None] * 3
