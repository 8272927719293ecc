"""Whether a clause says that something happened, did not, went wrong or is still to come."""

import re
from enum import Flag, auto


class Stance(Flag):
    PLAIN = 0
    DENIED = auto()
    TROUBLE = auto()
    PENDING = auto()
    UNSURE = auto()
    FINISHED = auto()
    FIXED = auto()


def _cues(english: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{chinese}", re.ASCII)


_CUES = {
    Stance.DENIED: _cues(
        r"no|not|never|none|nothing|nobody|neither|nor|without|cannot|\w+n't|unable|unsent|unpaid|instead of"
        r"|rather than|avoid\w*|lack\w*|missing|quiet|silent",
        "不(?![过错少断仅])|没有?|未(?!来)|无法?|(?<![分特识级类区个性])别|勿|禁止|避免|缺少?|而非",
    ),
    Stance.TROUBLE: _cues(
        r"fail\w*|tim(?:ed?|es|ing)[ -]?outs?|errors?|errored|broken?|crash\w*|block(?:ed|ing|ers?)|stuck|stalled"
        r"|expired|(?:is|was|went|still) down|problems?|trouble|overdue|rejected|refused|denied",
        "失败|超时|报错|出错|错误|异常|故障|崩溃|受阻|阻塞|卡在|卡住|过期|中断|宕机|问题|逾期|被拒",
    ),
    Stance.PENDING: _cues(
        r"will|\w+'ll|need(?:s|ed)?|must|should|plan(?:s|ned|ning)?|to[ -]?do|next|pending|a?wait(?:s|ing)|yet"
        r"|due(?! to)|remains?|outstanding|(?:has|have|is|are|going|about|set|ready|left|wants?) to|requires?",
        "待|需要?|(?<![摘主重纪概只])要|须|将|计划|准备|打算|下一步|接下来|等|尚|还(?=[没未得])|请(?!求)|应该?(?!用)",
    ),
    Stance.UNSURE: _cues(
        r"maybe|may(?! \d)|might|perhaps|possibly|probably|likely|if|unless|whether|consider\w*|seems?|suspect\w*",
        "可能|也许|或许|如果|是否|考虑|疑似|似乎",
    ),
    Stance.FINISHED: _cues(
        r"done|finished|completed|succe(?:ss|ed)\w*|wrapped up|already|passed|fine|sent|wrote|made|built|paid|ran",
        "已经?|了|完成|完毕|成功|顺利|正常|通过|搞定",
    ),
    Stance.FIXED: _cues(
        r"fixed|resolved|solved|repaired|recovered|restored|cleared|handled", "修复|修好|解决|恢复|排除"
    ),
}
_NEGATIVE = Stance.DENIED | Stance.TROUBLE
_OPEN = _NEGATIVE | Stance.PENDING
COMPLETE = Stance.FINISHED | Stance.FIXED


def stance_of(lower_case: str) -> Stance:
    return Stance(sum(stance.value for stance, cue in _CUES.items() if cue.search(lower_case)))


def without_cues(lower_case: str) -> str:
    for cue in _CUES.values():
        lower_case = cue.sub(" ", lower_case)
    return lower_case


def keeps_caveats(said: Stance, source: Stance, kind: str) -> bool:
    """Whether what the source gives as undone, failed or doubtful is still so in `said`."""
    asks = Stance.PENDING in said and not said & COMPLETE
    if Stance.UNSURE in source and Stance.UNSURE not in said:
        return False
    if Stance.DENIED in source:
        return bool(said & _NEGATIVE) or (asks and (kind == "problem" or Stance.PENDING in source))
    if Stance.TROUBLE in source and (Stance.FIXED not in source or Stance.PENDING in source):
        return asks or (bool(said & _NEGATIVE) and (Stance.FIXED not in said or Stance.DENIED in said))
    if Stance.PENDING in source and not source & COMPLETE:
        return bool(said & _OPEN)
    return kind not in ("problem", "todo") or bool(said & _OPEN) or not said & ~source & Stance.FIXED


def supports_negatives(said: Stance, source: Stance, kind: str) -> bool:
    """Whether the source gives grounds for any denial or trouble in `said`."""
    if Stance.FIXED in source and not source & (Stance.DENIED | Stance.PENDING) and not said & COMPLETE:
        return not said & _NEGATIVE
    if _NEGATIVE in said:  # "Did not fail".
        return Stance.DENIED in source
    if Stance.TROUBLE in said:
        return kind == "problem" or bool(source & _NEGATIVE)
    if Stance.DENIED in said:
        return bool(source & _OPEN)
    return True
