"""The one redactor: it finds credentials, so that none is stored as a rule or leaves by any route.

A credential is known by its value, its shape, the command that it is given to, its label or its table column.
There are two thresholds. A note is masked wherever a credential may stand, since a miss leaks. A rule is refused or
masked only on strong evidence, since a mistake loses the owner's words.
Every search is bounded or consumes what it reads, so the time is linear in the text.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from relay.phrasing.spelling import any_of, compiled

MASK = "[redacted]"

Span = tuple[int, int]

_known: set[str] = set()

_PRIVATE_KEY = r"-----BEGIN[A-Z ]{1,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END[A-Z ]{1,40}-----|\Z)"
_LONG_WORD = r"(?<![!-~])[!-~]{15,}"
_SHAPES = r"""(?ax)
      (?<![0-9])[0-9]{6,12}:[\w-]{30,}                                  # Telegram, also inside its URLs
    | (?<![A-Za-z0-9_-])(?:
          (?:sk|rk)[-_](?=[\w-]{0,80}[0-9A-Z])[\w-]{16,}                # OpenAI, Anthropic, Stripe and their kin
        | (?:gh[pousr]|hf|gsk|npm|ntn|whsec|r8|dop_v1|shpat)_[A-Za-z0-9]{20,} | (?:xai|pplx)-[A-Za-z0-9]{32,}
        | (?:github_pat_|glpat-|tvly-|GOCSPX-|nvapi-|pypi-Ag|ya29\.)[\w-]{20,}
        | (?:xox[abeprs]|xapp)-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,}
        | LTAI[A-Za-z0-9]{12,} | AKID[A-Za-z0-9]{28,} | SEC[0-9a-f]{64} # Alibaba, Tencent, DingTalk
        | SG\.[\w-]{22}\.[\w-]{40,} | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b   # SendGrid, Zhipu
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}                            # JSON web token
        | [MNO][\w-]{22,30}\.[\w-]{6}\.[\w-]{27,}                       # Discord
      )
    | (?<=/bot/v2/hook/)[\w-]{20,} | (?<=/api/webhooks/)[0-9]+/[\w-]{20,} | (?<=hooks\.slack\.com/services/)[\w/]{20,}
    | (?<=/webhook/send\?key=)[\w-]{20,}
