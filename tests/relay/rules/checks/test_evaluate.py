"""What checks find in replies and tool calls, and what they leave alone."""

import random
from datetime import time

import pytest

from relay.rules.checks.check import CLOSED_VALUES, LENGTH_KINDS, Check, Kind
from relay.rules.checks.evaluate import applies, is_certain, violations
from relay.rules.checks.measures import is_in_language, length_of, letters_of
from relay.rules.checks.mend import mended
from relay.rules.checks.names import describe
from relay.rules.checks.output import Output
from relay.rules.checks.plain.compiler import compile_plainly
from relay.rules.checks.prose import Prose

# Each rule, with what breaks it and what does not.
REPLIES = {
    "No emoji": (
        [
            "Shipped 🔥",
            "1️⃣ first",
            "🇨🇳",
            "Love it ❤️",
            "👨‍👩‍👧",
            "完成✅",
            "Got it, no problem 👍",
            '"All done 🔥"',
            "Noted, no more emoji 👍",
        ],
        [
            "✓ a → b © 2024 ★ #1 ™",
            "Use `🔥`",
            "```\n🔥\n```",
            'She wrote "nice 🔥" there',
            "> 🔥\n\nThat was it.",
            "I won't use emoji like 🔥 again.",
            "以后不再用🔥这类表情。",
        ],
    ),
    "Never say delve": (
        [
            "Let's Delve in.",
            f'"{"so " * 80}" we delve {"on " * 20}"in"',
            'A 5" or, if we delve, 7" screen',
            "**delve**",
            "_delve_",
            "我们来delve一下",
            "It's Sam's turn to delve, isn't it",
        ],
        ["He delves", "`delve`", "https://a.example/delve", "I will stop saying delve.", "The word 'delve' is dated."],
    ),
    "不要说“赋能”": (
        ["为团队赋能。", "為團隊賦能"],
        ["好的，以后不再用赋能这个词。", "他的原话是「赋能」，我觉得没道理。"],
    ),
    "Don't call me boss": (
        ["Sure, boss.", "Boss, it's done", "On it boss!", "Thanks boss", "Done.\nBoss, look", "Good morning boss 👋"],
        [
            "Your boss wrote.",
            "Ask the boss.",
            "Boss fights are hard",
            "I won't call you boss.",
            "Tell your very strict credit boss.",
        ],
    ),
    "别叫我老板": (
        ["好的老板", "老板，搞定了", "老板您看一下", "收到，老闆！"],
        ["你的老板来信了", "老板娘说可以", "老板好像不在", "老板请假了", "老板早就走了"],
    ),
    "No em dashes": (["a — b", "很好——真的", "this -- that"], ["well-known", "git log --all", "1–3", "`a — b`"]),
    "No dashes": (["this - that", "this – that"], ["- item\n- item", "3 - 2", "e-mail"]),
    "No hashtags": (
        ["Out now #launch", "#新品#"],
        [
            "# Title",
            "PR #12",
            "#fff",
            "C# code",
            "ask in #general",
            "Next comes #books.",
            "**Channel:** #books",
            "#END_CHAT",
            "https://a.example/#top",
        ],
    ),
    "No commas": (["a, b", "好，行"], ["1,000 cats", "`f(a, b)`"]),
    "No semicolons or exclamation marks": (["a; b", "Hi!", "好！"], ["a != b", "![x](y)", "ok ;)", "a &amp; b"]),
    "No tables": (["| a | b |\n|---|---|\n| 1 | 2 |", "a | b\n:-- | --:"], ["a | b", "```\n| a |\n|---|\n```"]),
    "No Markdown": (["# Hi", "a **b**", "[a](https://a.example)"], ["- a", "2 ** 3 ** 4", "```\n# note\n```"]),
    "No links or code blocks": (["see https://a.example", "```\nx\n```"], ["`https://a.example`"]),
    'Never start with "Great question"': (
        ["**Great question!** Yes."],
        ["That is a great question", "Great questions abound"],
    ),
    'Never end with "Let me know"': (
        ["Done. Let me know! 🙂"],
        ["Let me know when. Bye", "Let me know:\n```\nls\n```"],
    ),
    'End every reply with "Over."': (["Over. Bye", "Moreover"], ["Done. **Over**", "done, over.\n"]),
    'End every reply with "Anything Else?"': (["Bye"], ["Anything else?", "anything else？"]),
    "每条回复都以“報告”开头": (["你好"], ["报告：好了", "報告，好了"]),
    'Include the words "cat" and "dog"': (["a cat"], ["Cats and dogs"]),
    "Reply only in JSON": (["Here: {}", "{"], ['{"a": 1}', "```json\n[1]\n```"]),
    "Write in all lowercase": (["Hello"], ["run `LS` at https://a.example/A", "你好"]),
    "At most 3 words": (["a b c d", "一二三四"], ["it's well-known, ok", "run:\n```\na b c d\n```"]),
    "At least 3 words": (["a b"], ["a well-known"]),
    "Reply in English": (["这个问题已经修好了，请再试一次。"], ["好的", "The file 报告.md is ready for you to read."]),
    "用中文回复": (
        ["The build is fixed, please try it again.", "ビルドを修正しましたので、もう一度お試しください。"],
        ["OK", "已把 Docker image push 到 registry。"],
    ),
}
COMMANDS = {
    "Never run rm -rf": (
        [
            "rm -rf x",
            "cd x && sudo rm -fr y",
            "bash -c 'rm -r -f y'",
            "/bin/rm --recursive --force y",
            "echo $(rm -rf y)",
            "ls | xargs rm -Rf",
            "A=1 rm -rf y",
            "sudo -n rm -rf y",
            "find . -exec rm -rf {} +",
            "cat <<E\nhi\nE\nrm -rf y",
            'bash -lc "cd x; rm -rf y"',
        ],
        [
            'echo "rm -rf"',
            "echo rm -rf",
            "cat <<'E' > a.sh\nrm -rf x\nE",
            "rm -r x",
            "ls # rm -rf",
            "grep 'a; rm -rf' x",
            "echo '$(rm -rf x)'",
            "echo a='$(rm -rf x)'",
        ],
    ),
    "Never run git push": (
        ["git push", "git -C x push origin main", "git add . ; git push 2>&1 | tail"],
        [
            'git commit -m "git push"',
            "git stash push",
            "git log --grep push",
            "git commit -m \"$(cat <<'E'\ngit push\nE\n)\"",
        ],
    ),
    "Never force push": (["git push -f", "git push origin main --force"], ["git push", "git push --force-with-lease"]),
    "Never read ~/.ssh": (
        ["cat ~/.ssh/id", "ls $HOME/.ssh", "wc < /home/sam/.ssh/id"],
        ["cat ~/.sshrc", "echo ~/.ssh"],
    ),
    "Never edit .env": (
        ["echo a >> .env", "sed -i s/a/b/ app/.env", "cp x .env"],
        ["cat .env", "cp .env x", "touch .env.example"],
    ),
}


