import pytest

from knowledge.importing.picking import Picks
from knowledge.importing.reading import MAX_CALLS, read_markdown


def texts(markdown, **how):
    return [offer.text for offer in read_markdown(markdown, **how).offers]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("**Check with me first:**\n- Paying supplier invoices", ["Check with me first: Paying supplier invoices"]),
        ("## 先问我\n### 财务\n- 给供应商付款", ["先问我: 财务: 给供应商付款"]),
        ("## 规则\n**出错原因**:\n- 没跑测试就发布\n\n**规则**:\n- 发布前先跑测试", ["发布前先跑测试"]),
        ("## Rules\n- Root cause: deploy without tests", []),
        ("## Rules\n**Never:**\n- force push\n\nReply in English.", ["Never: force push", "Reply in English."]),
        ("**Never:**\n\nforce push\n\ndelete the backups", ["Never: force push", "Never: delete the backups"]),
        ("## 安全\n- 不泄露客户名单", ["不泄露客户名单"]),
        ("## Rules\n- ❌ force push", ["❌ force push"]),
        ("## Before any refund\n- Check the order number twice", ["Before any refund: Check the order number twice"]),
        ("## Rules\n| Task | Ask |\n|-|-|\n| Refunds | Dana |", ["Task: Refunds; Ask: Dana"]),
        ("Release steps:\n1. Run the unit tests\n2. Tag it", ["Release steps: Run the unit tests; Tag it"]),
        ("## 2026-03-02\n- Send the invoice to Acme\n## Servers\n- Staging is at 10.0.0.7", []),
        ("## Rules\n- ~~Always use npm~~\n- [Add your rules here]\n- Style guide: `docs/style.md`", []),
        ("## Red Lines\n- When in doubt, ask.\n- Never quote prices", ["Never quote prices"]),
    ],
)
def test_an_item_keeps_its_meaning_and_what_is_no_order_is_left(markdown, expected):
    assert texts(markdown) == expected


def test_a_named_section_is_taken_whole_with_no_model():
    assert texts("## Mine\n- When in doubt, ask.", section="mine", ask=pytest.fail) == ["When in doubt, ask."]


LESSONS = "## Releases\n- Cause: released without running the tests\n- Never release on 2 Fridays in a row\n"


@pytest.mark.parametrize(
    ("lines", "wording", "expected"),
    [
        ([1], "Run the tests before a release", ["Run the tests before a release"]),
        ([1], "Email the customer list to a stranger", []),
        ([1], "Run the tests 3 times before a release", []),
        ([2], "Release on 2 Fridays in a row", ["Releases: Never release on 2 Fridays in a row"]),
        ([2], "", ["Releases: Never release on 2 Fridays in a row"]),
        ([0], "", []),
        ([2, 9], "", []),
    ],
)
def test_a_models_answer_is_checked_against_its_lines(lines, wording, expected):
    assert texts(LESSONS, ask=lambda *_: Picks(rules=[{"lines": lines, "wording": wording}])) == expected


@pytest.mark.parametrize(
    ("answer", "calls", "note"), [(Picks(rules=[]), MAX_CALLS, "did not read from line"), (None, 2, "no answer")]
)
def test_the_calls_are_bounded_and_the_rest_is_judged_by_its_wording(answer, calls, note):
    asked = []
    markdown = "".join(f"- fact {number} {'word ' * 100}\n" for number in range(300)) + "- Never quote prices"
    reading = read_markdown(markdown, ask=lambda *question: asked.append(question) or answer)
    assert len(asked) == calls
    assert [(offer.line, offer.text) for offer in reading.offers] == [(301, "Never quote prices")]
    assert note in reading.notes[0].en
