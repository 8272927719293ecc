"""What the owner is told when the plugin does not answer or cannot be installed."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from relay.agents.openclaw import plugin
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.plugin import Plugin, PluginUnreachable, secret_path
from relay.agents.openclaw.plugin_install import install_plugin, plugin_installed
from relay.base import UserError
from tests.openclaw.gateway import PLUGIN_SOURCE, free_port

SECRET = "5ec2e7"


def client(home, port):
    openclaw = OpenClaw(home, f"http://127.0.0.1:{port}", environ={})
    secret_path(openclaw).parent.mkdir()
    secret_path(openclaw).write_text(SECRET)
    return Plugin(openclaw)


def complaint(client, workspace):
    with pytest.raises(PluginUnreachable) as caught:
        client.replace("main", workspace, None, b"")
    assert SECRET not in str(caught.value)
    return str(caught.value)


@pytest.fixture
def answering():
    """Starts a server that gives one fixed answer, and returns its port."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.body)

    def start(status, body):
        server.status, server.body = status, body
        return server.server_port

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield start
        server.shutdown()


def test_a_plugin_that_was_never_installed_asks_to_be(tmp_path):
    openclaw = OpenClaw(tmp_path, f"http://127.0.0.1:{free_port()}", environ={})
    assert not plugin_installed(openclaw)
    assert "not installed; run `sayonce plugin install`" in complaint(Plugin(openclaw), tmp_path)


def test_a_gateway_that_is_down_asks_to_be_started(tmp_path):
    assert "openclaw gateway start" in complaint(client(tmp_path, free_port()), tmp_path)


def test_a_gateway_that_never_answers_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(plugin, "TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert "did not answer" in complaint(client(tmp_path, listener.getsockname()[1]), tmp_path)


@pytest.mark.parametrize(
    ("status", "body", "fix"),
    [
        (503, b"Service Unavailable", "still starting"),
        (500, b"Internal Server Error", "reloading the plugin"),
        (404, b"Not Found", "sayonce plugin install"),
        (200, b"<html>some other page</html>", "sayonce plugin install"),
        (401, b'{"plugin": "sayonce", "error": "unauthorized"}', "another OpenClaw home"),
    ],
)
def test_an_answer_that_is_not_the_plugins_gets_the_fitting_fix(tmp_path, answering, status, body, fix):
    assert fix in complaint(client(tmp_path, answering(status, body)), tmp_path)


def test_a_proxy_in_the_environment_is_not_used(tmp_path, answering, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    plugin = client(tmp_path, answering(200, b'{"plugin": "sayonce", "distrusted": ["a"]}'))
    assert plugin.distrusted("main", tmp_path, ["a"]) == {"a"}


def test_installing_without_openclaw_says_so_and_leaves_nothing(tmp_path):
    with pytest.raises(UserError, match="not on PATH"):
        install_plugin(OpenClaw(tmp_path / "home", environ={"PATH": str(tmp_path)}), PLUGIN_SOURCE)
    assert not list(tmp_path.iterdir())


def test_a_failed_install_passes_on_what_the_program_said(tmp_path):
    program = tmp_path / "openclaw"
    program.write_text('#!/bin/sh\necho "no room in $OPENCLAW_STATE_DIR" >&2\nexit 1\n')
    program.chmod(0o755)
    openclaw = OpenClaw(tmp_path / "home", environ={"PATH": str(tmp_path)})
    with pytest.raises(UserError) as caught:
        install_plugin(openclaw, PLUGIN_SOURCE)
    assert f"no room in {openclaw.home}" in str(caught.value)
    assert not plugin_installed(openclaw)
