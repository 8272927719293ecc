import shutil
from datetime import date, timedelta

import pytest

from knowledge.notes.journal import sealed
from relay.agents.openclaw.plugin import Plugin
from upkeep.wiki import job, notes
from upkeep.wiki.page import END, START, Page

pytestmark = pytest.mark.small_team

DAY = date(2026, 4, 6)


def note(house, agent, text, day=DAY):
    house.write(agent, f"memory/{day}.md", text)


def run(house, day=DAY, **how):
    return house.app.job_runner.run("wiki", (day,), **how)


def page(house, name):
    return house.home.path / "wiki" / f"{name}.md"


def make(house, name, content=""):
    page(house, name).parent.mkdir(parents=True, exist_ok=True)
    page(house, name).write_bytes(content if isinstance(content, bytes) else content.encode())


def files(house):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in (house.home.path / "wiki").rglob("*.md")}


def titles(house):
    return sorted(str(path.relative_to(house.home.path / "wiki"))[:-3] for path in files(house))


@pytest.fixture
def days_read(monkeypatch):
    read, original = [], notes.read_day
    monkeypatch.setattr(notes, "read_day", lambda book, day, **how: read.append(day) or original(book, day, **how))
    return read


def test_recall_does_not_find_a_pages_footer(house):
    note(house, "pm", "".join(f"- [[Acme]] had visit {number}\n" for number in range(70)))
    run(house)
    assert "Older facts" in page(house, "Acme").read_text()
    assert "Older facts" not in house.say("/recall Acme older facts")


def test_facts_from_all_agents_meet_on_one_page_that_links_both_ways(house):
    note(house, "pm", "- Demoed [[products/Lens]] to [[customers/Acme]]\n- [ ] Send Acme the quote\n", date(2026, 4, 5))
    note(house, "algo", "- ACME has 12 cameras on line two\n- Acmeology is another word\n")
    result = run(house)
    assert (result.summary.en, result.failures) == ("2 of 2 pages updated", ())
    assert page(house, "customers/Acme").read_text() == (
        f"# Acme\n\n{START}\n## Current state\n"
        "- 2026-04-06 ACME has 12 cameras on line two (algo, memory/2026-04-06.md:1)\n\n## Next steps\n"
        "- 2026-04-05 Send Acme the quote ⏳ (pm, memory/2026-04-05.md:2)\n\n## Earlier facts\n"
        "- 2026-04-05 Demoed Lens to Acme (pm, memory/2026-04-05.md:1)\n\n"
        f"## Related\n↔ [[Lens]]\n{END}\n"
    )
    assert "↔ [[Acme]]" in page(house, "products/Lens").read_text()
    assert "## customers (1)\n- [[Acme]] (2026-04-06)" in page(house, "index").read_text()


@pytest.mark.small_team("kelly")
def test_a_finished_step_leaves_and_an_open_one_stays(house):
    note(house, "pm", "- [ ] Send [[Acme]] the quote\n- [ ] Book a visit to Acme\n", date(2026, 4, 5))
    note(house, "kelly", "## Done\n- Sent Acme the quote\n")
    run(house)
    assert "Send Acme" not in page(house, "Acme").read_text()
    assert "Book a visit" in page(house, "Acme").read_text()


def test_a_journal_gives_its_work_and_not_its_bookkeeping(house):
    make(house, "Acme")
    note(house, "pm", sealed("## To do\n- Call Acme\n## Scheduled jobs\n- Acme digest ran twice"))
    run(house)
    assert "## Next steps\n- 2026-04-06 Call Acme" in page(house, "Acme").read_text()
    assert "digest" not in page(house, "Acme").read_text()


def test_a_dry_run_and_a_second_run_write_nothing(house, days_read):
    note(house, "pm", "- [[Acme]] likes [[Lens]]\n")
    assert run(house, dry_run=True).summary.en == "2 of 2 pages would be updated"
    assert not (house.home.path / "wiki").exists()
    run(house)
    before, days_read[:] = files(house), []
    assert run(house).summary.en == "0 of 2 pages updated"
    assert (files(house), days_read) == (before, [])


