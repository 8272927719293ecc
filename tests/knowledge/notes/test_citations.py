"""What is read from a citation of a note."""

import pytest

from knowledge.notes.citations import citations_in, cited_agents, cited_lines, without_citations

LINE = "Bill per camera (pm, memory/2026-04-05.md:3) (memory/2026-04-06.md:2, M12)"


def test_a_wiki_line_cites_an_agent_and_a_distilled_entry_does_not():
    assert citations_in(LINE) == [("pm", "memory/2026-04-05.md:3")]
    assert cited_lines(LINE) == [("pm", "memory/2026-04-05.md", 3), ("", "memory/2026-04-06.md", 2)]
    assert without_citations(LINE).strip() == "Bill per camera"


@pytest.mark.parametrize("rest", ["", "2026-04…", "2026-04-05.md:3", "2026-04-05.md:3)"])
def test_an_agent_is_seen_in_a_citation_that_was_cut_short(rest):
    assert cited_agents(f"Bill per camera (pm, memory/{rest}") == ["pm"]
