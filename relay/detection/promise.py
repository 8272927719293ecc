"""Reads an agent's answer for its "noted", and for the rule that it says it will keep."""

from relay.base import any_of, compiled
from relay.detection.clause import holds, order_in, sentences_in
from relay.nlp.markers import CHINESE_FUTURE, ENGLISH_FUTURE

# An agent acknowledges first. What it says later is about the task.
_MAX_READ_CHARS = 400
_MAX_RULE_CHARS = 160
_DECORATION = r"^\s*\[\[reply_to_current\]\]|\*\*|[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]"

_NOTED = any_of(r"""
    i_will_(?:remember|always|never) wont_happen_again ^noted\b \blocked_in\b 记住了 已记[住下] 记下来?了
    (?:add(?:ed)?|saved?|written|updated?|写入|添加到|更新).{0,20}(?:memory|agents|soul|user)\.md
""")
_PROMISE = rf"\b{ENGLISH_FUTURE}\b|{CHINESE_FUTURE}|{_NOTED}"
_AGREEMENT = r"^(?:got it|understood|you are right|will do|明白|收到|你说得对|对不起|抱歉)"
_ASSENT = r"^(?:好的|ok(?:ay)?\b)"

_FROM_NOW_ON = "(?:from now on|(?:going|moving) forward|next time)"
_I_WILL = r"I(?:['’]ll| will) (?:(?:make sure|be sure|remember) to )?"
# Each catches what the agent will do, and not a forecast such as "it should run cleanly going forward".
_COMMITMENTS = (
    rf"(?i)\b{_FROM_NOW_ON},? {_I_WILL}(?P<what>.+)",
    rf"(?i)^{_I_WILL}(?P<what>(?:(?! now\b).)+ {_FROM_NOW_ON}\b.*|(?:always|never) .+)",
    r"(?:^|[，,～~ ])(?P<what>(?:以后|今后)(?!.*(?:不会|就能|可以|想|再[说看])).+)",
)
_OTHER_SPEAKER = {
    "我会": "要",
    "我": "你",
    "你": "我",
    "您": "我",
    "my": "your",
    "your": "my",
    "me": "you",
    "you": "me",
}
_PRONOUN = r"我会|我(?!们)|[你您]|\b(?:my|your|me|you)\b"
# Turning these round would take a change of verb too.
_ENGLISH_SUBJECT = r"\bI\b|\byou['’]|\b(?:if|when(?:ever)?|unless|once|until|before|after|that|what|so|time) you\b"


def promises(reply: str) -> bool:
    """Whether the agent takes what it was told for lasting."""
    return holds(_PROMISE, _opening_of(reply))


def agrees(reply: str) -> bool:
    return holds(_AGREEMENT, _opening_of(reply))


def promised_rule(reply: str) -> str:
    """What an agent that agrees says it will do from now on, turned round so that the owner says it. Or empty."""
    opening = _opening_of(reply)
    if not holds(f"{_AGREEMENT}|{_ASSENT}|{_NOTED}", opening):
        return ""
    sentences = sentences_in(opening)
    for sentence in sentences[:-1] if len(reply) > _MAX_READ_CHARS else sentences:  # The last was cut.
        found = next(filter(None, (compiled(pattern).search(sentence) for pattern in _COMMITMENTS)), None)
        if found and _stands_alone(what := found["what"]):
            return order_in(compiled(_PRONOUN).sub(lambda word: _OTHER_SPEAKER[word[0]], what))
    return ""


def _opening_of(reply: str) -> str:
    return compiled(_DECORATION).sub("", reply[:_MAX_READ_CHARS])


def _stands_alone(words: str) -> bool:
    announces_a_list = words.rstrip().endswith((":", "："))
    return len(words) <= _MAX_RULE_CHARS and not announces_a_list and not compiled(_ENGLISH_SUBJECT).search(words)
