from datetime import date

import pytest

from knowledge.notes.files import NoteFolder
from knowledge.notes.model import DayStatus
from knowledge.notes.reader import read_day


@pytest.fixture
def read(tmp_path):
    def read(note):
        (tmp_path / "memory").mkdir(exist_ok=True)
        (tmp_path / "memory/2026-04-07.md").write_text(note, encoding="utf-8")
        return read_day(NoteFolder(tmp_path), date(2026, 4, 7))

    return read


@pytest.fixture
def told(read):
    def told(note):
        items = sorted(read(note).items, key=lambda item: int(item.source.split(":")[1]))
        return [f"{item.kind} {item.text}" for item in items]

    return told


HEADINGS = {
    "done": "已完成|✅ 完成的工作|關鍵成果|二、产出|進展|Completed|Actions taken|What happened|Issues resolved",
    "decision": "關鍵決策|决定|Key decisions made today",
    "todo": "未完成|待完成|待辦事項|明日計畫|後續|昨日遗留|Next steps|TODO|Action items|Not done|Tomorrow",
    "problem": "問題|待解决|阻塞|風險|Blockers|Known issues|Bugs|Needs your decision|What didn't work",
    "lesson": "經驗教訓|反思|Lessons learned|💡 Insights (21:00)",
}


@pytest.mark.parametrize("layout", ["## {}\n", "**{}**\n", "{}:\n", "- **{}:**\n  "])
@pytest.mark.parametrize("kind", HEADINGS)
def test_a_heading_in_any_layout_gives_its_kind(told, kind, layout):
    for heading in HEADINGS[kind].split("|"):
        assert told(layout.format(heading) + "- The label printer\n") == [f"{kind} The label printer"], heading


