"""Tells whether two rules are about the same subject. It cannot tell a paraphrase from an opposite."""

import math
import re

from relay.base import any_of, compiled
from relay.nlp.folding import folded
from relay.nlp.markers import CHINESE_COMPLAINT, CHINESE_FUTURE, ENGLISH_COMPLAINT, ENGLISH_FUTURE
from relay.nlp.script import simplified
from relay.nlp.tokens import tokenize

SIMILAR = 0.6
NEAR_IDENTICAL = 0.8
SIMILAR_WHEN_NAMED = 0.3
"""Enough when one rule names what it replaces, and the other has that."""

# Synonyms share a term, across languages. So do rival values (dollars, euros): they are what rules conflict over.
_SUBJECTS = {
    "emoji": ("emojis? emoticons? smileys?", "表情(?:符号|包)?"),
    "reply": ("repl(?:y|ies|ying) answer(?:s|ing)? respon(?:d|ding|ses?)", "回复 回答 答复"),
    "length": (
        "short(?:er)? brief concise terse long(?:er)? detailed verbose wordy",
        "简短 简洁 精简 啰嗦 废话 详细 [长短]一?[点些] 太长",
    ),
    "language": ("english chinese japanese spanish french german languages?", "[简繁]体(?:中文)? [中英日][文语] 语言"),
    "currency": ("usd dollars? eur euros? rmb cny yuan gbp currency", "美[元金] 人民币 欧元 新?[台港]币"),
    "units": ("(?:metric|imperial)(?:_units?)? units?", "[公英]制(?:单位)? 单位"),
    "tone": ("formal(?:ly)? informal casual(?:ly)? tone", "正式 口语化? 语气"),
    "approve": (
        "ask(?:ing)? confirm(?:ation)? approv(?:e|al) permission check_with",
        "确认 同意 批准 问我 [让给]我看一?[下眼]? 过目",
    ),
    "delete": ("delet(?:e|ing) remov(?:e|ing) eras(?:e|ing)", "删[除掉]?"),
    "customer": ("customers? clients?", "客户 顾客"),
    "source": ("cit(?:e|ing|ations?) sources?", "(?:注明|标注|标明)?(?:出处|来源)"),
    "price": ("pric(?:es?|ing) quot(?:es?|ing|ations?)", "报价单? 价格"),
    "dash": ("(?:em.?)?dash(?:es)?", "破折号"),
    "exclamation": ("exclamation(?:_(?:mark|point))?s?", "[感惊]?叹号"),
    "table": ("tables?", "表格"),
    "test": ("(?:r[au]n_(?:the_)?)?test(?:s|ing)?", "跑?测试"),
    "commit": ("commit(?:s|ting)?", "提交"),
    "email": ("e?mail(?:s|ing)?", "邮件"),
    "file": ("files?", "文件 档案"),
    "title": ("titles? headlines?", "标题"),
    "deploy": ("deploy(?:s|ing|ments?)?", "部署 上线 发版"),
}
_SUBJECT = "(?a)" + "|".join(rf"(?P<{name}>\b{any_of(en)}\b|{any_of(zh)})" for name, (en, zh) in _SUBJECTS.items())
_ENGLISH_STOP = any_of(r"""
    a an the this that these those it its them they i me my we us our you your and or but so if when whenever than then
    in on at to of for from with without by as into about out up before after under over is are be been being am was do
    does doing did have has can could will would should must need want always never ever dont not no nor stop quit avoid
    anymore again please just only also all any every each anything everything other more less us(?:e|ing) keep make
    sure remember forget put(?:ting)? add(?:ing)? include leave get let prefer first instead ok hey seriously ugh
    \d+(?:am|pm)?
""")
_CHINESE_STOP = any_of(r"""
    以后 之后 之前 一律 永远 统一 默认 每次 所有 任何 全部 内容 必须 务必 一定 应该 需要 记得 记住 注意 尽量 千万 不要
    不许 不准 不能 不用 不得 禁止 严禁 避免 能不能 可以 使用 麻烦 直接 时候 [这那][样么个种些]? 一[点下些] 好吗 行吗
    [我你]们? [\d一二两三四五六七八九十百]{1,12}[个点位] (?<![错区类级识])别
    [不勿再都要请的了吧啊呀吗哦把给在和就也先前里带加多少] (?<![费信引调])用(?!户)
""")
_ENGLISH_NOISE = rf"(?a)\b(?:{ENGLISH_FUTURE}|{ENGLISH_COMPLAINT}|{_ENGLISH_STOP})\b"
_CHINESE_NOISE = f"{CHINESE_FUTURE}|{CHINESE_COMPLAINT}|{_CHINESE_STOP}"
# What a rule turns down, or the thing that it says is changing.
_REPLACED = (
    r"(?:(?:,|\band|\bbut) not|\binstead of|\brather than|\bno longer|\b(?:switch|move|change) from|而不是|不再) ?"
    r"([^,.;。]+?)(?= to |[,.;。]|$)"
    r"|\b(?:switch|move|change) ([^,.;]+?) to |\breplace ([^,.;]+?) with |([^,.;。]+?)(?:改[成为到用在]|换[成为用])"
)


def terms(text: str) -> frozenset[str]:
    """What a rule is about, without the words that make it an order or a ban."""
    text = folded(text)
    found = {subject.lastgroup or "" for subject in compiled(_SUBJECT).finditer(text)}
    rest = compiled(_SUBJECT).sub(" ", text)
    if not rest.isascii():
        rest = compiled(_CHINESE_NOISE).sub(" ", rest)
    # An identifier such as user_id is one term.
    return frozenset(found.union(tokenize(compiled(_ENGLISH_NOISE).sub(" ", rest), stemmed=True, separators="")))


def replaced_terms(text: str) -> list[frozenset[str]]:
    """The terms of each thing that the text says it replaces: "npm" in "use pnpm, not npm", 周报 in 周报改成周一发."""
    named = ("".join(groups) for groups in compiled(_REPLACED).findall(folded(text)))
    return [found for found in map(terms, named) if found]


def rival_values(text: str) -> list[re.Match[str]]:
    """The words that name one of several rival values, such as a currency. `lastgroup` is their subject."""
    found = compiled(f"(?i){_SUBJECT}").finditer(simplified(text))
    return [one for one in found if one.lastgroup in ("currency", "language", "units")]


def similarity(a: frozenset[str], b: frozenset[str]) -> float:
    """The cosine of two sets of terms, from 0 to 1."""
    return len(a & b) / math.sqrt(len(a) * len(b)) if a and b else 0.0
