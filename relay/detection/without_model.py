"""Finds the clause that gives a rule, with no model. It wants strong evidence, because silence is better than noise."""

from itertools import dropwhile, takewhile

from relay.base import any_of, compiled, shortened
from relay.detection.candidate import Candidate, chat_label
from relay.detection.queue import Overheard
from relay.nlp.corrections.classifier import Verdict, classify, depends_on_context
from relay.nlp.folding import folded
from relay.nlp.lists import separate_rules
from relay.nlp.markers import CHINESE_COMPLAINT, CHINESE_FUTURE, ENGLISH_COMPLAINT, ENGLISH_FUTURE
from relay.nlp.script import HAN

# A longer message is nearly always a task's specification, or pasted.
_MAX_MESSAGE_CHARS = 400
_MAX_CANDIDATES = 3
# 30 Chinese characters, or some 16 English words. The classifier is seldom wrong about so little.
_MAX_SHORT_BYTES = 90

_SENTENCE_END = r"(?<=[。！？；!?])|(?<=[a-z)\"”]\.)\s+|\n"
_CLAUSE_END = rf"(?<=[，,：])(?!\d)|(?<=: )|(?<= [-–—] )|(?<=[{HAN}] )(?=[{HAN}])"
_REMEMBER = any_of(r"(?:永久|你要?|请|给我)?记住(?![了没吗]) ^(?:and_|also_|please_)*remember(?=_to_|_that_|:|,|$)")
_ALWAYS = any_of(r"""
    (?:^|(?<=please_)|(?<=should_)|(?<=must_)|(?<=\bto_)|(?<=\band_))(?:always|never(?!_?mind))\b
    ^(?:please_)?stop_\w+ing\b \bany_?more\b ^whenever\b \bby_default\b \bi_prefer\b
    \b(?:dont|do_not)\b.{0,80}\b(?:ever|again|unless|without)\b
    每次.{0,12}[都要就] 一律 永远 禁止 只有.{1,20}才 (?:别|不要|不用|不许)再(?!试)
""")
_COMPLAINT = rf"{ENGLISH_COMPLAINT}|{CHINESE_COMPLAINT}|记不住"
_MARKER = rf"\b{ENGLISH_FUTURE}\b|{CHINESE_FUTURE}|{_REMEMBER}|{_ALWAYS}|{CHINESE_COMPLAINT}|记不住"
_OPENING = rf"^(?:(?:{ENGLISH_FUTURE}|{CHINESE_FUTURE})(?! ?(?:i|we)\b|我|再[说看聊])|{_REMEMBER})"
_CONDITION = any_of(r"""
    ^(?:and_|but_)?(?:if|when|whenever|before|after|for|in|on|unless)\b
    ^(?:如果|要是|当|在|对于) (?:时|时候|的话|前|里)$
""")
_AGENTS_PROMISE = any_of(rf"""
    \b{ENGLISH_FUTURE}\b {CHINESE_FUTURE} i_will_(?:remember|always|never) wont_happen_again ^noted\b
    记住了 已记[住下] 记下了
    (?:added|saved|written|updated|写入|添加到|更新).{{0,20}}(?:memory|agents|soul|user)\.md
""")
_AGREEMENT = r"^(?:got it|understood|you are right|will do|明白|收到|你说得对|对不起|抱歉)"
_MENTION = r"^\s*@\S+\s+"
_FILLER = r"^(?:(?:另外|还有|然后|但是?|而且|对了|(?i:and|also|but|so|ok(?:ay)?)\b)[\s,，]*)+"
_THIS_CHAT = r"这个?群|本群|\bthis (?:group|chat|channel)\b"
_EVERY_AGENT = r"\b(?:all|every) (?:of you|(?:the |my )?agents?)\b|你们|所有(?:的 ?)?(?:agent|人)"


def may_be_a_rule(words: str) -> bool:
    """Whether the words could give a candidate, if the agent's answer bears them out."""
    return len(words) <= _MAX_MESSAGE_CHARS and (_is_order(words) or bool(_marked(_clauses(words))))


