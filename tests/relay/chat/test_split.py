from hypothesis import given
from hypothesis import strategies as st

from relay.base import utf16_length
from relay.chat.reply import Button, Reply, Section
from relay.chat.split import split

texts = st.text("ab 字😀\n", max_size=200)


def within(limit):
    return lambda reply: utf16_length(reply.plain()) <= limit


def body(replies):
    return "".join("".join(text.split()) for one in replies for text in (one.text, *(s.text for s in one.sections)))


@given(texts, st.lists(texts.map(lambda text: Section("H", text)), max_size=6), st.integers(20, 120))
def test_every_part_fits_and_nothing_is_lost(text, sections, limit):
    reply = Reply(text, "Title", tuple(sections), (Button("Undo", "/undo"),))
    parts = split(reply, within(limit))
    assert all(map(within(limit), parts))
    assert body(parts) == body([reply])
    assert [part.title for part in parts] == ["Title"] + [""] * (len(parts) - 1)
    assert [part.buttons for part in parts] == [()] * (len(parts) - 1) + [reply.buttons]


def test_cuts_fall_between_lines_and_never_inside_an_emoji():
    assert [part.text for part in split(Reply("one two\nthree four"), within(14))] == ["one two", "three four"]
    family = "👨\u200d👩\u200d👧"
    assert [part.text for part in split(Reply(family * 2), within(13))] == [family, family]
