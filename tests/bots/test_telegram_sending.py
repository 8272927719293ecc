import json
import logging
import traceback

import pytest
from aiohttp import web

from bots.telegram.adapter import TelegramAdapter
from relay.base import Chat
from relay.chat.adapter import ChatMoved, Misconfigured, Outgoing, TryAgain, Undeliverable
from relay.chat.reply import Button, Reply, Section
from tests.platforms.inbox import listening
from tests.platforms.proxy import proxy_to
from tests.platforms.telegram import TOKEN, LoopbackTelegram, Refusal

GROUP = Chat("telegram", LoopbackTelegram.group)
AWKWARD = "😀 *a* <b>b</b> &amp; <a href='tg://user?id=1'>c</a> @kelly 请@everyone me@example.com"


@pytest.fixture
async def telegram():
    async with LoopbackTelegram() as server:
        yield server


@pytest.fixture
async def adapter(telegram):
    adapter = TelegramAdapter(token=TOKEN, api_base=telegram.url + "/")
    yield adapter
    await adapter.close()


@pytest.fixture
def send(telegram, adapter):
    async def send(reply, chat=GROUP, reply_handle=""):
        await adapter.send(Outgoing(chat, reply, "key", reply_handle))
        return await telegram.next_sent()

    return send


async def failure_of(**settings):
    adapter = TelegramAdapter(**settings)
    with pytest.raises((Misconfigured, TryAgain)) as caught:
        await adapter.check()
    await adapter.close()
    return caught.value


@pytest.mark.parametrize("reply", [Reply(AWKWARD), Reply(AWKWARD, AWKWARD, (Section(AWKWARD, AWKWARD),))])
async def test_users_text_stays_text_and_pings_nobody(send, reply):
    sent = await send(reply)
    assert (sent.text, sent.pings) == (reply.plain(), False)
    assert ("parse_mode" in sent.raw["form"]) == reply.is_card
    assert json.loads(sent.raw["form"]["link_preview_options"]) == {"is_disabled": True}


async def test_a_card_has_bold_headings(send):
    sent = await send(Reply("2 runs", "Yesterday", (Section("ops", "a < b"),)))
    assert sent.raw["form"]["text"] == "<b>Yesterday</b>\n2 runs\n\n<b>ops</b>\na &lt; b"


@pytest.mark.parametrize(
    ("labels", "widths"),
    [(["替换 R5", "都保留", "撤销"], [3]), (["Snooze patent", "Yes", "No"], [2, 1]), (["a", "b", "c", "d"], [2, 2])],
)
async def test_buttons_sit_three_abreast_only_when_their_labels_are_short(send, labels, widths):
    sent = await send(Reply("Pick", buttons=tuple(Button(label, "/undo") for label in labels)))
    assert [len(row) for row in json.loads(sent.raw["form"]["reply_markup"])["inline_keyboard"]] == widths


async def test_a_rejected_card_goes_again_as_plain_text(telegram, send):
    telegram.faults["sendMessage"] = [Refusal(400, "Bad Request: can't parse entities")]
    sent = await send(Reply("ask @kelly", "Title", buttons=(Button("Undo", "/undo"),)))
    assert (sent.text, sent.buttons, sent.pings) == ("Title\nask @kelly", {"Undo": "/undo"}, False)
    assert "parse_mode" not in sent.raw["form"]


async def test_an_answer_points_at_its_message_unless_that_cannot_work(telegram, adapter, send):
    async with listening(adapter) as inbox:
        message_id = await telegram.say("/rules", in_group=True)
        handle = (await inbox.next_message()).reply_handle
    answer = await send(Reply("hi"), reply_handle=handle)
    assert json.loads(answer.raw["form"]["reply_parameters"])["message_id"] == int(message_id)
    after_moving = await send(Reply("hi"), Chat("telegram", "-10099"), handle)
    assert "reply_parameters" not in after_moving.raw["form"]
    telegram.faults["sendMessage"] = [Refusal(400, "Bad Request: message to be replied not found")]
    assert "reply_parameters" not in (await send(Reply("hi"), reply_handle=handle)).raw["form"]


async def test_users_and_topics_can_be_addressed(telegram, send):
    assert (await send(Reply("hi"), Chat.with_user("telegram", telegram.owner))).chat == telegram.owner
    assert (await send(Reply("hi"), Chat("telegram", telegram.group, "7"))).topic == "7"
    assert (await send(Reply("hi"), Chat("telegram", telegram.group, "1"))).topic == ""
    with pytest.raises(Undeliverable, match="must be a number"):
        await send(Reply("hi"), Chat("telegram", telegram.group, "ops"))


