"""The everyday subjects of rules, in both languages. They group a long list, and link the languages in a search."""

from collections import Counter
from functools import cache, lru_cache
from typing import NamedTuple

from relay.base import Text
from relay.nlp.folding import folded
from relay.nlp.tokens import stem, tokenize


class RuleTopic(NamedTuple):
    name: Text
    concepts: str
    """Commas separate the concepts, and spaces the words for one. A tie goes to the earlier topic."""


OTHER = RuleTopic(Text("Other", "其他"), "")
TOPICS = (
    RuleTopic(
        Text("Reports", "汇报"),
        "report briefing digest 汇报 报告 简报 日报 周报 月报, summary summarise summarize 总结 摘要,"
        "progress 进度 进展, standup 站会, metric kpi dashboard 指标, chart graph 图表",
    ),
    RuleTopic(
        Text("Publishing", "发布"),
        "publish post tweet 发布 发帖 推文, article blog newsletter 文章 博客 公众号, caption 文案, hashtag 话题,"
        "image picture photo screenshot 图片 配图 截图, cover thumbnail 封面, video 视频, watermark 水印,"
        "brand logo 品牌, linkedin twitter instagram youtube 小红书 抖音 微博 朋友圈",
    ),
    RuleTopic(
        Text("Code", "代码"),
        "code 代码, test 测试, commit 提交, branch 分支, push 推送, merge pr rebase 合并,"
        "deploy release 部署 上线 发版, dependency package install npm pnpm pip 依赖 安装, bug 缺陷, indent 缩进,"
        "script 脚本, function 函数, api 接口, git repo github 仓库, python typescript javascript sql, lint ci",
    ),
    RuleTopic(
        Text("Money", "费用"),
        "price quote 报价 价格, invoice 发票, pay payment 付款 支付 转账, budget 预算,"
        "cost spend expense 花费 费用 成本 报销, discount 折扣 优惠, refund 退款, tax vat 税, dollar usd 美元 美金,"
        "euro eur 欧元, yuan rmb cny 人民币, buy purchase 购买 采购 下单, stock trade 股票 交易, subscription 订阅",
    ),
    RuleTopic(
        Text("Travel", "出行"),
        "flight fly 航班 机票, hotel 酒店, train 高铁 火车, seat 座位, taxi 打车, trip travel 出差 旅行 行程,"
        "restaurant dinner lunch 餐厅 外卖 晚饭 午饭",
    ),
    RuleTopic(
        Text("Calendar", "日程"),
        "meeting 会议 开会, calendar schedule appointment 日程 日历, remind reminder 提醒, deadline 截止,"
        "weekend 周末, holiday vacation 假期 节假日, timezone utc 时区, disturb notify notification ping 打扰 通知",
    ),
    RuleTopic(
        Text("Email", "邮件"),
        "email mail inbox 邮件 邮箱, cc bcc 抄送, attachment 附件, signature 签名 落款, customer client 客户 顾客,"
        "supplier vendor 供应商, contract 合同",
    ),
    RuleTopic(
        Text("Safety", "安全"),
        "password credential secret token 密码 密钥 令牌, privacy confidential 隐私 保密, leak disclose 泄露 透露,"
        "permission approval approve confirm 权限 批准 确认 同意, delete remove rm 删, sudo root",
    ),
    RuleTopic(
        Text("Systems", "系统"),
        "server production 服务器 生产环境, database 数据库, backup 备份, log 日志, restart 重启, cron 定时任务,"
        "config 配置, alert 告警, disk 磁盘, error failure fail 报错 失败 出错, retry 重试",
    ),
    RuleTopic(
        Text("Research", "调研"),
        "source cite citation 出处 来源 引用, research 调研, search 搜索 检索, link url 链接, paper 论文, news 新闻,"
        "patent 专利, competitor 竞品, guess invent 编造 猜, verify 核实, data 数据",
    ),
    RuleTopic(
        Text("Files", "文件"),
        "file 文件, folder directory 文件夹 目录, document doc 文档, note 笔记, memory 记忆, pdf,"
        "spreadsheet excel csv, slide deck ppt 幻灯片, archive 归档",
    ),
    RuleTopic(
        Text("Style", "表达"),
        "emoji 表情, dash 破折号, exclamation 感叹号, punctuation comma semicolon 标点 逗号 分号, table 表格,"
        "bullet 列表, bold 加粗, title heading headline 标题, markdown, english 英文 英语, chinese 中文 简体 繁体,"
        "tone formal casual polite 语气 正式 口语 客气 敬语, short concise 简短 简洁 啰嗦 废话,"
        "jargon slang 术语 黑话, apologise apologize 道歉, reply answer 回复 回答, sentence paragraph 句子 段落,"
        "spelling 拼写 错别字,"
        "word wording phrase 措辞 用词 形容词, conclusion 结论, decimal percentage 数字 小数",
    ),
    RuleTopic(
        Text("Habits", "习惯"),
        "task 任务, question 问题 提问, agent, group 群里 群聊, plan 方案 计划, mistake 犯错, say 说",
    ),
)


@cache
def _concepts_by_word() -> dict[str, tuple[str, RuleTopic]]:
    """A concept is named by its first word. English words are stemmed."""
    return {
        stem(word) if word.isascii() else word: (concept.split()[0], topic)
        for topic in TOPICS
        for concept in topic.concepts.split(",")
        for word in concept.split()
    }


@lru_cache(maxsize=4096)
def _found_in(text: str) -> frozenset[tuple[str, RuleTopic]]:
    known, plain = _concepts_by_word(), folded(text)
    found = {known[word] for word in tokenize(plain, stemmed=True, split=lambda _: ()) if word in known}
    at = 0 if not plain.isascii() else len(plain)
    while at < len(plain):  # The longest word wins, so 数据库 is not also 数据.
        candidates = () if plain[at].isascii() else (plain[at : at + size] for size in (4, 3, 2, 1))
        if word := next((one for one in candidates if one in known), ""):
            found.add(known[word])
        at += len(word) or 1
    return frozenset(found)


def concepts_in(text: str) -> frozenset[str]:
    return frozenset(concept for concept, _ in _found_in(text))


def topic_of(text: str) -> RuleTopic:
    hits = Counter(topic for _, topic in _found_in(text))
    return max(TOPICS, key=hits.__getitem__) if hits else OTHER
