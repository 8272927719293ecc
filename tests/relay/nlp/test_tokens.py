import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.nlp.tokens import stem, tokenize


def test_chinese_is_cut_into_pairs_unless_the_caller_splits_it():
    assert tokenize("发给user_id报价单 v2") == ["发给", "user", "id", "报价", "价单", "v2"]
    assert tokenize("发给user_id", split=list, separators="") == ["发", "给", "user_id"]


@pytest.mark.parametrize(
    "forms",
    [
        "send sends sending sent",
        "sentence sentenced sentencing",
        "warehouse warehouses warehoused warehousing",
        "unarchive unarchived unarchiving",
        "house housing housings",
        "staff staffed",
        "nda ndas",
        "café cafes",
        "queue queued",
    ],
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(tokenize(forms, stemmed=True))) == 1


@pytest.mark.parametrize(("one", "other"), [("approval", "approved"), ("important", "import"), ("100", "10")])
def test_other_words_do_not(one, other):
    assert stem(one) != stem(other)


def test_stems_are_those_in_the_stored_indexes():
    """If this fails, the indexes need rebuilding: see the module's docstring."""
    stems = tokenize("acquisitions quarterly added evenings organization statuses", stemmed=True)
    assert stems == ["acquisit", "quarter", "add", "evening", "organiz", "statu"]


def test_threads_do_not_mix_their_words():
    words = [f"{'relat' * (number % 5)}ional{number}izations" for number in range(5000)]
    with ThreadPoolExecutor(8) as pool:
        batches = list(pool.map(lambda _: list(map(stem.__wrapped__, words)), range(4)))
    assert batches == [list(map(stem.__wrapped__, words))] * 4


@pytest.mark.slow
def test_starting_loads_neither_the_stemmer_nor_opencc():
    script = "import sys, sayonce.wiring.app; print({'opencc', 'snowballstemmer'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