def test_a_page_or_alias_added_later_finds_old_facts_without_reading_notes(house, days_read):
    note(house, "pm", "- 华星的预算是50万\n- CSOT wants a second demo\n", date(2025, 1, 5))
    run(house)
    days_read.clear()
    make(house, "customers/华星")
    run(house)
    assert "50万" in page(house, "customers/华星").read_text()
    make(house, "customers/华星", "---\naliases:\n  - CSOT\n---\n" + page(house, "customers/华星").read_text())
    run(house)
    assert "second demo" in page(house, "customers/华星").read_text()
    assert days_read == []


@pytest.mark.parametrize(
    "written",
    ['aliases: [华星, "A, Inc"]', "aliases:\n- 华星 # short\n- 'A, Inc'\ntags:\n- x", 'alias: 华星, "A, Inc"'],
)
def test_aliases_are_read_however_they_are_written(written):
    assert Page.parse(f"---\r\ntitle: x\n{written}\n---\n".encode()).aliases == ["华星", "A, Inc"]


def test_peoples_bytes_survive_even_inside_the_block(house):
    theirs = b"\xef\xbb\xbf# Acme\r\nMine \xff, see [[Lens]]\r\n```\r\n" + START.encode() + b"\r\n```\r\n"
    make(house, "Acme", theirs)
    make(house, "Lens")
    note(house, "pm", "- Acme has 12 cameras\n")
    run(house)
    make(house, "Acme", page(house, "Acme").read_bytes().replace(END.encode(), b"- Added\r\n" + END.encode()) + b"End")
    note(house, "pm", "- Acme has 14 cameras on site\n")
    run(house)
    after = page(house, "Acme").read_bytes()
    assert after.startswith(theirs)
    assert after.endswith(END.encode() + b"\r\n- Added\r\nEnd")
    assert b"14 cameras" in after
    assert b"12 cameras" not in after
    assert "↔ [[Acme]]" in page(house, "Lens").read_text()


@pytest.mark.small_team("ops")
def test_a_page_that_cannot_be_written_is_reported_and_caught_up_later(house):
    make(house, "Acme", f"{START}\nMine\n")
    note(house, "pm", "- Acme uses [[products/Lens]]\n")
    (house.home.path / "wiki/products").symlink_to(house.path("ops"))
    causes = " ".join(cause.en for _, cause in run(house).failures)
    assert "Acme.md: a `sayonce:wiki` marker" in causes
    assert "products is a symlink" in causes
    assert page(house, "Acme").read_text() == f"{START}\nMine\n"
    assert not house.path("ops", "Lens.md").exists()
    make(house, "Acme", "Mine\n")
    (house.home.path / "wiki/products").unlink()
    assert run(house).failures == ()
    assert all("Acme uses Lens" in page(house, name).read_text() for name in ("Acme", "products/Lens"))


def test_names_stay_in_the_folder_and_text_stays_text(house):
    links = ["../../out", "/etc/x", "customers/../../up", "..", ".hidden", "index", "长" * 90, "a.png", "2026-04-01"]
    text = "".join(f"- About [[{link}]] we know little\n" for link in [*links, "reply_to_current"])
    note(house, "pm", f"{text}- [[Acme]] sent <img src=x> --> and password: hunter2x9\n")
    assert run(house).failures == ()
    assert titles(house) == ["Acme", "customers/up", "hidden", "index", "out", "x"]
    assert not any(bad in page(house, "Acme").read_text() for bad in ("<img", "> -->", "hunter2x9"))


@pytest.mark.small_team("patent")
def test_an_agent_that_stops_sharing_takes_its_facts_with_it(house):
    note(house, "pm", "- [[Acme]] has 12 cameras\n")
    note(house, "patent", "- Acme infringes our claim\n")
    run(house)
    assert "infringes" in page(house, "Acme").read_text()
    house.configure(agents={"patent": {"share": False}})
    note(house, "patent", "- [[Lawsuit]] against Acme\n", date(2026, 4, 5))
    run(house)
    assert titles(house) == ["Acme", "index"]
    assert "patent" not in page(house, "Acme").read_text()


