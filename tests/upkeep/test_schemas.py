from unittest.mock import Mock

import pytest

from upkeep.journal.extraction import extract


@pytest.mark.parametrize(
    ("ask", "names"),
    [
        (lambda model: extract(model, [], (), ()), ["_Draft", "_Entry"]),
    ],
)
def test_the_names_that_a_model_reads_in_a_schema_stay_the_same(ask, names):
    model = Mock(**{"ask.return_value": None})
    ask(model)
    schema = model.ask.call_args.args[2].model_json_schema()
    assert [schema["title"], *schema["$defs"]] == names