@pytest.mark.parametrize(
    ("build", "most"),
    [
        (lambda size: Reply("😀" * size), 2048),
        (lambda size: Reply("&" * size, title="T"), 4094),
        (lambda size: Reply("@kelly " * size), 100),
        (lambda size: Reply(sections=(Section("ops", "@kelly"),) * size), 50),
        (lambda size: Reply(buttons=(Button("Undo", "/undo"),) * size), 100),
        (lambda size: Reply("hi", buttons=(Button("Undo", "记" * size),)), 21),
    ],
    ids=["utf-16", "escapes", "mentions", "entities", "buttons", "command"],
)
async def test_the_largest_reply_that_fits_is_accepted(adapter, send, build, most):
    assert adapter.fits(build(most)) and not adapter.fits(build(most + 1))
    assert not (await send(build(most))).pings


async def test_an_invalid_byte_from_a_note_does_not_lose_the_message(adapter, send):
    reply = Reply(b"caf\xe9".decode(errors="surrogateescape"), "Notes")
    assert adapter.fits(reply)
    assert (await send(reply)).text == "Notes\ncaf?"


@pytest.mark.parametrize(
    ("status", "expected"),
    [(400, Undeliverable), (401, Misconfigured), (403, Undeliverable), (404, Misconfigured), (502, TryAgain)],
)
async def test_a_refusal_is_sorted_and_not_retried(telegram, send, status, expected):
    telegram.faults["sendMessage"] = [Refusal(status, "No")]
    with pytest.raises(expected):
        await send(Reply("hi"))
    assert len(telegram.calls) == 1


@pytest.mark.filterwarnings("ignore::telegram.warnings.PTBDeprecationWarning")
async def test_a_rate_limit_carries_its_wait(telegram, send):
    telegram.send_faults.append("rate_limit")
    with pytest.raises(TryAgain) as caught:
        await send(Reply("hi"))
    assert caught.value.after == 0.2


async def test_sending_to_an_upgraded_group_gives_its_new_id(telegram, send):
    telegram.migrated["-42"] = "-10042"
    with pytest.raises(ChatMoved) as caught:
        await send(Reply("hi"), Chat("telegram", "-42"))
    assert caught.value.new_id == "-10042"


async def test_a_gateways_error_page_is_retried_and_leaks_no_token(telegram, send, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "aiohttp.access")  # The loopback server's own log.
    caplog.handler.setLevel(logging.DEBUG)
    page = f"<p>Denied: /bot{TOKEN.replace(':', '%3A')}/sendMessage</p>"
    telegram.faults["sendMessage"] = [web.Response(status=403, text=page)]
    with pytest.raises(TryAgain, match="Denied") as caught:
        await send(Reply("hi"))
    assert "Secret" not in caplog.text + "".join(traceback.format_exception(caught.value)) + caught.value.text.zh


async def test_checking_names_the_bot_or_the_wrong_setting(telegram, adapter):
    assert await adapter.check() == "@sayonce_bot"
    for wrong, key in [
        (telegram.credentials(valid=False), "telegram.token"),
        ({"token": ""}, "telegram.token"),
        ({"token": TOKEN + "\n"}, "telegram.token"),
        ({"proxy": "user:Secret@127.0.0.1"}, "telegram.proxy"),
    ]:
        failure = await failure_of(**telegram.credentials() | wrong)
        assert isinstance(failure, Misconfigured) and key in str(failure) and "Secret" not in str(failure)


async def test_a_server_that_is_not_the_bot_api_is_a_setup_error(telegram, adapter):
    telegram.faults["getMe"] = [web.json_response({"status": "up"})]
    with pytest.raises(Misconfigured, match="api_base"):
        await adapter.check()


async def test_a_server_that_is_down_is_worth_another_try():
    async with LoopbackTelegram() as stopped:
        pass
    assert isinstance(await failure_of(**stopped.credentials()), TryAgain)


async def test_only_the_configured_proxy_is_used(telegram, adapter, monkeypatch):
    async with proxy_to(telegram.url) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        await adapter.check()
        assert not proxy.requests
        proxied = TelegramAdapter(**telegram.credentials(), proxy=proxy.url)
        async with listening(proxied):
            await proxied.send(Outgoing(GROUP, Reply("hi"), "key"))
        assert b"/getUpdates" in proxy.requests and b"/sendMessage" in proxy.requests