"""
_BARE_CODE = r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{32,}"

_ARGUMENT = r"""(?:'([^'\n]{1,500})'|"([^"\n]{1,500})"|((?:(?!["'`])[!-~])+))"""
_OPTIONS = r"(?=\ )[^\n]{0,300}?(?<=\ )"
# Each with a word that the text must hold. The group that matched is the credential.
_BY_POSITION = (
    ("://", r"://[^\s/:@]{0,80}:([^\s/]{1,500})@"),
    ("://", r"https?://([\w-]{16,})@"),
    ("authorization", r"""(?i)authorization["']?: ?["']?(?:basic|bearer|token) ([\w+/=.~-]{8,})"""),
    ("curl", rf"""curl{_OPTIONS}(?:-u ?|--user[ =])["']?[^\s:]{{1,80}}:([^\s"'`]{{4,}})"""),
    ("sshpass", rf"\bsshpass{_OPTIONS}-p ?{_ARGUMENT}"),
    ("-p", rf"(?i)\b(?:mysql|mariadb)[\w-]{{0,10}}{_OPTIONS}(?-i:-p)(?![0-9]+:[0-9]+(?![!-~])){_ARGUMENT}"),
    ("-p", rf"\b(?:docker login|mongo(?:sh|dump|restore|export|import)?(?= -)){_OPTIONS}-p {_ARGUMENT}"),
    ("-p", rf"\b(?:(?:un)?zip|sqlcmd|ipmitool|mosquitto_[ps]ub){_OPTIONS}-P {_ARGUMENT}"),
    ("redis-cli", rf"\bredis-cli{_OPTIONS}(?:-a|--pass) {_ARGUMENT}"),
    ("sudo -s", r"""\becho ["']?([^\s"'|]{1,200})["']? ?\| ?sudo -S"""),
    ("identified", r"(?i)\bidentified (?:with \w{1,40} )?by '([^'\n]{1,200})'"),
    ("pin", r"(?<![A-Za-z])(?:PIN|[Pp]in(?! is))(?: code|码|碼)?(?: is | ?[:=：是] ?)([0-9]{4,8})(?![\w-])"),
    ("pass", r"(?i)\bpass(?:word|wd)[:=：] ?((?:[a-z]{4} ){3}[a-z]{4})(?![a-z]| [a-z])"),
)
_BY_WEAK_POSITION = (
    ("=", r"(?i)[?&][\w-]{0,30}(?:token|key|secret|password|pwd|sig|signature)=([\w%+/=.~-]{8,})"),
    ("cookie", r"""(?i)cookies?["'`*]{0,3} ?[:=：][ *"'`]{0,5}([\w.-]{1,100}=[^\r\n]+)"""),
    ("user", r"(?i)\buser(?:name)?\b[^\n]{1,60}?[ ,;/]pass ?[:=] ?([!-~]{4,})"),
    ("pin", r"(?<![A-Za-z])PIN(?: code|码|碼)? ?([0-9]{4,8})(?![\w-])"),
    ("", r"(?:[码碼令]|(?i:password|passwd|pwd))[*`]{0,2}[:：是][ *`\"]{0,4}((?:[a-z]{4} ){3}[a-z]{4})\b"),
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
_LABEL = (
    rf"(?ai)(?=[pstcabkelm_密口授秘私令凭-])(?:(?P<password>{_PASSWORD})|(?P<key>{_KEY})|{_AMBIGUOUS}"
    r"|(?P<vague>key)|(?P<pass>\bpass(?=\**\ ?[:=：])))(?P<plural>s)?(?![a-z])"
)
_LABEL_HINT = "pass|pw|key|token|secret|cred|authorization|cookie|bearer|_sk|[密口授钥鑰牌凭]"
_OTHER_KEY = r"(?i)(?:pattern|session|primary|foreign|cache|sort|public|partition|idempotency)[ _-]?key\Z"
_PAIR = (
    r"(?i)(?:(?:user(?:name)?|login|account|e?mail|[账帐賬帳][号號户戶]|用[户戶]名?) ?(?:[/&+和与與及、]|and)? ?"
    rf"(?:{_PASSWORD}|pass)|credentials?|creds)\Z"
)
_LONGEST_JUDGED, _LONGEST_PHRASE = 256, 24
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
      | ["'`“‘「『【《（(]{{0,3}}(?P<bare>[!-~]{{1,{_LONGEST_JUDGED}}}) )
"""
# The next of several values: the password after a user name, the new one after the old, the rest of a list.
_NEXT_VALUE = r"""(?x)
    [`"'”」】）)*]{0,2} (?:\ ?(?P<link>[/|,，、和→]|->|改[为為成]|(?<=\ )(?:and|to)\ )\ ?|\ ) [`"'“「【*]{0,2}
    (?P<value>[!-~]{4,256}+)(?<!:)(?!：)
"""
_PLACEHOLDER = rf"""(?ax)
      \$(?:[{{(].*|[A-Z_0-9]+|[a-z_]+) | [<{{\[(].* | %\w+%? | [-*.,:/\\=#_?|>"'`)…•●]* | (?:\w{{1,8}}[-_])?[xX*]{{3,}}
    | (?i:your[-_](?:[a-z]+[-_])*(?:key|token|secret|password|here))
    | (?=.*(?:KEY|TOKEN|SECRET|PASS|PWD|AUTH))[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+
    | (?:os\.|process\.env|env[.:]|self\.|config\.|args\.|secrets\.|op://|https?://).*
    | [A-Za-z_.]+[(\[](?:["'].*|[A-Za-z_]*[)\]]?)
    | (?:~|\.\.?|/Users|/Volumes)/.* | [A-Z]:\\.* | (?:/[a-z_.-][a-z0-9_.-]*){{2,}}/?
    | id_(?:rsa|ecdsa|ed25519)[\w.-]* | [\w./-]*\.(?:env|json|toml|ya?ml|txt|md|pem|key|sh|py|js)
    | .*{re.escape(MASK[:-1])}.*
"""
_QUANTITY = r"[~<>≈]?[0-9][0-9,./:~+-]{0,11}(?:[kKmM%]|ms|[shd])?(?:/[0-9.]+[kKmM]?)?"
# What prose has after a label, where a password could stand.
_ORDINARY = any_of("""
    a an the this that these those it its they we you your my our his her their same other any all each every some one
    no not none null nil n/a true false yes ok never always only just also still now then again already here there
    in on at to of for from with without via by as per see ask use keep do don't dont must should can cannot will may
    is are was be been has have and or but if when what where which how too very more less please check get put read
    set reset change rotate store save send share type enter paste write make generate look call run try leave treat
    kept sent held known unknown given shown hidden written taken done gone lost stolen forgotten broken unset unchanged
    wrong right correct incorrect good bad fine weak strong short long old new empty blank safe unsafe secure insecure
    valid invalid required optional needed missing expired stored saved changed rotated updated removed redacted masked
    configured provided pending enabled disabled failed denied revoked private public secret sensitive confidential
    default present absent ready active mandatory necessary important unique random simple complex plain plaintext case
    string str int bool boolean text value name field file flag option argument header prompt manager policy login auth
    password token key bearer basic oauth2? jwt api env error success include omit todo tbd above below off out
    up limits yours mine scrypt aes-?[0-9]* rsa-?[0-9]*
    1password bitwarden lastpass keepass(?:xc)? keychain vault bcrypt argon2(?:id)? pbkdf2 sha-?[0-9]+ base64 2fa md5
""")
# Not "-ing", which ends as many pinyin names.
_ENGLISH_ENDING = r"[a-z]{2}(?:ed|ly|[st]ions?|ments?|ity|[ae]nc[ey]|[ai]ble|ness|ive|ous|ful|less|ates?|ize)\Z"
_UNDER_HEADER = r"(?=[^|]*\|)(?=[^-]*-)[\s|:>-]+"
_CELL = r"(?:\\\||[^|])+"
_HEADING_END = r"[\s*`]*+(?:[(（][^()（）]*[)）][\s*`]*+|value\s*+|值\s*+)?\Z"


def never_repeat(secrets: Iterable[str]) -> None:
    """These are credentials wherever they turn up, unless they are short enough to be a word or a figure too."""
    _known.update(one for one in secrets if len(one) >= (12 if one.isalpha() or one.isdigit() else 8))


def masked(text: str, *, bare_codes: bool = False, known: Iterable[str] = (), certain: bool = False) -> str:
    """Give it the whole text: half a credential, or a value without its label, is no longer recognised.

    `bare_codes` takes any 32 letters and digits too, which suits a summary but not a text that needs its commit ids.
    `certain` takes only what a rule is refused for, and is for text that quotes the owner's rules.
    """
    spans = [*_credentials(text, certain=certain), *_occurrences(known, text)]
    if bare_codes:
        spans += (found.span() for found in compiled(_BARE_CODE).finditer(text))
    kept, at = list[str](), 0
    for start, end in sorted(spans):
        if start > at or not kept:
            kept += text[at:start], MASK
        at = max(at, end)
    return "".join([*kept, text[at:]])


def holds_credential(text: str) -> bool:
    return any(_credentials(text, certain=True))


def _credentials(text: str, *, certain: bool) -> Iterator[Span]:
    yield from _occurrences(tuple(_known), text)
    yield from _by_shape(text)
    yield from _by_position(text, certain=certain)
    yield from _labelled(text, certain=certain)
    yield from (span for span in _in_tables(text) if not certain or _is_random(text[slice(*span)], 8))


def _by_shape(text: str) -> Iterator[Span]:
    yield from (found.span() for found in compiled(_PRIVATE_KEY).finditer(text))
    for word in compiled(_LONG_WORD).finditer(text):  # Far quicker than trying every shape at every character.
        yield from (found.span() for found in compiled(_SHAPES).finditer(text, *word.span()))


def _occurrences(secrets: Iterable[str], text: str) -> Iterator[Span]:
    for secret in secrets:
        if secret in text:
            yield from (found.span() for found in re.finditer(re.escape(secret), text))


def _by_position(text: str, *, certain: bool) -> Iterator[Span]:
    lower = text.lower()
    for hint, pattern in _BY_POSITION if certain else _BY_POSITION + _BY_WEAK_POSITION:
        for found in compiled(f"(?a){pattern}").finditer(text) if hint in lower else ():
            value = found[found.lastindex or 0]
            is_prose = " " in value and sum(map(_is_ordinary, value.split()[:4])) > 1
            if not (is_placeholder(value) or (certain and is_prose)):
                yield found.span(found.lastindex or 0)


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
    def goes_on(self) -> bool:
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
        if is_placeholder(value) or _is_ordinary(value) or self.is_other_key:
            return False
        if not label["password"]:
            looks_secret = _is_random(value, 12) if label["key"] and not link["suffix"] else has_code(value)
            return looks_secret and (self.is_linked or (len(value) >= 20 and not label["vague"]))
        if compiled(r"[0-9]{1,3}-?[a-z]+").fullmatch(value) and self.goes_on and not self.is_assigned:  # "90-day"
            return False
        if len(value) >= 6 and re.search("[0-9]", value) and " " not in value and not link["suffix"]:
            is_beside = not link["verb"] and value[0].isalnum() and (value.isdigit() or _is_random(value, 6))
            return self.is_linked or is_beside
        is_stated = self.is_assigned or (self.is_linked and not label[0].isascii())
        if not is_stated or link["suffix"] or link["below"] or label["plural"]:
            return False
        is_prose = _is_english(value) or (self.goes_on and link["sign"] != "=")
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
            return has_code(value, 6) or _is_random(value, 8)
        if link["below"]:
            is_word = _is_wordy(value) and not (label["password"] and value.islower() and not _is_ordinary(value))
            if self.goes_on or self.after.startswith(":") or is_word:
                return False
            if not link["sign"]:
                return bool(label["password"]) or _is_random(value, 8)
        if label["plural"] and label["password"]:
            return self.is_assigned and not (self.goes_on or _is_ordinary(value))
        if label["plural"] or link["suffix"] or (label["vague"] and (link["aside"] or not self.is_assigned)):
            return self.is_linked and _is_random(value, 6 if label["password"] else 12)
        if self.is_assigned:
            if label["vague"]:
                return len(value) >= 16 and value.isascii() and " " not in value
            is_long = len(value) >= (8 if compiled(r" ?[^\W_]| \S").match(self.after) else 6)
            return bool(label["password"] or link["quoted"] or not label[0].isascii()) or is_long
        if not label[0].isascii():
            is_value = value.isascii() and (value[0].isalnum() or self.is_linked or _is_random(value, 6))
            return is_value or bool(link["quoted"] and self.is_linked)
        if not label["password"]:
            return _is_random(value, 12 if self.is_linked else 20)
        if _is_ordinary(value) or not (link["verb"] and self.is_linked):
            return False
        is_long = len(value) >= (12 if self.goes_on else 6) and not _is_english(value)
        return is_long or bool(link["quoted"]) or not _is_wordy(value)


def _labelled(text: str, *, certain: bool) -> Iterator[Span]:
    done = 0
    for label in compiled(_LABEL).finditer(text) if compiled(_LABEL_HINT).search(text.lower()) else ():
        if label.start() < done or not (link := compiled(_AFTER_LABEL).match(text, label.end())):
            continue
        start, end = link.span("quoted") if link["quoted"] else _unquoted(text, link.start("bare"), label)
        before = text[max(0, label.start() - 40) : label.start()]
        one = _Candidate(label, link, text[start:end], before, text[end : end + 2])
        is_secret = one.is_certain() or (not certain and one.is_possible())
        if is_secret:
            if end - start >= _LONGEST_JUDGED - 8 and (rest := compiled("[!-~]+").match(text, end)):
                done = end = rest.end()
            elif one.may_be_phrase:
                end = _end_of_phrase(text, end)
            yield start, end
        if is_secret or (one.is_pair and (one.is_assigned or link["verb"])):
            for span in _further_values(text, end, is_pair=one.is_pair, certain=certain):
                done = max(done, span[0])
                yield span


def _unquoted(text: str, start: int, label: re.Match[str]) -> Span:
    """A password may hold any mark, but not those that close the sentence, bracket or quotation around it."""
    run = r"(?:(?!</)[!-~])*" if label["password"] else r"(?a)[\w!@#$%^&*+/=.~:(\[{<-]*"
    found = compiled(run).match(text, start, start + _LONGEST_JUDGED)
    return start, start + len(found[0].rstrip(_CLOSING) if found else "")


def _end_of_phrase(text: str, end: int) -> int:
    """A password of several words is taken to end at the first word of ordinary prose."""
    for _ in range(_LONGEST_PHRASE):
        word = compiled(r" ([A-Za-z]{1,30})(?![A-Za-z0-9_:=：@/-]|\.\w)").match(text, end)
        if not word or _is_ordinary(word[1]):
            break
        end = word.end()
    return end


def _further_values(text: str, end: int, *, is_pair: bool, certain: bool) -> Iterator[Span]:
    while found := compiled(_NEXT_VALUE).match(text, end):
        value = found["value"].rstrip(_CLOSING)
        is_odd = has_code(value, 6) or bool(compiled(r"[0-9]{6,}|(?=.*[0-9])\w+[!@#$%^&*][!-~]*").fullmatch(value))
        is_second = is_pair and found["link"] and not certain
        is_setting = bool(compiled(r"[A-Za-z_]+=.+").fullmatch(value))
        is_value = is_second or (is_odd and not is_setting and (found["link"] or is_pair))
        if not is_value or is_placeholder(value) or _is_ordinary(value):
            return
        end, is_pair = found.start("value") + len(value), False
        yield found.start("value"), end


def _in_tables(text: str) -> Iterator[Span]:
    """A cell's label is its column's heading or, for a row's last, the cell before it."""
    lines, at = text.split("\n") if "|" in text else [], 0
    columns: dict[int, re.Match[str]] = {}
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        cells = _cells(line)
        if not cells:
            columns = {}
        elif compiled(_UNDER_HEADER).fullmatch(below):
            columns = {place: label for place, cell in enumerate(cells) if (label := _label_in(cell[0]))}
        else:
            is_row = len(cells) > 1 and line.lstrip().startswith("|")
            labels = {len(cells) - 1: _label_in(cells[-2][0]) if is_row else None} | columns
            for place, cell in enumerate(cells):
                label = labels.get(place)
                if label and _is_secret_cell(label, cell[0].strip(" \t\r`*"), is_column=place in columns):
                    start = at + cell.end() - len(cell[0].lstrip())
                    yield start, start + len(cell[0].strip())
        at += len(line) + 1


def _cells(line: str) -> list[re.Match[str]]:
    """The bars at a row's two ends are optional."""
    if "|" not in line:
        return []
    return list(compiled(_CELL).finditer(line, len(line) - len(line.lstrip(" \t>")), len(line.rstrip())))


def _label_in(heading: str) -> re.Match[str] | None:
    return compiled(_LABEL).search(heading[:80])


def _is_secret_cell(label: re.Match[str], value: str, *, is_column: bool) -> bool:
    value = value.removeprefix("(")
    words = re.findall("[!-~]+", value[:_LONGEST_JUDGED])
    if is_placeholder(words[0].strip("`") if words and value.startswith(words[0]) else value):
        return False
    if any(_is_random(word, 12) or has_code(word, 8) for word in words if not is_placeholder(word.strip("`"))):
        return is_column or len(words) == 1
    if label["password"] and is_column:
        return True
    if label["plural"] or not compiled(_HEADING_END).match(label.string, label.end()):
        return False
    if not (words and value.startswith(words[0])) or (_is_ordinary(words[0]) and not label["password"]):
        return False
    if label["password"]:
        return len(value) >= 4 and len(words) == 1
    if label["vague"]:
        return bool(compiled("[A-Za-z0-9]{16,}|[0-9]{8,}").fullmatch(value))
    is_prose = (value.istitle() and _is_english(value)) or (words[0] != value and _is_wordy(words[0]))
    return len(words[0]) >= 6 and not is_prose and (value.isdigit() or not compiled(_QUANTITY).fullmatch(words[0]))


def has_code(value: str, length: int = 12) -> bool:
    """Whether letters and digits mix in an unbroken run of this length, as they do in a key and seldom in a name."""
    return any(_is_random(run, length) for run in re.findall("[A-Za-z0-9]+", value))


def is_placeholder(value: str) -> bool:
    """What stands where a credential would: a variable, a blank to fill in, a call or a path."""
    return bool(compiled(_PLACEHOLDER).fullmatch(value[:_LONGEST_JUDGED]))


def _is_ordinary(value: str) -> bool:
    return bool(compiled(rf"(?i){_ORDINARY}(?:[-/_]{_ORDINARY}){{0,3}}!?").fullmatch(value))


def _is_wordy(value: str) -> bool:
    return bool(compiled(r"[A-Z]?[a-z]+(?:[-'/][a-z]+)*|[A-Z]{1,10}").fullmatch(value))


def _is_english(value: str) -> bool:
    return _is_wordy(value) and bool(compiled(_ENGLISH_ENDING).search(value))


def _is_random(value: str, length: int) -> bool:
    is_mixed = bool(re.search("[0-9]", value) and re.search("[A-Za-z]", value))
    return len(value) >= length and is_mixed and value.isascii() and " " not in value
