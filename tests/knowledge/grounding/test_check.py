import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.grounding.check import SourceLine, flaw_in_sentence, flaw_in_tightening
from knowledge.grounding.quantities import take_quantities

ANSWERS = tomllib.loads(Path(__file__).with_name("answers.toml").read_text(encoding="utf-8"))
LINES = {name: SourceLine(*fields) for name, fields in ANSWERS["lines"].items()}
TEAM = {line.agent for line in LINES.values()}


def flaw(cites, sentence):
    return flaw_in_sentence(sentence, [LINES[name] for name in cites.split()], TEAM)


@pytest.mark.parametrize(("cites", "sentence"), ANSWERS["faithful"]["leads"])
def test_a_faithful_sentence_passes(cites, sentence):
    assert flaw(cites, sentence) is None


@pytest.mark.parametrize(("cites", "sentence"), ANSWERS["unfaithful"]["leads"])
def test_an_unfaithful_sentence_fails(cites, sentence):
    assert flaw(cites, sentence)


@pytest.mark.parametrize(("name", "shorter"), ANSWERS["faithful"]["tightenings"])
def test_a_faithful_tightening_passes(name, shorter):
    assert flaw_in_tightening(shorter, LINES[name]) is None


@pytest.mark.parametrize(("name", "shorter"), ANSWERS["unfaithful"]["tightenings"])
def test_an_unfaithful_tightening_fails(name, shorter):
    assert flaw_in_tightening(shorter, LINES[name])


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
    assert flaw_in_sentence("Sold 777 kg.", [SourceLine("pm", "done", f"Sold {figures}")], TEAM)
