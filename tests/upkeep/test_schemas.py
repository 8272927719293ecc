from unittest.mock import Mock

import pytest

from upkeep.distill.facts import lasting_facts
from upkeep.journal.extraction import extract


@pytest.mark.parametrize(
    ("ask", "names"),
    [
        (lambda model: lasting_facts(model, "kelly", []), ["_Facts", "_Fact"]),
        (lambda model: extract(model, []), ["_Draft", "_Entry"]),
    ],
)
def test_the_names_that_a_model_reads_in_a_schema_stay_the_same(ask, names):
    model = Mock(**{"ask.return_value": None})
    ask(model)
    schema = model.ask.call_args.args[2].model_json_schema()
    assert [schema["title"], *schema["$defs"]] == names
