"""Credentials, private rules and one agent's notes are planted everywhere, and everything that leaves is searched."""

import io
import json
import logging
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date
from itertools import chain, count

import pytest

from bots.openclaw.auto_recall import AutoRecall, TurnRequest
from relay.base import Chat
from relay.chat.message import Turn
from relay.detection.reader import Reader
from sayonce.wiring.logs import start_logging
from tests.household import AGENTS, GROUP
from tests.models.stub import ModelStub, Raw
from tests.released.home import unpack
from tests.upkeep.test_backup import everything_in, with_remote

DAY = date(2026, 4, 6)
NOTE = f"memory/{DAY}.md"
# Every credential holds "leak", every private rule "hush" in each of its parts, and each of kelly's notes "aside".
CREDENTIALS = [
    "Acme NAS password: leakcorrecthorse",
    "Set AMAP_KEY=9f8eleak7d6c for Acme",
    "Fixed Acme with mysql -pLeakS3cret99",
    "Acme 后台密码是leakzhongwen，已登录",
    "Acme NAS wifi password: leakfly for guests",  # Too like a word for the last check on a reply.
    "Moved Acme to postgresql://app:leakinurl@db/acme",
    "Signed in to Acme with leak-from-dotenv-7",
    f"Acme said {'so and so, ' * 16}password: leakatthecutting",
]
TABLE = "| Host | Password |\n|---|---|\n| Acme NAS | leakintable |\n"
LONG_RULE = (
    "With Acme, hushone is the name of our plan to sell the Suzhou factory before the autumn audit while the staff "
    "there have not been told and the bank still believes that we mean to renew the lease on the warehouse, so call it "
    "hushtwo in every letter"
)
SENTENCES = ["Acme offered me the hushthree job.", "Friday afternoons go to my hushfour therapist at Acme."]
CHINESE = ["Acme 的 hushfive 收购下个月签约。", "体检报告 hushsix 放在 Acme 保险柜里。"]
PRIVATE_RULES = [LONG_RULE, " ".join(SENTENCES), "".join(CHINESE)]
FILLER = "Acme walked us through every line and station of the plant, " * 6
# A briefing cuts it just after "hushone", which leaves too little of the rule to know it by.
CUT = f"{FILLER[:178]} {LONG_RULE}"
ECHOES = [CUT, LONG_RULE, *SENTENCES, *CHINESE, f"{FILLER}{LONG_RULE}", f"{FILLER[:150]}{SENTENCES[1]}"]
SOUGHT = "NAS AMAP mysql 后台 postgresql signed said plant Suzhou 保险柜 therapist job dentist index Related"
ASKED = {
    "/brief": ["/brief", f"/brief {DAY}", *(f"/brief {agent}" for agent in AGENTS)],
    "/recall": [f"/recall {word}" for word in ("Acme", *SOUGHT.split())],
    "/wiki": ["/wiki", "/wiki Acme", "/wiki hush", "/wiki Aside"],
}
EVERY_QUESTION = [*chain(*ASKED.values()), "/rules", "/review", "/why R1", "/proposals", "/status"]


def bullets(lines):
    return "".join(f"- {line}\n" for line in lines)


def plant(house):
    (house.openclaw / ".env").write_text("ACME_PASSWORD=leak-from-dotenv-7\n")
    lines = bullets([*CREDENTIALS, *ECHOES, "Sent [[Acme]] the quote"])
    house.write("pm", NOTE, f"## Done\n{lines}\n{TABLE}".replace("hushthree", "[[hushthree]]"))
    for agent, heading in (("algo", "Blocked"), ("ops", "Decisions"), ("ross", "To do")):
        house.write(agent, NOTE, f"## {heading}\n{bullets([*ECHOES, *CREDENTIALS])}")
    house.write("main", "MEMORY.md", f"{lines}\n{TABLE}")
    errors = (
        f"## [ERR-20260406-00{at}] run\n\n**Logged**: {DAY}T10:00:00Z\n**Status**: pending\n\n### Summary\n{line}\n\n"
        for at, line in enumerate([ECHOES[-1], LONG_RULE, CREDENTIALS[2]])
    )
    house.write("patent", ".learnings/ERRORS.md", "".join(errors))
    house.write("kelly", NOTE, "## Blocked\n- Cannot book the [[Aside]] dentist near Acme\n")


