import pytest

from knowledge.recall.access import RecallAudience


@pytest.fixture
def note(house):
    def write(*lines, agent="pm", file="memory/2026-04-06.md"):
        house.write(agent, file, "".join(f"- {line}\n" for line in lines))

    return write


@pytest.fixture
def found(house):
    def search(query, audience=RecallAudience.OWNER):
        house.app.recall.catch_up()
        return [hit.text for hit in house.app.recall.search(query, audience)]

    return search


@pytest.fixture
def given(house):
    """The lines added to a turn."""

    def turn(prompt, agent="algo", audience=RecallAudience.OWNER):
        house.app.recall.catch_up()
        return [note.line for note in house.app.recall.for_turn(agent, prompt, audience).notes]

    return turn
