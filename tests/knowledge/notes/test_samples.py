from datetime import date
from pathlib import Path

from knowledge.notes.files import NoteFolder
from knowledge.notes.model import DayNotes, DayStatus
from knowledge.notes.reader import read_day


def sample(agent):
    return read_day(NoteFolder(Path(__file__).parent / "samples" / agent), date(2026, 4, 7))


def by_line(agent):
    return {int(item.source.split(":")[1]): (item.kind, item.text) for item in sample(agent).items}


def test_a_solved_problem_is_no_alarm_and_a_comment_in_a_fence_is_no_heading():
    assert by_line("algo") == {
        4: ("done", "划痕检测模型第 4 轮训练结束，召回率 0.91 → 0.94"),
        5: ("done", "导出：ONNX 导出脚本改为动态 batch"),
        9: ("todo", "夜班样本还没标"),
        12: ("decision", "先上小模型，大模型只做对照"),
        19: ("lesson", "显存不足已解决：batch 从 32 降到 16"),
    }


def test_a_suffixed_note_gives_its_blocker_first_and_drops_its_heartbeats():
    assert sample("ops").items[0].source == "memory/2026-04-07-policy-scan.md:13"
    assert by_line("ops") == {
        4: (
            "note",
            "Subsidy scan: Went through the new provincial notices. Two apply to us, and the first closes on 30 April.",
        ),
        13: ("problem", "The filing portal rejects our certificate; it needs the owner's login."),
        16: ("done", "Download the application form"),
        17: ("todo", "Draft the project summary"),
    }


def test_table_rows_are_told_but_not_a_recap_or_an_empty_blocker():
    assert by_line("pm") == {9: ("note", "客户跟进 · 甲厂: 周五现场演示"), 10: ("note", "客户跟进 · 乙厂: 等预算审批")}


def test_a_session_dump_is_counted_and_never_quoted():
    assert sample("data") == DayNotes(DayStatus.conversation_only, conversations=1)


def test_dreaming_is_no_notes_and_an_idle_day_is_no_work():
    assert sample("ideas") == DayNotes(DayStatus.no_notes)
    assert sample("patent") == DayNotes(DayStatus.no_work)


def test_a_note_with_a_bom_and_crlf_has_its_key_masked_and_its_asterisks_kept():
    assert by_line("main") == {
        4: ("done", "Rotated the staging key, now api_key=[redacted]"),
        5: ("done", 'Told @everyone and <at user_id="all"></at> about *the* move'),
    }
