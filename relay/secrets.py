"""The one redactor: it finds credentials, so that none is stored as a rule or leaves by any route.

A credential is known by its value, its shape, the command that it is given to, its label or its table column.
Every search is bounded or consumes what it reads, so the time is linear in the text.
"""

import re
from collections.abc import Iterable, Iterator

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
"""
_BARE_CODE = r"(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{32,}"

_ARGUMENT = r"""(?:'([^'\n]{1,500})'|"([^"\n]{1,500})"|((?:(?!["'`])[!-~])+))"""
_OPTIONS = r"(?=\ )[^\n]{0,300}?(?<=\ )"
# Each with a word that the text must hold. The group that matched is the credential.
_BY_POSITION = (
    ("://", r"://[^\s/:@]{0,80}:([^\s/]{1,500})@"),
    ("://", r"https?://([\w-]{16,})@"),
    ("=", r"(?i)[?&][\w-]{0,30}(?:token|key|secret|password|pwd|sig|signature)=([\w%+/=.~-]{8,})"),
    ("authorization", r"""(?i)authorization["']?: ?["']?(?:basic|bearer|token) ([\w+/=.~-]{8,})"""),
    ("cookie", r"""(?i)cookies?["'`*]{0,3} ?[:=：][ *"'`]{0,5}([\w.-]{1,100}=[^\r\n]+)"""),
    ("curl", rf"""curl{_OPTIONS}(?:-u ?|--user[ =])["']?[^\s:]{{1,80}}:([^\s"'`]{{4,}})"""),
    ("sshpass", rf"\bsshpass{_OPTIONS}-p ?{_ARGUMENT}"),
    ("-p", rf"(?i)\b(?:mysql|mariadb)[\w-]{{0,10}}{_OPTIONS}(?-i:-p){_ARGUMENT}"),
    ("-p", rf"\b(?:docker login|mongo(?:sh|dump|restore|export|import)?(?= -)){_OPTIONS}-p {_ARGUMENT}"),
    ("-p", rf"\b(?:(?:un)?zip|sqlcmd|ipmitool|mosquitto_[ps]ub){_OPTIONS}-P {_ARGUMENT}"),
    ("redis-cli", rf"\bredis-cli{_OPTIONS}(?:-a|--pass) {_ARGUMENT}"),
    ("sudo -s", r"""\becho ["']?([^\s"'|]{1,200})["']? ?\| ?sudo -S"""),
    ("identified", r"(?i)\bidentified (?:with \w{1,40} )?by '([^'\n]{1,200})'"),
    ("user", r"(?i)\buser(?:name)?\b[^\n]{1,60}?[ ,;/](?:pass|pw) ?[:=] ?([!-~]{4,})"),
    (
        "pin",
        r"(?<![A-Za-z])(?:PIN(?: code|码|碼)?(?: is |[ :=：是]{1,3})|[Pp]in(?: code)?[:=：] ?)([0-9]{4,8})(?![\w-])",
    ),
    ("pass", r"(?i)\bpass(?:word|wd)[:=：] ?((?:[a-z]{4} ){3}[a-z]{4})(?![a-z]| [a-z])"),
)

