"""Finds rules in a message with no model. It wants strong evidence, because silence is better than noise."""

from relay.base import any_of, compiled, shortened
from relay.chat.message import Turn
from relay.detection.candidate import Candidate, chat_label
from relay.detection.clause import clauses_in, found_in, order_in, sentences_in
from relay.detection.promise import agrees, promised_rule, promises
from relay.detection.queue import Overheard
from relay.nlp.corrections.classifier import Classification, classify, depends_on_context
from relay.nlp.lists import separate_rules
from relay.nlp.markers import CHINESE_COMPLAINT, CHINESE_FUTURE, ENGLISH_FUTURE
from relay.nlp.script import has_chinese
from relay.nlp.similarity import terms
from relay.rules.checks.plain.compiler import compile_plainly

# A longer message is nearly always a task's specification, or pasted.
_MAX_MESSAGE_CHARS = 400
_MAX_CANDIDATES = 3
# A longer sentence is several that were pasted without their full stops.
_MAX_ORDER_CHARS = 200
# 30 Chinese characters, or some 16 English words. The classifier is seldom wrong about so little.
_MAX_SHORT_BYTES = 90
# With no marker to say where the rule starts, a longer order has a task or a complaint mixed in.
_MAX_UNMARKED_BYTES = 130

_FUTURE = rf"\b{ENGLISH_FUTURE}\b|{CHINESE_FUTURE}"
_REMEMBER = r"(?:永久|你?要?|请|给我)?记住(?![了没吗])|^(?:and |also |please )*remember(?= to | that |$)"
_MARKER = rf"{_FUTURE}|{_REMEMBER}|{CHINESE_COMPLAINT}|" + any_of(r"""
    (?:^|(?<=please_)|(?<=should_)|(?<=must_)|(?<=\bto_)|(?<=\band_))(?:always|never(?!_?mind))\b
    ^(?:please_)?stop_\w+ing\b \bany_?more\b ^whenever\b \bby_default\b
    \b(?:dont|do_not)\b.{0,80}\b(?:ever|again|unless|without)\b
    ^每次 每次.{0,12}[都要就] 一律 永远 禁止 只有.{1,20}才 你只能 (?:别|不要|不用|不许)再(?!试) 记不住
""")
_OPENING = rf"^(?:(?:{_FUTURE})(?! ?(?:i|we)\b|我|再[说看聊])|{_REMEMBER})"
_MENTION = r"^\s*@\S+\s+"
_BULLET = r"^(?:[-*+]|\d+[.)])\s+"
_THIS_CHAT = r"这个?群|本群|\bthis (?:group|chat|channel)\b"
_EVERY_AGENT = r"\b(?:all|every) (?:of you|(?:the |my )?agents?)\b|你们|所有(?:的 ?)?(?:agent|人)"


def may_be_a_rule(words: str) -> bool:
    """Whether the words could give a candidate, if the agent's answer bears them out."""
    return len(words) <= _MAX_MESSAGE_CHARS and (_is_order(words) or _is_marked(words, _MARKER))


def candidates_in(heard: Overheard) -> list[Candidate]:
    """The owner's own words if they hold a rule. Failing that, and unsure, the rule that the agent took from them."""
    words = compiled(_MENTION).sub("", heard.message.text)
    if (was_ordered := may_be_a_rule(words)) and (found := _in_the_owners_words(heard, words)):
        return found
    if len(words) <= _MAX_MESSAGE_CHARS and (rule := promised_rule(heard.turn.reply, was_ordered=was_ordered)):
        return [Candidate(_with_chat(rule, heard), shortened(words, 200), sure=False)]
    return []


def _in_the_owners_words(heard: Overheard, words: str) -> list[Candidate]:
    """What follows an explicit marker such as "from now on", or any order that the agent says it will keep.

    A short order with less evidence is unsure.
    """
    message, turn = heard.message, heard.turn
    if message.quoted and depends_on_context(words) and _is_order(words):
        return [Candidate(f'{words} ("{shortened(message.quoted, 200)}")', words)]
    orders = _orders(words, is_promised=bool(turn.noted) or promises(turn.reply), to_an_agent=bool(message.agent))
    if not orders and (line := _noted_line(words, turn.noted)):
        return [Candidate(line, shortened(words, 200))]
    if not (is_sure := bool(orders)) and len(words.encode()) <= _MAX_SHORT_BYTES and _is_borne_out(words, turn):
        orders = _orders(words, is_promised=True, to_an_agent=False)
    return [Candidate(_with_chat(one, heard), one, found_in(_EVERY_AGENT, words), is_sure) for one in orders]


def _is_borne_out(order: str, turn: Turn) -> bool:
    """The agent agrees, or it is of a kind that checks know, such as which language to use."""
    return agrees(turn.reply) or (turn.ended and compile_plainly(order).complete)


def _with_chat(rule: str, heard: Overheard) -> str:
    return f"{rule} ({chat_label(heard.message)})" if found_in(_THIS_CHAT, rule) else rule


def _orders(words: str, *, is_promised: bool, to_an_agent: bool) -> list[str]:
    if len(items := separate_rules(words)) > 1:
        return items if _is_order(words) and (is_promised or _is_marked(words.partition("\n")[0], _MARKER)) else []

    def order_of(sentence: str) -> str:
        order = order_in(sentence)
        # In a group, "from now on" may be said to a colleague. Said to an agent, it needs no more proof.
        is_opened = to_an_agent and not found_in("[?吗]$", sentence) and _is_marked(sentence, _OPENING)
        # Unless the opening was cut off with a closing clause that cannot stand alone.
        if is_opened and not _is_marked(sentence.rpartition(order or sentence)[2], _OPENING):
            return order
        if not ((is_promised or _is_marked(sentence, _MARKER)) and _is_order(sentence)):
            return ""
        if _is_marked(order, _MARKER):
            return order
        # What made it an order may have been cut off with the remarks.
        is_short = len(order.encode()) <= _MAX_UNMARKED_BYTES
        return order if is_short and classify(order, addressed=True) is not Classification.CHAT else ""

    orders = map(order_of, sentences_in(words))
    return [order for order in orders if 0 < len(order) <= _MAX_ORDER_CHARS][:_MAX_CANDIDATES]


def _noted_line(words: str, noted: str) -> str:
    """The one order that the agent wrote down, for a correction whose own words cannot stand alone."""
    lines = (compiled(_BULLET).sub("", line) for line in noted.split("\n")[:10] if not line.startswith("#"))
    orders = [line for line in lines if terms(line) and has_chinese(line) == has_chinese(words) and _is_order(line)]
    return orders[0] if len(orders) == 1 and _is_order(words) else ""


def _is_marked(words: str, marker: str) -> bool:
    return any(found_in(marker, clause) for sentence in sentences_in(words) for clause in clauses_in(sentence))


def _is_order(words: str) -> bool:
    return classify(words, addressed=False) is Classification.CORRECTION
