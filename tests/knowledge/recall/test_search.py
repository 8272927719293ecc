from contextlib import closing

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from knowledge.recall import matching
from knowledge.recall.access import RecallAudience
from knowledge.recall.recall import Recall
from knowledge.recall.sources import pages

OWNER = RecallAudience.OWNER


def test_the_command_line_finds_every_kind_with_its_agent_date_and_source(house, note):
    house.say("/remember quote each camera in dollars")
    note("Lunch was late", "Acme wants the camera quote by Friday")
    house.write("ops", "MEMORY.md", house.read("ops", "MEMORY.md") + "\n## Suppliers\n- Lenses come with the camera\n")
    learning = "## [LRN-20260402-001] insight\n**Logged**: 2026-04-02\n### Summary\nThe camera overheats in its case\n"
    house.write("algo", ".learnings/LEARNINGS.md", learning)
    (house.home.path / "briefings").mkdir()
    (house.home.path / "briefings/2026-03-01.md").write_text("# Sunday\n\n## ross\n- ✓ Camera mounted\n")

    hits = {hit.pop("kind"): hit for hit in house.run_json("recall", "cameras")}

    assert hits["note"] == {
        "text": "Acme wants the camera quote by Friday",
        "agent": "pm",
        "date": "2026-04-06",
        "source": "memory/2026-04-06.md:2",
    }
    assert (hits["rule"]["source"], hits["rule"]["date"]) == ("R1", "2026-04-07")
    assert (hits["learning"]["agent"], hits["learning"]["date"]) == ("algo", "2026-04-02")
    assert "briefing" not in hits
    assert [(hit["kind"], hit["date"]) for hit in house.run_json("recall", "mounted")] == [("briefing", "2026-03-01")]
    assert hits["memory"]["text"] == "Suppliers · Lenses come with the camera"
    line = int(hits["memory"]["source"].removeprefix("MEMORY.md:"))
    assert "Lenses" in house.read("ops", "MEMORY.md").split("\n")[line - 1]
    assert "pm · 2026-04-06 · memory/2026-04-06.md:2" in house.run("recall", "Acme", "quote").stdout


@pytest.mark.parametrize(
    "query", ["客户", "税", "客戶", "稅", "emoji", "发emoji", "ＥＭＯＪＩ", "目的", "报价含税吗？"]
)
def test_short_chinese_words_either_script_and_mixed_scripts_are_found(note, found, query):
    note("不许发emoji给客户，目的是让報價含税", "每晚备份数据库")
    assert found(query) == ["不许发emoji给客户，目的是让報價含税"]


def test_any_text_is_a_query(house, note):
    note("Acme wants a quote")
    house.settle()

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters()))
    @example('" OR NEAR(a b) terms:* ^ -x NOT')
    @example("\x00\ud800 \uff9e")
    @example("客户 word " * 100_000)
    def check(text):
        assert house.app.recall.search(f"Acme quote {text}", OWNER)[0].text == "Acme wants a quote"
        house.app.recall.search(text, OWNER)
        house.app.recall.for_turn("algo", text, OWNER)

    check()


def test_a_weak_match_is_left_out_and_a_repeated_line_comes_once_with_its_latest_date(house, note):
    note("Send the camera quote", file="memory/2026-04-01.md")
    note("Send the camera quote", file="memory/2026-04-02.md")
    note("Cleaned the camera", file="memory/2026-04-03.md")
    hits = house.run_json("recall", "what about the camera quote?")
    assert [hit["date"] for hit in hits] == ["2026-04-02"]


def test_an_old_item_with_all_the_words_is_found_when_each_word_is_common(note, found, monkeypatch):
    monkeypatch.setattr(matching, "_MAX_SCORED_ITEMS", 10)
    note("Camera quote accepted", file="memory/2020-01-01.md")
    note(*(f"{word} number {n}" for word in ("Camera", "Quote") for n in range(30)))
    assert found("camera quote")[0] == "Camera quote accepted"


def test_noise_and_our_blocks_are_left_out_but_details_and_distilled_notes_stay(house, found):
    house.write(
        "pm",
        "memory/2026-04-06.md",
        """<!-- sayonce:journal:start -->
- zebra journal
<!-- sayonce:journal:end -->
<!-- sayonce:distilled:start -->
- zebra distilled
<!-- sayonce:distilled:end -->
## Pricing
- Agreed the terms
  - zebra detail, with api_key=sk-example000000000000000000000000000000
## 09:40 Heartbeat
- Checked the zebra inbox, nothing new
- The zebra sync failed

user: zebra between us
assistant: zebra indeed
""",
    )
    assert sorted(found("zebra")) == [
        "Pricing · Agreed the terms · zebra detail, with api_key=[redacted]",
        "The zebra sync failed",
        "zebra distilled",
    ]
    assert b"example0000" not in (house.home.path / "recall.db").read_bytes()


