"""Cuts the order out of a sentence, in the owner's own words, so that it can stand alone as a rule."""

from itertools import dropwhile, takewhile

from relay.base import any_of, compiled
from relay.nlp.corrections.classifier import depends_on_context
from relay.nlp.folding import folded
from relay.nlp.markers import CHINESE_COMPLAINT, ENGLISH_COMPLAINT
from relay.nlp.script import HAN

_NO_ABBREVIATION = r"(?<!\b(?:Dr|Mr|Ms|vs)\.)(?<!\b(?:Mrs|e\.g|i\.e)\.)"
_SENTENCE_END = rf"(?<=[。！？；!?])|(?<=[a-z)\"”.]\.){_NO_ABBREVIATION}\s+|\n"
_CLAUSE_END = rf"(?<=[，,：])(?!\d)|(?<=: )|(?<= [-–—] )|(?<=[{HAN}] )(?=[{HAN}])"
_CONNECTIVE = any_of(
    r"另外 还有(?=记|[,，]) 然后 但是? 而且 而?是(?=[在要]) 对了 (?:and|also|but|so|ok(?:ay)?|please)\b"
)
_REMEMBER = r"(?:永久|你?要?|请|给我)?记[住得](?![了没吗])(?:一下|这?个?规则)?|remember(?: to\b| that\b|(?=[:,]))"
_LEAD_IN = rf"(?i)^(?:{_CONNECTIVE}[\s,，]*)*(?:(?:{_REMEMBER})[\s,，:：]*)?"
# What is said around an order: an answer, a complaint, a question, or a thing to do now.
_REMARK = rf"{ENGLISH_COMPLAINT}|{CHINESE_COMPLAINT}|" + any_of(r"""
    ^(?:yes|yeah|yep|no|nope|ok|okay|thanks?(?:_you)?|great|good|cool|perfect|nice|hey|wait|fyi|just_so_you_know)$
    ^(?:好的?|可以|要|不用|对的?|是的?|不是|不对|没错|行|嗯|停|谢谢)$ ^why\b \?$ ^(?:got_it|understood)$
    记不住 记住$ 怎么 ^(?:你?(?:看|觉得))?如何$ 为什么 [吧吗]$ 错.{0,4}了$ 误解 我的意思 ^我觉得
    ^检查 ^(?:我们?)?不是要
""")
# "This group" can be named, and 这周 is a time.
_POINTER = any_of(r"""
    [这那](?:[个些种样条次里边份张]|么)(?!群|月|星期) [他她它]们?(?!人) ^(?:it|they|that|this|these|those|he|she)\b
    \b(?:this|these|those)\b(?!_(?:group|chat|channel|week|month))
    \b(?:do|does|doing|say|saying|like|use|fix)_(?:it|that)\b
""")


def sentences_in(text: str) -> list[str]:
    return [sentence.strip() for sentence in compiled(_SENTENCE_END).split(text) if sentence.strip()]


def clauses_in(sentence: str) -> list[str]:
    """As typed, with their punctuation."""
    return [clause for clause in compiled(_CLAUSE_END).split(sentence.strip()) if clause.strip()]


def order_in(sentence: str) -> str:
    """The sentence without the remarks around its order. Empty if what is left points at something outside it.

    Clauses in between stay, because they hold the order's subject and conditions.
    """
    clauses = list(takewhile(lambda clause: not _is_remark(clause), dropwhile(_is_remark, clauses_in(sentence))))
    while len(clauses) > 1 and found_in(_POINTER, clauses[-1]):
        clauses.pop()
    order = compiled(_LEAD_IN).sub("", "".join(clauses).strip()).strip(" ,，：:；;")
    stands_alone = not depends_on_context(order)
    return order if stands_alone and not any(found_in(_POINTER, clause) for clause in clauses_in(order)) else ""


def found_in(pattern: str, words: str) -> bool:
    """Whether the pattern is found in the folded words."""
    return bool(compiled(pattern).search(folded(words).strip(" ,:.。!")))


def _is_remark(clause: str) -> bool:
    return found_in(_REMARK, clause) or not compiled(_LEAD_IN).sub("", clause.strip())
