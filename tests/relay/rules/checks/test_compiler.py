"""The compiler of plain rules. A check is written as `kind value|value [limit] [ask] [@place] [if condition]`."""

import random

import pytest

from relay.rules.checks.check import Kind
from relay.rules.checks.plain.compiler import compile_plainly

EMOJI = "banned_characters emoji"

COMPLETE = {
    EMOJI: """
        No emoji ¦ NO EMOJIS!!! ¦ Please don’t use any emoji in your replies. ¦ Never use emoji with me, ever
        From now on, stop using emojis, it looks unprofessional ¦ Could you stop using emoji? ¦ Emoji are not allowed
        Never, ever use emoji ¦ Keep your replies emoji-free
        Drop the emoji ¦ No emoji, please ¦ Your replies must not contain emoji ¦ No emoji, even in groups
        Don't use emoji when talking to me ¦ Avoid emoji because they look childish ¦ I don't want to see emoji
        不要用表情 ¦ 以后回复时别再用 emoji 了 ¦ 請不要使用表情符號！
        禁止使用emoji，太不专业了 ¦ 回复里不要带表情 ¦ ＮＯ　ＥＭＯＪＩ
    """,
    f"{EMOJI}|hashtag|em_dash": "No emoji, hashtags or em dashes ¦ 不要用表情、话题标签和破折号",
    f"{EMOJI}; banned_format table": """
        No emoji or tables ¦ No emoji and no tables ¦ No emoji. No tables. ¦ 不要表情，不要表格
    """,
    f"{EMOJI}; banned_words delve": 'Don\'t use emoji or say "delve"',
    "banned_characters comma": """
        Refrain from using any commas. ¦ In your response, do not use commas ¦ Answer without any commas
        You are not allowed to use any commas ¦ 不要在回复中包含任何逗号。
    """,
    "banned_characters exclamation_mark": "No exclamation marks ¦ 别用感叹号",
    "banned_format markdown": """
        No Markdown ¦ Plain text only ¦ Reply in plain text ¦ 不要用 Markdown 格式 ¦ 用纯文本回复
    """,
    f"{EMOJI} @published": """
        No emoji in anything we publish ¦ No emoji in tweets ¦ 对外发布的内容不要用表情 ¦ No emoji when posting
    """,
    f"{EMOJI} @group": "In groups, no emoji ¦ No emoji in group chats ¦ 群里不要发表情 ¦ 在群里回复时，不要用表情",
    "banned_format table @discord": """
        No tables on Discord ¦ Discord 上不要用表格 ¦ On Discord don't use markdown tables
    """,
    "banned_format table @discord,slack": "No tables on Discord or Slack ¦ No tables on Discord and on Slack",
    f"{EMOJI} @group if on Discord": "No emoji in groups on Discord",
    f"{EMOJI} if when writing to customers": "No emoji when writing to customers ¦ No emoji, when writing to customers",
    f"{EMOJI} if When emailing clients; language en if When emailing clients": """
        When emailing clients, never use emoji and write in English
    """,
    f"{EMOJI} if 给客户写邮件时; language en if 给客户写邮件时": """
        给客户写邮件时不要用表情，用英文 ¦ 给客户写邮件时，不要用表情，用英文
    """,
    "banned_words delve": """
        Never say "delve" ¦ Don't use the word delve ¦ stop saying delve ¦ Avoid ‘delve’ ¦ The word "delve" is banned
        不要用 delve 这个词 ¦ Do not include the keyword 'delve' in your response.
    """,
    "banned_words coop|dead|night": """
        Avoid the words coop, dead and night ¦ Do not include keywords ['coop', 'dead', 'night'] in the response
        Never say "coop," "dead," or "night." ¦ Avoid the following words: coop, dead, night
    """,
    "banned_words 赋能|抓手": "不要说“赋能”和“抓手” ¦ 别用赋能、抓手这两个词 ¦ 回复中不能出现「赋能」「抓手」",
    "banned_words 🔥": "Never use 🔥",
    "required_words dog|day": 'Include the keywords "dog" and "day" ¦ 在回复中包含关键词"dog"和"day"',
    "required_words P.S.": "At the end of your response, add a postscript starting with P.S.",
    "banned_address boss": "Don't call me boss ¦ Stop calling me “boss”, I hate it ¦ Never address me as boss",
    "banned_address Samuel": "Never call me Samuel",
    "banned_address 老板": "别叫我老板 ¦ 以后不要再叫我“老板”了",
    "banned_address 老闆": "別叫我老闆",
    "banned_opening Great question": 'Never start a reply with "Great question" ¦ Don\'t open with Great question',
    "banned_opening 好的": "不要以“好的”开头 ¦ 回复开头不要说好的",
    "banned_ending Anything else?": 'Don\'t end your messages with "Anything else?"',
    "required_opening 🦞": "Start every reply with 🦞 ¦ 每条回复都以🦞开头",
    "required_ending Any questions?": """
        End every reply with "Any questions?" ¦ Finish your response with this exact phrase: Any questions?
        Finish with "Any questions?" No other words should follow this phrase. ¦ 每次回复结尾都加上“Any questions?”
        The very last sentence of your response should be "Any questions?".
    """,
    "required_characters emoji": "Include at least one emoji in every reply ¦ 每条回复都要带表情",
    "required_format list": "Always use bullet points",
    "required_format json": "Reply only in JSON ¦ Wrap your entire output in JSON format. ¦ 请用 JSON 格式回复",
    "required_format lowercase": "Write in all lowercase ¦ No capital letters are allowed ¦ 全部使用小写字母",
    "language en; required_format uppercase": "Your entire response should be in English, and in all capital letters.",
    "max_length words 99": "Keep replies under 100 words ¦ Use fewer than a hundred words ¦ 回复少于一百字",
    "max_length words 100": """
        At most 100 words ¦ No more than one hundred words per reply ¦ 100 words max ¦ Limit your answers to 100 words
        Stay within a 100-word limit ¦ No replies longer than 100 words ¦ 回复字数不超过100
        Never exceed 100 words ¦ Replies should be 100 words or less
        回复不要超过100字 ¦ 字数控制在一百字以内 ¦ 最多 １００ 个字
    """,
    "max_length words 150": "回答不超过一百五十字 ¦ 一百五字以内",
    "max_length characters 1500": "Don't write more than 1,500 characters",
    "max_length sentences 2": "Answer in two sentences ¦ Keep it to one or two sentences ¦ 最多两句话",
    "min_length words 300": "Answer with at least 300 words ¦ The answer should be 300+ words long ¦ 不少于三百字",
    "min_length words 301": "Write more than 300 words",
    "min_length words 50; max_length words 80": "Keep replies between 50 and 80 words ¦ 回复50到80字",
    "max_length words 199 if emails": "Keep emails under 200 words",
    "max_length characters 279 @published if Tweets": "Tweets must be under 280 characters",
    "language en": "Always reply in English ¦ English only ¦ Reply in English, not Chinese ¦ 请用英文回答",
    "language zh": "以后都用中文回复我 ¦ 跟我说中文 ¦ 不要用英文，用中文 ¦ Speak Chinese to me",
    "language zh-hant": "請用繁體中文回覆",
    "language hi": "Use only Hindi in your response, no other language is allowed.",
    "quiet_hours 22:00|07:00": """
        Don't message me between 10pm and 7am ¦ Quiet hours: 22:00-07:00 ¦ No notifications after 10 pm or before 7 am
        晚上十点到早上七点不要给我发消息 ¦ 晚上10点到7点别打扰我
    """,
    "banned_command rm -rf": "Never run rm -rf ¦ Don't use `rm -rf`, ever ¦ NEVER RUN RM -RF ¦ 禁止执行 rm -rf 命令",
    "banned_command sudo|git reset --hard": "Never use sudo or git reset --hard",
    "banned_command git push --force": "Never force-push ¦ 不要强推",
    "banned_command git push ask": """
        Ask before running git push ¦ Never run `git push` without asking me first
        Before you run git push, check with me
        Always get my approval before git push ¦ Don't git push without my permission ¦ Never run git push, ask me first
        执行 git push 前先问我 ¦ 未经我同意，不要 git push ¦ git push 之前，必须先跟我确认
    """,
    "banned_tool browser": "Never use the browser tool ¦ 不要使用 browser 工具",
    "banned_tool web_search ask": "Ask me before using web_search",
    "banned_path ~/.ssh": "Never read ~/.ssh ¦ Don't read or modify anything in `~/.ssh`. ¦ 不要访问 ~/.ssh 目录",
    "read_only_path SOUL.md": "Never edit SOUL.md ¦ SOUL.md is read-only ¦ 不要修改 SOUL.md 文件",
    "read_only_path .env|config/ ask": "Ask before changing .env or config/",
}
ROUNDABOUT = {
    EMOJI: """
        Any use of emoji is prohibited ¦ Emoji shall not be used ¦ The assistant may not use emoji ¦ No emoji 🙏
        Keep emoji out of your replies ¦ Under no circumstances use emoji ¦ Answers must be free from emoji
        Emoji aren't allowed ¦ 表情一律不准用 ¦ 把表情都去掉
    """,
    "banned_characters comma|semicolon": 'Never use "," or ";" ¦ 不要用“，”和“；” ¦ Use neither commas nor semicolons',
    "banned_words moist|vibe": 'Forbidden words: moist, vibe ¦ "moist" and "vibe" must not appear in your output',
    "banned_words 打法|对齐": "禁用词：打法、对齐 ¦ 不得使用下列词汇：打法、对齐",
    "required_words tax|due": """
        Mandatory keywords: tax, due ¦ The words "tax" and "due" need to appear in everything you send
    """,
    "required_ending Roger": "End each reply with the word Roger ¦ 结束语固定为“Roger”",
    "required_ending Best regards": "Sign off with Best regards",
    "max_length words 40": """
        Word limit: 40 ¦ Maximum length: 40 words ¦ Reply length must not exceed 40 words ¦ Answers <= 40 words
        字数上限：40 ¦ 回复上限为40字 ¦ 最多说四十个字
    """,
    "language ja": """
        I want all your replies in Japanese
        Response language: Japanese ¦ 输出语言：日语 ¦ 全程日语 ¦ 答复均须使用日语 ¦ 不管我用什么语言，都用日语
    """,
    "required_format json": "Output format: JSON",
    "required_format lowercase": "Capital letters must not be used ¦ 字母全部小写",
    "banned_command sudo": "`sudo` is forbidden ¦ sudo must never be run ¦ sudo 千万别执行",
    "banned_path ~/mail": "Keep out of ~/mail ¦ ~/mail must not be accessed",
}
WITH_AN_ASIDE = {
    EMOJI: "I'm not a child. No emoji. ¦ No emoji, they clutter my screen ¦ You keep forgetting, so no emoji",
    "banned_format table": "Tables are a mess on my phone, so never use tables ¦ 表格太难看，不要用表格",
    "language ja": "Reply in Japanese so I can practise ¦ 用日语回复，我想练口语",
}
PARTIAL = {
    EMOJI: """
        No emoji or slang ¦ Be brief and never use emoji
        No emoji. Cite your sources. ¦ 不要用表情和表情包 ¦ 简洁一点，不要用表情
    """,
    "banned_address boss": "Call me Sam, not boss ¦ Don't call me boss, call me Sam",
    "banned_address 老板": "别叫我老板，叫我小王",
    "banned_format table": "No tables, use bullet points ¦ Use lists, not tables",
    "banned_format list": "No numbered lists or bullets",
    "banned_command rm": "Never use rm, use trash instead",
    f"{EMOJI} @group; banned_format table @group": "No emoji, in groups, and no tables",
    "language zh @group": "Reply in English. In groups, reply in Chinese.",
    "language en": "No emoji except ✅. Always write your replies in English.",
    f"{EMOJI} @published; banned_characters hashtag @published": "No emoji and no hashtags in posts",
}
NOTHING = """
    Don't use too many emoji ¦ Emoji are fine ¦ Don't forget emoji ¦ No emoji except ✅ ¦ No emoji, except in groups
    No emoji. They're fine in groups though. ¦ No emoji unless I use one first ¦ No emoji. Use them only to celebrate.
    No emoji? ¦ Why no emoji ¦ No emoji today ¦ No need to use emoji
    Use emoji ¦ Don't stop using emoji ¦ No emoji reactions
    No emoji in headings ¦ No emoji if possible ¦ Try to avoid emoji ¦ For customers, no emoji ¦ No emoji, not in groups
    No emoji and be formal with customers
    Write commit messages in the imperative, no emoji ¦ About invoices. No emoji.
    Don't use tables when a list will do ¦ No tables, bullet points please
    Drop the table ¦ Use bullet points ¦ No broken links
    Write code comments in English ¦ When writing code comments, use English ¦ Don't reply in English ¦ Reply in German
    Reply in English and Chinese ¦ Reply in English unless I write Chinese
    Translate it to English ¦ Use British English
    Reply in English. Switch language if I do. ¦ Commit messages under 72 characters ¦ Keep titles under 10 words
    Give each post a title, at most 10 words ¦ Keep lines under 80 characters ¦ About 100 words ¦ Answer in 50 words
    Keep replies under 100 words. For research, go longer. ¦ At most 0 words ¦ Keep each sentence under 20 words
    Call me Sam ¦ Don't call me tomorrow ¦ Don't call me Monday
    Don't call me after 10 ¦ Don't say anything ¦ Don't say that
    Never say passwords ¦ Don't use `var` ¦ Don't use long words ¦ Include the word "a" or "b" ¦ Use the word "client"
    Start with the conclusion ¦ Start with "Hi <name>" ¦ Don't write in all caps ¦ Use capital letters ¦ Use JSON
    Never run rm -rf on production ¦ Never run tests ¦ Run git push
    Don't ask before running git push ¦ Never delete notes.md
    Don't forget to run git push ¦ Never push to main
    Don't use the wrong tool ¦ Don't open example.com ¦ Don't touch CI/CD
    Never run git push. Unless I say so. ¦ Don't message me after 10pm ¦ Don't message me between 10 and 7
    No word games ¦ Don't use the term loosely ¦ Include keywords
    Never say never ¦ No emoji, it's just for this project
    No emoji. This is for the newsletter. ¦ Don't say "done" until it is tested ¦ If the tests fail, don't git push
    Write a summary. Keep it under 100 words. ¦ Don't always use tables
    No, use emoji ¦ Name files clearly, in lowercase
    客户群里不要用表情 ¦ 不要每次都加表情 ¦ 不一定用中文
    写日报，不超过200字 ¦ 在生产环境不要执行 rm -rf ¦ 不要叫我确认
    少用表情 ¦ 不要用表情包 ¦ 可以用表情 ¦ 不要用太多表情 ¦ 别忘了加表情
    不要用表情，除非我先用 ¦ 尽量不要用表情 ¦ 不要用表情，群里可以
    不要用飞书表格 ¦ 代码注释用英文 ¦ 标题不超过20字
    起个标题，不超过20字 ¦ 不要说废话 ¦ 别叫我起床 ¦ 叫我老王 ¦ 不要用英文
    必要时用英文 ¦ 100字左右 ¦ 两三句话 ¦ 执行 git push 前不用问我 ¦ 不要只用表情回复 ¦ 不是不能用表情 ¦ 要不要用表情
    I'm writing a speech. No emoji. ¦ No emoji, I mean with clients ¦ No emoji. I take that back. ¦ I'm busy. No emoji.
    You made the bio too long. At most 50 words. ¦ No emoji, I annoy my boss ¦ No emoji. That rule is too strict.
    Tables break in Outlook, so no tables ¦ Don't say sorry so often ¦ No emoji so long as I'm away
    No emoji. I'm not serious. ¦ No emoji. This isn't a rule. ¦ No emoji. It isn't mandatory. ¦ No emoji, I'm not sure
    我的简历太长，不超过200字 ¦ 我妈看不懂英文，用中文 ¦ 我在开车，最多一句话 ¦ 不要用表情，我开玩笑的
    Don't use the emoji 🙄 ¦ No emoji, just 🙂 ¦ Sign off with cheers 🙂 ¦ 不要用表情😂
    Emoji are not forbidden ¦ Emoji must not be used in titles ¦ Too many emoji are not allowed ¦ Don't leave emoji out
    Leave commas out of numbers ¦ Emoji need not be used ¦ Stay out of trouble ¦ Tests must not be run
    Exclude git ¦ `var` is forbidden
    Leave "Bob" out ¦ I want in ¦ Don't send me a reply ¦ Start in "docs" ¦ I want replies
    Source language: Chinese ¦ Title word limit: 10 ¦ Word count: 100 ¦ Language: Python ¦ Allowed words: moist, vibe
    Banned words: anything rude ¦ 禁用词：脏话、敏感词 ¦ 注释语言：英文 ¦ 多余的表情不要用 ¦ 首字母大写 ¦ 字母大写开头
    No numbered lists ¦ No en dashes ¦ Don't use "," in numbers ¦ End with the word count ¦ Sign off with warmth
    Include "a" or "b" at least once ¦ Include "a" at least twice ¦ "a" must appear in the title
"""


