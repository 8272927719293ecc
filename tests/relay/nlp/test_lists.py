import pytest

from relay.nlp.lists import separate_rules


@pytest.mark.parametrize(
    "text",
    [
        "- No emoji\n- Cite sources",
        "* No emoji\r\n\r\n* Cite sources\r\n",
        "• No emoji • Cite sources",
        "1. No emoji\n2. Cite sources",
        "1. No emoji 2. Cite sources",
        "1) No emoji; 2) Cite sources",
        "(1) No emoji (2) Cite sources",
        "①No emoji②Cite sources",
        "１．No emoji\n２．Cite sources",
        "A few rules from now on:\n- No emoji\n- Cite sources",
        "Two things to keep in mind: 1. No emoji 2. Cite sources",
        "Going forward:\n  - No emoji\n  - Cite sources\nThanks!",
    ],
)
def test_each_item_of_a_list_is_a_rule(text):
    assert separate_rules(text) == ["No emoji", "Cite sources"]


@pytest.mark.parametrize(
    "text",
    [
        "以后注意几点：1、别用表情 2、先说结论",
        "以後注意幾點：\n（1）别用表情；\n（2）先说结论",
        "一、别用表情\n二、先说结论",
        "1.别用表情2.先说结论",
        "几条新规矩\n－别用表情\n－先说结论",
    ],
)
def test_chinese_lists_are_separated(text):
    assert separate_rules(text) == ["别用表情", "先说结论"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "No emoji.\nThey look unprofessional.",
        "- No emoji",
        "Every report must have:\n- a date\n- an owner",
        "发布前按这个顺序：1. 测试 2. 备份 3. 上线",
        "Never:\n- use emoji\n- guess",
        "以后不要：\n- 用表情\n- 编数据",
        "- No emoji\n- No slang\nThat is for client emails only.",
        "Use version 1.2 and never 2.0",
        "Retry after 1. Give up after 2.",
        "Keep it short - really short - always",
        "**No emoji**\n**ever**",
        "周一、周二、周三别发版",
    ],
)
def test_anything_else_is_one_rule_unchanged(text):
    assert separate_rules(text) == [text]


def test_an_item_keeps_its_own_numbers_and_inner_list():
    text = "1. Use Python 3.12\n2. Reports have:\n- a date\n- an owner\n3. At most 5. No more"
    assert separate_rules(text) == ["Use Python 3.12", "Reports have:\n- a date\n- an owner", "At most 5. No more"]


def test_an_indented_list_stays_with_the_item_above_it():
    text = "- Reports have:\n  - a date\n  - an owner\n- No emoji"
    assert separate_rules(text) == ["Reports have:\n  - a date\n  - an owner", "No emoji"]
