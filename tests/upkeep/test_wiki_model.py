import json
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from relay.rules.private import PrivateTexts
from tests.household import AGENTS
from tests.models.stub import ERROR_500, HANG, HTML, ModelStub
from tests.openclaw.stand_in import borrowed_models
from tests.upkeep.test_wiki import DAY, files, make, note, page, run, titles
from upkeep.wiki import job as wiki_job
from upkeep.wiki.page import END, START
from upkeep.wiki.references import statements_for

pytestmark = pytest.mark.small_team

EARLIER = date(2026, 4, 5)


def sent(request):
    return json.loads(request["messages"][1]["content"])


def number_of(words, lines):
    return next((at for at, line in enumerate(lines, 1) if words in line), 0)


class Writer:
    """A model that gives `topics` and `updates`, and says each of `sentences` on any page with the lines for it."""

    def __init__(self, stub):
        self.stub, self.topics, self.sentences, self.keep = stub, [], {}, []
        self.updates = {}
        self.settings = {"base_url": stub.url, "name": "stub"}
        stub.answers += [self.answer] * 40

    def answer(self, request):
        if "lines" not in (data := sent(request)):
            return {"pages": [*map(self.state, data["pages"])]}
        updates = [{"page": page, "lines": [number_of(words, data["lines"])]} for page, words in self.updates.items()]
        return {"topics": self.topics, "updates": updates}

    def state(self, page):
        cites = {text: [number_of(words, page["lines"]) for words in its] for text, its in self.sentences.items()}
        state = [{"text": text, "cites": numbers} for text, numbers in cites.items() if all(numbers)]
        return {"page": page["page"], "state": state, "keep": [number_of(words, page["lines"]) for words in self.keep]}

    @property
    def summarised(self):
        asked = (sent(request) for request in self.stub.requests)
        return [page["subject"] for data in asked if "lines" not in data for page in data["pages"]]


@pytest.fixture
def model(house):
    with ModelStub() as stub:
        writer = Writer(stub)
        house.configure(model=writer.settings, rules={"learnings": False})
        yield writer


@pytest.fixture
def acme(house, model):
    note(house, "pm", "- [[Acme]] has 12 cameras\n- Acme 的预算是 50 万\n- Pinged Acme again\n", EARLIER)
    note(house, "algo", "- Acme now has 14 cameras\n- Acme has 4 plants\n")
    model.sentences = {"Acme runs 14 cameras in 4 plants.": ["14 cam", "4 plants"], "Acme has a budget.": ["预算"]}
    model.keep = ["12 cameras"]
    run(house)
    return page(house, "Acme")


def topic(name, *aliases, category="customers"):
    return {"name": name, "aliases": list(aliases), "category": category}


@pytest.mark.small_team("kelly")
def test_the_model_names_pages_and_what_is_no_subject_is_dropped(house, model):
    note(house, "pm", "- Globex asked kelly about Lens and notes.md on 2026-04-01\n")
    unfit = [topic(name) for name in ("Initech", "kelly", "notes.md", "2026-04-01")]
    model.topics = [topic("Globex"), {"name": 7}, topic("Lens", category="../.."), *unfit]
    assert "4 names from the model dropped" in run(house).summary.en
    before = files(house)
    run(house)
    assert (titles(house), files(house), len(model.stub.requests)) == (["Lens", "customers/Globex", "index"], before, 2)


def test_a_subject_with_two_names_has_one_page_even_after_the_database_is_lost(house, model):
    make(house, "Acme", "Mine\n")
    make(house, "Lens")
    note(house, "pm", "- 艾克米的预算是50万\n- CSOT wants Lens\n- 华星要第二次演示\n")
    model.topics = [topic("Acme", "艾克米", "Invented"), topic("华星", "CSOT"), topic("CSOT")]
    run(house)
    assert titles(house) == ["Acme", "Lens", "customers/华星", "index"]
    assert all(words in page(house, "customers/华星").read_text() for words in ("CSOT wants", "第二次演示"))
    written = page(house, "Acme").read_text()
    assert written.startswith("Mine\n") and "50万" in written and "Invented" not in written
    assert "50万" in house.say("/wiki 艾克米")
    house.configure()
    for file in house.home.path.glob("sayonce.db*"):
        file.unlink()
    run(house)
    assert page(house, "Acme").read_text() == written