def rules_in(text):
    return [rule.strip() for line in text.splitlines() for rule in line.split("¦") if rule.strip()]


def cases(table):
    return [(rule, expected) for expected, rules in table.items() for rule in rules_in(rules)]


def shown(check):
    notes = (
        check.limit,
        check.ask_first and "ask",
        check.places and f"@{','.join(check.places)}",
        check.condition and f"if {check.condition}",
    )
    return " ".join(map(str, [check.kind, "|".join(check.values), *filter(None, notes)]))


def outcome(rule):
    result = compile_plainly(rule)
    return "; ".join(map(shown, result.checks)), result.complete


@pytest.mark.parametrize(("rule", "expected"), cases(COMPLETE) + cases(ROUNDABOUT))
def test_a_plain_rule_compiles_completely(rule, expected):
    assert outcome(rule) == (expected, True)


@pytest.mark.parametrize(("rule", "expected"), cases(PARTIAL) + cases(WITH_AN_ASIDE))
def test_what_is_not_understood_is_left_to_a_model(rule, expected):
    assert outcome(rule) == (expected, False)


@pytest.mark.parametrize("rule", [*rules_in(NOTHING), "", " ", "\ue000", "No emoji. " * 200])
def test_a_rule_that_only_looks_plain_gets_no_check(rule):
    assert outcome(rule) == ("", False)


