"""A property for each parser that has none beside its own tests.

Those that do: the judge, the rules' and distilled blocks, the `.learnings` block, daily notes, recall's queries,
grounding's numbers, Discord's escaping and the splitting of replies.
"""

import json
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from bots.feishu.content import flatten, name_mentions
from briefing.archive import Archive
from knowledge.importing.reading import read_markdown
from knowledge.learnings.entries import parse_entries
from knowledge.learnings.rule_text import usable_rule
from knowledge.notes.blocks import without_our_blocks
from knowledge.notes.journal import MARK, sealed, split_off_journal
from relay.agents.names import AgentNames
from relay.agents.openclaw import runs
from relay.agents.openclaw.conversations import Session, conversation_in
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.openclaw.program import Program
from relay.agents.team import Agent
from relay.base import UNEXPECTED, Chat, UserError
from relay.base.redaction import masked
from relay.chat.reply import Reply, Section
from relay.commands.parser import CommandParser
from relay.commands.registry import commands_with
from relay.commands.transfer import from_json
from relay.files.block import RULE_LINE, framed, rule_line, rule_text_in
from relay.nlp.dates import parse_day, parse_deadline
from relay.nlp.lists import separate_rules
from relay.rules.rule import Rule, validate_rule_text
from tests.household import toml
from upkeep.wiki.lines import Cited
from upkeep.wiki.names import file_name, links_in
from upkeep.wiki.page import END, START, Page

pytestmark = pytest.mark.slow

quick = settings(max_examples=60, suppress_health_check=list(HealthCheck))
NOW = datetime(2026, 4, 7, 10, tzinfo=UTC)
HALF_AN_EMOJI = "\ud83d"
COMMANDS = commands_with([])


def soup(*pieces):
    """Random text seldom gets past a parser's first test, so it is mixed with the parser's own words."""
    piece = st.sampled_from([*pieces, " ", "\n", "：", "1"])
    return st.lists(st.one_of(piece, piece, st.text(max_size=3)), max_size=14).map("".join)


def anything(*words):
    """A JSON value."""
    leaves = st.sampled_from([*words, None, True, 0, -1, 1.5, 1e300, 10**30, "", "x\0", f"a{HALF_AN_EMOJI}", [], {}])
    return leaves | st.lists(leaves, max_size=2)


def record(**usual):
    """Any field may be missing or hold anything."""
    fields = {key: one if isinstance(one, st.SearchStrategy) else st.just(one) for key, one in usual.items()}
    faults = st.dictionaries(st.sampled_from(list(usual)), anything("missing"), max_size=2)
    return st.builds(
        lambda whole, faulty: {key: one for key, one in (whole | faulty).items() if one != "missing"},
        st.fixed_dictionaries(fields),
        faults,
    )


def is_storable(text):
    return HALF_AN_EMOJI not in text


words = st.lists(st.sampled_from(["quote", "in", "USD", "café", "报价", "含税"]), min_size=1, max_size=5).map(" ".join)
days = st.dates(date(1971, 1, 1), date(8999, 1, 1))
markdown = soup("# ", "## Rules", "- ", "1. ", "```", "---", "|", "**", "<!--", "-->", "never", "\r\n", "  ")


@quick
@given(st.sampled_from(COMMANDS), st.sampled_from(["/", "／", " /"]), st.data(), words)
def test_a_command_is_found_by_any_name_in_any_case_with_its_argument(house, command, slash, data, argument):
    name = data.draw(st.sampled_from([command.name, command.name.upper(), *command.other_names]))
    call = CommandParser(COMMANDS).parse(house.message(f"{slash}{name} {argument}"), lambda _: False)
    assert (call.command, call.argument) == (command, argument)


def test_every_command_answers_any_argument_without_an_apology(house):
    house.set_roster("pm")
    house.say("/remember be brief")
    ids = ("R1", "r2", "P1", "P1-P999999999", "N1", "M1", "C1", "0", "9" * 30, "²", "٣", "-", ",")

    @settings(quick, max_examples=120)
    @given(st.sampled_from(house.app.bus.menu), soup(*ids, "pm", "@", "off", "7d", "999y", "2-30", "%", '"', "\0"))
    def check(command, argument):
        assert UNEXPECTED.en not in (house.say(f"/{command.name} {argument}") or "")

    check()


