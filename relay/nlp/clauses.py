"""Cuts a message into sentences and clauses, in folded spelling."""

from relay.base import any_of, compiled
from relay.nlp.folding import folded
from relay.nlp.script import HAN

# Patterns only ever see one clause, so this bound keeps the time linear in the length of a message.
MAX_CLAUSE_CHARS = 160
QUOTED = "§"

_QUOTE = (
    r'"[^"\n]{1,200}"|“[^“”\n]{1,200}”|「[^「」\n]{1,200}」|『[^『』\n]{1,200}』|《[^《》\n]{1,200}》|`[^`\n]{1,200}`'
    r"|(?<![a-z])'[^'\n]{1,80}'(?![a-z])|https?://[!-~]+"
)
_DECORATION = r"[*_~\U0001f000-\U0001faff\u2600-\u27bf\ufe0f]"
_SPACES = r"[^\S\n]+"
_SPACE_BETWEEN_SCRIPTS = rf"(?<=[{HAN}]) (?=[^{HAN}])|(?<=[^{HAN}]) (?=[{HAN}])"
_SENTENCE_END = r"(?<=\?)|[!。\n]|\.(?![a-z0-9])"
# Dictation has no commas, but these words open a clause wherever they stand.
_RUN_ON = any_of(r"""
    (?:and|so)_(?=always|never|dont|stop|please|from_now|next_time|keep|make_sure|use_|when|if_|i_(?:want|need))
    (?=(?:from_now_on|going_forward|next_time|in_(?:the_)?future)_(?:please|dont|always|never|just|use|keep|no|when)\b)
    (?<=\w{3}_)(?<!you_)(?<!they_)(?<!just_)(?<!really_)(?<!still_)(?<!that_)(?<!who_)(?<![a-z]s_)(?=dont_\w+_\w)
    (?<!you_)(?<!we_)(?=please_\w+_\w) (?<=too_long_)(?=\w+_\w) (?<!think_)(?<!if_)(?<!do_)(?=i_(?:want|need)_you_to)
""")
_CLAUSE_END = (
    rf"[;()—–•=]|[,:](?!\d)|(?<!\d)[,:]|(?:^| )-+ |(?<=[{HAN}]) (?=[{HAN}])| but | because | cos | so (?!many|much|far)"
    rf"| {_RUN_ON}|(?<=我跟你说)[啊呀]?(?!过)|(?<=[啊啦了])(?=你[就们别]|以后(?:都|别|不要))"
)


def sentences(text: str) -> list[list[str]]:
    """Each sentence as its clauses. Quoted words, which are only mentioned, become `QUOTED`. Question marks stay."""
    text = compiled(_SPACES).sub(" ", compiled(_DECORATION).sub(" ", compiled(_QUOTE).sub(QUOTED, folded(text))))
    text = compiled(_SPACE_BETWEEN_SCRIPTS).sub("", text)
    return [clauses for clauses in map(_clauses, compiled(_SENTENCE_END).split(text)) if clauses]


def _clauses(sentence: str) -> list[str]:
    stripped = (clause.strip() for clause in compiled(_CLAUSE_END).split(sentence))
    return [_truncated(clause) for clause in stripped if clause.strip("?")]


def _truncated(clause: str) -> str:
    """Drops the middle of a long clause: mood shows at its start, and time and questions at its end."""
    half = MAX_CLAUSE_CHARS // 2
    return clause if len(clause) <= MAX_CLAUSE_CHARS else f"{clause[: half - 1]} {clause[-half:]}"
