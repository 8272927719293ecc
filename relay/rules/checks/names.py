"""Says in plain words what a check tests."""

from relay.base import Text, counted
from relay.rules.checks.check import CLOSED_VALUES, LENGTH_KINDS, Check, Kind

_NAMES = {
    "emoji": Text("emoji", "表情符号"),
    "em_dash": Text("em dashes", "破折号"),
    "dash": Text("dashes", "破折号"),
    "hashtag": Text("hashtags", "话题标签"),
    "comma": Text("commas", "逗号"),
    "semicolon": Text("semicolons", "分号"),
    "exclamation_mark": Text("exclamation marks", "感叹号"),
    "ellipsis": Text("ellipses", "省略号"),
    "markdown": Text("Markdown headings, bold, tables or links", "Markdown 标题、加粗、表格或链接"),
    "table": Text("tables", "表格"),
    "heading": Text("headings", "标题"),
    "list": Text("lists", "列表"),
    "bold": Text("bold", "加粗"),
    "code_block": Text("code blocks", "代码块"),
    "link": Text("links", "链接"),
    "json": Text("JSON", "JSON"),
    "lowercase": Text("lower case only", "全小写"),
    "uppercase": Text("capitals only", "全大写"),
    "en": Text("English", "英文"),
    "zh": Text("Chinese", "中文"),
    "zh-hans": Text("simplified Chinese", "简体中文"),
    "zh-hant": Text("traditional Chinese", "繁体中文"),
    "ja": Text("Japanese", "日文"),
    "ko": Text("Korean", "韩文"),
    "ru": Text("Russian", "俄文"),
    "uk": Text("Ukrainian", "乌克兰文"),
    "bg": Text("Bulgarian", "保加利亚文"),
    "el": Text("Greek", "希腊文"),
    "ar": Text("Arabic", "阿拉伯文"),
    "fa": Text("Persian", "波斯文"),
    "ur": Text("Urdu", "乌尔都文"),
    "he": Text("Hebrew", "希伯来文"),
    "th": Text("Thai", "泰文"),
    "hi": Text("Hindi", "印地文"),
    "mr": Text("Marathi", "马拉地文"),
    "ne": Text("Nepali", "尼泊尔文"),
    "bn": Text("Bengali", "孟加拉文"),
    "pa": Text("Punjabi", "旁遮普文"),
    "gu": Text("Gujarati", "古吉拉特文"),
    "ta": Text("Tamil", "泰米尔文"),
    "te": Text("Telugu", "泰卢固文"),
    "kn": Text("Kannada", "卡纳达文"),
    "private": Text("in private chats", "在私聊里"),
    "group": Text("in groups", "在群里"),
    "cron": Text("in scheduled jobs", "在定时任务里"),
    "published": Text("in what is published", "在对外发布的内容里"),
    "telegram": Text("on Telegram", "在 Telegram 上"),
    "discord": Text("on Discord", "在 Discord 上"),
    "feishu": Text("on Feishu", "在飞书上"),
    "whatsapp": Text("on WhatsApp", "在 WhatsApp 上"),
    "slack": Text("on Slack", "在 Slack 上"),
}
_UNITS = {"words": "字", "characters": "个字符", "sentences": "句", "lines": "行"}
_SENTENCES = {
    Kind.BANNED_WORDS: Text("never says {}", "不出现{}"),
    Kind.BANNED_ADDRESS: Text("never calls the reader {}", "不称呼对方{}"),
    Kind.BANNED_OPENING: Text("never opens with {}", "不以{}开头"),
    Kind.BANNED_ENDING: Text("never ends with {}", "不以{}结尾"),
    Kind.BANNED_CHARACTERS: Text("no {}", "不带{}"),
    Kind.BANNED_FORMAT: Text("no {}", "不用{}"),
    Kind.REQUIRED_WORDS: Text("always says {}", "必须包含{}"),
    Kind.REQUIRED_OPENING: Text("opens with {}", "以{}开头"),
    Kind.REQUIRED_ENDING: Text("ends with {}", "以{}结尾"),
    Kind.REQUIRED_CHARACTERS: Text("always has {}", "必须带{}"),
    Kind.REQUIRED_FORMAT: Text("always uses {}", "必须用{}"),
    Kind.MAX_LENGTH: Text("at most {}", "最多 {}"),
    Kind.MIN_LENGTH: Text("at least {}", "至少 {}"),
    Kind.LANGUAGE: Text("written in {}", "用{}书写"),
    Kind.QUIET_HOURS: Text("no unprompted message from {}", "{} 不主动发消息"),
    Kind.BANNED_TOOL: Text("never uses the tool {}", "不使用工具{}"),
    Kind.BANNED_COMMAND: Text("never runs {}", "不执行{}"),
    Kind.BANNED_PATH: Text("never reads or changes {}", "不读取或改动{}"),
    Kind.READ_ONLY_PATH: Text("never changes {}", "不改动{}"),
}
_OR = Text(" or ", "或")


def name_of(value: str) -> Text:
    """For a value from a closed set."""
    return _NAMES[value]


def format_amount(number: int, unit: str) -> Text:
    return Text(counted(number, unit.removesuffix("s")), f"{number} {_UNITS[unit]}")


def describe(check: Check) -> Text:
    template, what = _SENTENCES[check.kind], _format_values(check)
    words = Text(template.en.format(what.en), template.zh.format(what.zh))
    if check.ask_first:
        words = Text(f"{words.en} without asking", f"未经同意{words.zh}")
    if check.places:
        where = _OR.join(map(name_of, check.places))
        words = Text(f"{words.en} {where.en}", f"{where.zh}{words.zh}")
    return words.with_notes([Text(f"only: {check.condition}", f"仅限：{check.condition}")] * bool(check.condition))


def _format_values(check: Check) -> Text:
    if check.kind in LENGTH_KINDS:
        return format_amount(check.limit, check.values[0])
    if check.kind is Kind.QUIET_HOURS:
        return Text(" to ", " 至 ").join(map(Text.verbatim, check.values))
    if check.kind in CLOSED_VALUES:
        return _OR.join(map(name_of, check.values))
    quoted = (Text(f'"{value}"', f"「{value}」") for value in check.values)
    return (Text(" and ", "和") if check.kind is Kind.REQUIRED_WORDS else _OR).join(quoted)