TEAM = AgentNames([Agent("h", "pm", Path(), "小智"), Agent("h", "pm-2", Path()), Agent("h", "ops", Path())], {})


@quick
@given(st.lists(st.sampled_from(["pm", "PM-2", "ops", "小智"]), min_size=1), st.sampled_from([", ", "、"]), words)
def test_a_rule_goes_to_exactly_those_named_before_it(names, comma, rule):
    meant = tuple(sorted({name.lower().replace("小智", "pm") for name in names}))
    for said in (f"{comma.join(names)}：{rule}", " ".join(f"@{name}" for name in names) + f" {rule}"):
        assert TEAM.split(said) == (meant, rule)


@quick
@given(soup("pm", "OPS", "opſ", "小智", "@", ",", " and ", "all", "bot", "以后"))
def test_reading_a_scope_never_rewords_the_rule(said):
    with suppress(UserError):
        scope, rule = TEAM.split(said)
        assert said.endswith(rule)
        assert set(scope) <= {"pm", "pm-2", "ops"}


@quick
@given(days, st.sampled_from(["{}-{:02}-{:02}", "{}/{}/{}", "{}.{}.{}", "{}年{}月{}日"]))
def test_a_date_reads_back_in_every_spelling(day, spelling):
    assert parse_day(spelling.format(day.year, day.month, day.day), NOW.date()) == day


@quick
@given(st.from_regex(r"[0-9两]{1,4}(d|mo|y|小时|[-/月][0-9]{1,2}([-/][0-9]{1,2})?)", fullmatch=True) | st.text())
def test_a_deadline_is_in_the_future_or_refused(written):
    with suppress(UserError):
        assert parse_deadline(written, NOW) > NOW


@quick
@given(st.lists(words, min_size=2, max_size=9), st.sampled_from(["- ", "• ", "{}. ", "{}、", "({}) "]))
def test_a_list_gives_back_its_items(items, mark):
    assert separate_rules("\r\n".join(mark.format(at) + item for at, item in enumerate(items, 1))) == items


@quick
@given(soup("1.", "2.", "一、", "①", "②", "(٢)", "- ", "•", "rules", "a"))
def test_separating_rules_invents_no_words(text):
    rules = separate_rules(text)
    assert rules
    assert all(rule in text for rule in rules)


@quick
@given(soup("#", "-", ">", "<!--", "&lt;!--", "\\", "1.", "```", "(R1)", "a").filter(str.strip))
def test_a_rule_read_from_a_block_is_written_as_the_same_line(text):
    line = rule_line(Rule(7, text))
    assert rule_line(Rule(7, rule_text_in(RULE_LINE.fullmatch(line)))) == line


@quick
@given(markdown, words)
def test_recall_sees_no_rule_of_ours_and_every_other_line_keeps_its_number(below, rule):
    block = framed("abc123", [rule_line(Rule(7, rule))])
    seen = without_our_blocks(("\n".join(block) + f"\n{below}").encode())
    assert seen == "\n" * len(block) + without_our_blocks(f"\n{below}".encode())[1:]


@quick
@given(soup("token", "=", "password is ", "://a:", "@", '"'), soup("a", '"'))
def test_a_key_is_masked_wherever_it_stands(before, after):
    key = "sk-" + "aB3" * 8
    assert key not in masked(f"{before} {key} {after}")


@quick
@given(markdown)
@example("# " + "never " * 20_000 + "\n- a" * 1_000)
def test_imported_markdown_keeps_its_own_words_whatever_its_line_ends(text):
    text = "## Rules\n" + text.replace("\r", "")
    offers = read_markdown(text).offers
    assert all(offer.text.endswith(offer.source) for offer in offers)
    assert read_markdown(text.replace("\n", "\r\n")).offers == offers


@quick
@given(st.lists(record(id="R3", text=words, count=2, agents=["pm"], until="2027-01-01T00:00:00Z"), max_size=2))
def test_every_rule_of_an_export_is_taken_or_explained(rules):
    with suppress(UserError):
        brought = from_json(json.dumps(rules))
        assert len(brought.rules) + len(brought.skipped) == len(rules)
        assert all(is_storable(text.en) for text in brought.skipped)


