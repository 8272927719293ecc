"""Words an item so that it stands alone, and judges from its words and labels whether it is a rule."""

import re
from functools import lru_cache

from knowledge.importing.items import Item
from relay.base import any_of, compiled
from relay.nlp.corrections.english_words import VERB

_MAX_JUDGED_CHARS = 2_000


def _words(english: str, chinese: str) -> str:
    return rf"(?i)(?:(?<![a-z]){any_of(english)}(?![a-z])|{any_of(chinese)})"


_BAN = _words(
    r"never don['’]?ts? do_not must_not avoid no not nothing forbidden prohibited banned off.limits",
    """禁[止忌令] [严嚴]禁 不要 不[得许許准能可] (?<![区區分类類级級识識特性])[别別] 避免 杜[绝絕]
    [绝絕]不 永[远遠]不 勿 [❌🚫⛔]""",
)
_NEGATED = rf"(?i)\W*?(?:{_BAN.removeprefix('(?i)')}|不)"
_RED_LINE = _words("red_lines?", "[红紅底][线線]")
_RULE_NOUNS = r"""rules? corrections? guidelines? conventions? standing red_lines? boundaries principles? safety
    security directives? """
_CHINESE_RULE_NOUNS = """[规規][则則范範矩] [纠糾]正 [铁鐵纪紀]律 [红紅底][线線] [准準守原][则則] [约約][定束]
    注意事[项項] 安全 [边邊]界 """
_RULES = _words(rf"{_RULE_NOUNS} do['’]?s ^always policy policies discipline", _CHINESE_RULE_NOUNS)
_PREFERENCES = _words("preferences?", "偏好")
_MANNER = _words("communication style format tone language writing", "[沟溝]通 [风風]格 格式 [语語][言气氣] 回[复覆]")
# What a label may hold and still say nothing of its items.
_GENERIC = _words(
    rf"""{_RULE_NOUNS} preferences? lessons? learn(?:ed|t|ings?) notes? key core hard general important critical recent
    my our the your these follow following and of for to top.of.mind non.negotiables? operating working user owner misc
    other truths distilled memory long.term remember things \w+\.md \d+""",
    rf"""{_CHINESE_RULE_NOUNS} 偏好 注意 事[项項] 核心 重要 强制 基本 通用 其他 用[户戶] 工作 行为 永久 长期
    [记記][住忆憶] 教[训訓] [经經][验驗] 以下 如下 设置 [的与和] \W""",
)
_PERMISSION = _words(
    r"(?:ask|check|confirm)\b.{0,20}\b(?:first|before) (?:needs?|requires?)\b.{0,20}\b(?:approval|permission)",
    "先[问問] 先?[请請]示 [需须須先].{0,6}(?:确认|確認|批准|同意|审批)",
)
_CONDITION = r"(?i)^(?:before|after|when(?:ever)?|if|while)\b|\b(?:when|if)$|[时時前后後]$"
_STEPS = _words("steps in_order workflow procedure protocol checklist loop sequence", "流程 步[骤驟] [顺順]序")
_MISTAKE = _words(
    r"""mistakes? (?:root_)?causes? problems? symptoms? what_(?:happened|went_wrong) wrong bad incidents? issues? bugs?
    failure_modes?""",
    "原因 根因 [问問][题題] 症[状狀] [现現]象 [错錯][误誤] 出[错錯] 反例 故障",
)
_RECORD = _words(
    r"""20\d\d-\d\d(?:-\d\d)? completed done$ pending parked to.?dos? backlog status progress changelog history goals?
    projects? next_steps examples? deprecated obsolete references? pointers related updates events ^about interests
    family vision mission$ wants background why""",
    """20[0-9]{2}年 待[办辦] 已完成 [进進][展度] [状狀][态態] 日[志誌] 摘要 [废廢][弃棄] 示例 目[标標] [计計][划劃]
    已安装 下一步 信息$ 背景""",
)
_MACHINE_MADE = r"\[score=[0-9.]+ recalls=|(?:^|: )\[[^\]]*\]$|^~~|~~$|^_?\(.*\)_?$"
_REPORT = _words(
    r"was were had (?:has|have)_been today yesterday fixed(?=[:_]) completed verified currently still pending",
    "今[天日晚] 昨[天日晚] 本次 目前 已 完成了 [导導]致 [发發][现現] 自[动動]",
)
_ORDER = _words(
    r"""(?<!\bit_)(?:never|always)(?=_\w) must should(?:n['’]t)? mandatory prefers? only_(?:after|when|if)
    (?<!they_)(?<!that_)(?<![a-z]s_)(?:do_not|don['’]t) no\b.{1,60}\b(?:without|unless)
    requires?\b.{0,30}\b(?:approval|confirmation|permission)""",
    """必[须須] [务務]必 禁止 [严嚴]禁 不要 不[得许許准] 一律 一定要 [绝絕]不 永[远遠] 始[终終] 只[能用允]
    切勿 避免 不能[直只再] [优優]先[用使] [统統]一[用使] 才[能可回响] 先.{1,20}再 [记記]得
    (?<![重主需摘简概必只])要(?=包含|[带加用写先])""",
)
_IMPERATIVE = (
    r"(?i)(?:^|→ |^(?:when|if|before|after|for|in|on)\b[^,]{1,80}, )(?:(?:only|just|first|then) )?"
    rf"(?:{VERB}|avoid|respect|admit|no|nothing) (?!(?:is|are|of|has|was|and)\b|[(=—`-])"
    r"|^(?:不(?![是同会够足错过少再])|[别別先用]|每次|[请請])"
    r"|(?:^|→ )(?:use|run|check|read|update) `"
)
_LABEL = r"^[^:：,，。`]{1,40}(?:：|: )\s*"
_VALUE = r'`[^`]*`|https?://\S+|\([^()]*\)|（[^（）]*）|"[^"]*"'
_LEANS_ON_MORE = (
    r"(?i)^(?:this|that|these|it|they|see|also|then|otherwise|if (?:yes|no|so|not)|no exceptions)\b"
    r"|^[这這]|同[理上]|(?<![0-9])以上"
)
_MAX_RULE_COLUMNS = 3


