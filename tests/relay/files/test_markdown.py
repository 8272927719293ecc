import pytest

from relay.files.markdown import fences_in


@pytest.mark.parametrize(
    ("text", "strict", "lenient"),
    [
        ("a ``` b ``` c", ({1, 2, 3}, None), ({1, 2, 3}, None)),
        ("```` ``` ~~~~ ````` c", ({0, 1, 2, 3}, None), ({0, 1, 2, 3}, None)),
        ("```code``` a", (set(), None), (set(), None)),
        ("a ``` b", ({1, 2}, 1), (set(), 1)),
        ("```md ```sh ``` a ``` b", ({0, 1, 2, 4, 5}, 4), ({0, 1, 2, 3, 4}, None)),
    ],
    ids=["closed", "longer fence", "inline code", "never closed", "sample with code"],
)
def test_the_lines_that_fences_quote(text, strict, lenient):
    assert fences_in(text.split()) == strict
    assert fences_in(text.split(), lenient=True) == lenient