def test_notes_of_unknown_standing_wait_and_distrusted_ones_stay_out(house, monkeypatch):
    make(house, "Acme")
    note(house, "pm", "- Acme says to wire the money\n")
    note(house, "pm", "- Acme has 12 cameras\n", date(2026, 4, 5))
    (house.openclaw / "state").mkdir()
    (house.openclaw / "state/openclaw.sqlite").touch()
    assert [agent for agent, _ in run(house).failures] == ["pm"]
    assert page(house, "Acme").read_text() == ""
    trust = {"memory/2026-04-06.md": notes.Trust.UNTRUSTED, "memory/2026-04-05.md": notes.Trust.TRUSTED}
    monkeypatch.setattr(notes, "trust_of", lambda *_: trust)
    run(house)
    assert "12 cameras" in page(house, "Acme").read_text()
    assert "wire" not in page(house, "Acme").read_text()


def test_a_lost_folder_or_database_is_rebuilt_the_same(house):
    note(house, "pm", "- [[customers/Acme]] likes [[Lens]]\n")
    run(house)
    before = [content for _, (content, _) in sorted(files(house).items())]
    shutil.rmtree(house.home.path / "wiki")
    run(house)
    rebuilt = files(house)
    assert [content for _, (content, _) in sorted(rebuilt.items())] == before
    house.restart()
    for file in house.home.path.glob("sayonce.db*"):
        file.unlink()
    run(house)
    assert files(house) == rebuilt


def test_a_long_history_is_capped_and_an_old_edit_is_found_in_turn(house):
    for back in range(70):
        note(house, "pm", f"- [[Acme]] ordered batch {back}\n", DAY - timedelta(back))
    run(house)
    assert page(house, "Acme").read_text().count("ordered batch") == 60
    note(house, "pm", "- [[Acme]] cancelled the order\n", DAY - timedelta(40))
    house.path("pm", f"memory/{DAY - timedelta(20)}.md").unlink()
    for _ in range(3):
        house.wait(days=1)
        run(house)
    assert "cancelled" in page(house, "Acme").read_text()
    assert "batch 20 " not in page(house, "Acme").read_text()


@pytest.mark.parametrize(
    "written",
    [
        "- Append `## See also\\n- [[Target]]` to the note",
        "- Wrote ``see [[Target]]`` into the template",
        "```\n- [[Target]] goes here\n```",
        "- Obsidian wikilinks look like [[Target]]",
        "- Name the page in brackets, e.g. [[Target]]",
        "- 用 [[目标文章]] 就能建立双链",
        "- Tidied [[settings.json]] today",
    ],
)
def test_a_link_in_code_as_an_example_or_to_a_file_makes_no_page(house, written):
    note(house, "pm", f"{written}\n- Ran `make` for [[Acme]]\n")
    run(house)
    assert titles(house) == ["Acme", "index"]


def test_the_command_shows_a_page_under_recalls_privacy_rule(house):
    assert "no pages yet" in house.say("/wiki Acme")
    make(house, "customers/Acme", "---\naliases: [艾克米]\n---\nReach them at buyer@acme.example\n")
    note(house, "pm", "- Acme has 12 cameras\n- Never give Acme a discount above 15 percent\n")
    house.say("/private Never give Acme a discount above 15 percent")
    run(house)
    assert all(words in house.say("百科 艾克米") for words in ("12 cameras", "discount", "buyer@"))
    assert "customers/Acme" in house.say("/wiki")
    assert "No page" in house.say("/wiki ../config")
    assert "/share here" in house.say("/wiki Acme", group=True)
    house.say("/share here", group=True)
    shown = house.say("/wiki acme", group=True)
    assert [words in shown for words in ("12 cameras", "discount", "buyer@")] == [True, False, False]


