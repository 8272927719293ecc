import pytest

from knowledge.memory_bank.client import Client
from knowledge.memory_bank.mirror import Mirror
from relay.rules.book import RuleBook
from relay.rules.history import Origin
from tests.platforms.memory_bank import LoopbackMemoryBank


@pytest.fixture(autouse=True)
def bank(house, monkeypatch):
    """Every test here has it, so that google-auth can never look for credentials elsewhere."""
    with LoopbackMemoryBank(lambda: house.now) as server:
        for name, value in server.environment(house.root / "key.json").items():
            monkeypatch.setenv(name, value)
        house.configure(vertex=server.settings())
        yield server
    assert server.invalid == []


@pytest.fixture
def tick(house):
    """What `serve` does every few seconds, on this thread. After a restart it is a new mirror."""
    mirrors = {}

    def advance(**wait):
        house.wait(**wait)
        context = house.app.context
        if context not in mirrors:
            mirrors[context] = Mirror(context, Client(context.options.vertex))
        mirrors[context].advance()

    return advance


@pytest.fixture
def give(house):
    """Records rules as they are, with no receipt."""

    def record(*rules):
        with house.app.context.database.write() as db:
            RuleBook(db).record("add", Origin("cli:here", "1", "local", "", house.now), rules)

    return record
