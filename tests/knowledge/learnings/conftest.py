import pytest

from knowledge.learnings.sync import LearningsSync


class Kept:
    """A household's `.learnings` folders, and the sync that updates them."""

    def __init__(self, house):
        self._house = house
        self._context = None

    def look(self, times=2):
        """Twice by default: a file that someone else changed is touched only once it holds still."""
        if self._context is not self._house.app.context:
            self._context = self._house.app.context
            self.learnings_sync = LearningsSync(self._context)
        for _ in range(times):
            self.learnings_sync.run()

    def say(self, *messages):
        for message in messages:
            self._house.say(message)
        self.look()

    def path(self, agent, file="LEARNINGS.md"):
        return self._house.path(agent, f".learnings/{file}")

    def read(self, agent):
        return self._house.read(agent, ".learnings/LEARNINGS.md")

    def append(self, agent, text, file="LEARNINGS.md"):
        self.path(agent, file).parent.mkdir(exist_ok=True)
        with self.path(agent, file).open("a") as log:
            log.write(text)


@pytest.fixture
def kept(house):
    return Kept(house)
