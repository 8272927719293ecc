import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel
from sqlalchemy import select

from relay.base.model import ModelUnavailable
from relay.store.tables.model import model_answers, model_days
from sayonce.wiring.app import open_app
from tests.models.stub import ERROR_500, ModelStub, completion

YES = {"word": "yes"}


class Word(BaseModel):
    word: str


@pytest.fixture
def stub(house):
    with ModelStub() as stub:
        house.configure(model={"base_url": stub.url, "name": "stub", "daily_calls": 3})
        yield stub


def ask(house, data="", **how):
    return house.app.context.model.answer("Say a word.", data, Word, **how).word


def stored(house, table):
    with house.app.context.database.read() as db:
        return db.execute(select(table)).all()


def test_the_status_gives_the_tokens_reported_and_says_when_some_are_estimated(house, stub):
    stub.answers += [completion(json.dumps(YES), usage={"prompt_tokens": 1200, "completion_tokens": 34}), YES]
    ask(house, "first")
    assert "Model: 1 of 3 calls today, 1,234 tokens.\n" in f"{house.status()}\n"
    ask(house, "中" * 500)
    with house.app.context.database.read() as db:
        (data,) = (one.data for one in house.app.bus.findings(db) if one.key == "model")
    assert (data["calls"], data["tokens_estimated"], data["kind"]) == (2, True, "endpoint")
    assert 1700 < data["input_tokens"] < 1900
    assert "tokens (estimated)." in house.status()
    assert house.run_json("status")["model"]["daily_calls"] == 3


def test_a_retry_counts_and_a_server_that_is_down_does_not(house, stub):
    stub.answers += [ERROR_500, "junk", YES]
    with pytest.raises(ModelUnavailable):
        ask(house)
    assert ask(house) == "yes"
    assert "2 of 3 calls" in house.status()


def test_past_the_cap_only_the_cache_answers_until_local_midnight_and_the_briefing_says_so(house, stub):
    stub.answers += [YES] * 4
    for data in "abc":
        ask(house, data)
    house.wait(hours=13, minutes=59)
    with pytest.raises(ModelUnavailable, match="daily_calls"):
        ask(house, "d")
    assert (ask(house, "a"), len(stub.requests)) == ("yes", 3)
    assert "⚠ The model's 3 calls for today are used up" in house.status()
    house.wait(minutes=1)
    assert ask(house, "d") == "yes"
    assert "used up" not in house.status()
    assert "reached its daily cap (3 calls)" in house.say("/brief")
    house.wait(days=1)
    assert "daily cap" not in house.say("/brief")


def test_two_apps_on_one_database_share_the_cap(house, stub):
    stub.answers += [YES] * 12
    models = [house.app.context.model]
    with open_app(house.home, house.home.settings(), lambda: house.now) as other, ThreadPoolExecutor(6) as pool:
        models.append(other.context.model)
        answers = list(pool.map(lambda n: models[n % 2].ask("Say a word.", n, Word), range(12)))
    assert len(stub.requests) == len(list(filter(None, answers))) == 3


def test_an_answer_is_kept_for_a_week_across_restarts_without_its_request_and_for_its_model_alone(house, stub):
    stub.answers += [YES, {"word": "fresh"}, {"word": "other"}]
    ask(house, "the merger")
    house.restart()
    house.wait(days=6)
    house.settle()
    assert (ask(house, "the merger"), ask(house, "the merger", use_cache=False)) == ("yes", "fresh")
    assert "merger" not in str(stored(house, model_answers) + stored(house, model_days))
    house.configure(model={"base_url": stub.url, "name": "another"})
    assert ask(house, "the merger") == "other"
    house.wait(days=2)
    house.settle()
    assert [json.loads(row.answer)["word"] for row in stored(house, model_answers)] == ["other"]


def test_no_backup_holds_a_cached_answer(house, stub):
    stub.answers.append({"word": "confidential"})
    ask(house)
    house.say("/remember be brief")
    runner = house.app.job_runner
    assert not runner.run("backup", (house.now.date(),)).failures
    log = ["git", "-C", str(runner.options.backup_folder / "sayonce.git"), "log", "--all", "--patch", "--text"]
    saved = subprocess.run(log, capture_output=True, check=True).stdout
    assert b"be brief" in saved and b"confidential" not in saved