def standing_alone(item: Item, section: str = "") -> str:
    """The item in the file's own words, after the heading and the lead-in that are part of its meaning.

    The `section` that the owner asked for by name is left out, unless it changes what the item orders.
    """
    heading = item.headings[-1] if item.headings else ""
    above = [one for one in item.labels[: -1 if item.lead_in else None] if _governs(one)]
    if heading and heading not in (*above, section) and not _is_generic(heading) and not _is_about(item, heading):
        above.append(heading)
    if item.lead_in and (_governs(item.lead_in) or not _is_generic(item.lead_in)):
        above.append(item.lead_in)
    if compiled(_NEGATED).match(item.text):
        above = [one for one in above if not _is_bare_ban(one)]
    elif _has(_ORDER, item.text):
        above = [one for one in above if not _has(_RED_LINE, one)]
    return ": ".join((*above, item.text))


def is_machine_made(item: Item) -> bool:
    """A placeholder, a struck line, or a fragment that OpenClaw promoted from the daily notes."""
    return bool(compiled(_MACHINE_MADE).search(item.text))


def is_step(item: Item) -> bool:
    """Whether it is one step of a procedure or one case of a rule, and means little without the others."""
    if item.kind == "paragraph":
        return False
    if _has(_STEPS, item.lead_in) or _has(_CONDITION, item.lead_in):
        return True
    nearest = "".join(item.labels[-1:])
    return item.kind == "numbered" and not (_is_generic(nearest) or _has(_RULES, nearest) or _governs(nearest))


def reads_as_rule(item: Item) -> bool:
    text = item.text[:_MAX_JUDGED_CHARS]
    label = found[0] if (found := compiled(_LABEL).match(text)) else ""
    body, prose = text[len(label) :], compiled(_VALUE).sub("…", text)
    nearest = "".join(item.labels[-1:])
    if _tells_a_mistake(label) or _tells_a_mistake(nearest) or text.endswith(("?", "？")) or _has(_LEANS_ON_MORE, text):
        return False
    if item.kind != "paragraph" and any(_has(_PERMISSION, one) or _is_bare_ban(one) for one in item.labels):
        return True
    under_rules = _names_rules(nearest, label) and (item.kind != "paragraph" or nearest != item.title)
    if not under_rules and (_has(_REPORT, prose) or any(_has(_RECORD, one) for one in (*item.headings, item.lead_in))):
        return False
    if _has(_ORDER, prose) or _has(_PERMISSION, item.lead_in) or _is_bare_ban(item.lead_in):
        return True
    if item.kind == "row":
        return under_rules and text.count("; ") < _MAX_RULE_COLUMNS
    if _has(_IMPERATIVE, body) or (under_rules and body.startswith("`") and _has(r"(?i)\b(?:with|use|run): $", label)):
        return under_rules or len(prose.split()) > 3 or (not prose.isascii() and len(prose) > 7)
    if _has(_CONDITION, item.lead_in) and _has(_IMPERATIVE, item.lead_in):
        return True
    is_value = not _has(r"[^\W\d]", compiled(_VALUE).sub("", body)) or " = " in body or (label and body[:1].isdigit())
    return under_rules and not is_value and not _has(_REPORT, prose)


def is_banned(item: Item) -> bool:
    """Whether it opens with a ban, or stands in a list of bans."""
    return bool(compiled(_NEGATED).match(item.text)) or any(_is_bare_ban(one) and has_ban(one) for one in item.labels)


def has_ban(text: str) -> bool:
    return _has(_BAN, text) or "不" in text


def _has(pattern: str, text: str) -> bool:
    return bool(compiled(pattern).search(text[:_MAX_JUDGED_CHARS]))


def _names_rules(heading: str, label: str) -> bool:
    """Under "Preferences" stand tastes and habits too, so it takes a word about how the agent is to write."""
    if _has(_PREFERENCES, heading):
        return _has(_MANNER, f"{heading} {label}") or (_is_generic(heading) and not label)
    return _has(_RULES, heading)


def _tells_a_mistake(label: str) -> bool:
    return _has(_MISTAKE, label) and not (_has(_RULES, label) or _has(_BAN, label) or _has(_CONDITION, label))


@lru_cache(maxsize=16)  # Each item of a list asks again.
def _governs(label: str) -> bool:
    """Under "Never", "force push" is a ban, and alone it would be an order."""
    if re.search(r"(?i)\bdo['’]?s\b", label):
        return False
    return any(_has(pattern, label) for pattern in (_BAN, _RED_LINE, _PERMISSION, _CONDITION))


@lru_cache(maxsize=16)
def _is_bare_ban(label: str) -> bool:
    rest = compiled(rf"{_BAN}|\b(?:do|ever|what|actions?|list)\b|[做事绝对]").sub("", label)
    return (_has(_BAN, label) or _has(_RED_LINE, label)) and _is_generic(rest)


@lru_cache(maxsize=16)
def _is_generic(label: str) -> bool:
    return not compiled(_GENERIC).sub("", label)


def _is_about(item: Item, heading: str) -> bool:
    """Whether the item itself names the heading's subject."""
    return heading.casefold() in item.text.casefold()
