import pytest

from relay.store.tables.model import due_offers
from tests.openclaw.stand_in import LendingGateway, StandIn
from tests.sayonce.keyboard import at_the_terminal

HELLO, COST = '{"hello": "hi"}', "roughly 1,600 tokens"


@pytest.fixture
def gateway(house, tmp_path, monkeypatch):
    StandIn(tmp_path / "stand-in").install(monkeypatch)
    with LendingGateway(house) as gateway:
        yield gateway


def as_upgraded(house):
    """What the migration leaves in a home that existed before it."""
    with house.app.context.database.write() as db:
        db.execute(due_offers.insert().values(name="borrowed_model"))


def notices(house):
    house.app.bus.run_periodic_tasks()
    return [reply.plain() for reply in house.mail()]


def test_without_a_terminal_only_the_setting_switches_it_on_and_each_try_is_a_real_call(house, gateway):
    house.configure(telegram={})
    shown = house.run("init", "--yes").stdout
    assert COST in shown and "--set model.use=openclaw" in shown
    assert (gateway.requests, house.home.settings().model.use) == ([], "")
    gateway.answers.append(HELLO)
    assert "✓ The model cloud/big of main answers" in house.run("init", "--set", "model.use=openclaw").stdout
    again = house.run("init")
    assert (again.exit_code, "did not answer" in again.stdout, len(gateway.requests)) == (1, True, 2)


@pytest.mark.slow
@pytest.mark.parametrize(("typed", "works", "use"), [("", True, "openclaw"), ("y", False, ""), ("n", True, "")])
async def test_init_offers_it_first_with_its_cost_and_an_answer_takes_the_place_of_the_notice(
    house, gateway, typed, works, use
):
    house.configure(telegram={})
    as_upgraded(house)
    gateway.answers += [HELLO] * works
    async with at_the_terminal("init", "--yes") as owner:
        await owner.answers("Add a bot?")
        await owner.sees(COST)
        await owner.answers("Borrow your agents' models?", typed)
        if not works:
            await owner.answers("Switch it on anyway")
        await owner.sees("Each night" if use else "model.base_url")
    assert (house.home.settings().model.use, len(gateway.requests)) == (use, typed != "n")
    house.configure()
    assert notices(house) == []


def test_an_existing_home_is_told_once_when_there_is_someone_to_tell_and_is_not_switched_over(house, gateway):
    house.configure(telegram={})
    as_upgraded(house)
    assert notices(house) == []
    house.configure()
    (notice,) = notices(house)
    assert COST in notice and "`sayonce init`" in notice
    house.wait(days=60)
    house.restart()
    assert notices(house) == notices(house) == []
    assert not (house.app.context.model or gateway.requests)


def test_a_new_home_is_not_told_and_neither_is_one_with_a_model(house, gateway):
    assert notices(house) == []
    house.configure(model={"base_url": "http://127.0.0.1:1/v1", "name": "own"})
    as_upgraded(house)
    assert notices(house) == []


def test_a_home_without_the_plugin_is_not_told(house):
    as_upgraded(house)
    assert notices(house) == []
