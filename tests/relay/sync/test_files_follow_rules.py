"""Whatever owners, agents and the clock do, the files end up agreeing with the database."""

import re
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from relay.files.document import Document
from relay.rules.expiry import end_expired_rules
from tests.household import Household

pytestmark = pytest.mark.slow

TEAM = ("pm", "ops")
SECRET = "hush"
agents, numbers = st.sampled_from(TEAM), st.integers(1, 5)
words = st.sampled_from(["be brief", "Be brief!", "别用表情", "quote in EUR", "quote in USD", "long " * 50])


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cleanup = ExitStack()
        self.house = Household(Path(self.cleanup.enter_context(TemporaryDirectory())), self.cleanup)
        self.house.set_roster(*TEAM)
        self.house.configure(rules={"agents_budget": 500, "memory_budget": 600})
        self.house.write("pm", "SOUL.md", "# Soul\n")
        self.theirs = {
            (agent, file): self.house.read(agent, file) for agent in TEAM for file in ("AGENTS.md", "MEMORY.md")
        }
        self.earlier = dict(self.theirs)

    def in_group(self, said):
        assert SECRET not in self.house.say(said, group=True)

    @rule(text=words, scope=st.sampled_from(["", "@pm ", "@ops "]))
    def remember(self, text, scope):
        self.in_group(f"/remember {scope}{text}")

    @rule(text=words)
    def confide(self, text):
        self.house.say(f"/private {text} {SECRET}")

    @rule(number=numbers, text=words)
    def edit(self, number, text):
        private = any(rule.private for rule in self.house.rules() if rule.number == number)
        self.house.say(f"/edit R{number} {text} {SECRET * private}")

    @rule(
        number=numbers,
        command=st.sampled_from(["/forget R{}", "/pin R{}", "/until R{} 1h", "/scope R{} pm", "/why R{}"]),
    )
    def tend(self, number, command):
        self.in_group(command.format(number))

    @rule(old=numbers, new=numbers, command=st.sampled_from(["same", "replace"]))
    def settle_conflict(self, old, new, command):
        self.in_group(f"/{command} R{old} R{new}")

    @rule(said=st.sampled_from(["/undo", "/rules", "/brief today", "/status"]))
    def ask(self, said):
        self.in_group(said)

    @rule()
    def time_passes(self):
        self.house.wait(hours=2)
        end_expired_rules(self.house.app.context.database, self.house.now)
        assert not any(rule.expires_at for rule in self.house.rules())

    @rule()
    def restart(self):
        self.house.restart()

    @rule(agent=agents, file=st.sampled_from(["AGENTS.md", "MEMORY.md"]), stale=st.booleans())
    def agent_overwrites(self, agent, file, stale):
        content = self.earlier[agent, file] if stale else f"{self.theirs[agent, file]}- one more note\n"
        self.earlier[agent, file] = self.house.read(agent, file)
        self.house.write(agent, file, content)
        self.theirs[agent, file] = Document.parse(content.encode()).theirs.decode()

    @invariant()
    def files_agree_with_the_database(self):
        self.house.settle()
        for agent in TEAM:
            own = [rule for rule in self.house.rules() if rule.applies_to(agent)]
            every = {(" ".join(rule.text.split()), rule.id) for rule in own}
            shared = {line for line in every if SECRET not in line[0]}
            more, more_private = self.listed(agent, "sayonce/rules.md"), self.listed(agent, "sayonce/private-rules.md")
            assert self.listed(agent, "AGENTS.md") | more == shared
            assert self.listed(agent, "MEMORY.md") | more | more_private == every
            pinned = {rule.id for rule in own if rule.pinned and not rule.private and agent == "pm"}
            assert {rule_id for _, rule_id in self.listed(agent, "SOUL.md")} == pinned
            assert SECRET not in self.house.read(agent, ".learnings/LEARNINGS.md")
        for (agent, file), text in self.theirs.items():
            assert Document.parse(self.house.path(agent, file).read_bytes()).theirs.decode() == text

    def listed(self, agent, file):
        return set(re.findall(r"^- (.*) \((R\d+)\)$", self.house.read(agent, file), re.MULTILINE))

    def teardown(self):
        self.cleanup.close()


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=20, stateful_step_count=25)
