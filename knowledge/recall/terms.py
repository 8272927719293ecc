"""Splits text into index terms: stems for spaced scripts; single characters and pairs of them for Chinese."""

from relay.base import any_of, compiled
from relay.nlp.corrections import chinese_words, english_words
from relay.nlp.folding import folded
from relay.nlp.script import HAN
from relay.nlp.tokens import bigrams, tokenize

_UNSPACED = f"{HAN}\u3040-\u30ff\uac00-\ud7af\U00020000-\U0003134f"
_ENGLISH_FILLER = any_of("""
    a an the this that these those it its they them their there here i me my we us our you your he she his her him and
    or but so if than then as in on at to of for from with by into about out up is are be been being am was were do does
    did done dont didnt have has had can could will would should must not no what whats which who whos whom whose when
    where wheres why how much many any some anything something again please just also still yet very now today tell
    know remind let lets get got go going need want like ok okay yes hi hey hello thanks thank good help give make
""")
_CHINESE_FILLER = any_of("""
    为什么 什么时候 什么 怎么样? 如何 多少 多久 哪[里儿个些家天位]? 是不是 有没有 能不能 可不可以 是否 可以 需要 应该
    知道 告诉 记得 请问 麻烦 帮我 帮忙 一下 一个 一些 [这那][个些样么里] [我你他她它咱]们 现在 目前 今天 已经 还是 来着
    你好 谢谢 好的 关于
""")
_PARTICLES = "的了吗呢吧啊呀嘛是我你他她它谁这那请把被和与或就都也还很给在有要个几不没"
_CARRY_ON = any_of("""
    continue proceed ahead next keep sure sounds? status works? working updates think
    继续 接着 开始 执行 完成 解决 收到 问题 [再重]试 一次
""")
_QUESTION = any_of(r"""
    \? [吗呢啥哪几谁] 什么 多[少久] 怎么 如何 是否 (?P<verb>.)[不没](?P=verb)
    ^(?:what|which|who|why|when|where|how|is|are|did|does)s?\b
""")


def terms_of(text: str) -> list[str]:
    found = tokenize(folded(text), stemmed=True, split=lambda run: [*run, *bigrams(run)], unspaced=_UNSPACED)
    return list(dict.fromkeys(found))


def query_terms(query: str, *, literally: bool = False) -> list[str]:
    """The terms to search for. Unless taken literally, the query loses its stop words."""
    text = folded(query)
    if not literally:
        text = compiled(rf"(?a)\b{_ENGLISH_FILLER}\b|{_CHINESE_FILLER}|[{_PARTICLES}]").sub(" ", text)
    return list(dict.fromkeys(literal_terms(text)))


def literal_terms(text: str) -> list[str]:
    """Of a text that is already folded, with repeats."""
    return tokenize(text, stemmed=True, split=lambda run: bigrams(run) or [run], unspaced=_UNSPACED)


def subject_terms(prompt: str) -> frozenset[str]:
    """The terms that say what a prompt is about: not those that agree, urge on or only name an action."""
    english = f"{english_words.VERB}|{english_words.FILLER}|{english_words.FUNCTION_WORD}"
    # A verb of one character is as often a part of a noun.
    chinese = "|".join(compiled(f"[{HAN}]{{2}}").findall(chinese_words.VERB))
    text = compiled(rf"(?a)\b(?:{english}|{_CARRY_ON})\b|{chinese}|(?![a-z]){_CARRY_ON}").sub(" ", folded(prompt))
    return frozenset(term for term in query_terms(text) if len(term) > 1)


def is_question(prompt: str) -> bool:
    return compiled(_QUESTION).search(folded(prompt)) is not None


def is_unspaced(term: str) -> bool:
    return compiled(f"[{_UNSPACED}]").match(term) is not None
