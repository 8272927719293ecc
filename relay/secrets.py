"""Recognises credentials, so that none is stored as a rule or repeated in a chat or a log."""

import re
from collections.abc import Iterable

MASK = "[redacted]"

_our_own: set[str] = set()

_KNOWN_SHAPES = re.compile(
    r"""
      -----BEGIN[A-Z ]{1,30}PRIVATE\ KEY-----[\s\S]*?(?:-----END[A-Z ]{1,30}-----|\Z)
    | (?<![0-9])[0-9]{6,12}:[\w-]{30,}                                  # Telegram, also inside its URLs
    | (?<![A-Za-z0-9_-])(?:
          (?:sk|rk)[-_](?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}                # OpenAI, Anthropic, Stripe and their kin
        | (?:gh[pousr]|hf|gsk|npm|ntn)_[A-Za-z0-9]{20,} | (?:github_pat_|glpat-|tvly-)[\w-]{20,}
        | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | LTAI[A-Za-z0-9]{12,}
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}                            # JSON web token
        | [MNO][\w-]{22,30}\.[\w-]{6}\.[\w-]{27,}                       # Discord
      )
    | (?<=/bot/v2/hook/)[\w-]{20,} | (?<=/webhook/send\?key=)[\w-]{20,} | (?<=/api/webhooks/)[0-9]+/[\w-]{20,}
    | (?<=hooks\.slack\.com/services/)[\w/]{20,}
    """,
    re.ASCII | re.VERBOSE,
)
_IN_URL = re.compile(r"://[^\s/:@]{0,80}:(?P<value>[^\s/@$<{*]{3,200})@")
_LABELLED = re.compile(
    r"""(?:(?P<password>passw(?:or)?d|pwd|密码|密碼|口令)|secret|token|api[ _-]?key|(?:access|secret|private)[ _-]?key
           |bearer|密钥|密鑰|秘钥|令牌|授权码)
        ["'`*]{0,3}(?P<link>\s{0,3}(?:[:=：(（]|is\s|是|为|為))?\s{0,3}["'`*]{0,3}
        (?P<value>[A-Za-z0-9][\w!@#$%^&*+/=.~-]{5,})""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_NAMES_A_PLACE = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+|[\w./-]+\.(env|json|toml|ya?ml|txt|md|pem)|1Password")


def _is_secret(match: re.Match[str]) -> bool:
    """Prose names credentials all the time ("token budget: 100000"), so the value has to look like one."""
    value = match["value"].rstrip(".")
    if _NAMES_A_PLACE.fullmatch(value) or not re.search(r"[0-9]", value):
        return False
    if match["password"] and match["link"]:
        return True
    return len(value) >= (12 if match["link"] else 20) and bool(re.search(r"[A-Za-z]", value))


def _without_value(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start("value")] + MASK + match.string[match.end("value") : match.end()]


def never_repeat(secrets: Iterable[str]) -> None:
    """Our own credentials are known for what they are, whatever their shape."""
    _our_own.update(secret for secret in secrets if len(secret) >= 12)


def masked(text: str) -> str:
    for secret in tuple(_our_own):
        text = text.replace(secret, MASK)
    text = _IN_URL.sub(_without_value, _KNOWN_SHAPES.sub(MASK, text))
    return _LABELLED.sub(lambda match: _without_value(match) if _is_secret(match) else match[0], text)


def holds_credential(text: str) -> bool:
    return masked(text) != text