@pytest.mark.parametrize("lost", ["nothing", "sayonce:start", "sayonce:end"])
def test_a_forgotten_rule_is_gone_while_files_and_briefings_still_hold_it(house, found, lost):
    house.say("/remember no zebra jokes")
    (house.home.path / "briefings").mkdir()
    (house.home.path / "briefings/2026-04-07.md").write_text("# Day\n\n## Corrections\n- R1 no zebra jokes (new)\n")
    kept = [line for line in house.read("pm", "MEMORY.md").split("\n") if lost not in line]
    house.write("pm", "MEMORY.md", "\n".join(kept))
    assert found("zebra") == ["no zebra jokes"]
    house.app.bus.accept(house.message("/forget R1"))
    assert "zebra" in house.read("pm", "MEMORY.md")
    assert found("zebra") == []
    assert "What pm knows." in found("pm knows")


def test_the_end_of_a_long_paragraph_is_found(note, found):
    note("The meeting went on and on. " * 30 + "The zebra was approved.")
    (text,) = found("zebra")
    assert text.endswith("The zebra was approved.") and len(text) <= 400


def test_a_folder_of_pages_is_one_more_source(house):
    (house.root / "wiki/clients").mkdir(parents=True)
    (house.root / "wiki/clients/acme.md").write_text("# Acme\n\nPays within 60 days.\n")
    with closing(Recall(house.app.context, [pages(house.root / "wiki")])) as recall:
        recall.catch_up()
        (hit,) = recall.search("acme", OWNER)
    assert (hit.kind, hit.source, hit.text) == ("wiki", "clients/acme.md:3", "Acme · Pays within 60 days.")


def test_recall_is_asked_in_either_language_but_a_sentence_is_no_command(house, note):
    note("客户要求报价含税")
    house.app.recall.catch_up()
    for said in ("/recall 报价", "回忆 报价", "回憶：报价", "recall: 报价"):
        assert house.say(said) == "• 客户要求报价含税\n  pm · 2026-04-06 · memory/2026-04-06.md:1"
    assert "含税" not in house.say("回忆报价的事真头疼")
    assert house.say("recall: 0.93", group=True) is None
    assert "Say what to look for" in house.say("/recall")
    assert "Nothing found" in house.say("/recall zebra")


def test_dated_notes_are_found_in_any_subfolder_but_openclaws_own(note, found):
    for folder in ("daily/2026-04", "day", "archive/2026-04", "dreaming/rem", ".dreams"):
        note(f"zebra in {folder}", file=f"memory/{folder}/2026-04-06.md")
    note("zebra undated", file="memory/vault/export.md")
    assert sorted(found("zebra")) == ["zebra in archive/2026-04", "zebra in daily/2026-04", "zebra in day"]


def test_a_fact_comes_once_whoever_copied_it_but_another_figure_is_another_fact(note, found):
    note("Acme pays 1,200 for each camera", "Acme pays 1,300 for each camera")
    note("Acme pays 1,200 for each camera.", agent="ops")
    note("2026-04-06: Acme pays 1,200 for each camera (memory/2026-04-06.md, M1)", file="MEMORY.md")
    assert sorted("1,200" in text for text in found("what does Acme pay?")) == [False, True]


def test_the_lines_of_one_section_come_together_and_only_those_that_match(house, found):
    sections = "## Acme rollout\n- Owner: Ann\n- Late by a week\n## Globex rollout\n- Owner: Ann\n- Lunch\n"
    house.write("pm", "memory/2026-04-06.md", sections)
    assert found("Acme") == ["Acme rollout · Owner: Ann | Late by a week"]
    assert sorted(found("Ann")) == ["Acme rollout · Owner: Ann", "Globex rollout · Owner: Ann"]


def test_one_stray_word_of_a_question_finds_nothing(note, found):
    note(*(f"Weekly sync number {number}" for number in range(30)))
    assert found("when is the weekly pottery class in Lisbon?") == []


def test_a_line_that_heads_a_hit_is_not_a_hit_again(house, found):
    house.write("pm", "memory/2026-04-06.md", "- Gmail timed out 3 times\n  - It now waits for 15 seconds\n")
    assert found("Gmail") == ["Gmail timed out 3 times · It now waits for 15 seconds"]
