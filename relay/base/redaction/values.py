"""What a value looks like on its own: random, a placeholder, a quantity or an ordinary word."""

import re

from relay.base.patterns import any_of, compiled

MASK = "[redacted]"
MAX_VALUE_CHARS = 256

Span = tuple[int, int]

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
QUANTITY = r"[~<>≈]?[0-9][0-9,./:~+-]{0,11}(?:[kKmM%]|ms|[shd])?(?:/[0-9.]+[kKmM]?)?"
# What prose has after a label, where a password could stand.
_COMMON_WORD = any_of("""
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


def has_code(value: str, length: int = 12) -> bool:
    """Whether letters and digits mix in an unbroken run of this length, as they do in a key and seldom in a name."""
    return any(is_random(run, length) for run in re.findall("[A-Za-z0-9]+", value))


def is_placeholder(value: str) -> bool:
    """Whether it only stands in for a credential: a variable, a blank to fill in, a call or a path."""
    return bool(compiled(_PLACEHOLDER).fullmatch(value[:MAX_VALUE_CHARS]))


def is_common_word(value: str) -> bool:
    return bool(compiled(rf"(?i){_COMMON_WORD}(?:[-/_]{_COMMON_WORD}){{0,3}}!?").fullmatch(value))


def is_word(value: str) -> bool:
    return bool(compiled(r"[A-Z]?[a-z]+(?:[-'/][a-z]+)*|[A-Z]{1,10}").fullmatch(value))


def is_english(value: str) -> bool:
    return is_word(value) and bool(compiled(_ENGLISH_ENDING).search(value))


def is_random(value: str, length: int) -> bool:
    is_mixed = bool(re.search("[0-9]", value) and re.search("[A-Za-z]", value))
    return len(value) >= length and is_mixed and value.isascii() and " " not in value
