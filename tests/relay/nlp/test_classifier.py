import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from benchmarks.classifier import labelled, precision_and_recall
from relay.nlp.clauses import MAX_CLAUSE_CHARS, sentences
from relay.nlp.corrections.classifier import Classification, classify, depends_on_context
from relay.nlp.folding import folded
from relay.nlp.lists import separate_rules
from relay.nlp.similarity import terms

HERE = Path(__file__).parent


@pytest.mark.parametrize(("name", "addressed"), [("tuning.tsv", False), ("addressed.tsv", True)])
def test_the_tuning_sets_stay_recognised(name, addressed):
    precision, recall = precision_and_recall(labelled(HERE / name), addressed=addressed)
    assert precision >= 0.96
    assert recall >= 0.95


@pytest.mark.parametrize("addressed", [True, False])
@pytest.mark.parametrize(
    ("correction", "chat"),
    [
        ("can you stop using emoji?", "can you stop the server?"),
        ("能不能别再用表情了", "能不能用表情？"),
        ("Also, never deploy on Fridays", "Tom, never deploy on Fridays"),
        ("对了，以后报价用美元", "老王，以后报价用美元"),
        ("From now on cite sources", "From now on I'll cite sources"),
        ("以後報價用美元", "他說以後報價用美元"),
        ("Don't send reports as PDF", "Don't send the report yet"),
        ("ＮＥＶＥＲ ＵＳＥ ＥＭＯＪＩ！", 'The note reads "never use emoji"'),
        ("That was too long.\nNext time keep it short", "That was too long.\nSee you next time"),
        ("Saplings get watered before noon", "Saplings were watered before noon"),
        ("when a hive swarms, ring the keeper", "when you get a chance, ring the keeper"),
        ("Blanch the beans. No exceptions", "Blanch the beans"),
        ("alwyas blanch the beans", "beans alwyas boil over"),
        ("From now on, grams", "From now on, I walk"),
        ("蜂箱都要上锁", "养蜂的说蜂箱都要上锁"),
        ("if a buyer says no, ask why", "the buyer says no, ask why"),
        ("以后注意几点：\n1、别用表情\n2、先说结论", "今天的安排：\n1、开会\n2、写周报"),
    ],
)
def test_a_correction_is_told_from_chat_that_resembles_it(correction, chat, addressed):
    assert classify(correction, addressed=addressed) is Classification.CORRECTION
    assert classify(chat, addressed=addressed) is not Classification.CORRECTION


@pytest.mark.parametrize("text", ["be brief", "no emoji", "报价用美元", "remember that our office is in Berlin"])
def test_a_short_rule_or_a_fact_to_keep_is_a_correction_when_said_to_the_bot(text):
    assert classify(text, addressed=True) is Classification.CORRECTION


@pytest.mark.parametrize(
    "text",
    [
        "记住了",
        "记住了，谢谢",
        "remember when it broke",
        "Use this link to join",
        "thanks, as always",
        "send me the file",
    ],
)
def test_thanks_memories_and_errands_are_chat_even_when_said_to_the_bot(text):
    assert classify(text, addressed=True) is Classification.CHAT


def test_importing_compiles_no_pattern():
    script = (
        "import relay.nlp.corrections.classifier, relay.nlp.lists, relay.nlp.similarity; "
        "from relay.base.patterns import compiled; print(compiled.cache_info().currsize)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "0"


@pytest.mark.parametrize("text", ["include a summary at the top", "attach screenshot", "图片加水印"])
def test_a_bare_order_is_unclear_overheard_and_a_correction_when_said_to_the_bot(text):
    assert classify(text, addressed=False) is Classification.UNCLEAR
    assert classify(text, addressed=True) is Classification.CORRECTION


@pytest.mark.parametrize(
    "text",
    [
        "don't do that again",
        "Stop doing this!",
        "never make that mistake again",
        "don't let it happen again",
        "Please don't use that word anymore",
        "以后别这样了",
        "下次注意",
        "下次注意点",
        "以後不要再犯這種錯誤",
        "别再用这个词了",
        "以后都这么写",
    ],
)
def test_a_correction_that_names_nothing_leans_on_context(text):
    assert depends_on_context(text)


@pytest.mark.parametrize(
    "text",
    [
        "no emoji",
        "never say sorry",
        "always report errors",
        "别再用「赋能」这个词了",
        "下次注意错别字",
        "别用「亲」",
        "要含税",
    ],
)
def test_a_correction_with_a_subject_stands_alone(text):
    assert not depends_on_context(text)


FRAGMENTS = [
    *"\"'“「`(1.、- \n,?别不再我§ﷺ①²",
    "please ",
    "if you ",
    "from now on ",
    "以后",
    "每次",
    "http://",
    "1. ",
    "ing",
]
REPEATED = st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=6).map(
    lambda parts: ("".join(parts) * 4000)[:4000]
)


@seed(3)
@settings(max_examples=60, deadline=None, database=None)
@given(st.text(max_size=4000) | REPEATED)
@example("")
def test_any_text_reaches_the_patterns_in_short_clauses_and_gets_an_answer(text):
    clauses = [clause for sentence in sentences(text) for clause in sentence]
    assert all(len(clause) <= MAX_CLAUSE_CHARS for clause in clauses)
    assert sum(map(len, clauses)) <= len(folded(text))
    if classify(text, addressed=False) is Classification.CORRECTION:
        assert classify(text, addressed=True) is Classification.CORRECTION
    assert all(rule in text for rule in separate_rules(text))
    assert "" not in terms(text)
