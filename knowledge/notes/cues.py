"""Finds the words that give a sentence's state: finished, failed, waiting, or nothing to report."""

import re
from enum import IntEnum, auto

from knowledge.notes.lexicon import Lexicon, lower_simplified


class StateCue(IntEnum):
    idiom = auto()  # contains a cue's word without being a cue, as "every published post" does
    calm = auto()
    stuck = auto()
    pending = auto()
    supposed = auto()  # a failure named in a rule or a condition did not happen
    fixed = auto()
    decided = auto()
    failed = auto()
    succeeded = auto()  # unlike other finished work, this undoes a failure before it
    done = auto()
    tick = auto()


_OWNER = "(?:你|您|用户|人工|老板|主人)"
_CUES = Lexicon(
    {
        StateCue.idiom: (r"(?:every|each|any|nothing)_(?:published|posted|sent|completed|finished|deployed)", "决定性"),
        StateCue.calm: (
            r"""heartbeat.(?:ok|run|ran|check|poll) no.reply
            nothing(?:_\w+)?_(?:to|new|urgent|needs?|needed|pending|failed)
            no(?:_\w+){0,2}_(?:errors?|issues?|blockers?|problems?|failures?|alerts?|changes?|updates?|activity|tasks?)
            no_(?:new|actions?|other_urgent)
            (?:0|zero|none|not|no_longer|never)_(?:errors?|failed|failures?|blocked|failing)
            (?:failed|errors?|failures?):?_(?:0|none) all_(?:clear|good|quiet|ok|green|systems) healthy nominal idle ok
            stable""",
            r"""[无没][有]?(?:发现|任何|明显)?(?:异常|问题|错误|报错|阻塞|失败|新|待|变化|更新) 心跳(?:检查|检测)
            ✅_?(?:working|running|online|active|up)\b 未发现 暂无(?:机会|消息|动态|邮件|信号|进展|$)
            无需(?:处理|操作|行动) (?<![不未法能否])正常 在线(?![一-鿿]) 空闲
            (?<!\d)[0零]_?[个次条项]?(?:失败|错误|异常) 失败[:：]?\s?0(?![.\d])""",
        ),
        StateCue.stuck: (
            r"""blocked_(?:by|on|until) (?:is|are|still|remains?)_(?:blocked|broken|down|failing|stuck) unresolved
            still_(?:fails|can(?:no|')t|not_working) keeps_failing (?:issue|problem|error)_persists
            not_(?:yet_)?(?:\w+_)?(?:fixed|resolved|solved)
            needs?_(?:your|(?:the_)?(?:owner|user|human)|manual|approval) (?:user|owner)_(?:should|must|needs_to)
            (?:awaiting|waiting_(?:for|on)|pending)_(?:\S+_){0,2}(?:approval|decision|input|sign-?off|credentials)
            (?:awaiting|waiting_(?:for|on))_(?:your?|(?:the_)?(?:owner|user))""",
            rf"""[未待没](?:能|彻底|完全)?(?:解决|修复|恢复) [仍依][然旧]?(?:失败|无法|报错|不可用)
            (?:持续|连续|一直)(?:失败|报错)
            (?:需要?|等待?|待|请){_OWNER}(?:手动|来|去)?(?:确认|处理|决[策定]|操作|介入|提供|授权|登录|审批|批准|回复)
            🚨""",
        ),
        StateCue.pending: (
            r"""not_yet not_(?:done|completed?|finished|started|deployed|sent) still_(?:needs?|pending|to) awaiting
            waiting_(?:for|on) in_progress todo needs?_(?:to|updat\w+|review)""",
            "[未没待]完成 未成功 尚未 暂未 还没 还需 进行中 待(?:验证|确认|测试|处理|跟进|执行) ⏳ ⬜ 🔲 ☐",
        ),
        StateCue.supposed: (
            r"""if when whether unless avoids? prevents? in_case always should be_\w+(?:ed|en|t)
            (?:not|never|last)_(?:\w+ed|sent|written)""",
            """如果 是否 若 避免 防止 一旦 否则
            (?:失败|异常|超时|报错|完成|成功)(?:时|则|也|才|率|点|的|后|处理|重试|检测)""",
        ),
        StateCue.fixed: (
            r"""fixed (?:fix|solution):_\w+ (?:re)?solved repaired recovered restored unblocked patched
            now_work(?:s|ing) works_now workaround succeeded worked_around switched_to fell_back""",
            """已(?:经|手动)?(?:解决|修|恢复|补|处理) 修复 修正 修好 解决了 解决(?:方案|办法|方法)?[:：] 恢复正常 补救
            改用 改为""",
        ),
        StateCue.decided: (r"decided agreed chose settled_on", "决定 敲定 拍板 商定"),
        StateCue.failed: (
            r"fail(?:ed|ing) timed_out crashed unreachable (?:could_?n(?:o|')t|unable_to) not_working ran_out_of",
            r"""⚠\W{0,2}(?:\w+_){0,2}(?:issue|error|problem) 失败 (?:不|未能|无法)正常 报错 崩溃 宕机 不可用
            无法(?:连接|访问|登录|启动|发送|获取)""",
        ),
        StateCue.succeeded: (r"success(?:ful(?:ly)?)? manually_\w+ed", "成功 跑通 打通 已手动"),
        StateCue.done: (
            r"""done completed? finished passed deployed shipped published posted sent created
            built added updated wrote written drafted installed configured implemented merged pushed committed
            generated removed deleted migrated released launched submitted set_up refactored replaced reviewed
            researched analy[sz]ed delivered uploaded upgraded cleaned renamed moved rewrote""",
            "完成 搞定 上线 新增 已(?![过知有经满断停被超到失达读]) 已经 [建写做加装发署交新成除理]了",
        ),
        StateCue.tick: ("", "✅ ✔ ✓ ☑"),
    }
)
_NOTHING = re.compile(
    r"""(?:(?:all\ )?0|none|nothing|nil|n/?a|no|empty|tbd|todo|ok|normal|quiet(?:\ day)?|day\ off
           |无|暂无|没有|空|略|待[补填]\w*|休息)
        (?:\ (?:yet|today|so\ far|currently|for\ now|at\ (?:this|the)\ \w+|noted|identified|reported|recorded))*
      | (?:今[日天]|本日|目前|当前)?(?:暂无|无(?!法)|没有?)\w{0,6}?
        (?:工作|任务|记录|活动|事项|事|内容|进展|待办|决策|对话|交互)\w{0,4}
      | no\ (?:\w+\ ){0,2}(?:work|notes|entries|events|sessions|decisions|items|conversations)
        (?:\ (?:was|done|made|today|yet|logged|recorded))*
      | nothing\ (?:\w+\ )?(?:to\ \w+|new|today|blocking|happened)(?!.*\bbut\b).{0,60}
      | (?:there\ (?:are|were)\ |currently\ )?no\ (?:\w+\ ){0,2}(?:blockers?|issues?|errors?|problems?|failures?)
        (?!.*\b(?:but|except|however)\b)(?:\W.{0,60})?
      | (?:今[日天]|目前|当前)?(?:暂?无|没有|未发现)\w{0,3}(?:阻塞|问题|异常|风险|错误|卡点)(?!.*[但除]).{0,20}
    """,
    re.VERBOSE,
)
_NOT_A_LETTER = re.compile(r"\W")
_MARKED_DONE = re.compile(r"(?:^|[(\[（【—–→]|- ) ?(?:done|completed|已完成)(?! ?[-\w])")
_EDGES = " .。!！-—–_*()（）[]"
_NEWS = set(StateCue) - {StateCue.idiom, StateCue.calm, StateCue.supposed, StateCue.tick}
_TOO_WEAK_AFTER: dict[StateCue | None, tuple[StateCue, ...]] = {
    StateCue.stuck: (StateCue.failed, StateCue.pending, StateCue.decided, StateCue.done),
    StateCue.failed: (StateCue.done,),  # "It failed, and an alert was sent"
    StateCue.fixed: (StateCue.failed, StateCue.done),  # "Fixed the job that failed" names the failure after its fix
}


