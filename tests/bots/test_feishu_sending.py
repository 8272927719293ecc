import json
from bisect import bisect

import pytest

from bots.feishu.adapter import FeishuAdapter
from relay.base import Chat
from relay.chat.adapter import Misconfigured, Outgoing, TryAgain, Undeliverable
from relay.chat.reply import Button, Reply, Section
from tests.platforms.feishu import LoopbackFeishu

GROUP = Chat("feishu", LoopbackFeishu.group)
UNDO = (Button("Undo", "/undo"),)
MARKUP = '**a** <b>b</b> [c](https://a.example) &lt; <at user_id="all"></at> <at id=all></at> @_all @all {"tag":'
HELLO = Outgoing(GROUP, Reply("Hello"), "key")


@pytest.fixture
async def feishu():
    async with LoopbackFeishu() as server:
        yield server


@pytest.fixture
def adapter(feishu):
    return FeishuAdapter(**feishu.credentials())


@pytest.mark.parametrize(
    ("reply", "msg_type", "copies"),
    [
        (Reply(MARKUP), "post", 1),
        (Reply(MARKUP, buttons=UNDO), "interactive", 1),
        (Reply(MARKUP, MARKUP, (Section(MARKUP, MARKUP),), (Button(MARKUP, "/undo"),)), "interactive", 4),
    ],
)
async def test_text_reads_as_typed_and_pings_nobody(feishu, adapter, reply, msg_type, copies):
    await adapter.send(Outgoing(GROUP, reply, "key"))
    sent = await feishu.next_sent()
    assert (sent.raw["msg_type"], sent.text, sent.pings) == (msg_type, "\n".join([MARKUP] * copies), False)


async def test_a_heading_is_bold_and_its_own_markup_is_escaped(feishu, adapter):
    await adapter.send(Outgoing(GROUP, Reply(sections=(Section("my_ops *", "Done"),)), "key"))
    heading, _ = json.loads((await feishu.next_sent()).raw["content"])["body"]["elements"]
    assert (heading["tag"], heading["content"]) == ("markdown", "**my&#95;ops &#42;**")


async def test_a_stray_byte_from_a_file_does_not_stop_a_message(feishu, adapter):
    await adapter.send(Outgoing(GROUP, Reply("caf\udce9"), "key"))
    assert (await feishu.next_sent()).text == "caf?"


async def test_a_user_is_reached_by_open_id_and_a_repeated_key_sends_once(feishu, adapter):
    for _ in range(2):
        await adapter.send(Outgoing(Chat.with_user("feishu", feishu.owner), Reply("Hello"), "key"))
    assert (await feishu.next_sent()).chat == feishu.private_chat(feishu.owner)
    assert feishu.sent.empty()


async def test_a_rejected_card_goes_as_text_with_its_buttons_spelled_out(feishu, adapter):
    asked = feishu.store(feishu.group, "text", {"text": "/brief"}, feishu.owner)
    feishu.send_faults.append((400, 230099))
    await adapter.send(Outgoing(GROUP, Reply("Text", "Title", (Section("ops", "Done"),), UNDO), "key", asked))
    sent = await feishu.next_sent()
    assert (sent.text, sent.raw["reply_to"]) == ("Title\nText\n\nops\nDone\n\nUndo: /undo", asked)


async def test_an_answer_to_a_recalled_message_goes_to_its_topic_or_else_its_chat(feishu, adapter):
    root = feishu.store(feishu.group, "text", {"text": "Planning"}, feishu.owner)
    for topic, expected in ((root, root), ("om_also_recalled", "")):
        await adapter.send(Outgoing(Chat("feishu", GROUP.id, topic), Reply("Hi", buttons=UNDO), topic, "om_recalled"))
        sent = await feishu.next_sent()
        assert (sent.chat, sent.topic, list(sent.buttons)) == (GROUP.id, expected, ["Undo"])


@pytest.mark.parametrize(
    ("expected", "faults"),
    [
        (TryAgain, ["server_error", (500, 2200), *((400, code) for code in (230020, 11232, 230049, 99991400))]),
        (Misconfigured, [(429, 99991403), (400, 99991672), (400, 230027), (400, 230006)]),
        (Undeliverable, [(400, code) for code in (230002, 232009, 230013, 230018, 230035, 230034, 230053)]),
        (Undeliverable, [(400, code) for code in (230001, 230025, 230099, 230022, 230028, 230011, 239999)]),
        (Undeliverable, [(200, 230002)]),
    ],
)
async def test_each_error_is_reported_as_what_it_is_without_a_retry(feishu, adapter, expected, faults):
    for fault in faults:
        feishu.send_faults.append(fault)
        with pytest.raises(expected):
            await adapter.send(HELLO)
    assert len(feishu.calls) == len(faults)


async def test_a_rate_limit_carries_the_wait_that_feishu_asked_for(feishu, adapter):
    feishu.send_faults.append("rate_limit")
    with pytest.raises(TryAgain) as raised:
        await adapter.send(HELLO)
    assert raised.value.after == 0.2


async def test_a_rejected_token_is_replaced_for_the_next_attempt(feishu, adapter):
    await adapter.check()
    feishu.tokens.clear()
    with pytest.raises(TryAgain):
        await adapter.send(HELLO)
    await adapter.send(HELLO)
    assert (await feishu.next_sent()).text == "Hello"


@pytest.mark.parametrize(
    "grow",
    [
        lambda size: Reply("记" * size),
        lambda size: Reply('"\n😀' * size, "Title", buttons=UNDO),
        lambda size: Reply('{"tag":<at ' * size, buttons=UNDO),
        lambda size: Reply(sections=(Section("ops", "Done"),) * size),
        lambda size: Reply("Pick", buttons=UNDO * size),
    ],
    ids=["chinese", "escapes", "markup", "sections", "buttons"],
)
async def test_the_largest_reply_that_fits_is_taken_and_a_larger_one_is_not(feishu, adapter, grow):
    largest = bisect(range(1, 12_000), False, key=lambda size: not adapter.fits(grow(size)))
    native = "post" if grow(1) == Reply("记") else "interactive"
    await adapter.send(Outgoing(GROUP, grow(largest), "k" * 25))
    assert (await feishu.next_sent()).raw["msg_type"] == native

    try:
        await adapter.send(Outgoing(GROUP, grow(largest + largest // 20 + 1), "larger"))
    except Undeliverable as refused:
        assert "230025" in str(refused)
    else:
        assert (await feishu.next_sent()).raw["msg_type"] != native
