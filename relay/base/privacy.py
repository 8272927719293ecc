"""The one place that decides who may see what."""

import re
from enum import Enum
from typing import Protocol

from relay.base.redaction import masked

# Text is often shortened before its audience is known, so what "…" has cut into is recognised too.
_EMAIL = re.compile(
    r"""(?<![A-Za-z0-9._%+-])[A-Za-z0-9._%+-]{1,64}@
        (?:[A-Za-z0-9.-]{0,80}(?=…) | (?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24})""",
    re.VERBOSE,
)
_ACCOUNT = re.compile(
    r"""(?<![0-9A-Za-z_./-])(?:
          [A-Z]{2}[0-9]{2}(?:\ ?[0-9A-Z]{4}){3,7}(?:\ ?[0-9]{1,3})?                    # IBAN
        | [1-9][0-9]{5}(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])[0-3][0-9]{4}[0-9Xx]         # Chinese identity card
        | [3-6][0-9]{3}(?:[ -][0-9]{4}){3}(?:[ -][0-9]{3})? | 62[0-9]{14}(?:[0-9]{3})?  # bank card
    )(?![0-9A-Za-z])""",
    re.VERBOSE,
)
_PHONE = re.compile(
    r"""(?<![0-9A-Za-z_])(?<![0-9][.,/-])(?:
          \+[1-9][0-9]{0,2}(?:[ .-]{0,2}\(?[0-9]\)?){7,12}             # with a country code
        | (?:86[ -]?)?1[3-9][0-9][ -]?[0-9]{4}[ -]?[0-9]{4}            # Chinese mobile
        | (?:1[ .-])?(?:\([0-9]{3}\)\ ?|[0-9]{3}[ .-])[0-9]{3}[ .-][0-9]{4}  # North American, and China's 400 lines
        | \(?0[1-9](?:[ )-]{0,2}[0-9]){8,10}                           # with a trunk prefix
        | (?:\+[1-9]|1[3-9]|0[1-9]|\([0-9]{2}|[0-9]{2}(?=[0-9][ .-]))(?:[ ().-]{0,2}[0-9]){4,10}(?=…)  # cut short
    )(?![0-9]|[.,:][0-9])""",
    re.VERBOSE,
)


class Visible(Protocol):
    @property
    def private(self) -> bool: ...


class Audience(Enum):
    """Who will read a text, which decides what is hidden or masked in it."""

    OWNER = "owner"
    """An owner's private chat, their terminal, and MEMORY.md."""
    SHARED = "shared"
    """Groups, briefings, and the files that group runs load."""

    @classmethod
    def of_chat(cls, *, private: bool) -> "Audience":
        return cls.OWNER if private else cls.SHARED

    def may_see(self, item: Visible) -> bool:
        return self is Audience.OWNER or not item.private

    def redacted(self, text: str, *, is_rule: bool = False) -> str:
        """Masks credentials for everyone; for a group, also contact details, account numbers and long codes."""
        text = masked(text, bare_codes=self is Audience.SHARED, certain=is_rule)
        if self is Audience.OWNER:
            return text
        return _PHONE.sub("[phone]", _ACCOUNT.sub("[number]", _EMAIL.sub("[email]", text)))
