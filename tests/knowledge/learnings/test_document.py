import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from knowledge.learnings.document import LearningsDocument
from knowledge.learnings.entries import parse_entries
from knowledge.learnings.template import END, Lesson, block_lines
from relay.rules.rule import Rule

NOON = datetime(2026, 4, 7, 12, tzinfo=UTC)
RULES, NEWER = [Rule(1, "Be brief"), Rule(2, "别用表情")], [Rule(3, "Sign with a first name")]
OWN = "## [LRN-20260407-001] insight\n\n**Status**: pending\n\n### Summary\nThe API pages by 50\n\n---\n"


def lines_for(rules, document):
    return block_lines("abc123", [Lesson(rule, NOON, NOON) for rule in rules], document.ids, document.their_ids)


def rewritten(content, rules):
    document = LearningsDocument.parse(content)
    return document.with_block(lines_for(rules, document))


def written(text, rules):
    return rewritten(text.encode(), rules).decode()


def ids_in(text):
    return re.findall(r"^## \[(.+?)\]", text, re.MULTILINE)


BLOCK, NEW_BLOCK = written("", RULES), written("", NEWER)
START = BLOCK.splitlines()[0]

PIECES = [b"\xef\xbb\xbf", b"---", b"## ", b"```", b"```md", b"~~~", b"\n", b"\r\n", b"\r", b" ", b"\xff", b"\0"]
PIECES += [OWN.encode(), "记忆".encode(), b"theirs (R1)", b"### Summary", b"see " + END.encode(), b"<!--"]
files = st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=20).map(b"".join)
rule_texts = st.lists(
    st.sampled_from([END, START, "\n", "\r", "\u2028", "## ", "```", "~~~", "- ", "1. ", "> ", "---", " ", "<div>"])
    | st.sampled_from(["**Status**: pending", "- Source: x", "[a]: b", "*"])
    | st.text(max_size=3),
    min_size=1,
).map("".join)


@given(files)
@settings(max_examples=800)
def test_adding_changing_and_removing_the_block_gives_back_any_file(original):
    added = rewritten(original, RULES)
    assert LearningsDocument.parse(added).holds(lines_for(RULES, LearningsDocument.parse(added)))
    assert rewritten(rewritten(added, NEWER), []) == original


@given(rule_texts.filter(str.strip))
@settings(max_examples=300)
def test_rule_text_opens_no_heading_field_fence_or_marker(text):
    content = written(OWN, [Rule(1, text)])
    assert (content.count("<!--"), content.count("**Status**:"), content.count("\n- Source:")) == (2, 2, 1)
    kinds = [token.type for token in MarkdownIt().parse(content)]
    assert [kinds.count(kind) for kind in ("heading_open", "list_item_open", "fence")] == [7, 5, 0]
    assert written(content, []) == OWN
    assert [entry.summary for entry in parse_entries(content.encode(), "LEARNINGS.md")] == ["The API pages by 50"]


def test_the_block_goes_at_the_end_and_takes_the_files_line_ends():
    assert written(OWN.replace("\n", "\r\n"), RULES) == (OWN + BLOCK).replace("\n", "\r\n")


@pytest.mark.parametrize(
    "content",
    [
        BLOCK + OWN,
        BLOCK.replace(END, OWN + END),
        BLOCK.replace(f"{START}\n", f"{START}\n{OWN}"),
        BLOCK.replace("---\n\n## ", f"---\n{OWN}## "),
    ],
    ids=["after", "last", "first", "between"],
)
def test_an_entry_added_in_or_after_the_block_survives_and_causes_no_write(content):
    document = LearningsDocument.parse(content.encode())
    assert document.holds(lines_for(RULES, document))
    assert written(content, NEWER).replace("\n\n", "\n") == (OWN + NEW_BLOCK).replace("\n\n", "\n")


def test_text_appended_straight_after_the_end_marker_stays():
    assert written(written("# Log", RULES) + OWN, []) == f"# Log\n{OWN}"


@pytest.mark.parametrize(
    "mangled",
    [
        BLOCK.replace(f"{END}\n", ""),
        BLOCK.replace(f"{START}\n", ""),
        BLOCK.replace(f"{START}\n", "").replace(f"{END}\n", ""),
        BLOCK + BLOCK,
        BLOCK.replace(f"{END}\n", "") + BLOCK,
        BLOCK.replace("\n", "  \n"),
        BLOCK.replace("\n#", "\n\n#"),
        BLOCK.replace("promoted", "resolved").replace("Count: 1", "Count: 2"),
    ],
    ids=["no end", "no start", "no markers", "doubled", "torn, then whole", "spaces", "reformatted", "fields changed"],
)
def test_a_mangled_block_is_mended_and_their_entries_stay(mangled):
    assert written(OWN + mangled + OWN, NEWER).replace("\n\n", "\n") == (OWN * 2 + NEW_BLOCK).replace("\n\n", "\n")


@given(st.sets(st.integers(0, BLOCK.count("\n") - 1)), st.integers(0, BLOCK.count("\n")))
def test_whatever_lines_of_the_block_are_lost_an_entry_put_anywhere_in_it_stays_whole(lost, place):
    lines = ["" if index in lost else line for index, line in enumerate(BLOCK.splitlines(keepends=True))]
    assert OWN in written("".join([*lines[:place], OWN, *lines[place:]]), [])


def test_lines_added_to_an_entry_of_ours_stay():
    note = "### Resolution\n- **Status**: checked\n```\n### Summary\n```\n"
    assert note in written(BLOCK.replace("---\n", f"{note}---\n", 1), [])


def test_copies_and_quotations_outside_the_block_are_theirs():
    theirs = f"```\n{BLOCK}```\n" + BLOCK.removeprefix(f"{START}\n").removesuffix(f"{END}\n")
    assert written(theirs + BLOCK, RULES) == theirs + BLOCK


def test_an_entry_modelled_on_ours_is_theirs_even_inside_the_block():
    imitation = NEW_BLOCK.replace(ids_in(NEW_BLOCK)[0], "LRN-20260407-002").split("\n", 1)[1].removesuffix(f"{END}\n")
    assert imitation in written(BLOCK.replace(END, imitation + END), [])


def test_the_block_stays_out_of_a_fence_that_is_never_closed():
    unfinished = "## [LRN-20260407-002] insight\n```\noutput\n"
    assert written(OWN + unfinished, RULES) == OWN + BLOCK + unfinished


def test_ids_differ_among_all_the_rules_of_one_day():
    ids = ids_in(written("", [Rule(number, "x") for number in (*range(1, 10_001), 25_921)]))
    assert len(set(ids)) == 10_001
    assert all(re.fullmatch(r"LRN-20260407-[A-Z0-9]{3}", one) for one in ids)


def test_an_id_gives_way_to_the_agents_own_and_then_stays():
    first, second = ids_in(BLOCK)
    theirs = OWN.replace("LRN-20260407-001", first)
    content = written(BLOCK + theirs, RULES)
    assert content.startswith(theirs)
    assert len(set(ids_in(content))) == 3
    assert ids_in(written(content.removeprefix(theirs), RULES)) == [ids_in(content)[1], second]
