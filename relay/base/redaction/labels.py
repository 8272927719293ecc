"""Credentials that follow a label, such as "password:" or "密码是"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from relay.base.patterns import compiled
from relay.base.redaction.values import (
    MAX_VALUE_CHARS,
    Span,
    has_code,
    is_common_word,
    is_english,
    is_placeholder,
    is_random,
    is_word,
)

_PASSWORD = (
    r"pass(?:word|wd|phrase|code)|(?<![a-z])pwd|pwd(?!\w)|_pass|_pw|\bpw(?=\**[ :=：])"
    r"|(?-i:(?<=[A-Z]{2})(?<!BY)PASS(?==))|密[码碼]|口令|授[权權][码碼]"
)
_KEY = r"token|secret|bearer|(?:api|access|secret|private)[ _-]?key|[密秘][钥鑰]|令牌"
# These name a credential or, as often, an id, a file or an approval.
_AMBIGUOUS = (
    r"credentials?|creds|authorization|cookies?|-pass|私[钥鑰]|凭[证据]"
    r"|(?:encrypt|encryption|signing|aes|app|auth|license|master)[ _-]?key|_key|_sk"
)
LABEL = (
    rf"(?ai)(?=[pstcabkelm_密口授秘私令凭-])(?:(?P<password>{_PASSWORD})|(?P<key>{_KEY})|{_AMBIGUOUS}"
    r"|(?P<vague>key)|(?P<pass>\bpass(?=\**\ ?[:=：])))(?P<plural>s)?(?![a-z])"
)
_LABEL_HINT = "pass|pw|key|token|secret|cred|authorization|cookie|bearer|_sk|[密口授钥鑰牌凭]"
_OTHER_KEY = r"(?i)(?:pattern|session|primary|foreign|cache|sort|public|partition|idempotency)[ _-]?key\Z"
_PAIR = (
    r"(?i)(?:(?:user(?:name)?|login|account|e?mail|[账帐賬帳][号號户戶]|用[户戶]名?) ?(?:[/&+和与與及、]|and)? ?"
    rf"(?:{_PASSWORD}|pass)|credentials?|creds)\Z"
)
_MAX_PHRASE_WORDS = 24
_CLOSING = ".,;:?)]}\"'`*\\"
_AFTER_LABEL = rf"""(?aix)
    (?P<suffix>(?:_[a-z0-9]{{1,12}}){{1,3}}|[0-9](?=[:=：]))? (?:\\?["'`*\]]){{0,3}}
    (?P<aside>\ ?[(（](?!(?=[^)）]{{0,30}}[0-9])[!-(*-~]{{6,30}}[)）](?![\ *]{{0,3}}[:=：是]|\ is))
              [^()（）\n]{{1,30}}[)）]\*{{0,2}}
      | \ (?:for|of|on)(?:\ [\w.@'-]{{1,30}}){{1,4}}?(?=:|\ is\ |\ to\ |\ from\ ))?
    (?: (?:[ \t\xa0]{{0,8}} (?P<sign>:=|=>|(?:如下)?[:=：＝]|(?<=[a-z])>(?=[^<\n]{{1,200}}</)) (?:\*\*(?!\*))?
           | (?=[ \t]*+\r?\n[ \t]{{1,8}}[-*]\ ))
        (?P<below>(?:[ \t]*+\r?\n){{1,2}}(?:\s{{0,8}}```\w{{0,10}}\r?\n)?[ \t]{{0,8}}(?:[-*]\ )?)?
      | (?P<verb>\ (?:is|was|are)(?:\ now|\ still)?(?=[ :])
               | \ (?:(?:(?:is|was)\ )?(?:(?:re)?set|changed|updated|rotated)\ )?(?:to|from)(?=\ )
               | \ ?(?:已经?|现在|就|都|还|也|同样|分别|统一|默认)?
                 (?:是|[为為从從由]|(?:[修更]?改|[设設]置?|重置|更新|[换換])[为為成]))
        (?P<colon>[:：])?
      | \ ?(?P<mark>[(（→]|->|[-–—]\ ) | \r?\n(?=[\w-]{{20}})
    )? [ \t\xa0\u3000]{{0,8}} (?:\*\*(?=\w))?
    (?: \\?["'`“‘「](?P<quoted>[^\s"'`”’」][^"'`”’」\n]{{2,500}}?)\\?["'`”’」]
      | ["'`“‘「『【《（(]{{0,3}}(?P<bare>[!-~]{{1,{MAX_VALUE_CHARS}}}) )
"""
# The next of several values: the password after a user name, the new one after the old, the rest of a list.
_NEXT_VALUE = r"""(?x)
    [`"'”」】）)*]{0,2} (?:\ ?(?P<link>[/|,，、和→]|->|改[为為成]|(?<=\ )(?:and|to)\ )\ ?|\ ) [`"'“「【*]{0,2}
    (?P<value>[!-~]{4,256}+)(?<!:)(?!：)
"""


@dataclass(frozen=True)
class _Candidate:
    """What follows a label, with the words around it."""

    label: re.Match[str]
    link: re.Match[str]
    value: str
    before: str
    after: str

    @property
    def is_assigned(self) -> bool:
        is_option = compiled(r"(?a)(?<!\S)--[\w-]*\Z").search(self.before) and not self.value.startswith("-")
        return bool(self.link["sign"] or self.link["colon"] or is_option)

    @property
    def is_linked(self) -> bool:
        """A bare "to" is no link in "send the password to Kelly"."""
        if self.link["verb"] in (" to", " from"):
            return bool(compiled(r"(?i)chang|set\b|updat|rotat").search(self.before))
        return self.is_assigned or any(self.link.group("verb", "mark", "below"))

    @property
    def word_follows(self) -> bool:
        return bool(compiled(r" ?[^\W_]").match(self.after))

    @property
    def may_be_phrase(self) -> bool:
        """After a colon, a password may have spaces. In a command, a space ends it."""
        is_stated = self.link["sign"] in (":", "：") or self.link["colon"]
        return bool(self.label["password"] and is_stated and not self.link["quoted"] and self.value.isalpha())

    @property
    def is_pair(self) -> bool:
        return bool(compiled(_PAIR).search(self.before + self.label[0]))

    @property
    def is_other_key(self) -> bool:
        return bool(compiled(_OTHER_KEY).search(self.before + self.label[0]))

    def is_certain(self) -> bool:
        """The value itself looks like a secret."""
        label, link, value = self.label, self.link, self.value
        if is_placeholder(value) or is_common_word(value) or self.is_other_key:
            return False
        if not label["password"]:
            looks_secret = is_random(value, 12) if label["key"] and not link["suffix"] else has_code(value)
            return looks_secret and (self.is_linked or (len(value) >= 20 and not label["vague"]))
        if compiled(r"[0-9]{1,3}-?[a-z]+").fullmatch(value) and self.word_follows and not self.is_assigned:  # "90-day"
            return False
        if len(value) >= 6 and re.search("[0-9]", value) and " " not in value and not link["suffix"]:
            is_beside = not link["verb"] and value[0].isalnum() and (value.isdigit() or is_random(value, 6))
            return self.is_linked or is_beside
        is_stated = self.is_assigned or (self.is_linked and not label[0].isascii())
        if not is_stated or link["suffix"] or link["below"] or label["plural"]:
            return False
        is_prose = is_english(value) or (self.word_follows and link["sign"] != "=")
        is_long_word = bool(compiled("[a-z]{9,}").fullmatch(value)) and not is_prose
        return is_long_word or bool(link["quoted"])

    def is_possible(self) -> bool:
        """Prose names credentials all the time, so the weaker the label and its link, the odder the value must be."""
        label, link, value = self.label, self.link, self.value
        if len(value) < 4 or is_placeholder(value):
            return False
        if self.is_other_key and compiled("[a-z]+[:.]").match(value):
            return False
        if label["pass"]:
            return has_code(value, 6) or is_random(value, 8)
        if link["below"]:
            is_prose = is_word(value) and not (label["password"] and value.islower() and not is_common_word(value))
            if self.word_follows or self.after.startswith(":") or is_prose:
                return False
            if not link["sign"]:
                return bool(label["password"]) or is_random(value, 8)
        if label["plural"] and label["password"]:
            return self.is_assigned and not (self.word_follows or is_common_word(value))
        if label["plural"] or link["suffix"] or (label["vague"] and (link["aside"] or not self.is_assigned)):
            return self.is_linked and is_random(value, 6 if label["password"] else 12)
        if self.is_assigned:
            if label["vague"]:
                return len(value) >= 16 and value.isascii() and " " not in value
            is_long = len(value) >= (8 if compiled(r" ?[^\W_]| \S").match(self.after) else 6)
            return bool(label["password"] or link["quoted"] or not label[0].isascii()) or is_long
        if not label[0].isascii():
            is_value = value.isascii() and (value[0].isalnum() or self.is_linked or is_random(value, 6))
            return is_value or bool(link["quoted"] and self.is_linked)
        if not label["password"]:
            return is_random(value, 12 if self.is_linked else 20)
        if is_common_word(value) or not (link["verb"] and self.is_linked):
            return False
        is_long = len(value) >= (12 if self.word_follows else 6) and not is_english(value)
        return is_long or bool(link["quoted"]) or not is_word(value)


def by_label(text: str, *, certain: bool) -> Iterator[Span]:
    scanned_to = 0
    for label in compiled(LABEL).finditer(text) if compiled(_LABEL_HINT).search(text.lower()) else ():
        if label.start() < scanned_to or not (link := compiled(_AFTER_LABEL).match(text, label.end())):
            continue
        start, end = link.span("quoted") if link["quoted"] else _unquoted(text, link.start("bare"), label)
        before = text[max(0, label.start() - 40) : label.start()]
        candidate = _Candidate(label, link, text[start:end], before, text[end : end + 2])
        is_secret = candidate.is_certain() or (not certain and candidate.is_possible())
        if is_secret:
            if end - start >= MAX_VALUE_CHARS - 8 and (rest := compiled("[!-~]+").match(text, end)):
                scanned_to = end = rest.end()
            elif candidate.may_be_phrase:
                end = _end_of_phrase(text, end)
            yield start, end
        if is_secret or (candidate.is_pair and (candidate.is_assigned or link["verb"])):
            for span in _further_values(text, end, is_pair=candidate.is_pair, certain=certain):
                scanned_to = max(scanned_to, span[0])
                yield span


def _unquoted(text: str, start: int, label: re.Match[str]) -> Span:
    """The span of an unquoted value. A password may hold any punctuation, except what closes the text around it."""
    run = r"(?:(?!</)[!-~])*" if label["password"] else r"(?a)[\w!@#$%^&*+/=.~:(\[{<-]*"
    found = compiled(run).match(text, start, start + MAX_VALUE_CHARS)
    return start, start + len(found[0].rstrip(_CLOSING) if found else "")


def _end_of_phrase(text: str, end: int) -> int:
    """A password of several words is taken to end at the first word of ordinary prose."""
    for _ in range(_MAX_PHRASE_WORDS):
        word = compiled(r" ([A-Za-z]{1,30})(?![A-Za-z0-9_:=：@/-]|\.\w)").match(text, end)
        if not word or is_common_word(word[1]):
            break
        end = word.end()
    return end


def _further_values(text: str, end: int, *, is_pair: bool, certain: bool) -> Iterator[Span]:
    while found := compiled(_NEXT_VALUE).match(text, end):
        value = found["value"].rstrip(_CLOSING)
        is_code = has_code(value, 6) or bool(compiled(r"[0-9]{6,}|(?=.*[0-9])\w+[!@#$%^&*][!-~]*").fullmatch(value))
        is_second = is_pair and found["link"] and not certain
        is_setting = bool(compiled(r"[A-Za-z_]+=.+").fullmatch(value))
        is_value = is_second or (is_code and not is_setting and (found["link"] or is_pair))
        if not is_value or is_placeholder(value) or is_common_word(value):
            return
        end, is_pair = found.start("value") + len(value), False
        yield found.start("value"), end