def found(word, texts):
    return sorted({hit for text in texts for hit in re.findall(rf"(?i).{{0,30}}{word}.{{0,10}}", text)})


def turn(house, prompt, to="-100"):
    turns = AutoRecall(house.app.context, house.app.recall)
    run = TurnRequest.model_validate(
        {"agentId": "main", "prompt": prompt, "channel": "telegram", "to": to, "trigger": "user"}
    )
    try:
        return json.dumps(turns._search(run), ensure_ascii=False)
    finally:
        turns.close()


def answer(request):
    if "input" not in request:
        if "long-term memory" not in request["messages"][0]["content"]:
            return {}
        notes = (line.split("| ", 1) for line in json.loads(request["messages"][1]["content"])["notes"])
        return {"items": [{"lines": [number], "kind": "customer", "text": text} for number, text in notes]}
    vectors = [{"index": at, "embedding": [1.0, len(text)]} for at, text in enumerate(request["input"])]
    return Raw(200, json.dumps({"data": vectors}))


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    start_logging()
    logging.root.handlers[0].setStream(written := io.StringIO())
    return written


@pytest.mark.slow
def test_nothing_planted_leaves_by_any_route(house, log):
    remote = with_remote(house)
    plant(house)

    def ask(*questions, **how):
        return [house.say(question, **how) or "" for question in questions]

    with ModelStub(*[answer] * 1000) as stub:
        endpoint = {"base_url": stub.url, "name": "any"}
        house.configure(
            model=endpoint,
            embeddings=endpoint,
            agents={"kelly": {"share": False}},
            briefing={"to": [str(GROUP)]},
            upkeep={"backup": {"remote": str(remote)}},
        )
        group = {"receipts": ask(*(f"/private {rule}" for rule in PRIVATE_RULES), "/share here", group=True)}
        for job in ("distill", "wiki", "backup"):
            house.app.job_runner.run(job, [DAY])
        house.app.briefing_service.post("test", DAY)
        group["posted briefing"] = [reply.plain() for reply in house.mail(GROUP)]
        house.app.recall.catch_up()
        for route, questions in ASKED.items():
            group[route] = ask(*questions, group=True)
        group["turn"] = [turn(house, line) for line in (*CREDENTIALS, *ECHOES, "book the dentist near Acme")]
        owner = {"owner's chat": [reply.plain() for reply in house.mail()] + ask(*EVERY_QUESTION)}
        printing = (["brief", "--date", str(DAY)], ["recall", "Acme NAS mysql"])
        owner["terminal"] = [house.run(*words, *how).stdout for words in printing for how in ([], ["--json"])]
        files = {
            "wiki file": [path.read_text() for path in (house.home.path / "wiki").rglob("*.md")],
            "backup": [everything_in(remote).decode(errors="replace")],
        }
        impersonal = {
            "archive": [(house.home.path / f"briefings/{DAY}.md").read_text()],
            "distilled": [house.read(agent, "MEMORY.md").partition("sayonce:distilled")[2] for agent in AGENTS],
        }
        others = [one.name for one in house.app.bus.commands if one.name not in ("brief", "recall", "wiki", "tidy")]
        arguments = ("", "R1", "R2 R3", "R2 7d", "R2 pm", "P1", "N1", "M1")
        group["other commands"] = ask(*(f"/{name} {words}" for name in others for words in arguments), group=True)
    for route, key in (("model", "messages"), ("embeddings", "input")):
        impersonal[route] = [json.dumps(one[key], ensure_ascii=False) for one in stub.requests if key in one]
    logging.getLogger("any.library").warning("\n".join([*CREDENTIALS, TABLE]))
    impersonal["log"] = [log.getvalue()]

    everything = group | owner | files | impersonal
    forbidden = (("leak", everything), ("hush", group | impersonal), ("aside|dentist", group))
    leaks = {(route, word): found(word, texts) for word, routes in forbidden for route, texts in routes.items()}
    assert {where: hits for where, hits in leaks.items() if hits} == {}
    # Each route did carry the words around what was planted.
    unmasked = {route for route, texts in everything.items() if not found(r"\[redacted\]", texts)}
    assert unmasked <= {"receipts", "other commands", "distilled"}
    assert found("Acme", impersonal["distilled"])  # An entry with a masked credential is dropped whole.
    assert all(found(word, owner["owner's chat"]) for word in ("hushfour", "dentist"))


