"""The names that agents give to the parts of an entry, and the marks of a template."""

import re
from enum import Enum, auto

from relay.base import any_of
from relay.nlp.folding import folded


class Part(Enum):
    SUMMARY = auto()
    ACTION = auto()
    FIX = auto()
    """What fixed this one case. It stands in for a missing action."""
    LOGGED = auto()
    STATUS = auto()
    CATEGORY = auto()
    SOURCE = auto()
    KEY = auto()
    COUNT = auto()
    OTHER = auto()


PROSE = (Part.SUMMARY, Part.ACTION, Part.FIX)

_NAMES = {
    Part.SUMMARY: "summary title requested_capability 摘要 概要 概述 总结 标题 内容",
    Part.ACTION: r"""
        (?:suggested|recommended)_actions? actions? rules? lessons?(?:_learned)? learning takeaways? prevention
        correction correct_(?:approach|behaviou?r) what_to_do(?:_differently)? next_time going_forward recommendation
        建议(?:操作|行动|动作|措施|做法)? 行动 规则 教训 经验(?:教训)? 正确做法 纠正 改进(?:措施|建议)?
        (?:避免|预防)(?:方法|措施)?
    """,
    Part.FIX: """
        (?:suggested_)?(?:fix(?:_approach)?|implementation) solution workaround
        建议(?:修复|实现) (?:修复|解决)(?:方[案法]|建议)?
    """,
    Part.LOGGED: "logged(?:_at)? date time(?:stamp)? (?:记录)?(?:时间|日期)",
    Part.STATUS: "status 状态",
    Part.CATEGORY: "category type 类[别型] 分类",
    Part.SOURCE: "source 来源",
    Part.KEY: "pattern_key 模式键",
    Part.COUNT: "recurrence(?:_count)? occurrences (?:重复|复现|出现|复发)次数",
    Part.OTHER: r"""
        details? (?:user_)?context background error problem issue (?:root_)?cause impact what_happened resolution
        metadata notes? priority area tags related_files see_also (?:first|last)_seen complexity_estimate
        详情 详细(?:信息|描述)? 背景 场景 上下文 错误(?:信息|原因)? 问题(?:描述)? (?:根本)?原因 根因 影响 元数据 备注
        优先级 领域 标签
    """,
}
_NAME = re.compile("|".join(f"(?P<{part.name}>{any_of(names)})" for part, names in _NAMES.items()))
_MAX_NAME_CHARS = 40

CORRECTION = re.compile(
    r"(?<!self.)correction|user.(?:feedback|corrected)|(?<!自我)纠正|(?:用户|老板|主人)(?:反馈|指出)"
)
_BLANK = re.compile(
    any_of(r"""
        \[[^\]]*\] <[^>]*> \{[^}]*\} \W* n/?a none tbd todo x{3,} 暂?无 待[补填]\w* [\w\x20.]+(?:\|[\w\x20.]+){2,}
        (?:one.line|brief|short)_(?:description|summary)\b.* specific_fix_or_improvement.* what_the_user_wanted_to_do
        if_identifiable,.* how_this_could_be_built.*
        一[行句]话?(?:描述|总结|概括).* 具体的?(?:修复|改进)(?:或改进)?(?:建议)?
    """)
    + r"[.。]?"
)
_SAMPLE_TITLE = re.compile(r"yyyy|-xxx\b|^\W*(?:example|sample|template|示例|范例|模板)(?:\x20entry)?\s*(?:[:)\]]|$)")
_LEGEND_TITLE = re.compile(r"\W*(?:categories|(?:entry )?format|usage|(?:条目)?格式|分类|类别|(?:使用)?说明)\W*")


def part_named(label: str) -> Part | None:
    if len(label) > _MAX_NAME_CHARS:
        return None
    found = _NAME.fullmatch(re.sub(r"[\W_]+", " ", folded(label)).strip())
    return Part[found.lastgroup] if found and found.lastgroup else None


def is_blank(value: str) -> bool:
    """Empty, or still the words of a template."""
    return bool(_BLANK.fullmatch(folded(value)))


def is_template_title(title: str, *related: str) -> bool:
    """Whether it heads the file's instructions, or it or a `related` title marks an example."""
    is_sample = any(_SAMPLE_TITLE.search(folded(one)) for one in (title, *related))
    return is_sample or bool(_LEGEND_TITLE.fullmatch(folded(title)))
