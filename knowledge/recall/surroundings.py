"""Finds the lines of the notes around a hit, or around those that it cites. The answer is often one line further."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import islice

from knowledge.notes.citations import cited_lines
from knowledge.recall.collections import FolderCollection
from knowledge.recall.matching import IndexScope
from knowledge.recall.view import Hit, View

_MAX_HITS = 4
_PLACES_PER_HIT = 2
_LINES_EACH_WAY = 4
_MAX_LINES = 30


def surroundings(db: sqlite3.Connection, view: View, hits: Sequence[Hit]) -> list[Hit]:
    """For the best of the hits, the lines that the reader and a model may see, and that no hit has already."""
    found = dict[Hit, None]()
    for hit in hits[:_MAX_HITS]:
        for collections, path, line in islice(_places(view, hit), _PLACES_PER_HIT):
            rows = IndexScope(db, collections).between(path, line - _LINES_EACH_WAY, line + _LINES_EACH_WAY)
            lines = [one for one in map(view.hit, rows) if one and not one.withheld_from_models]
            # Lines that pass one by one may repeat a private rule together.
            if not view.repeats_a_private_rule(" ".join(one.text for one in lines)):
                found |= dict.fromkeys(lines)
    return [one for one in found if not any(one.text in hit.text for hit in hits)][:_MAX_LINES]


def _places(view: View, hit: Hit) -> Iterator[tuple[list[int], str, int]]:
    folders = {key: one for key, one in view.collections.items() if isinstance(one, FolderCollection)}
    for agent, path, line in cited_lines(f"{hit.source} {hit.text}"):
        agents = {agent} if agent else set(hit.agents)
        yield [key for key, one in folders.items() if agents.intersection(one.agents)], path, line
