"""A model's summary of a page, as it is stored. It refers to facts by their digests."""

from collections.abc import Mapping
from datetime import date

from pydantic import BaseModel

from relay.rules.private import PrivateTexts


class Sentence(BaseModel):
    text: str
    cites: list[str]


class Summary(BaseModel):
    sentences: list[Sentence]
    kept: list[str]
    """The facts that are worth reading below the sentences, with all that those cite."""
    seen: list[str]
    """The facts that the page had."""
    language: str
    day: date
    is_outdated: bool = False

    def checked(self, facts: Mapping[str, str], private: PrivateTexts, language: str) -> "Summary":
        """Without the sentences that cite a line which is gone or private. `facts` are the page's texts, by digest."""
        cited = (one for one in self.sentences if facts.keys() >= set(one.cites))
        sentences = [one for one in cited if not private.are_repeated_in(one.text, *(facts[at] for at in one.cites))]
        is_same = (sentences, set(facts), language) == (self.sentences, set(self.seen), self.language)
        return self.model_copy(update={"sentences": sentences, "is_outdated": self.is_outdated or not is_same})
