"""The words that the grammar's parts share, as patterns over folded text. In `any_of`, `_` stands for a space."""

from collections.abc import Mapping

from relay.base import any_of, compiled

FIRST_LITERAL = 0xE000
LITERAL = "[\ue000-\ue3ff]"
"""One character that stands for something quoted."""
AND = r"(?:,? (?:and/or|and|or|nor|&) |, ?|、| ?/ ?|以及|或者|还有|[和或与及跟])"
NO = any_of(r"""
    (?:do_not|don'?t|never|not|no_more|no|zero)(?:,?_ever,?)?_ (?:stop|quit|avoid|refrain_from|without)_
    (?:(?:must|should|ca)n'?t|cannot)_(?:ever_)?
    (?:(?:are|is)_)?(?:not_(?:allowed|permitted)|forbidden)_to_ may_not_
    (?!(?<=要)不要|(?<=能)不能|(?<=用)不用)不(?:[要准许能得用]|可以?|允许|应该?)?再? (?:别|勿|禁止|严禁|避免|停止)再?
""")

CHARACTER_WORDS = {
    "emoji": r"emoji(?:'?s)?(?:表情|符号){0,2}|表情(?:符号|图标)?",
    "em_dash": r"(?:em|long)[ -]?dash(?:es)?|长?破折号",
    "dash": r"dashes",
    "hashtag": r"#?hash ?tags?|(?:话题|#|井号)标签",
    "comma": r"commas?|逗号",
    "semicolon": r"semi-?colons?|分号",
    "exclamation_mark": r"exclamation (?:mark|point)s?|exclamations|[感惊]?叹号",
    "ellipsis": r"ellips[ie]s|省略号",
}
FORMAT_WORDS = {
    "table": r"(?:markdown ?)?(?:tables?|表格)",
    "heading": r"(?:markdown ?)?(?:head(?:ing|er)s?|小?标题)",
    "list": r"bullet(?:ed)?[ -](?:point|list)s?|bullets|list formatting|lists?|列表|项目符号",
    "bold": r"bold(?: text| formatting|ing|face)?|加粗|粗体字?",
    "code_block": r"code ?(?:block|fence)s?|代码块",
    "link": r"(?:hyper)?links?|urls?|超?链接|网址",
    "markdown": r"markdown(?: formatting| syntax| format|格式|语法)?|md格式",
}
# Often banned in the same breath, though no check can tell them.
_UNTESTED = any_of(r"""
    italics? slang jargon filler fluff emoticons? stickers? buzzwords numbered_lists? en[_-]?dash(?:es)?
    斜体 废话 表情包 颜文字 顿号 客套话
""")
THING = f"(?:{'|'.join([_UNTESTED, *CHARACTER_WORDS.values(), *FORMAT_WORDS.values()])})"

LANGUAGE_WORDS = {
    "zh-hans": "simplified chinese|简体(?:中文|字)?|简中",
    "zh-hant": "traditional chinese|[繁正]体(?:中文|字)?|繁中",
    "zh": "(?:mandarin )?chinese|mandarin|中文|汉语|普通话",
    "en": "english|英[文语]",
    "ja": "japanese|日[文语]",
    "ko": "korean|韩[文语]",
    "ru": "russian|俄[文语]",
    "uk": "ukrainian|乌克兰[文语]",
    "bg": "bulgarian|保加利亚[文语]",
    "el": "greek|希腊[文语]",
    "ar": "arabic|阿拉伯[文语]",
    "fa": "persian|farsi|波斯[文语]",
    "ur": "urdu|乌尔都[文语]",
    "he": "hebrew|希伯来[文语]",
    "th": "thai|泰[文语]",
    "hi": "hindi|印地[文语]",
    "mr": "marathi|马拉地[文语]",
    "ne": "nepali|尼泊尔[文语]",
    "bn": "bengali|孟加拉[文语]",
    "pa": "punjabi|旁遮普[文语]",
    "gu": "gujarati|古吉拉特[文语]",
    "ta": "tamil|泰米尔[文语]",
    "te": "telugu|泰卢固[文语]",
    "kn": "kannada|[卡坎]纳达[文语]",
}
LANGUAGE = f"(?:{'|'.join(LANGUAGE_WORDS.values())})"
UNIT_WORDS = {
    "characters": r"char(?:acter)?s?|个?字符",
    "words": r"words?|个?(?:汉?字|单?词)",
    "sentences": r"sentences?|个句子|句话?",
    "lines": r"lines?|行",
}

PROGRAM = any_of(r"""
    rm rmdir sudo git gh npm npx pnpm yarn pip3? uv brew apt-get apt docker kubectl helm terraform systemctl launchctl
    curl wget ssh scp rsync chmod chown dd mkfs pkill killall kill reboot shutdown crontab openclaw mv sed cargo psql
""")
_FIRST = "(?:一定|必须|务必|都|需|要|得|请|先)*+"
ASK = any_of(rf"""
    (?:ask|check_with|confirm_with)(?:_me)?(?:_for_(?:my_)?(?:permission|approval|confirmation))?(?:_first)?
    (?:get|wait_for)_(?:my_)?(?:explicit_)?(?:permission|approval|confirmation|ok|go-ahead)(?:_first)?
    confirm(?:_first)?
    {_FIRST}(?:问一?[下问]?我|询问我|(?:[跟和向找]我|让我)?确认)(?:一下|一声)?
    {_FIRST}(?:经过?|征得|征求|得到)我的?(?:同意|确认|批准|许可)
""")


def several(item: str, between: str = AND) -> str:
    """A list. Each item is read once, or a long list that fails would be tried in every possible way."""
    whole = f"(?>{item}(?!(?<=[a-z])[a-z]))"
    return f"{whole}(?:{between}{whole})*"


def names_in(text: str, names: Mapping[str, str]) -> tuple[str, ...]:
    """The name of each thing that the text mentions, in order."""
    keys = list(names)
    found = compiled("|".join(f"({one})" for one in names.values())).finditer(text)
    return tuple(dict.fromkeys(keys[(one.lastindex or 1) - 1] for one in found))