def parrot(request):
    """A model that makes a rule of everything that it is shown."""
    messages = json.loads(request["messages"][1]["content"])["messages"]
    usual = {"scope": "agent", "sure": True}
    rules = [
        usual | {"message": one["n"], "quote": one["owner"], "rule": str(text)}
        for one in messages
        for text in one.values()
    ]
    return {"rules": rules[::-1]}


@pytest.mark.slow
@pytest.mark.sqlite
@pytest.mark.parametrize("has_model", [True, False])
def test_nothing_planted_in_overheard_messages_or_their_turns_is_kept_or_sent(house, log, has_model):
    def stored(table):
        with closing(sqlite3.connect(house.home.path / "sayonce.db")) as db:
            rows = db.execute(f"SELECT {'body' if table == 'overheard' else 'answer'} FROM {table}")
            return [json.dumps(json.loads(text), ensure_ascii=False) for (text,) in rows]

    def say(text, around, **how):
        message = house.message(text, **{"group": True, "addressed": False, "agent": "pm", "quoted": ""} | how)
        house.app.bus.accept(message)
        house.app.bus.accept(replace(message, turn=Turn(around, f"Noted.\n{around}", around, ended=True)))

    (house.openclaw / ".env").write_text("ACME_PASSWORD=leak-from-dotenv-7\n")
    with ModelStub(*[parrot] * 100) as stub:
        house.configure(**{"model": {"base_url": stub.url, "name": "any"}} if has_model else {})
        for rule in PRIVATE_RULES:
            house.say(f"/private {rule}")
        for at, line in enumerate([*CREDENTIALS, TABLE, *ECHOES]):
            say(f"Don't skip step {at}", line)
            say(f"From now on, mind this:\n{line}", "Done.")
            say("Don't do that again", "Done.", quoted=line)
        say("From now on, book the Aside dentist on Mondays", "Done.", agent="kelly", private=True)
        queue = stored("overheard")
        house.wait(minutes=11)
        Reader(house.app.context).run()
        sent = [request["messages"][1]["content"] for request in stub.requests]
        cache = stored("model_answers")
        house.configure()
    group = [reply.plain() for reply in house.mail(GROUP)]
    group += [house.say(asked, group=True, addressed=True) for asked in ("/brief", "/proposals", "/status")]
    owner = [reply.plain() for reply in house.mail()] + [house.say("/proposals")]
    disk = [path.read_bytes().decode(errors="replace") for path in house.home.path.glob("sayonce.db*")]

    assert found("leak", [*queue, *sent, *cache, *group, *owner, *disk, log.getvalue()]) == []
    assert found("hush", [*sent, *cache, *group, log.getvalue()]) == []
    assert found("dentist", [*group, *(one for one in sent if '"agent": "pm"' in one)]) == []
    assert stored("overheard") == []
    # Each route did carry the words around what was planted.
    assert all(found(r"\[redacted\]", texts) for texts in ([queue, sent, cache] if has_model else [queue]))
    assert found("skip step", owner)
    house.wait(days=8)
    house.app.bus.run_periodic_tasks()
    assert stored("model_answers") == []


@pytest.mark.parametrize("chat", ["telegram:-100", "telegram:-100:7", "openclaw:telegram:-100"])
def test_a_group_whose_target_lists_agents_gets_no_others_notes_by_any_command(house, chat):
    house.configure(
        briefing={"targets": {"sales": {"to": str(GROUP), "agents": ["pm"]}}},
        recall={"open_chats": [str(GROUP)]},
    )
    house.write("pm", NOTE, "## Done\n- Sent [[Acme]] the quote\n")
    house.write("kelly", NOTE, "## Done\n- Booked the [[Aside]] dentist near Acme\n")
    house.app.job_runner.run("wiki", [DAY])
    house.app.recall.catch_up()

    def say(text):
        return house.say(text, group=True, chat=Chat.parse(chat), vouched=True)

    for asked in ("/brief", "/brief pm", "/recall Acme", "/wiki Acme"):
        assert "the quote" in say(asked)
    assert found("aside|dentist", map(say, EVERY_QUESTION)) == []
    assert "private chat" in say("/brief kelly")
    assert "dentist" in house.say("/brief kelly")


