"""Which standing rules and preferences distillation takes from a note with no model."""

import pytest

from tests.upkeep.test_distill import distil, memory, openclaw, unverified  # noqa: F401

pytestmark = pytest.mark.small_team

SAMPLES = "never send samples without a signed order"


def entries(house):
    lines = (line for line in memory(house).split("\n") if line.startswith("- 2026"))
    return [line.partition(": ")[2].rpartition(" (memory/")[0] for line in lines]


@pytest.mark.parametrize(
    "line",
    [
        "Billing rule: invoices go out only after delivery",
        "Going forward, use UPS for the Leeds samples",
        "Dana wants supplier invoices always sent as PDF",
        "Dana strongly prefers short emails to phone calls",
        "以后给客户的报价单一律用 PDF",
        "用戶明確要求：以後週報先寫結論再列數據",
        "排版偏好：周报默认不用表格和表情",
    ],
)
def test_a_line_that_is_marked_as_lasting_is_taken_word_for_word(house, line):
    distil(house, f"## Trade fair\n- {line}\n")
    assert entries(house) == [line]


@pytest.mark.parametrize(
    "note",
    [
        "- Invoices must be checked against the order",
        "- Dana asked to resend the supplier invoices",
        "- Rule 4: never send samples without a signed order",
        "- Rule: never send these without a signed order",
        f"- Rule: {SAMPLES} until the audit ends",
        f"- Rule reinforced: {SAMPLES}",
        f"## Changes to AGENTS.md\n- New rule: {SAMPLES}",
        "- Going forward, supplier invoices must have:\n  - a date",
        "- Should we use UPS for the Leeds samples going forward?",
        "- Tidied the supplier folder to ease audits going forward",
        "- If Dana prefers short emails, cut the appendix",
        "- She prefers short emails to phone calls",
        "- Rule: always log in to the portal with password: hunter2abc9",
        "- 以后改价格只需改一个配置文件",
        "- 用户要求报价单必须加上运费",
        "- 以后报价单一律按上述格式",
        "- Decision: no restart, per the uptime check",
    ],
)
def test_a_task_a_forecast_a_reminder_or_a_fragment_is_not_taken(house, note):
    assert distil(house, f"{note}\n").summary.en == "nothing new"


@pytest.mark.parametrize(
    ("heading", "prefix"),
    [
        ("14:30 UTC — Leeds warehouse (draft) ✅", "Leeds warehouse: "),
        ("Afternoon notes", ""),
        ("Signed sample orders", ""),
    ],
)
def test_a_bare_label_gives_way_to_a_heading_that_adds_the_subject(house, heading, prefix):
    distil(house, f"## {heading}\n- **Standing rule:** {SAMPLES}\n")
    assert entries(house) == [prefix + SAMPLES]


@pytest.mark.parametrize("commands", [[f"/remember {SAMPLES}"], [f"/remember {SAMPLES}", "/forget R1"]])
def test_a_heading_does_not_bring_in_a_present_or_past_rule(house, commands):
    for command in commands:
        house.say(command)
    assert distil(house, f"## Leeds warehouse dispatch desk\n- Rule: {SAMPLES}\n").summary.en == "nothing new"


def test_a_preference_has_its_own_heading(house):
    distil(house, "- Dana prefers short emails to phone calls\n")
    assert "### Preferences (distilled)\n- 2026-04-06: Dana prefers" in memory(house)


def test_an_unverified_rule_is_only_proposed(house):
    unverified(house, f"## Decisions\n- Rule: {SAMPLES}\n")
    assert (distil(house).summary.en, entries(house)) == ("1 proposed", [])


def test_a_days_last_word_on_a_matter_counts_but_one_list_is_taken_whole(house):
    acme, globex = (f"Always send the {name} stock report by courier" for name in ("Acme", "Globex"))
    distil(house, f"## Morning\n- Rule: always fax the stock report to Acme\n## Decisions\n- {acme}\n- {globex}\n")
    assert entries(house) == [acme, globex]


@pytest.mark.parametrize(("word", "is_added"), [("always", False), ("never", True)])
def test_what_memory_says_in_other_words_is_left_out_but_not_its_opposite(house, word, is_added):
    house.write("pm", "MEMORY.md", "# Memory\n- Always copy Dana on supplier invoices from Leeds\n")
    distil(house, f"- Rule: {word} copy Dana on any Leeds supplier invoices\n")
    assert bool(entries(house)) is is_added
