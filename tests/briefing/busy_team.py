"""Dense notes of about 10 kB, no two lines alike."""

import random

_ENGLISH = (
    "Done Decisions Next Blocked Lessons",
    "customer camera invoice server model quote report schedule budget",
    " ",
)
_CHINESE = ("今日完成 关键决策 待办 阻塞 经验", "客户 相机 发票 服务器 模型 报价 报告 排期 预算", "")


def busy_note(seed, chinese=False):
    headings, words, gap = _CHINESE if chinese else _ENGLISH
    dice, text = random.Random(seed), "# Daily note\n"
    for heading in headings.split():
        section = f"\n## {heading}\n"
        while len(section.encode()) < 2_000:
            section += f"- {gap.join(dice.choices(words.split(), k=12))} {dice.randrange(10**6)}\n"
        text += section
    return text
