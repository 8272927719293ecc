import logging
import subprocess
import sys
import traceback
from bisect import bisect
from dataclasses import replace

import pytest
from aiohttp import ClientTimeout, web

from bots.webhooks import hook
from bots.webhooks.feishu import FeishuWebhooks
from bots.webhooks.hook import Hook
from bots.webhooks.wecom import WeComWebhooks
from relay.base import Chat
from relay.chat.adapter import Outgoing, TryAgain, Undeliverable
from relay.chat.reply import Button, Reply, Section
from relay.chat.split import split
from tests.platforms.base import LOST_ANSWERS
from tests.platforms.proxy import proxy_to
from tests.platforms.webhooks import LoopbackFeishuHook, LoopbackWeCom

SECRET = "loopback-signing-secret"
MARKUP = '# **a** [b](https://a.example) <font color="info">c</font> &lt; <@kelly> @all <at id=all></at> @_all *'
CARD = Reply("2 runs", "Yesterday", (Section("ops", "Done"),))


@pytest.fixture
async def wecom():
    async with LoopbackWeCom() as server:
        yield server


@pytest.fixture
async def feishu():
    async with LoopbackFeishuHook(SECRET) as server:
        yield server


@pytest.fixture(params=["wecom", "feishu"])
def server(request):
    return request.getfixturevalue(request.param)


def sender_for(server, **changes):
    kind = WeComWebhooks if server.name == "wecom" else FeishuWebhooks
    return kind({"team": replace(Hook(server.hook_url, SECRET), **changes)})


async def send(server, reply, name="team", **changes):
    await sender_for(server, **changes).send(Outgoing(Chat(server.name, name), reply, "key"))


def received(server):
    return [server.sent.get_nowait() for _ in range(server.sent.qsize())]


def is_card(sent):
    return "card" in sent.raw or "markdown" in sent.raw


def lines(*texts):
    return [line for text in texts for line in text.split("\n") if line]


def busy_team(size):
    done = "\n".join(f"✓ 完成了第{step}批{'数据清洗和标注' * 8}" for step in "一二三")
    return Reply("", "昨日简报", tuple(Section(f"agent{number}", done) for number in range(size)))


@pytest.mark.parametrize("reply", [Reply(f"{MARKUP}\n> `d`"), Reply(MARKUP, MARKUP, (Section(MARKUP, f"> {MARKUP}"),))])
async def test_text_reads_as_typed_and_pings_nobody(server, reply):
    await send(server, reply)
    [sent] = received(server)
    assert (lines(sent.text), sent.pings, is_card(sent)) == (lines(reply.plain()), False, reply.is_card)


async def test_wecom_headings_are_bold_and_a_backtick_starts_no_code(wecom):
    await send(wecom, Reply("2 runs", "Yesterday", (Section("ops", "ran `ls`"),)))
    assert received(wecom)[0].raw["markdown"]["content"] == "**Yesterday**\n2 runs\n\n**ops**\nran ˋlsˋ"


async def test_buttons_are_left_out_and_take_no_room(server):
    buttons = (Button("Dismiss", "/dismiss 1"),) * 2000
    for reply in (CARD, Reply("Hello"), Reply()):
        assert sender_for(server).fits(replace(reply, buttons=buttons))
        await send(server, replace(reply, buttons=buttons))
    assert [lines(sent.text) for sent in received(server)] == [lines(CARD.plain()), ["Hello"]]


async def test_a_stray_byte_from_a_note_does_not_stop_a_message(server):
    await send(server, Reply(sections=(Section("caf\udce9", "caf\udce9"),)))
    assert received(server)[0].text == "caf?\ncaf?"


@pytest.mark.parametrize(
    "grow",
    [
        lambda size: Reply("记" * size),
        lambda size: Reply('"\n😀*<@a><at ' * size, "Title"),
        lambda size: Reply(sections=(Section("ops", "Done"),) * size),
    ],
    ids=["chinese", "escapes", "sections"],
)
async def test_the_largest_reply_that_fits_is_taken_as_it_is_and_a_larger_one_is_not(server, grow):
    largest = bisect(range(1, 7000), False, key=lambda size: not sender_for(server).fits(grow(size)))
    await send(server, grow(largest))
    assert [is_card(sent) for sent in received(server)] == [grow(1).is_card]
    if grow(1).is_card:
        await send(server, grow(largest + 1))
        assert {is_card(sent) for sent in received(server)} == {False}
    else:
        with pytest.raises(Undeliverable, match=r"40058|9499"):
            await send(server, grow(largest + 1))


async def test_a_briefing_of_seventy_agents_arrives_whole(server):
    for part in split(busy_team(70), sender_for(server).fits):
        await send(server, part)
    parts = received(server)
    assert len(parts) > 1 and all(map(is_card, parts))
    assert lines(*(part.text for part in parts)) == lines(busy_team(70).plain())


async def test_a_rejected_card_arrives_whole_as_plain_text(server):
    server.send_faults.append("bad_card")
    await send(server, busy_team(6))
    parts = received(server)
    assert [is_card(part) for part in parts] == [False] * (2 if server.name == "wecom" else 1)
    assert lines(*(part.text for part in parts)) == lines(busy_team(6).plain())