SHAPES = {
    "priority levels inherit": ("## 待办\n### 高优先级\n- 换镜头\n### P2\n- 补光", ["todo 换镜头", "todo 补光"]),
    "a subtopic inherits and is named": ("## Done\n### 1. Shop\n- Prices in euros", ["done Shop: Prices in euros"]),
    "a bold heading right under a bullet": (
        "**Done**\n- Price list\n**Next**\n- Catalogue",
        ["done Price list", "todo Catalogue"],
    ),
    "labels inside a topic": (
        "## 14:00-14:30 报价单\n- **时间**：14:00\n- **结论**：按相机数量报价，不按产线\n- **下一步：**发给甲厂",
        ["note 报价单：按相机数量报价，不按产线", "todo 报价单：发给甲厂"],
    ),
    "a verdict finishes its topic": (
        "## Label printer\n- Task: print from the laptop\n- Status: ✅ done",
        ["done Label printer: print from the laptop"],
    ),
    "only the leading notes of a long list": (
        "## Trade news\n- Lens prices\n- Port strike\n- New tariff\n- Chip supply\n- Fair dates",
        ["note Trade news: Lens prices", "note Trade news: Port strike", "note Trade news: New tariff"],
    ),
    "details fold into a bare label": ("- **Quotes:**\n  - one camera\n  - two", ["note Quotes: one camera; two"]),
    "a box under a bullet stands alone": (
        "- Met the supplier about the spring order\n  - room 4\n  - [ ] Sign",
        ["note Met the supplier about the spring order", "todo Met the supplier about the spring order: Sign"],
    ),
    "lines that open with times": (
        "09:10 Sent the quote\n[23:50] Drafted the reply\n00:20 - Merged the patch",
        ["done Sent the quote", "done Drafted the reply", "done Merged the patch"],
    ),
    "a to-do keeps its time": ("## Tomorrow\n- 15:00 Call the bank", ["todo 15:00 Call the bank"]),
    "a to-do marked off": ("## Todo\n- ✅ Invoice\n- Receipt (done)", ["done Invoice", "done Receipt (done)"]),
    "a to-do ticked later": ("- [ ] Send the invoice\n\n## Evening\n- [x] Send the invoice", ["done Send the invoice"]),
    "wrapped prose": (
        "The supplier wants a deposit\nbefore Friday.",
        ["note The supplier wants a deposit before Friday."],
    ),
    "links and code": ("- Read [the **spec**](https://example.com/a) of `a**b**`", ["note Read the spec of a**b**"]),
    "struck text": ("## Todo\n- ~~Order tape~~\n- Order glue", ["todo Order glue"]),
    "figures keep their column": ("| # | Line | Yield |\n|-|-|-|\n| 1 | East | 97% |", ["note East: Yield 97%"]),
    "a decision as a heading": (
        "## Decision: quote in dollars\nThe euro moves.",
        ["decision quote in dollars: The euro moves"],
    ),
    "a framework is no to-do": ("## Next.js site\n- Dark theme", ["note Next.js site: Dark theme"]),
    "work on yesterday's data": ("## 昨日销售数据\n- 环比上涨", ["note 昨日销售数据：环比上涨"]),
    "a section of credentials": ("## Shop credentials\n- admin / hunter\n## Done\n- Prices", ["done Prices"]),
    "another language": ("## Einkauf\n- Angebot geprüft", ["note Einkauf: Angebot geprüft"]),
    "a periodic log": (
        "".join(f"- 0{hour}:00 Queue holds {hour} jobs\n" for hour in range(6)),
        ["note Queue holds 5 jobs"],
    ),
    "a dated memory list": (
        "- [P1][2026-02-10] Sent the old quote\n- [P0][2026-04-07] Sent the quote\n- [2026-03-01] Todo: sign it",
        ["done Sent the quote", "todo 2026-03-01 sign it"],
    ),
    "words that only sound finished": (
        "- Every published post is watched\n- 报道称这是决定性的一年\n\nStatus: ✅ done",
        ["note Every published post is watched", "note 报道称这是决定性的一年"],
    ),
    "a failed attempt and a quotation": (
        '## Done\n- Second upload ❌ same as before\n- "It failed again"',
        ["note Second upload ❌ same as before", 'note "It failed again"'],
    ),
    "trouble appended under good news": (
        "## 扫码枪驱动安装成功 ✅\n### 风扇问题\n- 噪音很大",
        ["note 扫码枪驱动安装成功 · 风扇问题：噪音很大"],
    ),
    "pasted terminal output": ("##\xa0Done\n-\xa0\x1b[32mPrices\x1b[0m\0", ["done Prices"]),
    "text after a dreaming block": (
        "## REM Sleep\n<!-- openclaw:dreaming:rem:start -->\n- Old\n<!-- openclaw:dreaming:rem:end -->\n- Sent it",
        ["done Sent it"],
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_note_is_told_as_its_writer_meant(told, shape):
    note, expected = SHAPES[shape]
    assert told(note) == expected


@pytest.mark.parametrize(
    "note",
    [
        "- The backup failed: disk full",
        "- The backup failed, and an alert was sent",
        "- 備份失敗，磁碟已滿",
        "- Fixed the path, but the upload is still failing",
        "## Next\n- Launch is blocked on the owner's signature",
        "## 待办\n- 需要你确认报价",
        "## 09:00 Heartbeat\n- Mail fine\n- Calendar sync failed",
        "## Login bug\n- Seen on phones\n- Cause unknown",
        "## 问题\n- 接口无法正常访问",
        "- 导出乱码待彻底解决",
        "## 阻塞\n- 暂无测试账号",
        "## Issues\n- Scanner jams\n- Printer jam fixed",
        "## Importer\n- Problem: drops rows\n- Fix: batch them\n- Status: still failing",
        "| Job | State |\n|-|-|\n| Digest | ❌ failed |\n| Backup | ✅ sent |",
        "## Blockers\n- Deploying the shop needs a card\n## Done\n- Script for deploying the shop, card form",
        "## Morning\n- Blocker: the shop certificate expired\n## Evening\n- Blocker: shop certificate expired, again",
    ],
)
def test_an_open_problem_is_raised_once_and_first(read, note):
    kinds = [item.kind for item in read(note).items]
    assert kinds[0] == "problem"
    assert kinds.count("problem") == 1


@pytest.mark.parametrize(
    "note",
    [
        "## Blockers\nNone so far.",
        "## Action required\n- No blockers today, all is on track",
        "## 問題\n- 暫無",
        "## Issues\n- Scanner jams → fixed with a new roller",
        "## Issues\n- Scanner jams\n  - Fix: a new roller",
        "## Scanner\n### Problem\nIt jams\n### Solution\nA new roller",
        "## 登录问题\n- 原因：证书过期\n- 已修复",
        "## 問題與解決\n1. 匯出失敗 → 路徑寫錯",
        "## Issues\n| Issue | Fix |\n|-|-|\n| Jams | New roller |",
        "- The upload failed, and the retry succeeded",
        "- Fixed the job that failed",
        "- 系统问题：配额用完，解决方案：换一个账号",
        "## 海报定稿\n**问题**：\n- 字太小\n### 改进过程\n- 放大标题",
        "### Duplicate mail incident\n- One mail went out twice",
        "- 40 passed, 0 failed",
        "- 如果发送失败就重试",
        "## Lessons\n- Login issues: clear the cookie",
        "## Error handling\n- Three retries",
        "## Morning\n- The nightly digest failed\n## Evening\n- Fixed the nightly digest",
    ],
)
def test_a_solved_or_absent_problem_raises_nothing(read, note):
    assert "problem" not in [item.kind for item in read(note).items]


@pytest.mark.parametrize(
    ("note", "standing"),
    [
        ("", DayStatus.no_notes),
        ("# 2026-04-07\n## Done\n-\n## Next\n- [ ]\n- [task]\n**Mood:**\n_Generated at 23:00_", DayStatus.no_notes),
        ("## Yesterday\n### Done\n- Sent the quote", DayStatus.no_notes),
        ("## 10:00 心跳檢查\n- ✅ 網關\n- 磁碟 40%", DayStatus.no_work),
        ("- 10:00 Checked mail, nothing new\n" * 24, DayStatus.no_work),
        ("# Daily log\nNo work today.", DayStatus.no_work),
        ("User: a secret\nAssistant: noted\n## Done\n- Kept it", DayStatus.conversation_only),
        ("- [10:01] User: a secret\n- [10:02] Assistant: noted\n- [10:03] User: thanks", DayStatus.conversation_only),
        ("### User\na secret\n### Assistant\nnoted\n### User\nthanks", DayStatus.conversation_only),
        ("## Conversation Summary\n\nuser: a secret", DayStatus.conversation_only),
    ],
)
def test_a_day_without_items_says_why(read, note, standing):
    day = read(note)
    assert (day.standing, day.items) == (standing, ())


def test_work_written_above_a_transcript_is_kept(read):
    day = read("- Sent the quote\n\n# Session: 2026-04-07 03:12:44 UTC\nuser: a secret\n## Done\n- Kept it")
    assert ([item.text for item in day.items], day.conversations) == (["Sent the quote"], 1)


def test_a_note_titled_session_is_not_taken_for_a_transcript(read):
    assert read("# Session: 2026-04-07, pricing\n## Done\n- Price list").standing is DayStatus.worked


def test_numbered_work_is_not_taken_for_a_repeat(read):
    assert len(read("## Done\n" + "".join(f"- Invoice {number}\n" for number in range(30))).items) == 30


def test_every_topic_leads_before_any_goes_on(read):
    items = read("## Shop\n- Added prices\n- Added photos\n## Blog\n- Added tags").items
    assert [item.text for item in items] == ["Shop: Added prices", "Blog: Added tags", "Shop: Added photos"]


def test_long_prose_ends_with_a_whole_sentence(read):
    (item,) = read("The lens on line two is scratched. " * 20).items
    assert item.text == ("The lens on line two is scratched. " * 5).strip()


@pytest.mark.parametrize(
    "note",
    [
        "word " * 37 + "sk-" + "Zq9" * 12,
        "- 密码：ZqZqZq",
        "- node_secret 已刷新：`" + "Zq9" * 12 + "`",
        "- **Password:**\n  - `Zq9Zq9Zq9`",
        "| Site | Password |\n|-|-|\n| Shop | Zq9Zq9Zq9 |",
        "## Bot 123456789:12" + "Zq9" * 11 + "\n- Greets people",
        "Deploy key\n-----BEGIN PRIVATE KEY-----\nZq9Zq9\n\nZq9Zq9\n-----END PRIVATE KEY-----",
    ],
)
def test_no_part_of_a_credential_survives_cutting_or_joining(told, note):
    (line,) = told(note)
    assert "Zq" not in line


@pytest.mark.parametrize("title", ["2026-04-07 记忆文件", "Memory file 2026-04-07"])
def test_a_title_that_calls_the_note_a_file_is_no_list_of_files(told, title):
    assert told(f"# {title}\n## Done\n- Sent Acme the quote\n") == ["done Sent Acme the quote"]