_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])pwd|_pass|_pw|密[码碼]|口令|授[权權][码碼]"
_KEY = (
    r"token|secret|credentials?|authorization|cookies?|bearer|-pass|[密秘私][钥鑰]|令牌|凭[证据]"
    r"|(?:api|access|secret|private|encrypt|encryption|signing|aes|app|auth|license|master)[ _-]?key|_key|_sk"
)
_LABEL = rf"(?ai)(?=[pstcabkelm_密口授秘私令凭-])(?:(?P<password>{_PASSWORD})|{_KEY}|(?P<vague>key))(?![a-z])"
_LABEL_HINT = "pass|pw|key|token|secret|credential|authorization|cookie|bearer|_sk|[密口授钥鑰牌凭]"
_NOT_A_LABEL = r"(?i)(?:pattern|session|primary|foreign|cache|sort|public|partition|idempotency)[ _-]?\Z"
_LONGEST_JUDGED = 256
_AFTER_LABEL = rf"""(?aix)
    (?P<suffix>(?:_[a-z0-9]{{1,12}}){{1,3}})? (?:\\?["'`*\]]){{0,3}}
    (?P<aside>\ ?[(（][^()（）\n]{{1,30}}[)）]\*{{0,2}} | \ (?:for|of|on)(?:\ [\w.@'-]{{1,30}}){{1,4}}?(?=:|\ is\ ))?
    (?: [ \t]{{0,8}} (?P<sign>:=|=>|[:=：＝]|(?<=[a-z])>(?=[^<\n]{{1,200}}</)) (?:\*\*(?!\*))?
        (?P<below>(?:[ \t]*+\r?\n){{1,2}}(?:\s{{0,8}}```\w{{0,10}}\r?\n)?[ \t]{{0,8}}(?:[-*]\ )?)?
      | (?P<verb>\ (?:is|was)(?:\ now|\ still)?(?=[ :]) | \ (?:(?:(?:is|was)\ )?(?:re)?set\ |changed\ )?to(?=\ )
               | \ ?(?:已经?|现在|就|都|还|统一|默认)?(?:是|[为為]|(?:[修更]?改|[设設]置?|重置|更新|[换換])[为為成]))
        (?P<colon>[:：])?
      | \ ?(?:[(（→]|->|[-–—]\ )
    )? [ \t\u3000]{{0,8}} (?:\*\*(?=\w))?
    (?: \\?["'`“‘「](?P<quoted>[^\s"'`”’」][^"'`”’」\n]{{2,500}}?)\\?["'`”’」]
      | ["'`“‘「]?(?P<bare>[!-~]{{1,{_LONGEST_JUDGED}}}) )
"""
_PLACEHOLDER = rf"""(?ax)
      \$(?:[{{(].*|[A-Z_0-9]+|[a-z_]+) | [<{{\[(].* | %\w+%? | [!-/:-@\[-`{{-~…•●]* | (?:\w{{1,8}}[-_])?[xX*]{{3,}}
    | (?i:your[-_](?:[a-z]+[-_])*(?:key|token|secret|password|here))
    | (?=.*(?:KEY|TOKEN|SECRET|PASS|PWD|AUTH))[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+
    | (?:os\.|process\.env|env[.:]|self\.|config\.|args\.|secrets\.|op://|https?://).*
    | [A-Za-z_.]+[(\[](?:["'].*|\w*[)\]]?)
    | (?:~|\.\.?)/.* | (?:/[a-z_.-][a-z0-9_.-]*){{2,}}/? | [\w./-]*\.(?:env|json|toml|ya?ml|txt|md|pem|key|sh|py|js)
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
    up limits yours mine
    1password bitwarden lastpass keepass(?:xc)? keychain vault bcrypt argon2(?:id)? pbkdf2 sha-?[0-9]+ base64 2fa md5
""")
_ENGLISH_ENDING = r"[a-z]{2}(?:ed|ing|ly|[st]ions?|ments?|ity|[ae]nc[ey]|[ai]ble|ness|ive|ous|ful|less|ates?|ize)\Z"
_UNDER_HEADER = r"(?=[^|]*\|)(?=[^-]*-)[\s|:>-]+"
_CELL = r"(?:\\\||[^|])+"
_HEADING_END = r"[\s*`]*+(?:[(（][^()（）]*[)）][\s*`]*+|value\s*+|值\s*+)?\Z"


def never_repeat(secrets: Iterable[str]) -> None:
    """These are credentials wherever they turn up, unless they are short enough to be a word or a figure too."""
    _known.update(one for one in secrets if len(one) >= (12 if one.isalpha() or one.isdigit() else 8))


def masked(text: str, *, bare_codes: bool = False, known: Iterable[str] = ()) -> str:
    """Give it the whole text: half a credential, or a value without its label, is no longer recognised.

    `bare_codes` takes any 32 letters and digits too, which suits a summary but not a text that needs its commit ids.
    """
    spans = [*_credentials(text), *_occurrences(known, text)]
    if bare_codes:
        spans += (found.span() for found in compiled(_BARE_CODE).finditer(text))
    kept, at = list[str](), 0
    for start, end in sorted(spans):
        if start > at or not kept:
            kept += text[at:start], MASK
        at = max(at, end)
    return "".join([*kept, text[at:]])


def holds_credential(text: str) -> bool:
    return any(_credentials(text))


def _credentials(text: str) -> Iterator[Span]:
    yield from _occurrences(tuple(_known), text)
    yield from _by_shape(text)
    yield from _by_position(text)
    yield from _labelled(text)
    yield from _in_tables(text)


def _by_shape(text: str) -> Iterator[Span]:
    yield from (found.span() for found in compiled(_PRIVATE_KEY).finditer(text))
    for word in compiled(_LONG_WORD).finditer(text):  # Far quicker than trying every shape at every character.
        yield from (found.span() for found in compiled(_SHAPES).finditer(text, *word.span()))


def _occurrences(secrets: Iterable[str], text: str) -> Iterator[Span]:
    for secret in secrets:
        if secret in text:
            yield from (found.span() for found in re.finditer(re.escape(secret), text))


