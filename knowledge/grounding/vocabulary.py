"""Words that a summary may use though its source lines do not. They are listed since Chinese names have no capitals."""

from functools import cache

from relay.nlp.tokens import stem


@cache
def stems(text: str) -> frozenset[str]:
    """The stems of one of these lists, made on first use."""
    return frozenset(map(stem, text.split()))


STOP_WORDS = """
    a an the and or but so as at by for from in into of on onto to with via per than that this these those it its they
    their them there which who what is are was were be been being has have had do does did can could would you your we
    our also still now then when while after because due since up out over about again time
"""
ORDINARY = f"""{STOP_WORDS}
    across ahead along alongside although among another any around away back before behind besides between both during
    each either else elsewhere even however just later meanwhile more most much other otherwise overall own plus same
    separately several some though through together too toward under until well where whereas yet off here how why
    first last latest new old main key top big small good bad major minor important urgent notable busy calm idle open
    yesterday today overnight morning night day daily nightly currently recently finally repeatedly successfully
    agent team job task item work note report update progress result status issue thing step news side front row
    attention action answer approval decision help input review reply look check follow priority highlight lesson
    add address agree arrange ask attempt begin bring call carry cause choose chose close come complete confirm
    continue cover create decide deliver draft end face finish fix flag focus get give go gone got went handle hit hold
    include keep kept land learn leave left line list lock log make mark meet mention move pick prepare produce put
    reach ready record remain resolve run say said schedule secure see set settle show start stay take took try turn
    use want wrap write find found everything something anything nearly almost
"""
# One of these changes what happened, so it is never taken for a turn of phrase.
FACTUAL = """
    all every always only hundreds thousands millions dozens double triple halve quarter percent
    rise rose fall fell grow grew drop increase decrease higher lower above below green healthy
    delete remove wipe lose lost loss leak hack cancel stop approve accept sign pay refund buy bought sell sold
    hire fire payment publish deploy ship shipment launch release merge send
    january february march april june july august september october november december
"""

_CHINESE_CHARACTERS = (
    "的地得和与及或并且但而也都还又仍再就才在于从到向对给把被由为以因是有其该这那此个次项条后中按"
    "你您我它则却均各等前时内里上下来去做看用让使好完过着新件份篇笔台家位第起已将跑写改查定即另共达发事最"
)
_CHINESE_WORDS = """
    昨天 昨日 昨晚 今天 今日 夜里 夜间 目前 当前 现在 至今 最近 随后 之后 之前 此外 另外 同时 其中 其他 其余
    不过 但是 因为 由于 所以 因此 导致 原因 以及 并且 而且 虽然 仍然 依然 依旧 继续 持续 连续 再次 重新 先后
    分别 各自 方面 这边 那边 整体 总体 主要 重点 重要 紧急 优先 首先 尽快 及时 暂时 正在 即将 相关 有关 关于
    针对 按照 根据 值得 可以 能够 建议 任何 多次 反复 接连 一下 情况 状态 进展 进度 结果 成果 事项 事情 工作
    任务 作业 团队 助手 智能体 笔记 记录 日志 报告 汇报 消息 动静 更新 经验 教训 心得 关注 注意 留意 处理 介入
    跟进 查看 检查 排查 确认 确定 决定 决策 拍板 敲定 商定 约定 约好 明确 安排 推进 进行 开始 开展 着手 执行
    运行 启动 结束 就绪 落实 出现 发生 发现 遇到 存在 达到 提交 提出 提醒 整理 总结 生成 产出 输出 编写 撰写
    采用 改为 改用 使用 回复 答复 帮助 协助 尝试 学到 取得 实现 做好 举行 显示 表示 留下 保持 时间 方式 内容
    方案 接近 面临 影响 反馈 收获 获得 涉及 包括 负责 提到 指出 停滞 协调 正式 初步 基本
"""
CHINESE_ORDINARY = frozenset([*_CHINESE_CHARACTERS, *_CHINESE_WORDS.split()])