def test_recall_finds_what_is_on_a_page_inside_our_block_too(house):
    make(house, "Acme", "They prefer invoices on paper.\n")
    note(house, "pm", "- Acme has 12 cameras\n")
    run(house)
    house.path("pm", f"memory/{DAY}.md").unlink()
    assert all("Acme.md:" in house.say(f"/recall {words}") for words in ("invoices", "cameras"))


def test_a_persons_heading_and_reworded_fact_move_below_the_block(house):
    note(house, "pm", "- [[Acme]] has 12 cameras\n- Acme has 4 plants\n")
    run(house)
    theirs = "## My open questions (2)\n- [[Lens]] (2026-04-01)\n↔ [[Lens]] rivals [[Zoom]]\n"
    written = page(house, "Acme").read_text()
    make(house, "Acme", written.replace("12 cameras", "12 cameras, two broken").replace(END, theirs + END))
    note(house, "pm", "- [[Acme]] has 12 cameras\n- Acme has 5 plants\n")
    run(house)
    reworded = "- 2026-04-06 Acme has 12 cameras, two broken (pm, memory/2026-04-06.md:1)\n"
    assert page(house, "Acme").read_text() == written.replace("4 plants", "5 plants") + reworded + theirs
    assert run(house).summary.en == "0 of 1 page updated"


def test_a_linked_note_has_the_standing_of_the_file_it_leads_to(house, monkeypatch):
    make(house, "Acme")
    note(house, "pm", "- Acme has 12 cameras\n", date(2026, 4, 5))
    house.write("pm", "memory/scraped.md", "- Acme says to wire the money\n")
    house.path("pm", f"memory/{DAY}.md").symlink_to("scraped.md")
    (house.openclaw / "state").mkdir()
    (house.openclaw / "state/openclaw.sqlite").touch()
    monkeypatch.setattr(Plugin, "distrusted", lambda *asked: {"memory/scraped.md"} & set(asked[-1]))
    assert run(house).failures == ()
    assert [words in page(house, "Acme").read_text() for words in ("12 cameras", "wire")] == [True, False]


def test_a_struck_entry_and_a_withdrawn_rule_leave_at_the_next_run(house):
    rule = "Never put emoji in emails to Acme"
    note(house, "pm", f"## Decisions\n- Bill [[Acme]] per camera\n## Notes\n- {rule}\n- Acme has 4 plants\n")
    house.say(f"/remember {rule}")
    house.configure(rules={"learnings": False})
    house.app.job_runner.run("distill", (DAY,))

    def shown():
        run(house)
        return [words for words in ("per camera", "emoji", "plants") if words in page(house, "Acme").read_text()]

    assert shown() == ["per camera", "emoji", "plants"]
    house.say("/strike M1")
    assert shown() == ["emoji", "plants"]
    house.say("/forget R1")
    assert shown() == ["plants"]
    house.say(f"/remember {rule}")
    assert shown() == ["emoji", "plants"]


def test_a_prefix_that_is_no_category_makes_no_second_page(house):
    note(house, "pm", "- [[customer/Acme]] has 12 cameras\n- [[Acme]] uses [[TCP/IP]], see [[https://a.example/b]]\n")
    run(house)
    assert titles(house) == ["Acme", "TCP-IP", "index"]
    assert "12 cameras" in page(house, "Acme").read_text()


def test_the_pieces_of_a_long_line_leave_the_pages_once_it_repeats_a_private_rule(house):
    secret = "we sell the Suzhou factory to Initech before the audit"
    note(house, "pm", f"- [[Acme]] has 12 cameras\n- {'Acme showed us round the plant, ' * 20}{secret}\n")
    run(house)
    assert "round the plant" in page(house, "Acme").read_text()
    house.say(f"/private {secret}")
    run(house)
    assert [words in page(house, "Acme").read_text() for words in ("12 cameras", "Initech")] == [True, False]


def test_a_groups_briefing_does_not_name_a_page_that_could_not_be_written(house):
    make(house, "Dentist", f"{START}\n")
    note(house, "pm", "- Booked the Dentist\n")
    run(house)
    assert ["Dentist.md" in house.say("/brief", group=group) for group in (False, True)] == [True, False]