def _by_position(text: str) -> Iterator[Span]:
    lower = text.lower()
    for hint, pattern in _BY_POSITION:
        for found in compiled(f"(?a){pattern}").finditer(text) if hint in lower else ():
            value = found[found.lastindex or 0]
            if not (is_placeholder(value) or (" " in value and all(map(_is_ordinary, value.split()[:2])))):
                yield found.span(found.lastindex or 0)


def _labelled(text: str) -> Iterator[Span]:
    done = 0
    for label in compiled(_LABEL).finditer(text) if compiled(_LABEL_HINT).search(text.lower()) else ():
        if label.start() < done or not (found := compiled(_AFTER_LABEL).match(text, label.end())):
            continue
        before = text[max(0, label.start() - 30) : label.start()]
        start, end = found.span("quoted") if found["quoted"] else _unquoted(text, found.start("bare"), label)
        if not compiled(_NOT_A_LABEL).search(before) and _is_secret(before, label, found, text[start:end], end):
            if end - start >= _LONGEST_JUDGED - 8 and (rest := compiled("[!-~]+").match(text, end)):
                done = end = rest.end()
            yield start, end


def _unquoted(text: str, start: int, label: re.Match[str]) -> Span:
    """A password may hold any mark, but not those that close the sentence, bracket or quotation around it."""
    run = r"(?:(?!</)[!-~])*" if label["password"] else r"(?a)[\w!@#$%^&*+/=.~:(\[{<-]*"
    found = compiled(run).match(text, start, start + _LONGEST_JUDGED)
    return start, start + len(found[0].rstrip(".,;:?)]}\"'`*\\") if found else "")


def _is_secret(before: str, label: re.Match[str], found: re.Match[str], value: str, end: int) -> bool:
    """Prose names credentials all the time, so the weaker the label and its link, the odder the value must be."""
    if len(value) < 4 or is_placeholder(value) or _is_ordinary(value):
        return False
    after = label.string[end : end + 4]
    goes_on = bool(compiled(r" ?[^\W\d_]").match(after))
    is_option = bool(compiled(r"(?a)(?<!\S)--[\w-]*\Z").search(before))
    is_assigned = bool(found["sign"] or found["colon"] or is_option)
    if is_option and value.startswith("--"):
        return False
    if found["below"] and (goes_on or label.string[end : end + 1] == ":" or _is_wordy(value)):
        return False
    if label["vague"] and is_assigned and not found["aside"] and not found["suffix"]:
        return len(value) >= 16 and not compiled(r"[a-z]+(?:[_./:-][a-z]+)+|.*[^!-~].*").fullmatch(value)
    if label["vague"] or found["suffix"]:
        return _is_random(value, 12 if is_assigned else 20) and (is_assigned or bool(found["verb"]))
    if found["quoted"] and (is_assigned or (label["password"] and found["verb"])):
        return value.isascii() or bool(label["password"])
    is_english = _is_english(value)
    if label["password"] and is_assigned:
        return not (is_english and goes_on)
    if is_assigned:
        is_long = len(value) >= (8 if goes_on else 6)
        return is_long and value[0] != "-" and not is_english and not compiled(_QUANTITY).fullmatch(value)
    is_chinese = not label[0].isascii()
    if not (label["password"] or is_chinese):
        return _is_random(value, 12 if found["verb"] else 20)
    if not (value.isascii() and value[0].isalnum()):
        return bool(found["verb"]) and _is_random(value, 6)
    if _is_wordy(value):
        is_stated = is_chinese or found["verb"] not in (None, " to")
        return is_stated and not is_english and len(value) >= (12 if goes_on else 6)
    if compiled(_QUANTITY).fullmatch(value):
        return value.isdigit() and bool(found["verb"] or len(value) >= 6)
    return bool(found["verb"]) or is_chinese or _is_random(value, 6)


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
    return compiled(_LABEL + f"(?={_HEADING_END})").search(heading.strip()[:80])


def _is_secret_cell(label: re.Match[str], value: str, *, is_column: bool) -> bool:
    words = re.findall("[!-~]+", value[:_LONGEST_JUDGED])
    if not (words and value.startswith(words[0])) or is_placeholder(words[0].strip("`")) or _is_ordinary(words[0]):
        return False
    if label["password"]:
        return len(value) >= 4 and (is_column or len(words) == 1)
    if label["vague"]:
        return any(_is_random(word, 12) for word in words)
    is_prose = _is_english(words[0]) or (words[0] != value and _is_wordy(words[0]))
    return len(words[0]) >= 6 and not (is_prose or compiled(_QUANTITY).fullmatch(words[0]))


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