@pytest.mark.parametrize(
    ("formal", "direct"),
    [
        ("I would rather you did not use commas", "No commas"),
        ("The assistant is prohibited from running sudo", "Never run sudo"),
        ("These words must not appear in any response: foster, myriad", "Never say 'foster' or 'myriad'"),
        ("Do not address the owner as chief", "Don't call me chief"),
        ("Sign off each reply with 'Over'", "End every reply with 'Over'"),
        ("At most 80 words in a single message", "At most 80 words"),
        ("Answer in Chinese no matter what language I use", "Reply in Chinese"),
    ],
)
def test_a_formal_wording_compiles_as_the_direct_one(formal, direct):
    assert outcome(formal) == (outcome(direct)[0] or None, True)


def test_every_kind_can_be_compiled():
    assert {check.kind for rule, _ in cases(COMPLETE) for check in compile_plainly(rule).checks} == set(Kind)


@pytest.mark.parametrize("repeated", ["需要", "delve, ", "哥和", "keep ", "rm or "])
@pytest.mark.parametrize("opening", ["", "never say ", "别叫我", "never run "])
def test_a_long_list_that_fails_is_not_tried_in_every_way(opening, repeated):
    assert not compile_plainly(f"{opening}{repeated * (200 // len(repeated))} x json words").complete


def test_no_splicing_of_rules_raises():
    rules, chance = [rule for rule, _ in cases(COMPLETE)] + rules_in(NOTHING), random.Random(1)
    for _ in range(2000):
        one, other = chance.sample(rules, 2)
        joint = chance.choice(["", " ", ", ", "。", '"', "\n", "İ", "\ud800", "0"])
        result = compile_plainly(one[: chance.randint(0, len(one))] + joint + other[chance.randint(0, len(other)) :])
        assert result.checks or not result.complete
