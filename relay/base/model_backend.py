"""What a `Model` needs from whatever answers for it, and from whatever keeps its counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


class ModelUnavailable(Exception):
    """The model could not be asked, so the work can wait and be tried again. Its text is safe to log."""


class OverDailyCap(ModelUnavailable):
    """Today's calls are used up."""


class NoUsableAnswer(Exception):
    """The model was asked, and was late or did not answer with the JSON asked for. Its text is safe to log."""


def timeout_error(seconds: float, advice: str = "raise model.timeout if it needs longer") -> NoUsableAnswer:
    return NoUsableAnswer(f"none within {seconds:.3g} s; {advice}")


@dataclass(frozen=True)
class Prompt:
    """One request, with its credentials already masked."""

    instructions: str
    data: str
    schema: Mapping[str, Any]
    """Of the answer. The instructions hold it too."""


@dataclass(frozen=True)
class Completion:
    text: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    is_cut: bool = False
    """The model ran out of tokens."""


class Backend(Protocol):
    """One model that can be asked."""

    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """Tells its cached answers from another model's."""

    def complete(self, prompt: Prompt, seconds: float) -> Completion:
        """Blocks. Raises ModelUnavailable or NoUsableAnswer."""


class Lender(Protocol):
    """Agents whose own models we borrow."""

    def backend_for(self, agent_ids: Sequence[str]) -> Backend | None:
        """The model that all of them use, or with no ids the default agent's. Quick, and safe in a transaction."""


class Meter(Protocol):
    """The count of each day's calls, and the cache of answers."""

    def reserve(self) -> str:
        """Counts a call that is about to be made, and returns its day. Raises ModelUnavailable if none may be."""

    def release(self, day: str) -> None:
        """Takes back a call that reached no model."""

    def add_tokens(self, day: str, sent: int, received: int, *, estimated: bool) -> None: ...

    def cached(self, digest: str) -> str | None: ...

    def keep(self, digest: str, answer: str) -> None: ...