@quick
@given(
    record(
        timezone=st.sampled_from(["utc", "../x", "Asia", "a" * 300]),
        language="zh",
        telegram=record(token="1:a", allow=[1], proxy=soup("http://", "[", ":", "a")),
        briefing=record(schedule=soup("* ", "*/0 ", "1-", "L", "#", "²"), to="telegram:1", targets={"a": {"b": 1}}),
        agents=record(pm=record(workspace="a", alias="b")),
        upkeep=record(wiki=record(model=record(nam="a"))),
    ),
    soup("SAYONCE_", "AGENTS", "API", "MODEL", "PORT", "__", "=", '"'),
)
def test_settings_are_read_or_refused_with_the_files_name(house, config, env):
    for config_text, env_text in ((toml(config).replace("null", "0").replace(HALF_AN_EMOJI, ""), ""), ("", env)):
        house.home.config_file.write_text(config_text)
        house.home.env_file.write_text(env_text)
        try:
            assert house.home.settings().language in ("en", "zh")
        except UserError as problem:
            assert str(house.home.path) in problem.text.en


agent_entries = record(id=st.text(max_size=4), name="a", default=True, workspace=soup("~/", "/", "${HOME}", "${X}"))


@quick
@given(
    record(list=st.lists(agent_entries, max_size=2), defaults=record(workspace="/a", bootstrapMaxChars=9))
    | record(entries=st.dictionaries(st.text(max_size=3), agent_entries, max_size=2), **{"$include": []})
)
def test_a_roster_has_safe_ids_and_full_paths_or_is_refused(tmp_path, agents):
    (tmp_path / "openclaw.json").write_text(json.dumps({"agents": agents}))
    try:
        roster = OpenClaw(tmp_path, environ={"HOME": str(tmp_path)}).roster()
    except UserError as problem:
        assert is_storable(problem.text.en)
        return
    assert roster.agents or roster.problems
    for agent in roster.agents:
        assert agent.id and not set(agent.id) & set("/. ")
        assert agent.workspace.is_absolute() and is_storable(f"{agent.name}{agent.workspace}")


class Printing(Program):
    def __init__(self, printed):
        self.run = lambda *_, seconds: printed


@quick
@given(markdown, st.dictionaries(words, st.dictionaries(words, markdown), min_size=1), markdown)
@example('{"a":' * 5_000, {"a": 1}, "")
def test_openclaws_answer_is_found_among_whatever_it_prints(above, answer, below):
    assert Printing(f"{above}\n{json.dumps(answer, indent=2)}\n{below}").ask(seconds=1) == answer


@quick
@given(record(jobId="j", jobName="a", runId="r", ts=2e12, runAtMs=1.9e12, durationMs=5, status="error", error="no"))
@example({"jobId": "j", "ts": 2e12, "error": f"cut {HALF_AN_EMOJI}"})
def test_any_record_of_a_run_gives_lines_that_can_be_stored(house, monkeypatch, entry):
    monkeypatch.setattr(runs, "Program", lambda _: Printing(json.dumps({"entries": [entry], "jobs": [entry]})))
    for run in runs.runs_since(OpenClaw(house.openclaw), NOW):
        assert run.started >= NOW and run.seconds >= 0
        assert is_storable(run.id + run.job_id + run.job + run.cause)


parts = st.lists(record(type=st.sampled_from(["text", "toolCall"]), text="a", name="exec", arguments={}), max_size=2)
turns = record(timestamp=NOW.timestamp() * 1000, content=parts, provenance={}, __openclaw=record(id="1", kind="a"))


@quick
@given(st.lists(st.tuples(st.sampled_from(["user", "assistant", "toolResult"]), turns), max_size=3))
def test_any_history_gives_turns_that_can_be_stored_or_is_refused(history):
    messages, session = [turn | {"role": role} for role, turn in history], Session("k", "pm", "direct", NOW)
    with suppress(UserError):
        conversation = conversation_in(messages, session, NOW, NOW + timedelta(1), ())
        assert all(turn.text and is_storable(turn.text) for turn in conversation.turns)


@quick
@given(st.lists(soup("[", "]", "(", "@_user_1", "{", '"', "a"), min_size=1, max_size=3))
def test_the_same_words_read_alike_as_feishu_text_post_and_card(lines):
    post = {"content": [[{"tag": "text", "text": line}] for line in lines]}
    card = {"elements": [{"tag": "markdown", "content": line} for line in lines]}
    text = flatten("text", json.dumps({"text": "\n".join(lines)}))
    assert flatten("post", json.dumps({"zh_cn": post})) == flatten("interactive", json.dumps(card)) == text
    assert name_mentions(text, {}) == text


