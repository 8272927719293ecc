"""What a heading, or the label before a colon, says about the text under it."""

import re
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from knowledge.notes.lexicon import Lexicon, lower_simplified
from relay.nlp.script import HAN


class Role(IntEnum):
    """In order of precedence, for a label with words of several."""

    blocker = auto()  # open by definition
    recap = auto()
    todo = auto()
    lesson = auto()
    decision = auto()
    routine = auto()
    fix = auto()
    done = auto()
    detail = auto()  # how and why, which never leads
    trouble = auto()  # open unless a fix follows
    outcome = auto()
    reference = auto()  # times, paths and ids
    filler = auto()


_WORDS = Lexicon(
    {
        Role.blocker: (
            r"""block(?:ed|ers?|ing) stuck unresolved unfixed escalations?
            (?:open|known|ongoing|outstanding|remaining|pending|active)_(?:issues?|problems?|bugs?)
            needs?_(?:your?|attention|input|approval|decision|human|owner|help) action_(?:required|needed)
            decisions?_(?:needed|required|pending|points?) (?:pending|open)_decisions?""",
            """阻塞 阻碍 卡点 受阻 [待未]解决 [待未]修复 待决[策定] 待审批 遗留问题 已知问题 待关注 需要?关注
            需要?(?:你|您|用户|人工|老板|主人)(?:确认|处理|决[策定]|操作|介入)?""",
        ),
        Role.recap: (
            r"yesterday(?:'s)? previous_day dreams? dreaming (?:light|rem|deep)_sleep",
            "昨[日天] 前一天 梦境",
        ),
        Role.todo: (
            r"""to-?dos? to_do next(?!\.?js|_run|_check)(?:_steps?|_actions?|_up)? pending tomorrow(?:'s)? action_items?
            follow[-_]?ups? plan(?:s|ned)? priorities backlog upcoming remaining outstanding in[-_]progress wip
            open_(?:items?|loops?|tasks?|questions?|threads?) not_(?:yet_)?(?:done|completed?|started) unfinished
            incomplete carr(?:y|ied)[-_]?(?:over|forward) waiting awaiting proposed reminders? agenda""",
            """待(?:办|做|完成|处理|跟进|验证|确认|实现|明确|优化|执行|改进|测试|续) 未完成 未验证 没完成 下一?步 下周
            接下来 计[划画] 后续 明[日天] 进行中 遗留 等待""",
        ),
        Role.lesson: (
            r"lessons?(?:_learn(?:ed|t))? learn(?:ed|t|ings?) insights? takeaways? reflections? gotchas? til",
            "教训 经验 洞察 反思 心得 收获 学到 启[示发] 感悟 记住 踩坑",
        ),
        Role.decision: (r"decisions? decided agreed", "决策 决定 决议 共识"),
        Role.routine: (
            r"heartbeats? health(?:_?checks?)? (?:system|status)_checks? routine",
            "心跳 健康检查 健康状态 系统检查 巡检 自检 例行",
        ),
        Role.fix: (
            r"fix(?:e[sd])? solutions? resolutions? (?:re)?solved cleared workarounds?",
            "解决(?:方案|办法|方法)? 修复 修法 修正 补救 对策 处理(?:方式|方法)",
        ),
        Role.done: (
            r"""done completed? finished accomplish(?:ed|ments?) achievements? shipped built delivered deliverables?
            progress activit(?:y|ies) actions?_taken what_happened did(?!_not) work_(?:log|summary) wins""",
            "完成 成果 成就 产出 进展 进度 交付 今[日天]工作 主要工作 工作内容 做了什么",
        ),
        Role.detail: (
            r"""root_cause causes? reasons? rationale why background noticed context details? steps symptoms? impact
            method approach process commands? usage examples? stats statistics metrics deadline due_date""",
            """根因 根本原因 原因 理由 背景 现象 症状 影响 详情 细节 步骤 过程 流程 方式 命令 用法 示例 意义 依据 统计
            截止(?:日期|时间) 原话""",
        ),
        Role.trouble: (
            r"""(?<!github_)issues?(?!_#?\d\d) problems? bugs? errors?(?!_handling|_log|_rate|_count) failures? failed
            risks?(?!_manage|_level|_score) concerns? (?:did_?n[o']t_work|went_wrong)""",
            """问题(?!背景) 失败 错误(?!处理|日志) 报错 异常(?!处理|检测) 故障 风险(?!提示|管理|控制|等级|偏好|评估)
            告警""",
        ),
        Role.outcome: (
            r"status state results? outcomes? summary conclusions? verification verdict tl;?dr",
            "状态 结果 结论 总结 小结 摘要 概要 验证",
        ),
        Role.reference: (
            r"""time(?:stamp)? date duration ids? urls? links? paths? files? locations? sources? commits? repo tags?
            references? author generated(?:_at|_by|_on)? last_updated logged_at mood weather credentials channel
            ^(?:from|to|user)$""",
            """时间(?!线) 日期 耗时 [链炼]接 网址 地址 路径 位置 文件 档案 来源 仓库 标签 参考 作者 记录[人者] 最后更新
            生成于 更新于 心情 天气 凭[证据]""",
        ),
        Role.filler: (
            r"""today(?:'s)? daily day key main major important critical current(?:ly)? new other misc general notes?
            logs? memory memories journal diary sessions? timeline events? highlights? overview updates? tasks? items?
            work things made identified found discovered encountered applied still now continued active final recap
            review high medium low priority urgent p\d (?:short|long)[-_]term early late morning afternoon evening night
            overnight (?:mon|tues|wednes|thurs|fri|satur|sun)day jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may
            june? july? aug(?:ust)? sep(?:tember)? oct(?:ober)? nov(?:ember)? dec(?:ember)? am pm utc gmt actions? end
            brief checkpoint hourly findings? features? topic written changed modified created checks? polls? system a
            an the and or of for from to on in at as i we my our what this""",
            """今[日天晚] 每日 本日 当[日天前] 关键 主要 重要 核心 其[他它] 备注 笔记 日[志记报] 记[录忆] 事[项件情]
            任务 工作 内容 会话 对话 概[览述] 要点 重点 更新 回顾 情况 清单 列表 [高中低]优先?级? 优先级 紧急 [短中长]期
            [上中下]午 早[上间晨] 晚[上间] 凌晨 深夜 (?:周|星期)[一二三四五六日天] 发现 遇到 存在 主题 检查 系统 技术
            最终 思考 时间线 [的了已与和及新第个年月日仍]""",
        ),
    }
)
ASIDE = re.compile(r"[(（\[【][^()（）\[\]【】]*[)）\]】]")
_FILE_NAME = re.compile(r"\w\.[a-z]{2,4}\b", re.ASCII)
# Two Chinese characters weigh about as much as a word.
_WORD = re.compile(rf"[{HAN}]{{1,2}}|[^\W\d_{HAN}]{{2,}}")
_MAX_WORDS = 8
_MAX_OWN_WORDS = 2
# In "Heartbeat redesign" or "Yesterday's sales" these are what the work was about.
_ONLY_ALONE = (Role.recap, Role.routine, Role.filler)


