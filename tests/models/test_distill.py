"""Lasting facts from a real server with a tiny model, which is no measure of quality."""

from knowledge.notes.model import ItemKind
from relay.base.model import Model
from upkeep.distill.facts import lasting_facts
from upkeep.distill.notes import NoteLine


def test_the_servers_facts_parse_and_hold_no_word_that_their_lines_lack(llama):
    texts = {"memory/2026-04-06.md:2": "Acme runs 40 cameras in Leeds", "memory/2026-04-06.md:3": "Tidied the wiki"}
    lines = [NoteLine(ItemKind.note, text, source, True, None) for source, text in texts.items()]
    answer = lasting_facts(Model((llama,), timeout=200), "pm", lines)
    assert answer is not None
    facts, _ = answer
    assert facts
    assert all(set(fact.text.lower().rstrip(".").split()) <= set(texts[fact.source].lower().split()) for fact in facts)
