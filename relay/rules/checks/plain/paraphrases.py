"""Puts passives, labels and other roundabout wordings into the direct words that the forms know."""

from collections.abc import Iterator

from relay.base import compiled
from relay.rules.checks.plain.vocabulary import LITERAL, NO, THING
from relay.rules.checks.prose import fold

_BANNED = r"(?:banned|forbidden|prohibited|disallowed|off.limits|(?:not|never) (?:allowed|permitted|to be used))"
_IS_BANNED = rf"(?:is|are)(?: (?:strictly |absolutely |completely )?{_BANNED}|n'?t (?:allowed|permitted))"
_MUST_NOT = r"(?:must|should|shall|may|can) ?(?:not|never|n'?t)"
_MUST = r"(?:must|should|shall|ha(?:s|ve) to|needs? to)(?: always)?"
_WORDING = rf"(?:all |any |the )?(?:{THING}|words? |phrases? ).*"
# The direct words, and a whole clause that means them. `{}` is what its one group holds.
_PARAPHRASES = (
    ("never use {}", rf"(?:(?:the |any )?use of |using )?(.+) (?:{_IS_BANNED}|{_MUST_NOT} (?:appear|be used))"),
    ("never use {}", rf"(?:leave|keep) ({_WORDING}) out"),
    ("never use {}", rf"(?:(?:be |is |are )?free (?:of|from)|steer clear of|stay away from|exclude) ({_WORDING})"),
    ("never use {}", r"(?:contain|use|include) neither (.+ nor .+)"),
    ("never use {}", r"i (?:do not|don'?t|never) want to (?:see|read|hear) (.+?)(?: from you)?"),
    ("never use the words: {}", rf"{_BANNED} (?:(?:key)?words?|phrases?|terms?): ?(.+)"),
    (
        "never use the words: {}",
        rf"(?:these|the following) (?:words|phrases) (?:{_IS_BANNED}|{_MUST_NOT} appear): ?(.+)",
    ),
    ("never {}", r"i(?:'d| would) (?:rather|prefer|appreciate it if) you (?:did not|didn'?t|not) (.+)"),
    ("never {}", r"(?:is|are) (?:prohibited|forbidden) from (.+)"),
    ("never run {}", rf"(?:running|executing) (.+) {_IS_BANNED}"),
    ("never run {}", rf"(.+) {_MUST_NOT} be (?:run|executed|called)"),
    ("never read {}", r"(?:stay|keep) (?:out of|away from) (.+)"),
    ("never read {}", rf"(.+) {_MUST_NOT} be (?:read|accessed|opened)(?: or \w+ed)?"),
    ("never {}", r"under no circumstances,? (?:(?:should|may|must|shall) (?:you|an?y? (?:reply|response)) )?(.+)"),
    ("include the keywords: {}", r"(?:required|mandatory) (?:(?:key)?words?|phrases?|terms?): ?(.+)"),
    ("include {}", rf"((?:the \w+ )?{LITERAL}.*) {_MUST} (?:appear|be included|be present)(?: at least once)?"),
    ("include {}", r"(?:includes?|contains?|mentions) (?:both )?(.+?)(?: at least once| somewhere)?"),
    ("at most {} words", r"(?:(?:the |your )?word limit|max(?:imum)? word count)(?::| is| of)? ?([0-9,]+)(?: words)?"),
    ("at most {} characters", r"(?:the |your )?character limit(?::| is| of)? ?([0-9,]+)(?: characters)?"),
    ("at most {}", r"(?:max(?:imum)? length|(?:length )?limit)(?::| is) ?(.+)"),
    ("at least {}", r"min(?:imum)? length(?::| is) ?(.+)"),
    ("{}", r"(?:i want|answer (?:all|every) questions?) ((?:in|under) .+)"),
    ("{}", rf"(?:(?:language|format|length|word count)(?:: ?| is | {_MUST} )|(?:语言|格式)(?:固定)?[:为是用])(.+)"),
    ("不要用{}", rf"把?({THING}|{LITERAL})(?:全部?|都)*+(?:去掉|删掉)"),
    ("不要用{}", rf"(.+?)(?:一律|一个[都也]|[都也均]|千万|以后)*+{NO}(?:使?用|出现|说|加|打)"),
    ("不要用以下词语:{}", r"(?:禁用|违禁|禁止使用的)词[语汇]?:(.+)"),
    ("不要碰{}", rf"(.+?)你?(?:千万)?{NO}(?:[碰动改]|修改)"),
    ("不要执行{}", rf"(.+?)(?:千万)?{NO}(?:执行|运行|跑)"),
    ("用{}", r"的?(?:所有)?(?:英文)?字母(?:一律|全部?|[都均须要]|必须)*+(?:[使采]?用)?([大小]写.*)"),
)


def paraphrases(words: str) -> Iterator[str]:
    """The clause itself comes first, so one that is direct already costs nothing more."""
    yield words
    folded = fold(words)
    for direct, pattern in _PARAPHRASES:
        if found := compiled(pattern).fullmatch(folded):
            yield direct.format(words[slice(*found.span(1))])
