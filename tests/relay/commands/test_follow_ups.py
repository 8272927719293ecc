"""The model is scripted, so these show what is done with its answers, and nothing of their quality."""

import json

import pytest

from relay.base.model import Endpoint, Model
from relay.commands.follow_ups import FollowUps
from relay.rules.comparison import Shortlists, batches
from tests.household import GROUP
from tests.models.stub import ERROR_500, ModelStub

pytestmark = pytest.mark.small_team

CHAT = "telegram:1"
OLD, NEW = "Run the tests before saying it is done", "Don't report success until the checks pass"


def data_of(request):
    return json.loads(request["messages"][1]["content"])


def finding(verdict, *texts):
    """An answer that gives these rules this verdict, and calls the rest unrelated."""

    def answer(request):
        data = data_of(request)
        ids = [int(id_) for id_, text in data["rules"].items() if text in texts]
        return {"entries": [{"id": id_, verdict: ids if id_ in ids else []} for id_ in data["check"]]}

    return answer


@pytest.fixture
def model(house):
    with ModelStub() as stub:
        house.configure(model={"base_url": stub.url, "name": "scripted"})
        yield stub


def follow_up(house, chat=CHAT):
    FollowUps(house.app.context).run()
    return [reply for reply in house.mail(chat) if reply.text]


def give(house, *texts, **how):
    for text in texts:
        house.say(f"/remember {text}", **how)


@pytest.mark.parametrize(("verdict", "words"), [("same", "seems to repeat"), ("opposite", "seems to contradict")])
def test_the_question_follows_the_receipt_and_says_which_it_is(house, model, verdict, words):
    give(house, OLD, NEW)
    assert model.requests == []
    model.answers = [finding(verdict, OLD, NEW)]
    (question,) = follow_up(house)
    assert question.text.startswith(f'R2 "{NEW}" {words} R1 "{OLD}".')
    assert house.texts() == [OLD, NEW]
    house.wait(hours=1)
    assert (follow_up(house), len(model.requests)) == ([], 1)
    house.press(question, "Replace R1")
    assert house.texts() == [NEW]


def test_it_goes_to_the_group_where_the_rule_was_given(house, model):
    give(house, OLD, NEW, group=True)
    model.answers = [finding("same", OLD, NEW)]
    assert len(follow_up(house, GROUP)) == 1


def test_a_rule_from_the_terminal_is_asked_about_in_private(house, model):
    house.run("remember", OLD)
    house.run("remember", NEW)
    model.answers = [finding("same", OLD, NEW)]
    assert "seems to repeat" in follow_up(house, "telegram:@1")[-1].text


@pytest.mark.parametrize("failure", [ERROR_500, "no JSON", {"entries": [{"id": 99, "same": [1]}]}])
def test_it_survives_a_failing_model_and_a_restart(house, model, failure):
    give(house, OLD, NEW)
    model.answers = [failure]
    assert follow_up(house) == []
    house.restart()
    house.wait(minutes=11)
    model.answers = [finding("same", OLD, NEW)]
    assert len(follow_up(house)) == 1


def test_a_model_that_keeps_answering_junk_is_left_alone(house, model):
    give(house, OLD, NEW)
    model.answers = [{"entries": []}] * 9
    for _ in range(6):
        follow_up(house)
        house.wait(hours=3)
    assert len(model.requests) == 3


@pytest.mark.small_team("ops")
def test_one_agents_rules_share_a_request_to_its_own_model(house):
    house.configure(model={"use": "openclaw"})
    give(house, "@pm no emoji", "@pm cite sources", "@pm call me Sam", "@ops pay on Fridays", "@ops book aisle seats")
    shortlists = Shortlists(rules := house.rules())
    packed = batches(house.app.context.model, [(rule, shortlists.of(rule)) for rule in rules])
    assert [[rule.id for rule in batch.checked] for batch in packed] == [["R1", "R2", "R3"], ["R4", "R5"]]


