"""`sayonce recall`: brings the index up to date, and prints an answer or the hits."""

import time
from functools import partial

from knowledge.recall.access import RecallAudience
from knowledge.recall.progress import Progress
from knowledge.recall.replies import format_answer
from relay.base import Text
from sayonce.terminal.terminal import Terminal

_PROGRESS_SECONDS = 3.0


def print_recall(terminal: Terminal, query: str, *, as_json: bool) -> None:
    recall, warnings = terminal.app.recall, list[Text]()
    _catch_up(terminal)
    search = partial(recall.search, query, RecallAudience.OWNER, warn=warnings.append)
    hits = search()
    if not recall.is_current:  # The index was damaged, and the search rebuilt only what a chat would wait for.
        _catch_up(terminal)
        hits = search()
    if recall.trouble:
        terminal.say(recall.trouble.text, err=True)
    if as_json:
        terminal.say(*warnings[-1:], err=True)
        terminal.print_json([hit.as_json() for hit in hits])
    else:
        terminal.say(format_answer(terminal.context, recall, query, RecallAudience.OWNER))


def _catch_up(terminal: Terminal) -> None:
    due = time.monotonic()

    def show(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due or progress.done == progress.total:
            due = time.monotonic() + _PROGRESS_SECONDS
            terminal.say(progress.text, err=True)

    terminal.app.recall.catch_up(show)