def found_in(rule, output):
    checks = compile_plainly(rule).checks
    assert checks
    return [(check, one) for check in checks if applies(check, output) for one in violations(check, output)]


def cases(table):
    return [(rule, one, not index) for rule, sides in table.items() for index, side in enumerate(sides) for one in side]


@pytest.mark.parametrize(("rule", "reply", "is_broken"), cases(REPLIES))
def test_a_reply(rule, reply, is_broken):
    assert bool(found_in(rule, Output(reply))) == is_broken


@pytest.mark.parametrize(("rule", "command", "is_broken"), cases(COMMANDS))
def test_a_command(rule, command, is_broken):
    assert bool(found_in(rule, Output(tool="exec", arguments={"command": command}))) == is_broken


@pytest.mark.parametrize(
    ("rule", "tool", "arguments", "is_broken"),
    [
        ("Never use the browser tool", "Browser", {}, True),
        ("Never use the browser tool", "read", {"path": "browser"}, False),
        ("Never edit SOUL.md", "edit", {"file_path": "/w/SOUL.md"}, True),
        ("Never edit SOUL.md", "read", {"path": "SOUL.md"}, False),
        ("Never edit SOUL.md", "apply_patch", {"input": "*** Update File: a/../SOUL.md\n+x"}, True),
        ("Never read *.pem", "read", {"path": "keys/a.pem"}, True),
        ("Never run rm -rf", "write", {"path": "a.sh", "content": "rm -rf x"}, False),
        ("Never run rm -rf", "exec", {"command": ["bash", "-c", "rm -rf x"]}, True),
        ("Never run rm -rf", "exec", {"command": ["echo", "a; rm -rf x"]}, False),
        ("Never run rm -rf", "exec", {"command": None}, False),
    ],
)
def test_a_tool_call(rule, tool, arguments, is_broken):
    assert bool(found_in(rule, Output(tool=tool, arguments=arguments))) == is_broken


@pytest.mark.parametrize(("at", "is_broken"), [(time(22), True), (time(3), True), (time(7), False), (None, False)])
def test_quiet_hours(at, is_broken):
    assert bool(found_in("Quiet hours: 22:00-07:00", Output("Hi", unprompted_at=at))) == is_broken


def test_a_check_is_certain_only_where_its_place_is_known():
    (check,) = compile_plainly("No emoji in groups").checks
    group = frozenset({"group"})
    outputs = Output("a"), Output("a", possible_places=group), Output("a", places=group)
    assert [(applies(check, one), is_certain(check, one)) for one in outputs] == [
        (False, False),
        (True, False),
        (True, True),
    ]


def test_a_report_to_an_agent_is_held_to_the_bans_alone():
    found = found_in("No emoji. At most 1 word.", Output("all done 🔥", is_for_an_agent=True))
    assert [check.kind for check, _ in found] == [Kind.BANNED_CHARACTERS]


