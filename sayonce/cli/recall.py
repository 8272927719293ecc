"""`sayonce recall`."""

from knowledge.recall.access import RecallAudience
from knowledge.recall.feature import format_hits
from sayonce.terminal.terminal import Terminal


def print_recall(terminal: Terminal, query: str, *, as_json: bool) -> None:
    recall = terminal.app.recall
    recall.catch_up()
    hits = recall.search(query, RecallAudience.OWNER)
    if not recall.is_current:  # The search found the index damaged, and rebuilt only as much as a chat would wait for.
        recall.catch_up()
        hits = recall.search(query, RecallAudience.OWNER)
    if recall.trouble:
        terminal.say(recall.trouble.text, err=True)
    if as_json:
        terminal.print_json([hit.as_json() for hit in hits])
    else:
        terminal.say(format_hits(hits))
