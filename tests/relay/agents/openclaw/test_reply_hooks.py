"""When the gateway is asked to reload the plugin, and what the owner is told until it has."""

import json
import shutil

import pytest

from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, PluginUnreachable, secret_path
from relay.agents.openclaw.reply_hooks import ReplyHooks
from relay.base import Text
from tests.openclaw.gateway import PLUGIN_SOURCE


class Gateway:
    """Answers the two routes as the plugin does, by a clock of its own."""

    def __init__(self, home):
        self.openclaw = OpenClaw(home, environ={})
        self.installed = shutil.copytree(PLUGIN_SOURCE, home / "extensions" / "sayonce")
        entries = {"sayonce": {"hooks": {"allowConversationAccess": True}}}
        self.openclaw.config_path.write_text(json.dumps({"plugins": {"entries": entries}}))
        secret_path(self.openclaw).parent.mkdir()
        secret_path(self.openclaw).write_text("5ec2e7")
        self.now, self.calls, self.reloads = 0, 0, 0
        self.has_hooks = self.announced = False
        self.state = "idle"
        self.start_relay()

    def start_relay(self):
        self.hooks = ReplyHooks(self.openclaw, lambda: self.now)

    def announce(self, wanted):
        self.announced = wanted
        secret_path(self.openclaw).with_name("relay.json").write_text(json.dumps({"enforcesText": wanted}))

    def serve(self, wanted, seconds=30):
        for _ in range(seconds // 3):
            self.hooks.ensure(wanted)
            self.now += 3

    def answer(self, _, route, *__):
        self.calls += 1
        if self.state == "stopped":
            raise PluginUnreachable(Text.verbatim("not running"))
        if route.endswith("hooks"):
            return {"replyHooks": self.has_hooks}
        if self.state == "busy":
            return {"reload": "busy"}
        self.reloads += 1
        if self.state == "idle":
            self.has_hooks = self.announced
        return {"error": "failed", "detail": "read-only"} if self.state == "failing" else {"reload": "started"}


@pytest.fixture
def gateway(tmp_path, monkeypatch):
    gateway = Gateway(tmp_path)
    monkeypatch.setattr(Plugin, "_call", gateway.answer)
    return gateway


def test_the_gateway_is_left_alone_while_nothing_is_or_was_enforced(gateway):
    gateway.announce(False)
    gateway.serve(False)
    assert (gateway.hooks.problem(False), gateway.calls) == (None, 0)


def test_it_takes_one_reload_to_switch_on_and_one_to_switch_off_even_after_a_restart(gateway):
    gateway.serve(True)
    assert gateway.calls == 0  # The plugin would still read the old value.
    gateway.announce(True)
    gateway.serve(True, 300)
    assert (gateway.has_hooks, gateway.reloads, gateway.calls < 10) == (True, 1, True)
    gateway.start_relay()
    gateway.announce(False)
    gateway.serve(False)
    calls = gateway.calls
    gateway.serve(False, 300)
    assert (gateway.has_hooks, gateway.reloads, gateway.calls) == (False, 2, calls)


@pytest.mark.parametrize(("state", "words"), [("busy", "no agent is at work"), ("stopped", "not running")])
def test_it_switches_soon_after_a_long_wait_for_the_gateway(gateway, state, words):
    gateway.state = state
    gateway.announce(True)
    gateway.serve(True, 3600)
    assert words in gateway.hooks.problem(True).en
    gateway.state = "idle"
    gateway.serve(True, 15)
    assert (gateway.reloads, gateway.hooks.problem(True)) == (1, None)


@pytest.mark.parametrize("state", ["failing", "ignoring"])
def test_a_reload_that_does_not_help_is_tried_ever_more_rarely(gateway, state):
    gateway.state = state
    gateway.announce(True)
    gateway.serve(True, 3600)
    assert 3 < gateway.reloads < 10


def test_a_plugin_that_cannot_check_is_named_and_not_reloaded(gateway):
    gateway.openclaw.config_path.write_text("{}")
    assert "allowConversationAccess true" in gateway.hooks.problem(False).en
    gateway.announce(True)
    for file, words in (
        (gateway.installed / "replies.js", "too old"),
        (secret_path(gateway.openclaw), "not installed"),
    ):
        file.unlink()
        gateway.serve(True)
        assert words in gateway.hooks.problem(True).en
    assert gateway.calls == 0
