import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from relay.files.block import END, HEADING, PREAMBLE, RULE_LINE, framed, rule_line, rule_text_in
from relay.files.document import Document
from relay.rules.rule import Rule


def block_lines(identity, rules):
    return framed(identity, [rule_line(rule) for rule in rules])


LINES = block_lines("abc123", [Rule(1, "Be brief"), Rule(2, "别用表情")])
NEWER = block_lines("abc123", [Rule(3, "Sign with a first name")])
BLOCK, NEW_BLOCK = ("\n".join(lines) + "\n" for lines in (LINES, NEWER))
FENCED = f"\n```\n{BLOCK}```\n"

PIECES = [b"\xef\xbb\xbf", b"---", b"...", b"a: b", b"# Title", b"#", b"```", b"~~~", b"\n", b"\r\n", b"\r", b" "]
PIECES += [b"\xff", b"\0", "记忆".encode(), b"- theirs (R1)", HEADING.encode(), b"see " + END.encode()]
files = st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=20).map(b"".join)
rule_texts = st.lists(
    st.sampled_from([END, "<!--", "\n", "\r", "\u2028", "# ", "```", "- ", "1. ", "> ", "===", "---", " ", "<div>"])
    | st.text(max_size=3),
    min_size=1,
).map("".join)


def written(content, lines):
    return Document.parse(content.encode()).with_block(lines).decode()


@given(files)
@settings(max_examples=1500)
def test_adding_changing_and_removing_the_block_gives_back_any_file(original):
    added = Document.parse(original).with_block(LINES)
    assert Document.parse(added).holds(LINES)
    assert Document.parse(added).with_block(LINES) == added
    changed = Document.parse(added).with_block(NEWER)
    assert Document.parse(changed).with_block([]) == original


@given(rule_texts)
@settings(max_examples=300)
def test_rule_text_can_neither_close_the_block_nor_add_a_heading(text):
    content = written("# Title\n\ntheirs\n", block_lines("abc123", [Rule(1, text), Rule(2, "last")]))
    assert content.count("<!--") == 2
    assert written(content, []) == "# Title\n\ntheirs\n"
    kinds = [token.type for token in MarkdownIt().parse(content)]
    assert (kinds.count("heading_open"), kinds.count("list_item_open"), kinds.count("fence")) == (2, 2, 0)


@pytest.mark.parametrize("text", ["# of items stays low", "1. first", "a <!-- b", "- x", r"C:\new", "3.5 is fine"])
def test_a_rules_wording_can_be_read_back_from_its_line(text):
    assert rule_text_in(RULE_LINE.fullmatch(rule_line(Rule(7, text)))) == text


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("", ""),
        ("", "no title\n"),
        ("", "## A section is no title\n"),
        ("\ufeff", "text"),
        ("\n# Title\n", "\ntext\n"),
        ("\ufeff---\ntags:\n  - a\n---\n", "text\n"),
        ("---\n# comment\nname: x\n---\n\n# Title\n", "text\n"),
        ("---\n---\n", "text\n"),
        ("", "---\nA rule, not front matter\n\n---\n"),
        ("", "```\n# not a title\n```\n"),
        ("# Title\n", FENCED),
    ],
)
def test_the_block_goes_after_front_matter_and_title(above, below):
    assert written(above + below, LINES) == above + BLOCK + below
    assert written(above + BLOCK + below, []) == above + below


def test_the_block_takes_the_files_line_ends():
    assert written("# T\r\nx\r\n", LINES) == "# T\r\n" + BLOCK.replace("\n", "\r\n") + "x\r\n"


@pytest.mark.parametrize(
    "mangled",
    [
        LINES[:-1],
        LINES[1:],
        LINES[1:-1],
        LINES[3:],
        LINES + LINES,
        LINES[:-1] + LINES,
        [f"{line}  " for line in LINES],
        "\n\n".join(LINES).split("\n"),
    ],
    ids=["no end", "no start", "no markers", "tail only", "doubled", "torn, then whole", "spaces", "reformatted"],
)
def test_a_mangled_block_is_mended_and_their_text_stays(mangled):
    content = "# T\n" + "\n".join(mangled) + "\n\n- theirs\n\nmore\n"
    assert written(content, NEWER) == f"# T\n{NEW_BLOCK}\n- theirs\n\nmore\n"


def test_lines_added_inside_the_block_move_below_it():
    content = "# T\n" + BLOCK.replace(END, f"- the client likes tea\n{END}") + "rest\n"
    assert written(content, NEWER) == f"# T\n{NEW_BLOCK}- the client likes tea\nrest\n"


def test_text_appended_straight_after_the_end_marker_stays():
    assert written(written("# T", LINES) + "- appended\n", NEWER) == f"# T\n{NEW_BLOCK}- appended\n"


def test_a_block_stays_where_it_is_until_it_sinks_to_where_openclaw_cuts():
    assert written(f"# T\nintro\n{BLOCK}", NEWER) == f"# T\nintro\n{NEW_BLOCK}"
    filler = "a line of notes\n" * 1000
    assert written(f"# T\n{filler}{BLOCK}", NEWER) == f"# T\n{NEW_BLOCK}{filler}"


def test_the_preamble_alone_is_theirs():
    assert written(f"{PREAMBLE}\n", []) == f"{PREAMBLE}\n"
