import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.grounding.claims import flaw_in_claim
from knowledge.grounding.quantities import take_quantities

ANSWERS = tomllib.loads(Path(__file__).with_name("answers.toml").read_text(encoding="utf-8"))


def flaw(cites, sentence):
    agents, lines = zip(*(ANSWERS["lines"][name] for name in cites.split()), strict=True)
    return flaw_in_claim(sentence, lines, agents)


@pytest.mark.parametrize(("cites", "sentence"), ANSWERS["faithful"])
def test_a_faithful_sentence_passes(cites, sentence):
    assert flaw(cites, sentence) is None


@pytest.mark.parametrize(("cites", "sentence"), ANSWERS["invented"])
def test_a_sentence_with_a_number_or_name_of_its_own_fails(cites, sentence):
    assert flaw(cites, sentence)


@pytest.mark.parametrize(
    ("line", "faithful", "invented"),
    [
        ("RC1 安装包已发布，召回率 91% → 95%", "Shipped RC1; recall is 95%.", "Shipped RC2; recall is 95%."),
        ("飞书机器人已迁移", "Moved the Feishu bot.", "Moved the Slack bot."),
        ("Sent Acme the quote for twelve cameras", "已向 Acme 发出 12 台的报价", "已向 Globex 发出 12 台的报价"),
        ("Uploads failed for 5+ days on macOS", "Mac 上传失败 5 天，近一周", "Mac 上传失败 5 周"),
        ("Acme signed for 12 cameras", "Acme agreed to 12 cameras.", "Globex agreed to 12 cameras."),
        ("給李總發了三份報價", "给李总发了 3 份报价", "给王总发了 3 份报价"),
    ],
)
def test_a_translation_passes_with_its_lines_names_and_numbers(line, faithful, invented):
    assert flaw_in_claim(faithful, [line]) is None
    assert flaw_in_claim(invented, [line])


def test_the_day_may_be_named_but_lends_no_figure():
    assert flaw_in_claim("Closed the tickets on April 15.", ["Closed the tickets"], ["2026-04-15"]) is None
    assert flaw_in_claim("Closed 15 tickets.", ["Closed the tickets"], ["2026-04-15"])


@pytest.mark.parametrize(
    ("meaning", "spellings"),
    [
        ("25000", ["25,000", "25k", "twenty-five thousand", "2.5万", "两万五", "二万五千"]),
        ("105", ["one hundred five", "一百零五"]),
        ("3 d", ["three days", "3-day", "3d", "三天"]),
        ("80 %", ["80%", "eighty percent", "百分之八十"]),
        ("date 4-7", ["apr 7", "7th april", "4月7日", "四月七号"]),
        ("time 15:30", ["15:30", "3:30 pm", "下午三点半"]),
    ],
)
def test_a_quantity_is_the_same_however_it_is_spelt(meaning, spellings):
    assert [take_quantities(one)[0] for one in spellings] == [{meaning}] * len(spellings)


@given(st.text("0123456789.,:-/$% 一两十百万亿点月日周成kmsxp", max_size=60))
def test_an_invented_number_fails_whatever_figures_the_line_holds(figures):
    assert flaw_in_claim("Sold 777 kg.", [f"Sold {figures}"])