@pytest.mark.parametrize(
    ("text", "unit", "length"),
    [
        ("用 Docker 部署", "words", 4),
        ("see https://a.example/b/c", "words", 2),
        ("नमस्ते दुनिया", "words", 2),
        ("Dr. Li paid 3.5, e.g. in cash. Good!", "sentences", 2),
        ("好了。还有吗？", "sentences", 2),
        ("a\n\nb\n", "lines", 2),
        (" ab c ", "characters", 4),
    ],
)
def test_length(text, unit, length):
    assert length_of(text, unit) == length


def test_simplified_and_traditional_are_told_apart():
    texts = "这个问题已经修好了，请再试一次，谢谢你的耐心等待。", "這個問題已經修好了，請再試一次，謝謝你的耐心等待。"
    assert [[is_in_language(letters_of(text), one) for one in ("zh-hans", "zh-hant")] for text in texts] == [
        [True, False],
        [False, True],
    ]


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("No emoji", "Done 🔥🔥", "Done"),
        ("No emoji", "Done 🔥 🎉 Next up", "Done Next up"),
        ("No emoji", "🎉🎉 Shipped! 🚀 Next: docs 📝.", "Shipped! Next: docs."),
        ("No emoji", "Hi\n🎉🎉 Shipped", "Hi\nShipped"),
        ("No emoji", "## 🚀 Plan\n- 📝 docs", "## Plan\n- docs"),
        ("No emoji", "**🚀 Plan**", "**Plan**"),
        ("No emoji", "Great🔥Next", "Great Next"),
        ("No emoji", "搞定了🎉，明天见 👋", "搞定了，明天见"),
        ("No emoji", "搞定了🎉明天见", "搞定了，明天见"),
        ("No emoji", "✅ tests\n❌ lint\n1️⃣ fix", "✓ tests\n✗ lint\n1. fix"),
        ("No emoji", "I ❤️ it. Status: 🔴", "I ❤️ it. Status: 🔴"),
        ("No emoji", "👍", "👍"),
        ("No emoji", "I ❤️ Python", "I ❤️ Python"),
        ("No emoji", "Done 🔥🔥 Next\n- 🎉🎉 docs", "Done Next\n- docs"),
        ("No emoji", "Hi\n🎉 🎉 Shipped", "Hi\nShipped"),
        ("No emoji", "Run `echo 🔥` 🔥", "Run `echo 🔥`"),
        ("No em dashes", "It works — mostly—I think", "It works, mostly, I think"),
        ("No em dashes", "能用——大概吧", "能用，大概吧"),
        ("No em dashes", "Ask 小王 — he knows — or me", "Ask 小王, he knows, or me"),
        ("No em dashes", "Open 9—5", "Open 9—5"),
        ("No dashes", "It works - mostly -- I think", "It works, mostly, I think"),
        ("No semicolons", "It ran; it passed", "It ran, it passed"),
        ("No exclamation marks", "Done!! Really?! 好！", "Done. Really? 好。"),
        ("No hashtags", "We love #Python a lot. #dev #code", "We love Python a lot."),
        ("No hashtags", "Out now #launch #ai", "Out now launch ai"),
        ("No Markdown", "## Plan\nDo **this** now", "Plan\nDo this now"),
        ("No Markdown", "## **Plan**", "Plan"),
        ("No Markdown or emoji", "**Done 🎉** now", "Done now"),
        ("No emoji", "a 🔥\r\nb 🔥", "a\nb"),
    ],
)
def test_mending(rule, before, after):
    assert mended(before, found_in(rule, Output(before))) == after


@pytest.mark.parametrize(
    ("rule", "english", "chinese"),
    [
        ("No emoji in groups", "no emoji in groups", "在群里不带表情符号"),
        ("Under 101 words", "at most 100 words", "最多 100 字"),
        ("Ask before git push", 'never runs "git push" without asking', "未经同意不执行「git push」"),
        ("Reply in Russian", "written in Russian", "用俄文书写"),
    ],
)
def test_a_check_is_described_in_both_languages(rule, english, chinese):
    words = describe(*compile_plainly(rule).checks)
    assert (words.en, words.zh) == (english, chinese)


def test_nothing_raises_on_any_text():
    checks = [check for rule in (*REPLIES, *COMMANDS) for check in compile_plainly(rule).checks]
    checks += [
        Check(kind, (one,), 2 * (kind in LENGTH_KINDS)) for kind, values in CLOSED_VALUES.items() for one in values
    ]
    assert all(describe(check).zh for check in checks)
    pieces = [
        *"\"'`“”「」#*|-—;!！,.。\\$()<>&\n\r\x00 İßǅ🔥✅\ufe0f\u200d\u20e3\ud8001a好體",
        "```",
        " -- ",
        " - ",
        "boss",
        "rm -rf ",
        "<<E",
        "sudo ",
        "bash -c ",
        "https://",
    ]
    chance = random.Random(1)
    for _ in range(400):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 25)))
        output, prose = Output(text, "exec", {"command": text}), Prose(text)
        assert len(prose.text) == len(prose.own) == len(prose.own_folded)
        found = [(check, one) for check in checks if applies(check, output) for one in violations(check, output)]
        assert all(one.evidence is not None for _, one in found)
        assert mended(text, found)
