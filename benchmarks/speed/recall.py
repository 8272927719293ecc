"""A search of 1,000 items, taking turns with mem0."""

from statistics import median

from benchmarks.peers import instant_embeddings
from benchmarks.recall import QUERIES, furnish, sentences, turns_with_mem0
from benchmarks.speed.stage import Row
from benchmarks.team import household


async def recall(options):
    if not options.mem0:
        return
    notes = sentences(1_000, range(8, 17))
    with instant_embeddings() as url, household() as house:
        furnish(house, notes)
        house.app.recall.catch_up()
        times = turns_with_mem0(options.mem0, url, notes, {"sayonce": house}, options.sized(QUERIES))
    ours, theirs = median(times["sayonce"]), median(times["mem0"])
    detail = f"{ours * 1e3:.1f} ms, mem0 {theirs * 1e3:.1f} ms"
    yield Row("Recall over 1,000 items, against mem0", ours / theirs, 0.15, "×", detail)
