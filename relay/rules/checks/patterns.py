"""What each class of character and each format looks like."""

from relay.nlp.script import HAN
from relay.rules.checks.prose import URL

# What phones draw in colour. Not ✓, ★, → or ©, unless the selector U+FE0F asks for a picture.
_PICTURE = (
    "\U0001f004\U0001f0cf\U0001f170-\U0001f19a\U0001f201-\U0001f251\U0001f300-\U0001f6ff\U0001f7e0-\U0001f7f0"
    "\U0001f90c-\U0001f9ff\U0001fa70-\U0001faff⌚⌛⏩-⏳⏸-⏺◽◾☀-☄☔☕☝☠☹☺♈-♓♿⚓⚠⚡⚪⚫⚽⚾⛄⛅⛎⛔⛪⛲⛳⛵⛺⛽"
    "✅✈-✍✨❄❌❎❓-❕❗❣❤➕-➗➰➿⬛⬜⭐⭕"
)
_SYMBOL = "©®\u203c-\u2bff\u3030\u303d\u3297\u3299"
_JOINED = f"(?:[\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|\u200d[{_PICTURE}{_SYMBOL}])*+"
_EM_DASH = rf"[—―]++|(?<=[\w{HAN}]) -- (?=\w)"

CHARACTERS = {
    "emoji": f"(?:[{_PICTURE}]|[{_SYMBOL}]\ufe0f|[\U0001f1e6-\U0001f1ff]{{2}}|[0-9#*]\ufe0f?\u20e3){_JOINED}",
    "em_dash": _EM_DASH,
    # Not a hyphen, a bullet, a minus or a range.
    "dash": rf"{_EM_DASH}|(?<=[^\W\d]) [–-] (?=[^\W\d])",
    # Not a heading, an issue's number, a colour or a chat's name, which a lone one in lower case mostly is
    # unless it ends its line.
    "hashtag": (
        r"#(?<![A-Za-z0-9&/#<]#)(?<!\bin #)(?<!\bto #)(?<!\bthe #)(?<!\bfrom #)(?<![在到]#)(?<![在到] #)"
        r"(?<!: #)(?<!:\*\* #)(?![A-Z]++_)(?![a-z][a-z0-9_]*+(?![^\w.*|(#\n]{0,20}+(?:#|\n|\Z)))"
        r"(?![0-9a-fA-F]{3}(?:[0-9a-fA-F]{3})?\b)[^\W\d_]\w*+(?!-| channel| ?频道)#?"
    ),
    "comma": r"[，،]|,(?!(?<=[0-9],)[0-9]{3})",
    "semicolon": r"[;；](?!-?[)D])(?<!&amp;)(?<!&[lg]t;)(?<!&nbsp;)(?<!&quot;)",
    "exclamation_mark": r"[!！]++(?![\[=])",
    "ellipsis": r"\.{3,}+|…++",
}
# Where these are not found in a text, the slow pattern need not be tried.
HINTS = {
    "emoji": "[\u231a-\u2bff\ufe0f\u20e3\U0001f000-\U0001faff]",
    "em_dash": "[—―]|--",
    "dash": "[—―–]|- ",
    "table": r"\|",
    "heading": "#",
    "markdown": r"[|#*\[]",
}
CHARACTER_NAMES = {
    "emoji": r"emoji|表情",
    "em_dash": r"dash|破折号",
    "dash": r"dash|破折号",
    "hashtag": r"hashtag|标签",
    "comma": r"\bcommas?\b|逗号",
    "semicolon": r"semicolon|分号",
    "exclamation_mark": r"exclamation|叹号",
    "ellipsis": r"ellips|省略号",
}

_TABLE = r"^[^\n|]*+\|[^\n]*+\n[ \t]*+\|?[ ]?:?-{2,}+:?[ ]?\|[ |:-]*+$"
_HEADING = r"^#{1,6} ++(?=\S)"
_BOLD = r"\*\*(?=[^\s/*])[^\n*]{1,300}+\*\*"
_FENCE = r"^[ \t]*+(?:```|~~~)"
FORMATS = {
    "table": f"(?m){_TABLE}",
    "heading": f"(?m){_HEADING}",
    "list": r"(?m)^[ \t]*+(?:[-*+•] |[0-9]{1,2}(?:[.)] |、))[ ]*+\S",
    "bold": _BOLD,
    "code_block": f"(?m){_FENCE}",
    "link": URL,
    # Lists and code read well enough as plain text.
    "markdown": rf"(?m){_TABLE}|{_HEADING}|{_BOLD}|\[[^\[\]\n]{{1,200}}+\]\(https?:",
}
