import subprocess
import sys

import pytest

from knowledge.memory_bank.client import google_root
from relay.base import UsageError
from tests.platforms.memory_bank import PARENT, SCOPE, check_request, discovery


def test_the_scope_keeps_its_case_and_the_root_may_end_in_a_slash(house, bank, tick):
    scope = {"userId": "Me", "userid": 'a "b"'}
    house.configure(VERTEX={"Parent": PARENT, "Scope": scope, "api_base": f"{bank.url}/"})
    house.say("/remember Use metric units")
    tick()
    assert bank.facts(scope) == ["Use metric units"]


def test_the_default_scope_is_the_plugins(house, bank):
    house.configure(vertex={"parent": PARENT, "api_base": bank.url})
    assert house.app.context.options.vertex.scope == {"agent_name": "openclaw"}


@pytest.mark.parametrize(
    ("wrong", "fix"),
    [
        ({"parent": "42"}, "projects/PROJECT/locations"),
        ({"parent": PARENT.replace("us-central1", "a.b#")}, "projects/PROJECT/locations"),
        ({"parent": PARENT, "scope": {}}, "1 to 5 pairs"),
        ({"parent": PARENT, "scope": {"user_id": "*"}}, "1 to 5 pairs"),
        ({"parent": PARENT, "scope": "me"}, "must be a table"),
        ({"scope": SCOPE}, "needs `parent`"),
    ],
)
def test_a_wrong_setting_names_its_fix(house, bank, wrong, fix):
    house.configure(vertex=wrong | {"api_base": bank.url})
    with pytest.raises(UsageError, match=fix):
        house.home.settings()


def test_googles_servers_are_those_of_the_discovery_document():
    listed = {one["endpointUrl"] for one in discovery()["endpoints"] if one["location"] == "us-central1"}
    assert f"{google_root(PARENT)}/" in listed
    assert f"{google_root(PARENT.replace('us-central1', 'global'))}/" == discovery()["rootUrl"]


@pytest.mark.parametrize(
    ("verb", "path", "query", "body"),
    [
        ("PUT", "/memories", {}, None),
        ("GET", "/memory", {}, None),
        ("GET", "/memories", {"limit": "1"}, None),
        ("GET", "/memories", {"pageSize": "many"}, None),
        ("POST", "/memories", {}, {"fact": "a"}),
        ("POST", "/memories", {}, {"text": "a", "scope": SCOPE}),
        ("POST", "/memories", {}, {"scope": {"user_id": 1}}),
        ("POST", "/memories", {}, {"scope": SCOPE, "expireTime": "tomorrow"}),
        ("POST", "/memories", {"memoryId": "R1"}, {"scope": SCOPE}),
        ("PATCH", "/memories/a", {"updateMask": "scope"}, {"scope": SCOPE}),
        ("POST", "/memories:retrieve", {}, {"scope": SCOPE, "similaritySearchParams": {"query": "a"}}),
    ],
)
def test_the_test_server_refuses_what_the_document_does(verb, path, query, body):
    with pytest.raises(ValueError):
        check_request(verb, f"/v1/{PARENT}{path}", query, body)


@pytest.mark.slow
def test_without_the_table_nothing_of_it_is_imported_or_shown(house, monkeypatch):
    house.configure()
    monkeypatch.setenv("SAYONCE_HOME", str(house.home.path))
    command = [sys.executable, "-X", "importtime", "-m", "sayonce", "status"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "knowledge.recall.recall" in done.stderr
    assert not [name for name in ("knowledge.memory_bank", "google.auth", "Memory Bank") if name in str(done)]