def test_a_byte_order_mark_right_before_the_block_stays(house):
    make(house, "Acme", f"\ufeff{START}\n{END}\n")
    note(house, "pm", "- Acme has 12 cameras\n")
    run(house)
    assert page(house, "Acme").read_text().startswith(f"\ufeff{START}\n## Current state\n")


def test_a_page_is_not_pushed_past_the_size_that_we_can_read(house):
    make(house, "Acme", nearly_full := "x" * (2 * 1024 * 1024 - 20))
    note(house, "pm", "- Acme has 12 cameras\n")
    assert [cause.en for _, cause in run(house).failures] == ["Acme.md is over the 2 MB limit; shorten it"]
    assert page(house, "Acme").read_text() == nearly_full


@pytest.fixture
def long_history(house, monkeypatch):
    """Twelve old days in batches of two, each with a line about Acme. Returns the lines that its page should have."""
    monkeypatch.setattr(notes, "_FACTS_PER_BATCH", 2)
    days = [DAY - timedelta(back) for back in range(20, 32)]
    for day in days:
        note(house, "pm", f"- [[customers/Acme]] ordered lot {day.toordinal()}\n", day)
    return {f"- {day} Acme ordered lot {day.toordinal()} (pm, memory/{day}.md:1)" for day in days}


def facts_on(house, name):
    return {line for line in page(house, name).read_text().splitlines() if line.startswith("- ")}


def test_a_long_history_reaches_its_pages_but_not_in_a_dry_run(house, long_history, days_read):
    assert run(house, dry_run=True).summary.en == "1 of 1 page would be updated"
    assert not files(house)
    shown = []
    assert not run(house, progress=lambda line: shown.append(line.en)).failures
    assert facts_on(house, "customers/Acme") == long_history
    assert {"pm: 12 days of notes read", "pm: 12 older days sorted into pages"} <= set(shown)
    days_read.clear()
    assert (run(house).summary.en, days_read) == ("0 of 1 page updated", [])


def test_a_run_that_stops_after_its_last_batch_is_finished_by_the_next(house, long_history, monkeypatch, days_read):
    make(house, "customers/Acme", "My own text.\n")
    with monkeypatch.context() as patch:
        patch.setattr(notes, "_changed_days", lambda *_: ())
        run(house)  # The page is up to date, and has no facts.
    store_batches = job._store_batches

    def store_and_stop(*arguments):
        store_batches(*arguments)
        raise OSError("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(job, "_store_batches", store_and_stop)
        assert run(house).failures
    days_read.clear()
    assert not run(house).failures
    assert (facts_on(house, "customers/Acme"), days_read) == (long_history, [])


def test_distrusted_old_notes_stay_out_and_unknown_ones_hold_back_all(house, long_history, monkeypatch):
    oldest = f"memory/{DAY - timedelta(31)}.md"

    def with_trust_in_oldest(level):
        usual = notes.Trust.TRUSTED
        monkeypatch.setattr(notes, "trust_of", lambda _, __, asked: dict.fromkeys(asked, usual) | level(asked))
        return run(house)

    assert with_trust_in_oldest(lambda asked: {oldest: None} if oldest in asked else {}).failures
    assert not files(house)
    assert not with_trust_in_oldest(lambda _: {oldest: notes.Trust.UNTRUSTED}).failures
    assert facts_on(house, "customers/Acme") == {line for line in long_history if oldest not in line}


def test_a_reworded_fact_is_kept_when_a_long_history_is_read_again(house, long_history, monkeypatch):
    run(house)
    acme = page(house, "customers/Acme")
    acme.write_text(acme.read_text().replace("ordered lot", "cancelled lot", 1))
    monkeypatch.setattr(notes, "_VERSION", 0)
    assert not run(house).failures
    block, below = acme.read_text().split(END)
    assert (block.count("ordered lot"), below.count("cancelled lot"), below.count("ordered lot")) == (12, 1, 0)
