import json
import random
import subprocess
import sys
import threading

import pytest

from benchmarks.peers import embeddings_server
from knowledge.recall import recall

SUBJECTS = (("dentist", "teeth", "牙"), ("lease", "rent"), ("flight", "plane"))


def by_subject(texts):
    marks = [[float(any(word in text for word in words)) for words in SUBJECTS] for text in texts]
    return [[*mark, float(not any(mark))] for mark in marks]


class Endpoint:
    def __init__(self):
        self.answer, self.texts, self.closing = by_subject, [], threading.Event()

    def __call__(self, texts):
        self.texts += texts
        return self.answer(texts)


@pytest.fixture
def endpoint(house, note, monkeypatch):
    monkeypatch.setattr(recall, "_TURN_TIMEOUT_SECONDS", 5)
    note("The dentist moved to Thursday", "The lease ends in May", "The flight leaves at seven")
    endpoint = Endpoint()
    with embeddings_server(endpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        endpoint.settings = {"base_url": f"http://127.0.0.1:{server.server_port}/v1", "name": "small"}
        house.configure(embeddings=endpoint.settings)
        yield endpoint
        endpoint.closing.set()
        server.shutdown()


def test_a_note_is_found_by_meaning_but_still_only_by_those_who_may_see_it(house, endpoint, found, given):
    assert found("teeth") == ["The dentist moved to Thursday"]
    assert given("什么时候看牙？") == ["- [pm, 2026-04-06] The dentist moved to Thursday"]
    assert "dentist" not in house.say("/recall teeth", group=True)


def test_a_text_is_embedded_once_for_each_model(house, endpoint, note, found):
    found("rent")
    house.restart()
    note("The lease ends in May", agent="ops")
    assert found("rent") == ["The lease ends in May"]
    assert endpoint.texts.count("The lease ends in May") == 1
    house.configure(embeddings=endpoint.settings | {"name": "large"})
    found("rent")
    assert endpoint.texts.count("The lease ends in May") == 2


def test_vectors_are_made_again_when_another_model_takes_the_name(endpoint, found):
    found("rent")
    endpoint.answer = lambda texts: [[0.0, *vector] for vector in by_subject(texts)]
    assert found("rent") == []
    assert found("rent") == ["The lease ends in May"]


def test_no_credential_reaches_the_endpoint(endpoint, note, found):
    note("Use sk-example000000000000000000000000000000", agent="ops")
    found("is sk-example000000000000000000000000000000 ours?")
    assert "is [redacted] ours?" in endpoint.texts and "example000" not in json.dumps(endpoint.texts)


WRONG = {
    "too few": lambda texts: [],
    "not numbers": lambda texts: [["a"] for _ in texts],
    "not finite": lambda texts: [[float("nan"), 1] for _ in texts],
    "zeros": lambda texts: [[0, 0] for _ in texts],
    "all alike": lambda texts: [[1, 2] for _ in texts],
    "noise": lambda texts: [list(random.Random(text).randbytes(768)) for text in texts],
}


@pytest.mark.parametrize("fault", WRONG)
def test_a_wrong_endpoint_changes_no_result(endpoint, found, given, fault):
    endpoint.answer = WRONG[fault]
    assert found("lease") == ["The lease ends in May"]
    assert given("tell me a joke") == []


def test_a_turn_does_without_an_endpoint_that_hangs(endpoint, found, given, monkeypatch):
    found("rent")
    monkeypatch.setattr(recall, "_TURN_TIMEOUT_SECONDS", 0.05)
    endpoint.answer = lambda texts: endpoint.closing.wait() and by_subject(texts)
    for _ in range(6):
        assert given("when does the lease end?") == ["- [pm, 2026-04-06] The lease ends in May"]


@pytest.mark.slow
@pytest.mark.sqlite
def test_numpy_is_not_imported_without_an_endpoint(house):
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "sayonce", "recall", "pm"], capture_output=True)
    assert b"What pm knows" in result.stdout and b"numpy" not in result.stderr
