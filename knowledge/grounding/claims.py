"""Checks a model's sentence against the lines that it cites: its numbers, dates, links and names must be in them.

Other words are free, so that a summary or a translation passes. A wrong outcome in the right words passes too.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from knowledge.grounding.quantities import take_quantities
from relay.nlp.script import HAN, has_chinese, simplified
from relay.nlp.tokens import stem

# Links, addresses, mentions, paths and codes such as R12 are right only when whole.
_LITERAL = re.compile(
    r"""[a-z]{2,9}://[!#-~]*[\w/] | [\w.+-]{0,64}@[\w.-]*\w | (?<![\w/])[#/]\w[\w./-]*\w
      | \b[a-z][\w/-]{1,80}(?:[._][a-z][\w/-]*)+ | \b[a-z]+\d(?:[\w.]*\w)?""",
    re.ASCII | re.VERBOSE,
)
_WORD = re.compile(r"[A-Za-zÀ-ɏ]+")
_INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SENTENCE_START = re.compile(r"(?:^|[.!?:;]\s)\W*$")
# A first word's capital says nothing, but one that does something is a name, or a noun that the lines would have too.
_OPENING_NAME = re.compile(
    r"(?!(?:The|You|Your|We|It|They|An?|All|Both|No|One|Also|Still|Owner|User|\w+(?:thing|ly|ed|ing))\b)"
    r"[A-Z][a-z]+(?=['’]s | [a-z]+ed (?:to|for|on|the|an?)\b)"
)
_CALENDAR = re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|[ap]m|i")  # These are checked as quantities.
_PINYIN = re.compile(r"(?:(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])(?:[iu]?(?:a[io]?|ei?|ou?)|iu?|ui?)(?:ng?)?){1,4}")
_SURNAMES = "王李张刘陈杨黄赵吴徐孙胡朱郭何林罗郑梁谢宋唐韩冯邓曹彭萧田董潘袁蔡蒋杜魏吕丁沈姚卢姜崔谭陆汪廖贾韦邹孟秦薛"
_CHINESE_NAME = re.compile(
    rf"[{_SURNAMES}](?=总(?![结计数共是览额量])|先生|女士|经理|老师|老板|医生|律师)|(?<=[老小])[{_SURNAMES}]"
    rf"|[{HAN}]{{2}}(?=集团|银行|有限公司)|(?<=《)[^《》]{{2,40}}(?=》)"
)


def flaw_in_claim(claim: str, cited: Iterable[str], known: Iterable[str] = ()) -> str | None:
    """The first flaw, quoting nothing, so that it is safe to log. `known` holds what any claim may name."""
    if not (lines := list(cited)):
        return "no line to stand on"
    if not claim.isprintable() or not any(map(str.isalnum, claim)):
        return "something other than one line of words"
    stated, given, said = _folded("\n".join(lines)), _folded("\n".join(known)), _folded(claim)
    source = f"{stated}\n{given}"
    if not all(_holds_whole(source, literal) for literal in _LITERAL.findall(said)):
        return "a link, path or code that its lines lack"
    if not take_quantities(_LITERAL.sub(" ", said))[0] <= _quantities(stated) | take_quantities(given)[0]:
        return "a number or date that its lines lack"
    # macOS gives Mac too.
    parted = _folded(_INNER_CAPITAL.sub(" ", "\n".join(lines)))
    words = {stem(word) for word in _WORD.findall(f"{source}\n{parted}")}
    unknown = [name for name in _latin_names(claim) if stem(name) not in words]
    if has_chinese(source):  # 飞书 may have become Feishu.
        unknown = [name for name in unknown if has_chinese(claim) or not _PINYIN.fullmatch(name)]
        unknown += (name for name in _CHINESE_NAME.findall(said) if name not in source)
    elif (subject := _OPENING_NAME.match(claim)) and stem(subject[0].lower()) not in words:
        unknown.append(subject[0])
    return "a name that its lines lack" if unknown else None


def _folded(text: str) -> str:
    return simplified(unicodedata.normalize("NFKC", text).lower().replace("’", "'"))


def _holds_whole(source: str, literal: str) -> bool:
    return re.search(rf"(?<![a-z0-9]){re.escape(literal)}(?![a-z0-9]|\.[0-9])", source) is not None


def _quantities(source: str) -> set[str]:
    """Each also without its unit, which a claim may put in other words."""
    found = take_quantities(source.replace("*", ""))[0] | set(re.findall(r"[0-9]+(?:\.[0-9]+)*", source))
    return found | {quantity.split()[0] for quantity in found}


def _latin_names(claim: str) -> Iterator[str]:
    """Words with a capital that their place does not explain, in lower case."""
    claim = unicodedata.normalize("NFKC", claim)
    for word in _WORD.finditer(claim):
        is_first = _SENTENCE_START.search(claim[: word.start()]) and not has_chinese(claim[word.end() :][:2])
        written, name = word[0][1:] if is_first else word[0], word[0].lower()
        if written != written.lower() and not (_CALENDAR.fullmatch(name) or _is_in_date(word)):
            yield name


def _is_in_date(word: re.Match[str]) -> bool:
    around = word.string[max(0, word.start() - 5) : word.end() + 5].lower()
    return any(quantity.startswith("date") for quantity in take_quantities(around)[0])