class Label(NamedTuple):
    role: Role | None
    names_topic: bool  # it has words of its own, unlike "Key decisions today"


@lru_cache(maxsize=4096)
def read_label(words: str) -> Label:
    text = lower_simplified(words)
    core = ASIDE.sub(" ", text)
    if not _WORD.search(core):
        core = text
    if word_count(core) > _MAX_WORDS:
        return Label(None, True)
    roles, rest = _WORDS.split(core)
    own_words = word_count(rest)
    if own_words > _MAX_OWN_WORDS or _FILE_NAME.search(core):
        return Label(None, True)
    role = _main_role(set(roles))
    if own_words and (role in _ONLY_ALONE or (role is Role.reference and not _ends_in_reference(core))):
        return Label(None, True)
    return Label(role, own_words > 0)


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def own_word_count(text: str) -> int:
    return word_count(_WORDS.split(lower_simplified(text))[1])


def _main_role(roles: set[Role]) -> Role:
    if Role.decision in roles and Role.detail in roles:
        return Role.detail  # the grounds for one
    if Role.fix in roles and Role.todo not in roles and roles & {Role.blocker, Role.trouble}:
        return Role.fix
    if Role.recap in roles and Role.todo in roles:
        return Role.todo  # left over from yesterday, so still to do
    return min(roles, default=Role.filler)


def _ends_in_reference(text: str) -> bool:
    """A label like "Install path" points somewhere; "File migration" is work."""
    last = text.split()[-1]
    return Role.reference in _WORDS.find(last if last.isascii() else last[-2:])
