"""/rules: lists and searches the rules."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from itertools import groupby

from sqlalchemy import Connection

from relay.agents.names import EVERYONE, AgentNames
from relay.base import TERMINAL, Text, UsageError, counted, half_width, listed, shortened
from relay.base.privacy import Audience
from relay.chat.reply import Reply, fits_a_button
from relay.commands.command import Answer, Command, Request
from relay.commands.stale import without_room
from relay.context import Context
from relay.messaging.notifier import Choice
from relay.messaging.outbox import DeferredReply
from relay.nlp.script import simplified
from relay.nlp.search import KeywordSearch
from relay.nlp.topics import OTHER, TOPICS, topic_of
from relay.rules.book import RuleBook
from relay.rules.rule import MAX_RULE_CHARS, Rule

_PAGE_RULES = 20
_MAX_LISTED_CHARS = 160
_MAX_SEARCH_WORDS = 12
# Reading more would hold up other messages, so it is done after the transaction.
_MAX_RULES_LISTED_AT_ONCE = 150
_PINNED = Text("Pinned", "置顶")
_SUBJECTS = (_PINNED, *(topic.name for topic in (*TOPICS, OTHER)))
_SUBJECT_BY_TAG = {f"#{name.lower()}": subject for subject in _SUBJECTS for name in (subject.en, subject.zh)}
_NO_RULES = Text(
    "No rules yet. Give one with /remember TEXT, or see /starters.",
    "还没有规则。发「记住：内容」即可添加，或发「推荐规则」看看。",
)
_NO_ROOM = Text(
    "⚠ marks a rule that does not fit in an agent's file, and may not be read. /pin it, or make room with /review.",
    "⚠ 表示 Agent 的文件里放不下，不一定会被读到。可以「置顶」它，或发「整理规则」腾出位置。",
)


@dataclass(frozen=True)
class _Viewer:
    """Who asks for a list, and what it is read from."""

    context: Context
    db: Connection
    audience: Audience

    @cached_property
    def names(self) -> AgentNames:
        return self.context.agent_names


def visible_rules(request: Request, query: str) -> list[Rule]:
    """Raises UsageError if a search finds nothing, as its word may be a mistyped agent."""
    viewer = _Viewer(request.context, request.db, request.audience)
    if not (rules := _find(viewer, query)) and _is_a_search(viewer, query):
        raise UsageError(_format_no_match(query))
    return rules


def _find(viewer: _Viewer, query: str) -> list[Rule]:
    """The rules for the query's agents and `#subject`. If it has other words, those that match, best first."""
    names, subjects, words = _parse(viewer, query)
    agent_ids = viewer.names.scope_of(names)
    rules = [
        rule
        for rule in filter(viewer.audience.may_see, RuleBook(viewer.db).active())
        if (not agent_ids or any(map(rule.applies_to, agent_ids))) and (not subjects or _subject_of(rule) in subjects)
    ]
    if not words:
        return rules
    search, ids = KeywordSearch(words[:_MAX_SEARCH_WORDS]), {word.upper() for word in words}
    named = _SUBJECT_BY_TAG.get(f"#{simplified(' '.join(words).lower())}")
    scores = {
        rule: search.score(rule.text) or (rule.id in ids or (named is not None and _subject_of(rule) == named)) / 2
        for rule in rules
    }
    return sorted(filter(scores.get, rules), key=lambda rule: -scores[rule])


def _parse(viewer: _Viewer, query: str) -> tuple[list[str], list[Text], list[str]]:
    """The agents' names, the subjects and the search words."""
    plain = half_width(query).strip(" .。?")
    names, subjects, words = [], [], []
    for word in [plain] if viewer.names.knows(plain) else filter(None, re.split(r"[\s,、]+", plain)):
        if viewer.names.knows(word):
            names.append(word)
        elif subject := _SUBJECT_BY_TAG.get(simplified(word.lower())):
            subjects.append(subject)
        elif plain.lower() not in EVERYONE:
            words.append(word.strip("\"'“”「」") or word)  # In quotes, an agent's name is a word to find.
    return names, subjects, words


def _is_a_search(viewer: _Viewer, query: str) -> bool:
    _, subjects, words = _parse(viewer, query)
    return bool(subjects or words)


def _subject_of(rule: Rule) -> Text:
    return _PINNED if rule.pinned else topic_of(rule.text).name


def rule_summary(rule: Rule, zone: tzinfo, limit: int = MAX_RULE_CHARS) -> Text:
    marks = [listed(rule.scope)] if rule.scope else []
    marks += [Text("private", "私密")] * rule.private + [Text("pinned", "置顶")] * rule.pinned
    marks += [Text.verbatim(f"×{rule.count}")] * (rule.count > 1)
    if rule.expires_at:
        end = f"{rule.expires_at.astimezone(zone):%F %R}"
        marks.append(Text(f"until {end}", f"{end} 到期"))
    return Text.verbatim(f"{rule.id} {shortened(rule.text, limit)}").with_notes(marks)