def test_a_page_opens_with_its_state_and_lists_the_lines_worth_reading(house, acme):
    today, before = "memory/2026-04-06.md", "memory/2026-04-05.md"
    assert acme.read_text() == (
        f"# Acme\n\n{START}\n## Current state\n"
        f"- 2026-04-06 Acme runs 14 cameras in 4 plants. (algo, {today}:1) (algo, {today}:2)\n"
        f"- 2026-04-05 Acme has a budget. (pm, {before}:2)\n\n## From the notes\n"
        f"- 2026-04-06 Acme now has 14 cameras (algo, {today}:1)\n- 2026-04-06 Acme has 4 plants (algo, {today}:2)\n"
        f"- 2026-04-05 Acme has 12 cameras (pm, {before}:1)\n- 2026-04-05 Acme 的预算是 50 万 (pm, {before}:2)\n\n"
        f"More is in the notes, where `/recall` finds it.\n{END}\n"
    )
    make(house, "Acme", "My own words.\n" + acme.read_text())
    shown = house.say("/wiki Acme")
    assert shown.index("runs 14 cameras") < shown.index("My own words") < shown.index("12 cameras")


def test_a_sentence_that_its_lines_do_not_bear_out_is_dropped_alone(house):
    note(house, "pm", "- [[Acme]] has 12 cameras\n- Acme has 4 plants\n")
    claims = [
        ("Acme has 13 cameras.", [1]),
        ("Acme is big.", [9]),
        ("Acme has plants.", [2]),
    ]
    state = ["junk", *({"text": text, "cites": cites} for text, cites in claims)]
    with ModelStub({"topics": []}, {"pages": [{"page": 5, "state": []}, None, {"page": 1, "state": state}]}) as stub:
        house.configure(model={"base_url": stub.url, "name": "stub"})
        assert run(house).summary.en == "1 of 1 page updated (2 sentences dropped)"
    assert [text for text, _ in claims if text in page(house, "Acme").read_text()] == ["Acme has plants."]


def test_only_a_page_whose_facts_changed_is_summarised_again(house, model, acme):
    note(house, "algo", "- [[Globex]] is new\n- Acme now has 14 cameras\n- Acme has 4 plants\n")
    run(house)
    assert model.summarised == ["Acme", "Globex"]
    assert "plants. (algo, memory/2026-04-06.md:2) (algo, memory/2026-04-06.md:3)" in acme.read_text()
    house.configure(model=model.settings, language="zh")
    run(house)
    assert model.summarised[2:] == ["Globex", "Acme"]
    assert "Chinese" in model.stub.requests[-1]["messages"][0]["content"]


@pytest.mark.small_team("ops")
def test_news_that_does_not_name_the_subject_replaces_what_its_page_says(house, model, acme):
    note(house, "ops", "- Ordered toner\n- The cameras were all taken down\n", date(2026, 4, 7))
    model.updates = {"acme": "taken down", "Nowhere": "toner"}
    model.sentences = {"Acme's cameras were taken down.": ["taken down"]}
    model.stub.requests.clear()
    run(house)
    assert "Acme: Acme runs 14 cameras in 4 plants." in sent(model.stub.requests[0])["statements"]
    assert "state\n- 2026-04-07 Acme's cameras were taken down. (ops, memory/2026-04-07.md:2)\n\n" in acme.read_text()
    assert ("toner" in acme.read_text(), titles(house)) == (False, ["Acme", "index"])
    before = files(house)
    run(house)
    assert (files(house), len(model.stub.requests)) == (before, 2)


def test_such_news_stays_on_the_page_when_its_day_is_read_again(house, model, acme):
    model.updates, model.sentences = {"Acme": "taken down"}, {"Acme's cameras were taken down.": ["taken down"]}
    for more in ("", "- Ordered toner\n", "- Ordered paper\n"):
        note(house, "pm", f"{more}- The cameras were all taken down\n", date(2026, 4, 7))
        run(house)
        assert "Acme's cameras were taken down." in acme.read_text()
        model.updates = {}


def test_a_new_page_gets_the_news_too_but_no_line_that_does_not_exist(house, model):
    note(house, "pm", "- Globex wants Lens\n- They backed out\n")
    model.topics, model.updates = [topic("Globex"), topic("Lens")], {"Globex": "backed out", "Lens": "no such line"}
    run(house)
    assert "backed out" in page(house, "customers/Globex").read_text()
    assert "backed out" not in page(house, "customers/Lens").read_text()


@pytest.mark.small_team("ops")
def test_newer_facts_show_while_the_model_is_down_and_lead_once_there_is_none(house, model, acme):
    model.stub.answers.clear()
    note(house, "ops", "- Acme cancelled\n", date(2026, 4, 7))
    assert "1 page waiting for a summary" in run(house).summary.en
    assert "## Noted since\n- 2026-04-07 Acme cancelled" in acme.read_text()
    house.configure()
    note(house, "ops", "- Acme cancelled for good\n", date(2026, 4, 7))
    run(house)
    assert "## Current state\n- 2026-04-07 Acme cancelled for good" in acme.read_text()