def read_cues(text: str) -> list[StateCue]:
    text = lower_simplified(text)
    cues: list[StateCue] = [cue for cue in _CUES.find(text) if cue is not StateCue.idiom]
    return [*cues, StateCue.tick] if StateCue.done in cues and _MARKED_DONE.search(text) else cues


def says_nothing(text: str) -> bool:
    return _NOTHING.fullmatch(lower_simplified(text).strip(_EDGES)) is not None


def is_bare_verdict(text: str) -> bool:
    """Nothing is left once the cues are gone, as with "Deployed, committed"."""
    return len(text) < 40 and len(_NOT_A_LETTER.sub("", _CUES.split(lower_simplified(text))[1])) <= 2


def is_all_quiet(cues: list[StateCue]) -> bool:
    return StateCue.calm in cues and _NEWS.isdisjoint(cues)


def final_state(cues: list[StateCue]) -> StateCue | None:
    """The last word counts: "failed, then fixed" is fixed, and "fixed, but still failing" is not."""
    state: StateCue | None = None
    supposing = False
    for cue in cues:
        if cue is StateCue.supposed:
            supposing = True
        elif supposing and cue is StateCue.failed:
            continue
        elif cue is StateCue.succeeded:
            if state is not StateCue.stuck:
                state = StateCue.fixed if state in (StateCue.failed, StateCue.fixed) else StateCue.done
        elif cue in _NEWS and cue not in _TOO_WEAK_AFTER.get(state, ()):
            state = cue
    return state
