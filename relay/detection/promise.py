"""Reads an agent's answer for its "noted", and for the rule that it says it will keep."""

from relay.base import any_of, compiled
from relay.detection.clause import found_in, order_in, sentences_in
from relay.files.markdown import without_bold
from relay.nlp.markers import CHINESE_FUTURE, ENGLISH_FUTURE

# An agent acknowledges first. What it says later is about the task.
_MAX_READ_CHARS = 400
_MAX_RULE_CHARS = 160
# Some chat templates open the thinking themselves, so only its end may be there.
_NOT_SAID = r"(?s)^(?:(?!<think>).)*?</think>|<think>.*?(?:</think>|$)|\[\[reply_to_current\]\]|</?final>"

_NOTED = any_of(r"""
    i_will_(?:remember|always|never) wont_happen_again ^\W*noted\b \blocked_in\b 记住了 已记[住下] 记下来?了
    (?:add(?:ed)?|saved?|written|updated?|写入|添加到|更新).{0,20}(?:memory|agents|soul|user)\.md
""")
_PROMISE = rf"\b{ENGLISH_FUTURE}\b|{CHINESE_FUTURE}|{_NOTED}"
_AGREEMENT = r"^\W*(?:got it|understood|you are right|agreed|will do|明白|收到|[你您]?说得对|对不起|抱歉)"
_ASSENT = r"^\W*(?:好的|ok(?:ay)?\b)"

# Any other words before a promise may be its condition, or deny it.
_LEAD_IN = r"(?i)^(?:\W|got it|understood|noted|will do|ok(?:ay)?|好的|明白了?|收到|记住了|已?记下来?了|你说得对)*"
_FROM_NOW_ON = "(?:from now on|(?:going|moving) forward|next time)"
_I_WILL = r"I(?:['’]ll| will) (?:(?:make sure|be sure|remember) to )?"
# Each catches what the agent will do. "It should run cleanly going forward" is a forecast, and 以后…就行 is an offer.
_COMMITMENTS = (
    rf"{_LEAD_IN}{_FROM_NOW_ON},? {_I_WILL}(?P<what>.+)",
    rf"{_LEAD_IN}{_I_WILL}(?P<what>(?:(?! now\b).)+ {_FROM_NOW_ON}\b.*|(?:always|never|only|stick to) .+)",
    rf"{_LEAD_IN}(?P<what>(?:以后|今后)(?!.*(?:不会|就能|可以|想|再[说看]|随时|就行|就好|即可)).+)",
)
# The agent's words become the owner's. Chinese has no cases, so its persons simply change places.
_IN_THE_OWNERS_VOICE = {"我会": "要", "我": "你", "你": "我", "您": "我", "you": "me", "your": "my"}
_VERBS_BEFORE_YOU = ("notify", "tell", "ask", "alert", "remind", "ping", "send", "call")
_PERSON = r"(?<!自)我(?:会(?![议计员])|(?!们))|(?<!迷)[你您](?![们好])|\byour\b|" + "|".join(
    rf"(?<=\b{verb} )you\b(?!['’])" for verb in _VERBS_BEFORE_YOU
)
# These would need their verbs changed too, or may be either side.
_OTHER_PERSON = r"(?i)\b(?:I|me|my|mine|myself|you|yours|yourself)\b|[我你您]们"
_QUOTATION = r'["“「]'


def promises(reply: str) -> bool:
    """Whether the agent takes what it was told for lasting."""
    return found_in(_PROMISE, _said_in(reply)[:_MAX_READ_CHARS])


def agrees(reply: str) -> bool:
    return found_in(_AGREEMENT, _said_in(reply)[:_MAX_READ_CHARS])


def promised_rule(reply: str, *, was_ordered: bool) -> str:
    """What an agent says it will do from now on, if all of that can stand as an order. Or empty.

    Unless it was given an order, it must first agree: the rest may be its own plan.
    """
    said = _said_in(reply)
    opening = said[:_MAX_READ_CHARS]
    if not was_ordered and not found_in(f"{_AGREEMENT}|{_ASSENT}|{_NOTED}", opening):
        return ""
    sentences = sentences_in(opening)
    for sentence in sentences if opening == said else sentences[:-1]:  # The last was cut.
        found = next(filter(None, (compiled(pattern).match(sentence) for pattern in _COMMITMENTS)), None)
        if found and (rule := _in_the_owners_voice(found["what"])) and _stands_alone(rule):
            return rule
    return ""


def _in_the_owners_voice(promise: str) -> str:
    """Empty if swapping the persons is not enough, or might change a quotation."""
    quoted = "".join(compiled(_QUOTATION).split(promise, 1)[1:])
    if compiled(_PERSON).search(quoted) or compiled(_OTHER_PERSON).search(compiled(_PERSON).sub("", promise)):
        return ""
    return compiled(_PERSON).sub(lambda person: _IN_THE_OWNERS_VOICE[person[0]], promise)


def _said_in(reply: str) -> str:
    return without_bold(compiled(_NOT_SAID).sub("", reply).strip()[: 2 * _MAX_READ_CHARS])


def _stands_alone(rule: str) -> bool:
    """Nothing may be cut from it: that could be its exception, or the list that it announces."""
    return len(rule) <= _MAX_RULE_CHARS and order_in(rule) == rule
