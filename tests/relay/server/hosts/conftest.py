from contextlib import ExitStack

import pytest

from tests.household import FILES, Household


@pytest.fixture
def laptop(house, monkeypatch):
    """The usual household, still on SQLite."""
    monkeypatch.delenv("SAYONCE_DATABASE_URL", raising=False)
    (house.home.path / "host").write_text("laptop")
    return house


@pytest.fixture
def server(laptop):
    """A second machine, with two agents. The laptop has a `main` too."""
    (root := laptop.root / "server").mkdir()
    with ExitStack() as cleanup:
        other = Household(root, cleanup)
        (other.home.path / "host").write_text("server")
        other.wait(minutes=1)  # Or its first message would be the laptop's first too.
        other.set_roster("main", "crawler")
        for file in FILES:
            other.write("crawler", file, "# Crawler\n")
        yield other