@pytest.mark.small_team("ops")
@pytest.mark.parametrize("how", ["deleted", "private", "withdrawn", "unshared"])
def test_a_sentence_goes_with_its_line_even_while_the_model_is_down(house, model, acme, how):
    model.stub.answers.clear()
    if how == "deleted":
        note(house, "pm", "- [[Acme]] has 12 cameras\n", EARLIER)
    elif how == "private":
        house.say("/private Acme 的预算是 50 万")
    elif how == "withdrawn":
        house.say("/remember Acme 的预算是 50 万")
        house.say("/forget R1")
    else:
        house.configure(model=model.settings, agents={"pm": {"share": False}})
    note(house, "ops", "- Ordered toner\n")
    model.stub.requests.clear()
    run(house)
    assert [words in acme.read_text() for words in ("runs 14 cameras", "budget")] == [True, False]
    assert ("预算" in acme.read_text()) is (how == "private")  # The owner may still read that.
    assert model.summarised == ["Acme"]
    assert "预算" not in str(model.stub.requests)
    assert "budget" not in str(model.stub.requests)


def test_a_group_sees_no_sentence_that_rests_on_a_line_hidden_from_it(house, model, acme):
    house.say("/share here", group=True)
    assert "a budget" in house.say("/wiki Acme", group=True)
    house.say("/private Acme 的预算是 50 万")
    shown = house.say("/wiki Acme", group=True)
    assert ("runs 14 cameras" in shown, "a budget" in shown) == (True, False)


def test_a_sentence_that_the_owner_rewords_is_kept_below_the_block(house, model, acme):
    make(house, "Acme", acme.read_text().replace("a budget.", "a budget, says Ms Li."))
    run(house)
    below = acme.read_text().partition(END)[2]
    assert below.strip() == "- 2026-04-05 Acme has a budget, says Ms Li. (pm, memory/2026-04-05.md:2)"


def test_what_the_owner_writes_while_the_model_thinks_is_kept(house, model):
    def edit_and_answer(request):
        make(house, "Acme", page(house, "Acme").read_text().replace("12 cameras", "12 cameras, two broken"))
        return model.answer(request)

    note(house, "pm", "- [[Acme]] has 12 cameras\n")
    model.sentences, model.stub.answers[1] = {"Acme has cameras.": ["12"]}, edit_and_answer
    run(house)
    assert all(words in page(house, "Acme").read_text() for words in ("Acme has cameras.", "two broken"))


@pytest.mark.parametrize("has_model", [True, False])
def test_a_rewording_made_during_a_write_is_kept_and_our_outdated_lines_are_not(house, acme, monkeypatch, has_model):
    def edit_meanwhile(path, change, **how):
        def change_and_edit(file):
            make(house, "Acme", acme.read_text().replace("a budget.", "no budget until Q3."))
            return change(file)

        return real(path, change_and_edit, **how)

    if not has_model:
        house.configure()
    note(house, "pm", "- [[Acme]] has 13 cameras\n", EARLIER)
    real = wiki_job.edit_file
    with monkeypatch.context() as patch:
        patch.setattr(wiki_job, "edit_file", edit_meanwhile)
        assert "being edited" in run(house).failures[0][1].en
    run(house)
    ours, _, below = acme.read_text().partition(END)
    assert below.strip() == "- 2026-04-05 Acme has no budget until Q3. (pm, memory/2026-04-05.md:2)"
    assert "12 cameras" not in ours


@pytest.mark.small_team("ops")
def test_a_name_that_the_owner_adds_is_kept_and_finds_facts(house, model):
    note(house, "pm", "- CSOT wants Lens\n- 华星要第二次演示\n")
    model.topics = [topic("华星", "CSOT")]
    run(house)
    file = page(house, "customers/华星")
    make(house, "customers/华星", file.read_text().replace("called: CSOT", "called: CSOT · Huaxing"))
    run(house)
    make(house, "customers/华星", "Mine\n" + file.read_text())
    run(house)
    note(house, "ops", "- Huaxing paid\n")
    run(house)
    ours, _, below = file.read_text().partition(END)
    assert (below.strip(), "Huaxing paid" in ours) == ("≡ Also called: CSOT · Huaxing", True)


def test_an_alias_of_the_models_goes_when_the_owner_deletes_it_or_its_note(house, model):
    note(house, "pm", "- CSOT wants Lens\n- 华星要第二次演示\n- Huaxing paid\n")
    model.topics = [topic("华星", "CSOT", "Huaxing")]
    run(house)
    file, model.topics = page(house, "customers/华星"), []
    make(house, "customers/华星", file.read_text().replace(" · Huaxing", ""))
    note(house, "pm", "- 华星要第二次演示\n- Huaxing paid\n")
    run(house)
    assert [words in file.read_text() for words in ("第二次", "CSOT", "Huaxing")] == [True, False, False]


