"""A reply to the briefing, through the real gateway to its agent and back."""

import pytest

from briefing.ask.worker import Worker
from relay.agents.openclaw import session
from tests.briefing.ask.test_ask import DEMO, OWN_CHAT, raised
from tests.household import GROUP
from tests.openclaw.gateway import edit_call

pytestmark = pytest.mark.openclaw


def test_an_answer_reaches_its_agent_once_as_the_owners_and_a_group_gets_no_memory(house, gateway, monkeypatch):
    for name, value in gateway.environ.items():
        monkeypatch.setenv(name, value)
    house.configure(openclaw={"home": gateway.home})
    gateway.memory("pm").write_text("The demo is unplanned.\n")
    raised(house)

    def outcome(chat):
        mail = []
        # A new worker each time, as after a crash.
        gateway.wait_until(lambda: Worker(house.app.context).run() or mail.extend(house.mail(chat)) or mail)
        return [reply.plain() for reply in mail]

    gateway.model.script("Friday at ten", [edit_call("unplanned", "on Friday")])
    assert house.say("N1 Friday at ten") == "Passed to pm."
    assert outcome(OWN_CHAT) == ["pm, on N1:\nDone."]
    assert DEMO in gateway.model.prompt("Friday at ten")

    house.say("/ask pm is the room free?", group=True, addressed=True)
    assert outcome(GROUP) == ["pm, on Q2:\nDone."]
    assert "The demo is" not in gateway.model.prompt("is the room free?")

    monkeypatch.setattr(session, "plugin_installed", lambda _: False)
    gateway.model.script("make it Monday", [edit_call("on Friday", "on Monday")])
    house.say("/ask pm make it Monday")
    assert outcome(OWN_CHAT) == ["pm, on Q3:\nDone."]
    assert gateway.model.prompt("make it Monday").count("Friday at ten") == 1
    # OpenClaw would no longer load it, had either turn not been the owner's.
    assert "The demo is on Monday." in gateway.turn("pm")
