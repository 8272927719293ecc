import pytest

from knowledge.recall.items import note_items


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("## Acme\n**Next steps**\n- Price list for Leeds\n", "Acme · Price list for Leeds ⏳"),
        ("## 华星\n**待做事项**\n- 报价口径调整\n", "华星 · 报价口径调整 ⏳"),
        ("## TODO\n- [x] Price list for Leeds\n", "Price list for Leeds ✅"),
        ("## 待办\n- 报价单已完成\n", "报价单已完成"),
        ("## Done\n- Price list for Leeds\n", "Price list for Leeds"),
    ],
)
def test_a_line_under_a_heading_of_todos_says_that_it_is_open(note, expected):
    assert [item.text for item in note_items(note)] == [expected]
