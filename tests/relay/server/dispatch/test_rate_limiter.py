import asyncio

from relay.base import Chat, Text
from relay.chat.adapter import Rate, TryAgain
from relay.server.rate_limiter import RateLimiter


def most_within(seconds, attempts):
    times = [at for at, _ in attempts]
    return max(sum(start <= at < start + seconds for at in times) for start in times)


async def test_a_chats_rate_covers_all_its_topics_and_every_retry(counter):
    counter.limits, dispatcher = [Rate(2, 0.1)], counter.dispatcher()
    counter.faults += [TryAgain(Text.verbatim("busy"), 0.001)] * 3
    topics = ["telegram:-5", "telegram:-5:7", "telegram:-5:8"]
    for topic in topics:
        counter.post(topic, "a", "b")
    await asyncio.gather(*map(dispatcher.empty, topics))
    assert (len(counter.attempts), len(counter.taken)) == (9, 6)
    assert most_within(0.1, counter.attempts) <= 2


async def test_the_bots_own_rate_covers_all_chats_together(counter):
    counter.limits, dispatcher = [Rate(3, 0.15, per_chat=False), Rate(5, 0.15)], counter.dispatcher()
    chats = [f"telegram:{number}" for number in range(9)]
    for chat in chats:
        counter.post(chat, "a")
    await asyncio.gather(*map(dispatcher.empty, chats))
    assert len(counter.taken) == 9
    assert most_within(0.15, counter.attempts) <= 3


async def test_a_chat_that_is_held_back_holds_back_no_other():
    pace, rates, sent = RateLimiter(), [Rate(2, 3600, per_chat=False), Rate(1, 3600)], []

    async def send(address):
        async with pace.sending(Chat.parse(address), rates):
            sent.append(address)

    addresses = ["telegram:1", "telegram:@1", "telegram:2", "feishu:1", "telegram:3"]
    tasks = [asyncio.create_task(send(address)) for address in addresses]
    await asyncio.sleep(0)
    assert sent == ["telegram:1", "telegram:2", "feishu:1"]
    for task in tasks:
        task.cancel()
