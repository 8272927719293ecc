"""What this package adds to the bus."""

from functools import partial

from briefing.ask.intake import ask, recognise_answer
from briefing.ask.worker import Worker
from relay.base import Text
from relay.bus.feature import Feature
from relay.commands.command import Command
from relay.context import Context

_ASK = Command(
    "ask",
    ("问", "問", "转告", "轉告"),
    Text("AGENT TEXT", "Agent 内容"),
    Text("Pass words to an agent, and hear its answer", "转告一个 Agent，并带回它的回答"),
    ask,
    bare=r"q ?[0-9]{1,9}",
    opens_with_agent=True,
)


def ask_feature(context: Context) -> Feature:
    return Feature(commands=[_ASK], recognisers=[partial(recognise_answer, context)], model_tasks=[Worker(context).run])