async def test_a_retry_goes_on_from_the_plain_part_that_failed(wecom):
    sender, outgoing = sender_for(wecom), Outgoing(Chat("wecom", "team"), busy_team(6), "key")
    wecom.send_faults += ["bad_card", None, "rate_limit"]
    with pytest.raises(TryAgain):
        await sender.send(outgoing)
    await sender.send(outgoing)
    assert lines(*(part.text for part in received(wecom))) == lines(busy_team(6).plain())


@pytest.mark.parametrize("fault", LOST_ANSWERS)
async def test_a_send_whose_answer_is_lost_is_worth_another_try(server, monkeypatch, fault):
    monkeypatch.setattr(hook, "_TIMEOUT", ClientTimeout(total=0.2))
    server.send_faults.append(fault)
    with pytest.raises(TryAgain, match="cannot be reached"):
        await send(server, CARD)


async def test_a_rate_limit_carries_the_wait_that_feishu_asked_for(feishu):
    feishu.send_faults.append(web.json_response({"code": 99991400}, status=429, headers={"x-ogw-ratelimit-reset": "7"}))
    with pytest.raises(TryAgain) as caught:
        await send(feishu, CARD)
    assert caught.value.after == 7


async def test_the_twenty_first_message_of_a_minute_must_wait_on_wecom(wecom):
    for _ in range(20):
        await send(wecom, Reply("Hello"))
    with pytest.raises(TryAgain, match="45009"):
        await send(wecom, Reply("Hello"))


@pytest.mark.parametrize(
    ("fault", "raised", "says"),
    [
        (lambda: "rate_limit", TryAgain, "limiting"),
        (lambda: "server_error", TryAgain, "503"),
        (lambda: "kicked", Undeliverable, "deleted"),
        (lambda: web.Response(status=403), TryAgain, "proxy"),
        (lambda: web.Response(text="<h1>Welcome</h1>"), Undeliverable, "not a group webhook"),
        (lambda: web.json_response(["ok"]), Undeliverable, "not a group webhook"),
        (lambda: web.Response(status=307, headers={"Location": "/"}), Undeliverable, "307"),
    ],
)
async def test_a_failure_is_tried_once_and_names_the_hook_but_not_its_address(server, caplog, fault, raised, says):
    caplog.set_level(logging.WARNING, "aiohttp.access")  # The loopback server's own log.
    caplog.set_level(logging.DEBUG)
    server.send_faults.append(fault())
    with pytest.raises(raised, match=f"“team”.*{says}") as caught:
        await send(server, CARD)
    assert server.requests == 1
    assert server.key not in caplog.text + "".join(traceback.format_exception(caught.value)) + caught.value.text.zh


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda url: url[:-1], "address is wrong"),
        (lambda url: url.replace("hook", "book"), "404"),
        (lambda url: url.removeprefix("http://"), "not a URL"),
        (lambda url: url.replace("127.0.0.1", "[127"), "not a URL"),
    ],
)
async def test_a_wrong_address_is_undeliverable_and_is_not_repeated(server, spoil, says):
    with pytest.raises(Undeliverable, match=says) as caught:
        await send(server, CARD, url=spoil(server.hook_url))
    assert server.key[:-1] not in "".join(traceback.format_exception(caught.value))


async def test_a_name_that_is_not_configured_is_undeliverable(server):
    with pytest.raises(Undeliverable, match=r"“sales”.*settings"):
        await send(server, CARD, name="sales")


async def test_a_server_that_is_down_is_worth_another_try():
    async with LoopbackWeCom() as stopped:
        pass
    with pytest.raises(TryAgain, match="cannot be reached"):
        await send(stopped, CARD)


async def test_each_of_feishus_security_settings_is_explained(feishu):
    for secret in ("", "wrong"):
        with pytest.raises(Undeliverable, match="Copy the secret"):
            await send(feishu, CARD, secret=secret)
    feishu.keyword = "alert"
    with pytest.raises(Undeliverable, match="keywords"):
        await send(feishu, CARD)
    feishu.allows_our_ip = False
    with pytest.raises(Undeliverable, match="IP address"):
        await send(feishu, CARD)


async def test_feishus_code_for_a_bad_request_can_also_be_its_rate_limit(feishu):
    feishu.send_faults.append(web.json_response({"code": 9499, "msg": "too many request"}, status=400))
    with pytest.raises(TryAgain):
        await send(feishu, CARD)


async def test_only_the_hooks_own_proxy_is_used(server, monkeypatch):
    async with proxy_to(server.url) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        await send(server, Reply("direct"))
        await send(server, Reply("proxied"), proxy=proxy.url)
    assert b"proxied" in proxy.requests and b"direct" not in proxy.requests


def test_a_hook_does_not_print_its_credentials():
    assert "hidden" not in repr(Hook("http://127.0.0.1/hidden", "hidden", "http://me:hidden@127.0.0.1"))


def test_webhooks_load_no_chat_sdk():
    script = "import sys, bots.webhooks.feishu, bots.webhooks.wecom; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"lark_oapi", "telegram", "discord"} & set(loaded)
