"""Auto-recall: the notes that the plugin adds to an agent's turn."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

from bots.openclaw.run_events import RunEvent
from knowledge.recall.access import RecallAudience, audience_for, withheld_agents
from knowledge.recall.recall import Recall
from relay.context import Context

# By then the plugin has gone on without us.
_SEARCH_TIMEOUT_SECONDS = 0.3


class TurnRequest(RunEvent):
    prompt: str


class AutoRecall:
    """Searches the notes for a turn's prompt, within what its chat may see."""

    def __init__(self, context: Context, recall: Recall) -> None:
        self._context = context
        self._recall = recall
        # Threads of its own, so that a slow search holds up no receipt, and no receipt a turn.
        self._threads = ThreadPoolExecutor(4, "recall")

    async def notes_for(self, turn: TurnRequest) -> dict[str, Any]:
        search = asyncio.get_running_loop().run_in_executor(self._threads, self._search, turn)
        try:
            return await asyncio.wait_for(search, _SEARCH_TIMEOUT_SECONDS)
        except TimeoutError:
            return {"notes": []}

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _search(self, turn: TurnRequest) -> dict[str, Any]:
        options = self._context.options
        with self._context.database.read() as db:
            owners_own = turn.is_owners_own(db, options)
            audience = audience_for(db, options, turn.chat, owners_own=owners_own, is_cron=turn.trigger == "cron")
            withheld = withheld_agents(self._context, db, turn.chat) if audience is RecallAudience.OPEN else ()
        return asdict(self._recall.for_turn(turn.agent_id, turn.prompt, audience, withheld))