def _query_and_page(viewer: _Viewer, argument: str) -> tuple[str, int, list[Rule]]:
    """A closing number is a page. If there is no such page and some rules hold the number, it is a search word."""
    paged = re.fullmatch(r"(?:(.*)\s)?([0-9]{1,4})", half_width(argument))
    if not paged or viewer.names.knows(paged[0]):
        return argument, 1, _find(viewer, argument)
    query, page = paged[1] or "", int(paged[2])
    rules = _find(viewer, query)
    if (page - 1) * _PAGE_RULES >= len(rules) and (found := _find(viewer, argument)):
        return argument, 1, found
    return query, page, rules


def _list_rules(request: Request) -> Answer:
    in_terminal = request.message.chat.platform == TERMINAL
    if not in_terminal and request.book.count() > _MAX_RULES_LISTED_AT_ONCE:
        return DeferredReply("rules", {"argument": request.argument, "audience": request.audience.value})
    return _format_list(_Viewer(request.context, request.db, request.audience), request.argument, in_terminal)


def compose_rules(context: Context, argument: str, audience: str) -> Reply:
    with context.database.read() as db:
        return _format_list(_Viewer(context, db, Audience(audience)), argument, in_terminal=False)


def _format_list(viewer: _Viewer, argument: str, in_terminal: bool) -> Reply:
    query, page, rules = _query_and_page(viewer, argument)
    is_a_search, (*_, words) = _is_a_search(viewer, query), _parse(viewer, query)
    if not rules and is_a_search and in_terminal:
        raise UsageError(_format_no_match(query))
    if not rules:
        return viewer.context.notifier.reply(_format_no_match(query) if is_a_search else _NO_RULES)
    sizes = Counter(map(_subject_of, rules) if len(rules) > _PAGE_RULES and not words else ())
    is_grouped = len(sizes) > 1
    if not words:
        rules.sort(key=lambda rule: _SUBJECTS.index(_subject_of(rule)) if is_grouped else not rule.pinned)
    size, limit = (len(rules), MAX_RULE_CHARS) if in_terminal else (_PAGE_RULES, _MAX_LISTED_CHARS)
    pages = -(-len(rules) // size)
    page = min(max(page, 1), pages)
    shown, left_out = rules[(page - 1) * size : page * size], without_room(viewer.db, rules)
    lines = [_format_count(len(rules), len(left_out), query if is_a_search else "")]
    choices: list[Choice] = []
    for subject, group in groupby(shown, lambda rule: _subject_of(rule) if is_grouped else None):
        lines += (
            [Text(f"\n▸ {subject.en} ({sizes[subject]})", f"\n▸ {subject.zh}（{sizes[subject]}）")] if subject else []
        )
        lines += _format_rules(list(group), left_out, viewer.context.options.timezone, limit)
    footer = [_NO_ROOM] if any(rule in left_out for rule in shown) else []
    if pages > 1:
        following = f"{query} {page % pages + 1}".strip()
        command = "规则" if re.fullmatch(_WORDS, following) else "/rules"
        footer.append(
            Text(
                f"Page {page} of {pages}. Next: /rules {following}",
                f"第 {page}/{pages} 页。下一页：{command} {following}",
            )
        )
        choices.append((Text("Next page", "下一页"), f"/rules {following}"))
    if is_grouped and pages > 1 and page == 1:
        footer.append(Text("Pick a subject, or search: /rules WORDS", "选一个主题，或发「规则 关键词」搜索。"))
        choices += [_subject_choice(subject, sizes[subject], query) for subject in _SUBJECTS if subject in sizes]
    lines += [Text.verbatim("")] if is_grouped and footer else []
    fitting = (choice for choice in choices if fits_a_button(choice[1]))
    return viewer.context.notifier.reply(Text.lines([*lines, *footer]), *fitting)


def _format_rules(rules: Sequence[Rule], left_out: Container[Rule], zone: tzinfo, limit: int) -> Iterator[Text]:
    return (rule_summary(rule, zone, limit).then(Text.verbatim(" ⚠" * (rule in left_out))) for rule in rules)


def _format_count(count: int, left_out: int, query: str) -> Text:
    asked = shortened(query, 40)
    found = Text(f'{counted(count, "rule")} for "{asked}"', f"「{asked}」有 {count} 条规则")
    total = found if query else Text(counted(count, "rule"), f"共 {count} 条规则")
    return total.with_notes([Text(f"no room for {left_out:,}", f"{left_out} 条放不下")] * bool(left_out))


def _format_no_match(query: str) -> Text:
    asked = shortened(query, 40)
    return Text(
        f'No rule matches "{asked}". Try fewer words or an agent\'s name; /rules lists them all.',
        f"没有找到和「{asked}」有关的规则。可以少写几个词，或写 Agent 的名字；发「规则」查看全部。",
    )


def _subject_choice(subject: Text, size: int, query: str) -> Choice:
    return subject.then(Text.verbatim(f" {size}")), " ".join(["/rules", *query.split(), f"#{subject.en.lower()}"])


# Up to four short words. Anything longer is more likely a sentence about rules, or a rule.
_WORDS = r"(?:(?:[!-~]{1,24}|\S{1,4})(?:\s+|$)){1,4}"

RULES = Command(
    "rules",
    ("规则", "規則"),
    Text("[agent] [words]", "[Agent] [关键词]"),
    Text("List or search the rules", "查看或搜索规则"),
    _list_rules,
    bare=r"(?:\S+\s+)?[0-9]{1,4}",
    after_a_space=_WORDS,
    takes_agent=True,
)