@pytest.mark.small_team("ops")
def test_one_agents_model_being_down_holds_up_no_other(house, model, monkeypatch):
    with ModelStub(ERROR_500) as down:
        pms = Model((Endpoint(down.url, "local"),))
        monkeypatch.setattr(Model, "for_agents", lambda self, ids: pms if "pm" in ids else self)
        give(house, "@pm plan the merger", "@pm no emoji", f"@ops {OLD}", f"@ops {NEW}")
        model.answers = [finding("same", OLD, NEW)]
        assert (len(follow_up(house)), len(down.requests)) == (1, 1)


def test_replacing_a_lasting_rule_with_one_that_ends_says_that_neither_will_be_left(house):
    give(house, "quote prices in euros", "this week quote prices in dollars")
    assert "R1 will not come back then" in house.say("/replace R1 R2")
    house.say("/undo")
    assert "come back" not in house.say("/replace R2 R1")


def test_what_the_receipt_asked_is_not_asked_again(house, model):
    rules = "quote prices in euros", "quote prices in dollars"
    give(house, rules[0])
    house.app.bus.accept(house.message(f"/remember {rules[1]}"))
    model.answers = [finding("opposite", *rules)]
    replies = follow_up(house)
    assert sum("/replace R1 R2" in reply.text for reply in replies) == 1


@pytest.mark.parametrize("meanwhile", ["/undo", "/edit R2 book aisle seats", "/keep R1 R2"])
def test_a_question_that_no_longer_arises_is_not_sent(house, model, meanwhile):
    give(house, OLD, NEW)

    def slowly(request):
        house.say(meanwhile)
        return finding("same", OLD, NEW)(request)

    model.answers = [slowly]
    assert (follow_up(house), len(model.requests)) == ([], 1)


def test_a_burst_and_an_import_cost_no_call(house, model):
    give(house, "\n".join(f"- keep ledger {number} tidy" for number in range(12)))
    (house.root / "a.json").write_text(json.dumps({"rules": [{"text": OLD}, {"text": NEW}]}))
    house.run("import", str(house.root / "a.json"), "--yes")
    assert len(house.rules()) == 14
    assert (follow_up(house), model.requests) == ([], [])


def test_a_model_that_finds_everything_opposite_asks_three_questions(house, model):
    texts = ["no emoji", "book aisle seats", "cite sources", "call me Sam", "pay on Fridays"]
    give(house, *texts)
    model.answers = [finding("opposite", *texts)]
    assert (len(follow_up(house)), house.texts()) == (3, texts)


def test_nothing_private_is_sent(house, model):
    house.say("/private I am interviewing at Initech")
    give(house, "never say I am interviewing at Initech", OLD, NEW)
    model.answers = [finding("same")]
    follow_up(house)
    assert [list(data_of(request)["rules"].values()) for request in model.requests] == [[OLD, NEW]]


@pytest.mark.small_team("ops")
def test_an_agents_rule_goes_only_to_a_model_that_may_read_it(house, model, monkeypatch):
    monkeypatch.setattr(Model, "for_agents", lambda self, ids: Model() if "pm" in ids else self)
    give(house, "@pm plan the merger", f"@ops {OLD}", NEW)
    model.answers = [finding("same", OLD, NEW)]
    assert len(follow_up(house)) == 1
    assert "merger" not in json.dumps(model.requests)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("周报每周五发", "周报改成每周一发"),
        ("Use npm for installs", "Use pnpm, not npm"),
        ("Book trains for short trips", "Fly instead of trains"),
        ("The standup is on Monday mornings", "Move the standup to Wednesday"),
    ],
)
def test_with_no_model_a_rule_that_names_what_it_replaces_is_asked_about(house, old, new):
    give(house, old)
    house.press(house.reply_to(f"/remember {new}"), "Replace R1")
    assert house.texts() == [new]


def test_keeping_both_holds_until_one_is_reworded(house):
    give(house, "@pm quote prices in euros", "@pm quote prices in dollars")
    house.say("/keep R1 R2")
    house.restart()
    assert "may repeat" not in house.say("/scope R2 all")
    assert "may repeat" in house.say("/edit R2 quote all prices in US dollars")
