"""What must hold after `serve` has been killed. Each check yields its faults as sentences."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from relay.agents.runtime import MORE_RULES, SOUL_FILE
from relay.files.block import END, HEADING, POINTER_LINE, PREAMBLE, RULE_LINE, START_LINE
from tests.household import AGENTS, FILES

OUR_FILES = (*FILES, SOUL_FILE, MORE_RULES)

_IDS = r"R\d+(?:–R\d+)?"
_REPORTED = re.compile(rf"((?:{_IDS},\s+)*{_IDS})\s+(?:is|are)\s")
_HEADLINE = re.compile(r"✓ (?:([\d,]+) corrections\.|R\d+ is )")
_TEMPORARY = re.compile(r"\..*\.sayonce.*|.*\.(?:tmp|new|part)|tmp.*")


@dataclass(frozen=True)
class Correction:
    text: str
    platform: str
    chat: str


def torn_files(house, originals, corrections):
    """Holds at every moment: the agent's own text is whole, and so is our block, if there is one yet."""
    said = {correction.text for correction in corrections}
    for agent in AGENTS:
        for file in (file for file in OUR_FILES if house.path(agent, file).exists()):
            lines = house.read(agent, file).split("\n")
            start = next((at for at, line in enumerate(lines) if START_LINE.fullmatch(line)), None)
            end = lines.index(END) + 1 if END in lines else None
            if (start is None) != (end is None) or lines == [""]:
                yield f"{agent}/{file} is cut short"
                continue
            block, theirs = (lines[start:end], lines[:start] + lines[end:]) if end else ([], lines)
            if [*filter(None, theirs)] != [*filter(None, originals.get((agent, file), "").split("\n"))]:
                yield f"{agent}/{file} has changed outside our block"
            for line in block[1:-1]:
                rule = RULE_LINE.fullmatch(line)
                if not (line in (HEADING, PREAMBLE) or POINTER_LINE.fullmatch(line) or (rule and rule["text"] in said)):
                    yield f"{agent}/{file} holds a line that nobody gave: {line!r}"


def temporary_files(house):
    return [path for path in house.root.rglob("*") if _TEMPORARY.fullmatch(path.name)]


def miscounted(rules, corrections):
    said, stored = Counter(correction.text for correction in corrections), Counter()
    for rule in rules:
        stored[rule.text] += rule.count
    yield from (f"lost: {text}" for text in (said - stored).elements())
    yield from (f"doubled: {text}" for text in (stored - said).elements())
    if len(stored) < len(rules):
        yield f"{len(rules) - len(stored)} rules are stored under a second number"


def unwritten(house, rules):
    """Each rule stands once in each file, or else in the file that its block points to."""

    def lines_in(agent, file):
        return Counter(line[0] for line in map(RULE_LINE.fullmatch, house.read(agent, file).split("\n")) if line)

    wanted = {f"- {rule.text} ({rule.id})" for rule in rules}
    for agent in AGENTS:
        more = lines_in(agent, MORE_RULES)
        for file in FILES:
            shown = lines_in(agent, file)
            if missing := wanted - shown.keys() - more.keys():
                yield f"{agent}/{file} lacks {len(missing)} rules"
            if max((shown | more).values(), default=1) > 1:
                yield f"{agent}/{file} or its overflow has a rule twice"


class Receipts:
    """All that the bots have said, by chat."""

    def __init__(self):
        self.count = self.repeats = 0
        self._texts, self._covered, self._seen = defaultdict(list), Counter(), set()

    def take(self, platform, sent):
        self._texts[platform, sent.chat].append(sent.text)
        if not (headline := _HEADLINE.match(sent.text)):
            return
        # Only Telegram cannot drop a repeated send. It is known by the message that it answers.
        if platform == "telegram":
            if (answered := sent.raw["form"]["reply_parameters"]) in self._seen:
                self.repeats += 1
                return
            self._seen.add(answered)
        self.count += 1
        self._covered[platform, sent.chat] += int((headline[1] or "1").replace(",", ""))

    def faults(self, rules, corrections):
        numbers, by_chat = {rule.text: rule.number for rule in rules}, defaultdict(list)
        for correction in corrections:
            by_chat[correction.platform, correction.chat].append(correction.text)
        for chat, texts in by_chat.items():
            named = set(_numbers_reported("\n".join(self._texts[chat])))
            yield from (f"no receipt in {chat} names: {text}" for text in texts if numbers.get(text) not in named)
            if self._covered[chat] != len(texts):
                yield f"the receipts in {chat} cover {self._covered[chat]} corrections, and {len(texts)} were given"


def _numbers_reported(text):
    for ids in _REPORTED.findall(text):
        for first, last in re.findall(r"R(\d+)(?:–R(\d+))?", ids):
            yield from range(int(first), int(last or first) + 1)