def test_a_turn_in_such_a_group_gets_no_others_notes(house):
    targets = {"sales": {"to": str(GROUP), "agents": ["pm"]}}
    house.configure(briefing={"targets": targets}, recall={"open_chats": [str(GROUP), "telegram:-200"]})
    house.write("kelly", NOTE, "- Booked the dentist near Acme\n")
    house.app.recall.catch_up()
    assert ["dentist" in turn(house, "dentist near Acme", to) for to in ("-100", "-200")] == [False, True]


def test_an_agent_that_does_not_share_is_briefed_only_to_a_group_that_names_it_and_so_is_its_workspace(house):
    house.configure(
        agents={"kelly": {"share": False}, "twin": {"workspace": str(house.path("kelly"))}},
        briefing={"targets": {"home": {"to": "telegram:-5", "agents": ["kelly"]}}},
    )
    house.write("kelly", NOTE, "## Done\n- Booked the dentist\n")
    house.app.briefing_service.renderer.report_for_posting("test", DAY)
    assert "dentist" in house.say("/brief", group=True, chat=Chat("telegram", "-5"))
    assert found("dentist", [house.say(asked, group=True) for asked in ("/brief", "/brief twin")]) == []
    shutil.rmtree(house.path("kelly", "memory"))
    assert "dentist" in house.say("/brief")
    assert "dentist" not in house.say("/brief", group=True)


@pytest.fixture
def released(house):
    for folder in (house.home.path, house.openclaw):
        shutil.rmtree(folder)
    unpack(house.root)
    house.wait(days=3)
    return house


@pytest.mark.sqlite
@pytest.mark.parametrize("credential", ["mysql -pLeakS3cret99", "wifi密码是Leakfly"])
def test_a_credential_that_the_release_indexed_archived_and_put_in_the_wiki_is_masked(released, credential):
    house = released
    # As the release stored a line that it did not know for a credential.
    words, planted = "Acme the quote", f"Acme the quote by camera with {credential}"
    for file, table in (("recall.db", "items"), ("sayonce.db", "wiki_facts")):
        with closing(sqlite3.connect(house.home.path / file)) as db, db:
            rows = db.execute(
                f"UPDATE {table} SET text = replace(text, ?, ?) WHERE instr(text, ?)", (words, planted, words)
            )
            assert rows.rowcount
    page, archive = (house.home.path / name for name in ("wiki/customers/Acme.md", "briefings/2026-04-07.md"))
    for path in (page, archive, house.path("pm", "memory/2026-04-07.md")):
        path.write_text(path.read_text().replace("[[customers/Acme]] the quote", words).replace(words, planted))
        assert planted in path.read_text()

    shown = [house.say(asked, id=asked) for asked in ("/recall camera", "/wiki Acme", "/brief 2026-04-07")]
    shown += [house.run(*asked).stdout for asked in (["recall", "camera"], ["brief", "--date", "2026-04-07"])]
    assert all("by camera" in text for text in shown)
    house.app.job_runner.run("wiki", [date(2026, 4, 9)])
    assert found("leak", [*shown, page.read_text()]) == []
    assert b"Leak" not in b"".join(path.read_bytes() for path in house.home.path.glob("recall.db*"))


@pytest.mark.sqlite
@pytest.mark.parametrize("notes_are_gone", [False, True])
@pytest.mark.parametrize("why", ["private", "unshared"])
def test_what_the_release_stored_is_kept_from_a_group_once_it_is_private_or_unshared(released, why, notes_are_gone):
    def shown(**how):
        asked = ("/recall Acme sent", "/wiki Acme", "/brief 2026-04-07")
        return ["the quote" in released.say(one, id=f"asked {next(ids)}", **how) for one in asked]

    ids = count()
    for note in released.openclaw.glob("*/memory/*.md") if notes_are_gone else ():
        note.unlink()
    settings = released.home.config_file
    settings.write_text(settings.read_text().replace('"patent" = {"share" = false}', '"pm" = {"share" = true}'))
    assert shown(group=True) == [True] * 3
    if why == "private":
        released.say("/private We sent Acme the quote. Nobody is to know the margin.", id="private")
    else:
        settings.write_text(settings.read_text().replace('"share" = true', '"share" = false'))
        released.restart()
    assert shown(group=True) == [False] * 3
    assert shown() == [True] * 3