@quick
@given(words, words, st.dates(date(2000, 1, 1), date(2099, 1, 1)), st.sampled_from(["\n", "\r\n"]))
def test_a_learning_reads_back(summary, action, day, end):
    lines = ["## [LRN-1-A] correction", f"**Logged**: {day}", "### Summary", summary, "### Suggested Action", action]
    (entry,) = parse_entries(end.join(lines).encode("utf-8-sig"), "LEARNINGS.md")
    assert (entry.summary, entry.action, entry.logged, entry.credits_user) == (summary, action, day, True)


@quick
@given(soup("\n## [LRN-1] ", "\n### Summary\n", "**Rule**: ", "2026-13-01", "\n- ", "```", "<!--", "never", "\r"))
@example("### Suggested Action\n" + "add a note\n" * 20_000)
def test_any_log_gives_single_lines_and_only_valid_rules(text):
    content = f"## [LRN-1] correction\n{text}".encode()
    for entry in parse_entries(content, "LEARNINGS.md"):
        assert len(entry.summary.splitlines()) == 1 and 1 <= entry.line <= len(content.splitlines())
        assert (rule := usable_rule(entry)) is None or rule == validate_rule_text(rule)


@quick
@given(markdown, st.lists(words, min_size=1, max_size=3), markdown)
def test_a_journal_comes_off_a_note_and_leaves_each_line_in_its_place(above, done, below):
    journal = sealed("\n".join(["## Done", *(f"- {line}" for line in done)]))
    theirs, ours = split_off_journal("n", f"{above}\n{journal}{below}")
    assert theirs == above + "\n" * (1 + journal.count("\n")) + below
    assert [line.item.text for line in ours] == done


@quick
@given(words, words, st.lists(st.builds(Section, words, st.lists(words, min_size=1).map("\n".join)), max_size=3))
def test_an_archived_briefing_reads_back(tmp_path, text, title, sections):
    Archive(tmp_path).save(NOW.date(), reply := Reply(text, title, tuple(sections)))
    assert Archive(tmp_path).read(NOW.date()) == reply


@quick
@given(markdown, soup(START, END, "[[", "(a, memory/b:1)", "%%", "a"))
def test_a_wiki_block_holds_any_fact_and_keeps_peoples_bytes(theirs, fact):
    line = Cited("2026-04-07", f"x{fact}", "pm", "memory/a.md:1").line
    assert Cited.parse(line).day == "2026-04-07"
    with suppress(UserError):  # They left a fence open.
        page = Page.parse(Page.parse(theirs.encode()).with_block([line]))
        assert (page.block, page.with_block([]).rstrip()) == ((line,), theirs.encode().rstrip())


@quick
@given(st.lists(words, min_size=1, max_size=3), st.sampled_from([(" [", ", ", "]"), ('\n - "', '"\n - "', '"')]))
def test_a_pages_aliases_read_back(aliases, style):
    opening, between, closing = style
    assert Page.parse(f"---\naliases:{opening}{between.join(aliases)}{closing}\n---\n".encode()).aliases == aliases


@quick
@given(soup("..", "/", "[[", "#", "|", "Acme", "客户"))
def test_a_topics_name_is_one_visible_file_that_a_link_reaches(name):
    if fit := file_name(name):
        assert "/" not in fit and not fit.startswith(".")
        assert links_in(f"[[{fit}]]") == [fit]


@quick
@given(st.sampled_from(["telegram", "openclaw"]), st.text("-@_a1", min_size=1), st.text("a1:"))
def test_a_chats_address_reads_back(platform, chat_id, topic):
    assert Chat.parse(str(chat := Chat(platform, chat_id, topic))) == chat


@pytest.mark.parametrize(
    ("opening", "read"),
    [
        (f"{MARK}\n", lambda text: split_off_journal("n", text)[0]),
        ("<!--", lambda text: Page(text.encode()).own_text),
    ],
)
def test_two_megabytes_of_openings_that_never_close_stay_text(opening, read):
    """Reading on to the end from each of them would take an hour."""
    text = opening * (2_000_000 // len(opening))
    assert read(text) == text
