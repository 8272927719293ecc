"""The commands that only read, and the common questions that each of them answers."""

import re
from dataclasses import dataclass

from relay.agents.names import AgentNames
from relay.base import any_of, compiled
from relay.nlp.dates import DAY
from relay.nlp.folding import folded

READ_ONLY = {
    "rules": "lists the rules. Argument: nothing, an agent, or a word or two to search the rules for",
    "why": "who gave one rule and when, and which agents have it. Argument: its id, such as R12",
    "breaches": "whether the agents obeyed, and who broke which rule. Argument: nothing, a rule's id, or an agent",
    "brief": "what the agents did on a day, and what needs the owner. Argument: today, yesterday, YYYY-MM-DD, an agent",
    "cost": "the tokens and money that the agents used. Argument: today, yesterday, YYYY-MM-DD, an agent",
    "recall": "searches the agents' notes and the rules. Argument: the whole question",
    "proposals": "lists the proposed rules that wait for an answer",
    "status": "whether the bot, its connections and its jobs are running",
    "doctor": "whether the rules reach every agent, and why not",
    "help": "what the bot can do, and how to use it",
}

_QUESTION = any_of(r"""
    \?\W*$ [吗呢没]\W*$ 没有\W*$ 什么 啥 哪 多少 几条 怎么 如何 谁 是否 (?P<verb>.)[不没](?P=verb)
    ^(?:看看|查|列|给我看) ^(?:what|which|who|why|how|when|where|is|are|did|does|has|have)s?\b
    ^(?:any(?:thing)?|show|list|tell_me)\b
""")
_RULE_ID = r"(?<![a-z0-9])r ?([0-9]{1,9})(?![a-z0-9])"
_COST = r"\b(?:costs?|spen[dt]|spending|bill|tokens)\b|花了?多少|花[费销]|费用|多少钱|成本|多少 ?token|开销"
_OBEDIENCE = (
    r"\b(?:follow|obey|compl[yi]|stick|br[eo]a?k|violat|ignor|respect)\w*|遵[守循]|照[做办]|执行|违反|听话|做到"
)
_RULES = r"\brules?\b|规[则矩]|记[住了]了?(?:些|哪些|什么)|\byou remember\W*$"
_SUBJECT = r"\b(?:about|on|regarding) (?:the )?([^?]+)|关于(.+?)(?:的|[,?]|有|$)"
_TOPICS = {
    "proposals": r"\bpropos|\b(?:waiting|pending|approve)\b|建议|待确认|[要等]我确认",
    "doctor": r"\b(?:broken|wrong|problems?|reach\w*|receiv\w+|synced)\b|[收送][到达]|同步|故障|问题|生效",
    "help": r"\bcan (?:you|i) do\b|\bhow (?:do|can|to)\b|\bwho are you|\bcommands\b"
    r"|怎么[用删改撤]|你(?:能|会|是谁)|命令",
    "rules": _RULES,
    "status": r"\b(?:running|working|alive|online|status|you there)\b(?! on)|正常|在[吗线不]|运行|状态|活着",
    "brief": r"\b(?:happen\w*|do|done|doing|been up to|work\w* on|needs? me|news)\b"
    r"|[做干忙][了的]?些?(?:什么|啥)|进展|发生",
}
_MEMORY = any_of(r"""
    \b(?:know|remember|decided?|sa(?:y|id)|notes?)_(?:about|on)_(?:the_)?([^?]+) 记得(.+?)[吗么?] ^(.+?)是?怎么定的
""")


@dataclass(frozen=True)
class Lookup:
    """The command that answers a question, with its argument."""

    command: str
    argument: str = ""

    def only_reads(self, names: AgentNames) -> bool:
        """Whether it changes nothing, unlike `/brief here` and `/brief off`."""
        words = self.argument.split() if self.command == "brief" else []
        return self.command in READ_ONLY and all(re.fullmatch(DAY, one) or names.knows(one) for one in words)


def lookup_for(words: str, names: AgentNames) -> Lookup | None:
    plain = folded(words)
    if not compiled(_QUESTION).search(plain):
        return None
    day = found[0] if (found := compiled(DAY).search(plain)) else ""
    agent = next(filter(names.knows, re.findall(r"[a-z0-9_-]+|^\w\w", plain)), "")
    rule, about_obedience = compiled(_RULE_ID).search(plain), compiled(_OBEDIENCE).search(plain)
    if rule:
        return Lookup("breaches" if about_obedience else "why", f"R{rule[1]}")
    if about_obedience and compiled(_RULES).search(plain):
        return Lookup("breaches", agent)
    if compiled(_COST).search(plain):
        return Lookup("cost", f"{agent} {day}".strip())
    if found := compiled(_MEMORY).search(plain):
        return Lookup("recall", found[found.lastindex or 0].strip())
    command = next((name for name, pattern in _TOPICS.items() if compiled(pattern).search(plain)), "")
    if command == "rules":
        subject = compiled(_SUBJECT).search(plain)
        return Lookup(command, agent or (subject[subject.lastindex or 0].strip() if subject else ""))
    if command == "brief":
        is_about_the_team = day or agent or re.search(r"\b(?:agents?|they|team|me)\b|[它他]们|大家|agent", plain)
        return Lookup(command, f"{agent} {day}".strip()) if is_about_the_team else None
    return Lookup(command) if command else None
