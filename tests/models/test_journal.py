"""A tiny real model: good for the schema and for wrong entries, and no measure of quality."""

import re

from relay.agents.openclaw.conversations import Utterance
from relay.base.model import Model
from upkeep.journal.batches import ShownMessage
from upkeep.journal.extraction import extract


def test_a_real_servers_entries_parse_and_are_either_grounded_or_dropped(llama):
    turns = [
        Utterance("a", True, "Quote Acme per camera."),
        Utterance("b", False, "I sent Acme a quote for 12 cameras."),
    ]
    extracted = extract(Model((llama,), timeout=900), [ShownMessage("main", turn) for turn in turns], (), ())
    assert extracted is not None
    assert extracted.entries or extracted.dropped
    assert set(re.findall(r"\d+", " ".join(text for _, (_, text) in extracted.entries))) <= {"12"}