def candidates_in(heard: Overheard) -> list[Candidate]:
    """What follows an explicit marker such as "from now on", or any order that the agent says it will keep.

    A short order that the agent merely agrees to is unsure.
    """
    message, turn = heard.message, heard.turn
    if not may_be_a_rule(message.text):
        return []
    if message.quoted and depends_on_context(message.text) and _is_order(message.text):
        return [Candidate(f'{message.text} ("{shortened(message.quoted, 200)}")', message.text)]
    reply = turn.reply.removeprefix("[[reply_to_current]]")[:_MAX_MESSAGE_CHARS]
    is_promised = bool(turn.noted) or _has(_AGENTS_PROMISE, reply)
    words = compiled(_MENTION).sub("", message.text)
    items = separate_rules(words)
    if len(items) == 1:
        orders = (
            _order_in(sentence, is_promised=is_promised, to_an_agent=bool(message.agent))
            for sentence in compiled(_SENTENCE_END).split(words)
        )
        items = [order for order in orders if order][:_MAX_CANDIDATES]
    elif not (_is_order(words) and (is_promised or _has(_MARKER, words.partition("\n")[0]))):
        return []
    if not items and len(words.encode()) <= _MAX_SHORT_BYTES and _has(_AGREEMENT, reply):
        order = _order_in(words, is_promised=True, to_an_agent=False)
        return [Candidate(_naming_the_chat(order, heard), order, sure=False)] if order else []
    for_team = _has(_EVERY_AGENT, message.text)
    return [Candidate(_naming_the_chat(item, heard), item, for_team) for item in items]


def _order_in(sentence: str, *, is_promised: bool, to_an_agent: bool) -> str:
    """The clauses that give the order, without the remarks before it and the questions after it."""
    clauses = _clauses(sentence)
    marked = _marked(clauses)
    # In a group, these words may be for a colleague. Said to an agent, they need no more proof.
    is_explicit = to_an_agent and any(_has(_OPENING, one) for one in clauses) and not _has(r"[?吗]$", sentence)
    if not is_explicit and not ((marked or is_promised) and _is_order(sentence)):
        return ""
    first = min([*marked, *(at for at, clause in enumerate(clauses) if _is_order(clause))], default=0)
    if first and _has(_CONDITION, clauses[first - 1]):
        first -= 1
    rest = [*clauses[first : first + 1], *takewhile(lambda clause: not _is_aside(clause), clauses[first + 1 :])]
    kept = "".join(dropwhile(_is_only_a_marker, rest))
    order = compiled(_FILLER).sub("", kept.strip()).strip(" ,，：:；;")
    return order if order and not depends_on_context(order) else ""


def _clauses(sentence: str) -> list[str]:
    """As typed, with their punctuation."""
    return [clause for clause in compiled(_CLAUSE_END).split(sentence.strip()) if clause.strip()]


def _marked(clauses: list[str]) -> list[int]:
    return [at for at, clause in enumerate(clauses) if _has(_MARKER, clause)]


def _is_aside(clause: str) -> bool:
    """A complaint, a question or a request to remember, after the order."""
    return _has(rf"{_COMPLAINT}|记住$|怎么|为什么|^why\b", clause)


def _is_only_a_marker(clause: str) -> bool:
    rest, markers = compiled(f"{_REMEMBER}|{_COMPLAINT}").subn(" ", folded(clause))
    return bool(markers) and depends_on_context(rest)


def _is_order(words: str) -> bool:
    return classify(words, addressed=False) is Verdict.CORRECTION


def _naming_the_chat(order: str, heard: Overheard) -> str:
    return f"{order} ({chat_label(heard.message)})" if _has(_THIS_CHAT, order) else order


def _has(pattern: str, words: str) -> bool:
    return bool(compiled(pattern).search(folded(words).strip(" ,:")))
