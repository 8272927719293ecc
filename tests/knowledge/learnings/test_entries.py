from datetime import date

import pytest

from knowledge.learnings.entries import LearningEntry, parse_entries
from knowledge.learnings.folder import read_log
from knowledge.learnings.rule_text import usable_rule
from relay.base import UserError

DAY = date(2026, 4, 6)
STANDARD = """# Learnings

**Categories**: correction | insight | knowledge_gap

---

## [LRN-20260405-001] best_practice

**Logged**: 2026-04-06T09:00:00+08:00
**Priority**: high
**Status**: pending
**Area**: docs

### Summary
Sent the quote without
a validity date

### Details
- Fix: resent it

### Suggested Action
1. Put a **validity date** on every quote
2. Name the currency

### Metadata
- Source: user_feedback
- Pattern-Key: `Quote.Validity`
- Recurrence-Count: 2

### Resolution
- **Status**: resolved

---
"""
ACTION = "Put a validity date on every quote; Name the currency"
READ = LearningEntry(
    "LEARNINGS.md", 7, "Sent the quote without a validity date", ACTION, DAY, "pending", "quote.validity", 2, True
)
SAMPLE = "## [LRN-20260101-001] correction\n### Summary\nAlways water the plants\n"


def parsed(text):
    return parse_entries(text.encode(), "LEARNINGS.md")


@pytest.mark.parametrize(
    "content",
    [
        STANDARD.encode(),
        STANDARD.encode("utf-8-sig"),
        STANDARD.replace("\n", "  \r\n").encode(),
        STANDARD.replace(" ", "\u00a0").encode(),
        STANDARD.replace("**:", ":**").encode(),
        STANDARD.replace("\n**", "\n- **").encode(),
        STANDARD.replace("\n## ", "\n### ").encode(),
        STANDARD.replace("### Summary", "### 📝 摘要：").replace("**Status**: ", "**狀態**：").encode(),
        STANDARD.encode().replace(b"resent", b"\xff\xfe"),
    ],
    ids=[
        "plain",
        "BOM",
        "CRLF",
        "no-break spaces",
        "colon inside",
        "bullets",
        "one level",
        "Chinese labels",
        "invalid bytes",
    ],
)
def test_a_standard_entry_reads_the_same_however_it_was_typed(content):
    assert parse_entries(content, "LEARNINGS.md") == [READ]


@pytest.mark.parametrize(
    ("text", "action", "credits_user"),
    [
        ("## [LRN-20260406-A1B] correction - Wrong unit\n", "", True),
        ("### LRN-20260406-001: Wrong unit\n**Source**: user_correction | **Rule**: Use metres\n", "Use metres", True),
        (
            "## 2026-04-06: Wrong unit\n**What happened:** x\n**Next time:**\n- Use metres\n\n**Why:** y",
            "Use metres",
            False,
        ),
        ("## 2026-04-06 | Wrong unit\n### Background\nx\n### Fix\nUse metres\n```\n# code\n```\n", "Use metres", False),
        ("## 2026年4月6日\n### [correction] Wrong unit\n**正确做法：**\nUse metres\n", "Use metres", True),
        ("## 2026-04-06 09:30:00\n**类别**: 用户纠正\n**摘要**: Wrong unit\n", "", True),
        ("## Wrong unit\n- Date: 2026/4/6\n- Lesson: Use metres\n", "Use metres", False),
        ("## 2026-04-06\n- Wrong unit\n", "", False),
        ("## Entries\n- [2026-04-06 09:30] [correction] [high] Wrong unit\n", "", True),
        ("## 2026-04-06: Wrong unit\nSource: self-correction\n", "", False),
    ],
)
def test_an_agents_own_format_is_read(text, action, credits_user):
    (entry,) = parsed(f"# Log\n\n{text}")
    assert (entry.summary, entry.logged, entry.action, entry.credits_user) == ("Wrong unit", DAY, action, credits_user)


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{SAMPLE}```\n",
        f"```markdown\n{SAMPLE}```bash\nls\n```\n{SAMPLE}```\n",
        f"<!--\n{SAMPLE}-->\n",
        SAMPLE.replace("20260101-001", "YYYYMMDD-XXX"),
        SAMPLE.replace("Always water the plants", "One-line description of what was learned"),
        SAMPLE.replace("Always water the plants", "[在这里填写]"),
        f"## Example\n#{SAMPLE}",
        "## 分类\n- correction - 用户纠正\n",
        "## Categories\n- `correction`: the user put us right\n## Status\n| a | b |\n",
    ],
    ids=[
        "fenced",
        "nested fences",
        "comment",
        "unfilled id",
        "unfilled summary",
        "brackets",
        "example",
        "Chinese legend",
        "legend",
    ],
)
def test_templates_and_instructions_are_no_entries(text):
    assert [entry.summary for entry in parsed(f"# Log\n{text}\n{STANDARD}")] == [READ.summary]


def test_a_fence_that_is_never_closed_hides_no_later_entry():
    assert len(parsed(f"{SAMPLE}### Details\n```\noutput\n{STANDARD}")) == 2


def test_errors_are_read_from_a_workspace_but_not_through_a_link(house):
    errors = "## [ERR-20260406-001] backup\n### Summary\nDisk full\n### Suggested Fix\nPrune first\n"
    house.write("pm", ".learnings/ERRORS.md", errors)
    house.path("ops", ".learnings").symlink_to(house.path("pm", ".learnings"))
    content = read_log(house.path("pm"), "ERRORS.md").content
    assert parse_entries(content, "ERRORS.md") == [LearningEntry("ERRORS.md", 1, "Disk full", "Prune first", DAY)]
    assert read_log(house.path("ross"), "ERRORS.md").content is None
    with pytest.raises(UserError):
        read_log(house.path("ops"), "ERRORS.md")


@pytest.mark.parametrize(
    ("summary", "action", "rule"),
    [
        ("Sent a quote in euros", "Quote in dollars", "Quote in dollars"),
        ("Never restart the gateway unasked", "Add this rule to AGENTS.md", "Never restart the gateway unasked"),
        ("以后报价一律用美元", "检查旧的报价单，" * 30, "以后报价一律用美元"),
        ("User said: always cite the source", "", "always cite the source"),
        ("Always name the channel", "Set it like this:", "Always name the channel"),
        ("User prefers metric units", "", "User prefers metric units"),
        ("Sent a quote in euros", "", None),
        ("天气插件审核通过并安装", "", None),
        ("发错了群，导致客户投诉", "已更新", None),
        ("Picked the wrong file", "Don't do that again", None),
        ("Used the wrong key", "Always use sk-" + "a1B2c3D4" * 6, None),
        ("\ufffd\ufffd 报价", "\ufffd\ufffd 美元", None),
    ],
)
def test_the_rule_is_taken_rather_than_the_incident(summary, action, rule):
    assert usable_rule(LearningEntry("LEARNINGS.md", 1, summary, action, credits_user=True)) == rule
