from itertools import combinations
from pathlib import Path

import pytest

from benchmarks.classifier import labelled
from relay.nlp.similarity import SIMILAR, similarity, terms


def similar(a, b):
    return similarity(terms(a), terms(b)) >= SIMILAR


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("No hashtags", "Stop putting hashtags in posts"),
        ("Never deploy on a Friday", "Deploying on Fridays is fine"),
        ("Quote prices in dollars", "From now on quote in euros"),
        ("Keep summaries under 5 lines", "Keep the summary under 10 lines"),
        ("Use pnpm, not npm", "Use npm, never pnpm"),
        ("Keep answers concise", "Give detailed replies"),
        ("以后周报别用表格", "週報一律用表格"),
        ("图片都要加水印", "图片不要加水印"),
        ("标题不超过20个字", "标题不超过30个字"),
        ("报价一律用人民币", "Always quote in USD"),
    ],
)
def test_a_paraphrase_or_an_opposite_is_similar(a, b):
    assert similar(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("From now on never use semicolons", "From now on never use tables"),
        ("Keep replies short", "Reply in English"),
        ("Ask before deleting files", "Ask before sending emails"),
        ("No emoji in client emails", "No emoji in commit messages"),
        ("以后一律不要用感叹号", "以后一律不要用成语"),
        ("报价用美元", "报价要含税"),
        ("Don't do that again", "Don't do that again"),
    ],
)
def test_rules_on_other_subjects_are_not(a, b):
    assert not similar(a, b)


def test_terms_ignore_case_width_script_and_the_words_of_an_order():
    assert terms("ＡＬＷＡＹＳ number the Slides!") == terms("don't number slides")
    assert terms("以後請不要加浮水印") == {"浮水", "水印"}


def test_few_pairs_of_assorted_rules_are_similar():
    rules = [terms(text) for is_rule, text in labelled(Path(__file__).with_name("tuning.tsv")) if is_rule]
    scores = [similarity(a, b) for a, b in combinations(rules, 2)]
    assert sum(score >= SIMILAR for score in scores) / len(scores) < 0.001
