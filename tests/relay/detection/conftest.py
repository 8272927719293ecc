from dataclasses import replace

import pytest

from relay.chat.message import Turn


class Conversation:
    """The owner's chat with the agent kelly, as OpenClaw's plugin reports it."""

    def __init__(self, house):
        self._house = house

    def say(self, text, *, before="", reply="Done.", noted="", answered=True, **how):
        message = self._house.message(text, **{"group": True, "addressed": False, "agent": "kelly"} | how)
        assert not self._house.app.bus.accept(message)
        if answered:
            self._house.app.bus.accept(replace(message, turn=Turn(before, reply, noted, ended=True)))
        return message

    def questions(self, **later):
        """What the owner is asked once this much time has passed."""
        self._house.wait(**later or {"seconds": 80})
        self._house.app.bus.model_tasks[0]()
        return [reply for reply in self._house.mail() if reply.text]


@pytest.fixture
def chat(house):
    return Conversation(house)