@pytest.mark.small_team("ops")
def test_an_answer_with_no_sound_sentence_leaves_the_summary_and_is_asked_again(house, model, acme):
    model.sentences = {"Acme runs 99 cameras.": ["14 cam"]}
    note(house, "ops", "- Acme paid the invoice\n")
    assert "1 page waiting for a summary" in run(house).summary.en
    assert [words in acme.read_text() for words in ("runs 14 cameras", "paid the", "99")] == [True, True, False]
    model.sentences = {"Acme has paid.": ["invoice"]}
    run(house)
    assert "Acme has paid." in acme.read_text()


@pytest.mark.parametrize("category", [{}, {"category": None}])
def test_a_wholly_malformed_answer_is_asked_again_and_a_missing_category_costs_nothing(house, model, category):
    note(house, "pm", "- Globex wants Lens\n")
    model.topics = [{"name": None, "category": None}]
    assert "1 day of notes waiting for the model" in run(house).summary.en
    model.topics = [{"name": "Globex"} | category, topic("Lens")]
    run(house)
    assert titles(house) == ["Globex", "customers/Lens", "index"]


@pytest.mark.small_team("ops")
def test_a_lasting_line_stays_in_view_behind_many_newer_ones(house, model, acme):
    note(house, "ops", "".join(f"- Checked Acme on round {at}\n" for at in range(90)), date(2026, 4, 7))
    run(house)
    assert model.summarised == ["Acme", "Acme"]
    assert ("Acme has a budget." in acme.read_text(), "round" in acme.read_text()) == (True, False)


@pytest.fixture
def gateway(house):
    with borrowed_models(house) as gateway:
        yield gateway


@pytest.mark.small_team("ops")
def test_no_line_or_title_reaches_the_model_of_an_agent_with_another(house, gateway):
    note(house, "pm", "- [[Acme]] has 12 cameras\n- [[Globex]] is new\n")
    note(house, "algo", "- Acme has 4 plants\n")
    note(house, "ops", "- Acme owes us money\n- [[Initech]] called\n", EARLIER)
    for job in ("wiki", "wiki", "patrol"):
        house.app.job_runner.run(job, (DAY,))
    assert [gateway.readers_of(words) for words in ("owes", "Initech")] == [{"ops"}] * 2
    assert [gateway.readers_of(words) - {"pm"} for words in ("cameras", "plants", "Globex")] == [{"algo"}] * 3
    assert any("notes of pm" in request["message"] for request in gateway.requests)


@pytest.mark.small_team("ops")
def test_a_pages_sentence_reaches_only_a_model_that_may_read_its_lines(house, model, acme):
    job = SimpleNamespace(context=house.app.context)
    with job.context.database.read() as db:
        private = PrivateTexts(db)
    assert statements_for(job, ["pm"], {}, private) == ["Acme: Acme has a budget."]
    assert statements_for(job, ["ops"], {}, private) == []


@pytest.mark.small_team("ops")
def test_recall_shows_a_pages_line_only_to_the_model_of_the_agent_that_noted_it(house, gateway):
    note(house, "ops", "- [[Initech]] owes us 90,000 for the audit\n")
    note(house, "pm", "- The Initech demo is booked for Friday\n")
    run(house)
    for question in ("Initech demo", "Initech audit"):
        assert "wiki" in house.say(f"/recall {question}")
    assert gateway.readers_of("90,000") == {"ops"}


@pytest.mark.whole_team
@pytest.mark.slow
def test_a_run_takes_six_calls_and_the_rest_waits_for_the_next(house, model):
    for number, agent in enumerate(AGENTS[:7]):
        for back in range(2):
            lines = (f"- [[Site{number}x{at % 6}]] had visit {at} {'words ' * 30}\n" for at in range(90))
            note(house, agent, "".join(lines), DAY - timedelta(back))
    said = run(house).summary.en
    assert "waiting for the model" in said and "waiting for a summary" in said
    assert len(model.stub.requests) == 6
    run(house)
    assert "waiting" not in run(house).summary.en
    assert sorted(model.summarised) == [title for title in titles(house) if title != "index"]


@pytest.mark.parametrize("answer", [ERROR_500, HTML, HANG, "not JSON", {"topics": "many"}])
def test_a_failing_model_loses_nothing_and_is_asked_again(house, answer):
    note(house, "pm", "- [[Acme]] competes with Globex\n")
    with ModelStub(answer, answer) as stub:
        house.configure(model={"base_url": stub.url, "name": "stub", "timeout": 0.5 if answer is HANG else 20})
        assert "1 day of notes waiting for the model" in run(house).summary.en
        assert "competes" in page(house, "Acme").read_text()
        house.configure(model={"base_url": stub.url, "name": "stub"})
        stub.answers = [{"topics": [topic("Globex")]}]
        run(house)
    assert "↔ [[Globex]]" in page(house, "Acme").read_text()
