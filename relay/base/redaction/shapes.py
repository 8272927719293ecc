"""Credentials that need no label: known by their shape, or by their place in a URL, header or command."""

from collections.abc import Iterator

from relay.base.patterns import compiled
from relay.base.redaction.values import Span, is_common_word, is_placeholder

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
    ("login", r"(?i)\blogin[*: `]{1,6}[\w.+-]{1,64}@[!-~]{1,80} / (?![\w.]*@\w+\.)(?=\S{0,40}[0-9])([!-~]{6,})"),
    ("pin", r"(?<![A-Za-z])PIN(?: code|码|碼)? ?([0-9]{4,8})(?![\w-])"),
    ("", r"(?:[码碼令]|(?i:password|passwd|pwd))[*`]{0,2}[:：是][ *`\"]{0,4}((?:[a-z]{4} ){3}[a-z]{4})\b"),
)


def by_shape(text: str) -> Iterator[Span]:
    yield from (found.span() for found in compiled(_PRIVATE_KEY).finditer(text))
    for word in compiled(_LONG_WORD).finditer(text):  # Far quicker than trying every shape at every character.
        yield from (found.span() for found in compiled(_SHAPES).finditer(text, *word.span()))


def by_position(text: str, *, certain: bool) -> Iterator[Span]:
    lower = text.lower()
    for hint, pattern in _BY_POSITION if certain else _BY_POSITION + _BY_WEAK_POSITION:
        for found in compiled(f"(?a){pattern}").finditer(text) if hint in lower else ():
            value = found[found.lastindex or 0]
            is_prose = " " in value and sum(map(is_common_word, value.split()[:4])) > 1
            if not (is_placeholder(value) or (certain and is_prose)):
                yield found.span(found.lastindex or 0)
