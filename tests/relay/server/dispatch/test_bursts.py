import asyncio

import pytest

from relay.base import API, Chat, Text
from relay.chat.adapter import Rate, Undeliverable
from relay.server import dispatcher
from tests.bots.test_api import client_of, submit
from tests.household import GROUP, OWNER, eventually
from tests.platforms.telegram import LoopbackTelegram

CHAT = f"telegram:{OWNER}"
RULES = ["no emoji", "cite sources", "ask before deleting", "use metric units", "quote in dollars", "be brief"]
HINT = "/rules shows them, and /forget removes one."


def give(house, *rules, **how):
    for rule in rules:
        house.app.bus.accept(house.message(rule if rule.startswith("/") else f"/remember {rule}", **how))


async def answers(counter, chat=CHAT):
    counter.taken.clear()
    await counter.dispatcher().empty(chat)
    return counter.texts


async def test_a_burst_gets_one_receipt_that_names_every_rule(house, counter):
    give(house, *RULES[:3], "pm: name the customer", *RULES[3:])
    lines = ["✓ 7 corrections.", "R1–R3, R5–R7 are with all 7 agents.", "R4 is with pm."]
    lines += [f'R{number} "{rule}"' for number, rule in enumerate([*RULES[:3], "name the customer", *RULES[3:]], 1)]
    assert await answers(counter) == ["\n".join([*lines, HINT])]
    assert len(house.holders("be brief", "AGENTS.md")) == 7
    assert "waiting" not in house.status()


async def test_it_is_said_in_chinese_too(house, counter):
    house.configure(language="zh")
    give(house, *RULES[:3])
    assert (await answers(counter))[0].startswith("✓ 收到 3 条纠正。\nR1–R3 已同步给全部 7 个 Agent。")


async def test_one_or_two_corrections_keep_their_own_receipts_and_do_not_wait(house, counter, monkeypatch):
    monkeypatch.setattr(dispatcher, "_BURST_GAP_SECONDS", 3600)
    monkeypatch.setattr(dispatcher, "_MAX_BURST_SECONDS", 3600)
    give(house, *RULES[:2])
    receipts = [f'✓ R{number} is with all 7 agents.\n"{rule}"' for number, rule in enumerate(RULES[:2], 1)]
    assert await asyncio.wait_for(answers(counter), 30) == receipts


async def test_corrections_that_come_while_the_rate_holds_us_back_are_combined(house, counter):
    counter.limits, sender = [Rate(1, 0.4)], counter.dispatcher()
    give(house, RULES[0])
    await sender.empty(CHAT)
    give(house, RULES[1])
    sending = asyncio.create_task(sender.empty(CHAT))
    await asyncio.sleep(0.05)
    give(house, *RULES[2:4])
    await sending
    assert [text.splitlines()[0] for text in counter.texts] == ["✓ R1 is with all 7 agents.", "✓ 3 corrections."]


async def test_it_names_an_agent_that_was_not_reached(house, counter):
    house.path("ops", "AGENTS.md").unlink()
    house.path("ops", "AGENTS.md").mkdir()
    give(house, *RULES)
    (receipt,) = await answers(counter)
    assert "R1–R6 are with 6 of 7 agents." in receipt
    assert "\nops: AGENTS.md is not a regular file" in receipt


async def test_it_says_which_rules_found_no_room(house, counter):
    give(house, *(f"{rule} {'x' * 900}{number}" for number, rule in enumerate(RULES)))
    (receipt,) = await answers(counter)
    left_out = sum(rule not in house.read("pm", "AGENTS.md") for rule in RULES)
    assert left_out
    assert f"for {left_out} of them, so see sayonce/rules.md" in receipt
    assert f"R{left_out + 1}–R6 are with all 7 agents." in receipt


async def test_it_names_conflicts_within_the_burst_and_with_earlier_rules(house, counter):
    house.say("/remember quote prices in euros")
    give(house, "quote prices in dollars", "reply in English", "no emoji", "reply in Chinese")
    (receipt,) = await answers(counter)
    assert 'R2 may repeat or contradict R1 "quote prices in euros"' in receipt
    assert 'R5 may repeat or contradict R3 "reply in English"' in receipt
    assert receipt.count("may repeat") == 2


async def test_it_keeps_a_private_rules_words_out_of_a_group(house, counter):
    give(house, "quote prices in dollars", "/private quote prices in euros", "no emoji", group=True, addressed=True)
    (receipt,) = await answers(counter, str(GROUP))
    assert "R2 is with all 7 agents, for private chats only." in receipt
    assert "euros" not in receipt


async def test_it_counts_repeats_and_says_why_they_were_missed(house, counter):
    house.say("/remember no emoji")
    give(house, "no emoji", "be brief", "No emoji!")
    (receipt,) = await answers(counter)
    assert "Given before: R1 ×3.\nPinned: R1.\nR1: Every agent already had it in AGENTS.md, and missed it." in receipt


async def test_other_replies_stay_their_own_and_an_undone_rule_is_not_called_delivered(house, counter):
    give(house, *RULES[:2], "/undo", "/forget R99", *RULES[2:4])
    receipt, undone, refusal = await answers(counter)
    assert "R1, R3–R4 are with all 7 agents.\nR2 is removed from all 7 agents." in receipt
    assert undone.startswith("✓ Undone: R2")
    assert "no rule R99" in refusal


@pytest.mark.parametrize("first", [1, 3])
async def test_nothing_joins_a_receipt_that_may_have_been_sent_before_a_crash(house, counter, first):
    give(house, *RULES[:first])
    counter.answering.clear()
    dying = asyncio.create_task(counter.dispatcher().empty(CHAT))
    await eventually(lambda: counter.taken)
    dying.cancel()
    counter.answering.set()
    house.restart()
    give(house, *RULES[first : first + 3])
    successor = counter.dispatcher()
    await successor.take_over()
    await successor.empty(CHAT)
    assert len(counter.texts) == 2
    assert f"R{first + 1}–R{first + 3} are with all 7 agents." in counter.texts[1]


async def test_giving_up_on_a_combined_receipt_shows_in_status(house, counter):
    give(house, *RULES)
    counter.faults.append(Undeliverable(Text.verbatim("kicked")))
    assert await answers(counter) == []
    assert "Gave up on owner's private chat on Telegram: kicked" in house.status()


async def test_changes_made_outside_chat_are_announced_together(house, counter):
    give(house, *(f"rule {number}" for number in range(13)), chat=Chat(API, "local"), vouched=True)
    (news,) = await answers(counter, f"telegram:@{OWNER}")
    assert news.startswith("Changed over the HTTP API:\nR1 rule 0\n")
    assert news.endswith("… and 3 more (R11–R13): /rules")


async def test_callers_who_wait_are_each_answered(house):
    house.configure(telegram={})
    async with client_of(house) as api:
        replies = await asyncio.gather(*(submit(api, f"/remember {rule}") for rule in RULES))
    headlines, words = zip(*(reply["text"].splitlines() for reply in replies), strict=True)
    assert set(headlines) == {f"✓ R{number} is with all 7 agents." for number in range(1, 7)}
    assert list(words) == [f'"{rule}"' for rule in RULES]


async def test_a_backlog_on_a_real_adapter_is_answered_once(house):
    async with LoopbackTelegram() as telegram:
        house.connect(telegram)
        for number, rule in enumerate(RULES):
            give(house, rule, sender=telegram.owner, id=f"earlier-{number}")
        async with house.serving(telegram):
            assert "R1–R6 are with all 7 agents." in (await telegram.next_sent()).text
            assert "R7 is with" in (await telegram.ask("/remember name the customer")).text
