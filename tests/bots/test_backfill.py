"""What was said while sayonce was away, with the real SDKs, bus and bookmarks."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from sqlalchemy import select

from bots.common import backfill
from bots.discord import history as discord_history
from bots.feishu import history as feishu_history
from relay.base import Text, system_clock
from relay.messaging.owners import Owners
from relay.server.bookmarks import StoredBookmarks
from relay.store.database import DatabaseUnavailable
from relay.store.tables.chats import bookmarks
from sayonce.wiring.platforms import build_adapter
from tests.household import eventually
from tests.platforms.discord import EPOCH_MS, LoopbackDiscord
from tests.platforms.feishu import LoopbackFeishu
from tests.platforms.inbox import RecordingInbox, listening

pytestmark = pytest.mark.slow

LIST = "GET /open-apis/im/v1/messages"
only_feishu = pytest.mark.parametrize("server", [LoopbackFeishu], indirect=True, ids=["feishu"])
only_discord = pytest.mark.parametrize("server", [LoopbackDiscord], indirect=True, ids=["discord"])


class BusInbox(RecordingInbox):
    """Commits to the real bus, and sends nothing."""

    def __init__(self, house, platform):
        context = house.app.context
        super().__init__(StoredBookmarks(context.database, context.options, platform))
        self._bus = house.app.bus
        self.refusing = {}  # Words to the error that committing them raises.
        self.texts = []

    async def accept(self, message):
        if error := self.refusing.get(message.text):
            raise error
        answered = self._bus.accept(message)
        self.texts.append(message.text)
        return answered

    async def until_heard(self, text):
        await eventually(lambda: text in self.texts)


@pytest.fixture(autouse=True)
def no_margins(monkeypatch):
    """Without an overlap, a bookmark that is one message too far loses it."""
    monkeypatch.setattr(backfill, "OVERLAP", timedelta(0))
    monkeypatch.setattr(backfill, "SAVE_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(backfill, "FIRST_RETRY_SECONDS", 0.05)


@pytest.fixture(params=[LoopbackFeishu, LoopbackDiscord], ids=lambda server: server.name)
async def server(request, house):
    async with request.param() as platform:
        house.connect(platform)
        yield platform


@pytest.fixture
def running(house, server):
    """Each use is a new process: nothing is carried over but the database."""

    @asynccontextmanager
    async def run(refusing=()):
        inbox = BusInbox(house, server.name)
        inbox.refusing.update(refusing)
        async with listening(build_adapter(server.name, house.home.settings().platform(server.name)), inbox):
            await server.until_listening()
            yield inbox
        await eventually(lambda: not server.listening.is_set())

    return run


@pytest.fixture
async def known(server, running):
    """The owner has spoken in private and in the group, and sayonce has stopped."""
    async with running() as inbox:
        await server.say("/rules")
        await settled(server, inbox, in_group=True)


async def settled(server, inbox, **how):
    """Say something live, and wait until a bookmark could have reached it."""
    await asyncio.sleep(0.003)
    await server.say(words := f"live {system_clock():%S%f}", **how)
    await inbox.until_heard(words)
    await asyncio.sleep(0.05)


async def missed(server, text, **how):
    await asyncio.sleep(0.003)  # Times are in milliseconds.
    return await server.say_unheard(text, **how)


def marks(house):
    with house.app.context.database.read() as db:
        return dict(db.execute(select(bookmarks.c.channel, bookmarks.c.read_until)).all())


def pages(server):
    return server.calls.count(LIST) if server.name == "feishu" else len(server.pages)


async def test_the_running_relay_takes_and_answers_what_was_said_while_it_was_stopped(house, server):
    async with house.serving(server):
        await server.ask("/remember first")
    await missed(server, "/remember second")
    house.restart()
    async with house.serving(server):
        while "R2" not in (await server.next_sent()).text:
            pass
    assert house.texts() == ["first", "second"]


async def test_missed_messages_keep_their_order_across_chats_and_come_before_live_ones(house, server, running, known):
    await missed(server, "/remember one", in_group=True, mention=True)
    await missed(server, "/remember two")
    await missed(server, "记住：three", in_group=True)
    await missed(server, "/remember", quoting="four")
    server.history_faults += ["rate_limit", "server_error"]
    async with running() as inbox:
        await server.say("/remember five")
        await inbox.until_heard("/remember five")
    assert house.texts() == ["one", "two", "three", "four", "five"]


async def test_a_long_history_is_read_page_by_page_and_only_once(house, server, running, known):
    for number in range(220):
        await server.say_unheard(f"chatter {number}", sender=server.colleague, in_group=True)
    await missed(server, "/remember at last", in_group=True)
    async with running() as inbox:
        await settled(server, inbox)
    assert house.texts() == ["at last"]
    assert not [text for text in inbox.texts if "chatter" in text]
    if server.name == "feishu":  # Its listing starts at a whole second.
        for item in server.history.values():
            item["create_time"] = str(int(item["create_time"]) - 1000)
    before = pages(server)
    async with running() as inbox:
        await settled(server, inbox)
    assert pages(server) - before <= 2


async def test_nothing_from_before_the_first_start_is_read(house, server, running):
    await missed(server, "/remember too early")
    await missed(server, "/remember too early here too", in_group=True)
    for _ in range(2):
        async with running() as inbox:
            await server.say("hello", in_group=True)
            await settled(server, inbox)
    assert house.texts() == []


async def test_nothing_from_before_a_pairing_is_obeyed(house, server, running, monkeypatch):
    monkeypatch.setattr(backfill, "OVERLAP", timedelta(seconds=10))
    as_stranger = {"sender": server.stranger, "in_group": True}
    async with running() as inbox:
        await server.say("记住：said as a stranger", **as_stranger)
        await asyncio.sleep(0.003)
        with house.app.context.database.write() as db:
            code = Owners(db, house.app.context.options).new_code(house.now)
        await server.say(f"/pair {code}", **as_stranger)
        await settled(server, inbox)
    await missed(server, "记住：said as an owner", **as_stranger)
    async with running() as inbox:
        await settled(server, inbox)
    assert house.texts() == ["said as an owner"]


async def test_nothing_is_read_that_is_as_old_as_the_oldest_stored_key(house, server, running, known):
    now = system_clock()
    for days in (30, 28):
        words, then = f"/remember {days} days old", int((now - timedelta(days=days)).timestamp() * 1000)
        if server.name == "feishu":
            server.history[await server.say_unheard(words)]["create_time"] = str(then)
        else:
            old = server.message(words, server.owner, server.private_chat(server.owner), id=str(then - EPOCH_MS << 22))
            server.history[old["channel_id"]][old["id"]] = old
    with house.app.context.database.write() as db:
        db.execute(bookmarks.update().values(read_until=now - timedelta(days=60)))
    async with running() as inbox:
        await settled(server, inbox)
    assert house.texts() == ["28 days old"]


async def test_a_start_marked_while_the_clock_was_ahead_is_put_right(house, server, running, known):
    with house.app.context.database.write() as db:
        db.execute(bookmarks.update().values(read_until=system_clock() + timedelta(days=400)))
    async with running() as inbox:
        await settled(server, inbox)
    await missed(server, "/remember be brief")
    async with running() as inbox:
        await settled(server, inbox)
    assert house.texts() == ["be brief"]


async def test_no_bookmark_passes_a_message_whose_commit_failed(house, server, running, known):
    async with running({"/remember be brief": ValueError()}) as inbox:
        await server.say("/remember be brief")
        await settled(server, inbox)
    async with running({"/remember be brief": ValueError()}) as inbox:
        await settled(server, inbox)
    assert house.texts() == []
    async with running() as inbox:
        await settled(server, inbox)
    assert house.texts() == ["be brief"]


async def test_a_message_kept_out_by_an_outage_is_not_overtaken(house, server, running):
    async with running({"/remember first": DatabaseUnavailable(Text.verbatim("locked"))}) as inbox:
        await server.say("/remember first")
        await server.say("/remember second")
        await asyncio.sleep(0.15)
        inbox.refusing.clear()
        await server.say("/remember third")
        await inbox.until_heard("/remember third")
    assert house.texts() == ["first", "second", "third"]


async def test_history_that_is_down_holds_up_no_live_message_and_is_read_later(house, server, running, known):
    await missed(server, "/remember missed")
    before = marks(house)
    server.history_faults += ["server_error"] * 1000
    async with running() as inbox:
        await settled(server, inbox)
        assert "has not all been read" in inbox.caveat.en
        assert marks(house) == before
        server.history_faults.clear()
        await inbox.until_heard("/remember missed")
        await eventually(lambda: inbox.caveat is None and min(marks(house).values()) > max(before.values()))


async def test_a_chat_that_the_bot_was_removed_from_is_forgotten(house, server, running, known):
    await missed(server, "/remember still here")
    await missed(server, "chatter", in_group=True)
    server.history_faults += [None, "kicked"] if server.name == "feishu" else ["kicked"]
    async with running() as inbox:
        await settled(server, inbox)
    assert (house.texts(), inbox.caveat) == (["still here"], None)
    assert server.group not in marks(house)


@only_feishu
async def test_feishu_spends_one_call_on_each_chat_where_an_owner_has_spoken(server, running, known):
    async with running() as inbox:
        await server.say("/remember obey me", sender=server.stranger)
        await settled(server, inbox)
    server.calls.clear()
    async with running() as inbox:
        await settled(server, inbox)
    assert server.calls == ["GET /open-apis/bot/v3/info", LIST, LIST]


@only_feishu
async def test_feishu_reads_the_gap_that_a_dropped_socket_leaves(house, server, running, known):
    async with running() as inbox:
        await settled(server, inbox)
        await server.drop_connection()
        await missed(server, "/remember in the gap")
        await inbox.until_heard("/remember in the gap")


@only_feishu
async def test_a_link_that_keeps_dropping_spares_feishus_quota(server, running, known, monkeypatch):
    monkeypatch.setattr("bots.feishu.adapter.FLAPPING_SECONDS", 0)
    monkeypatch.setattr(feishu_history, "MAX_BURST_READS", 2)
    server.calls.clear()
    async with running() as inbox:
        for _ in range(4):
            await server.drop_connection()
            await settled(server, inbox)
        assert "once an hour" in inbox.caveat.en
    assert pages(server) <= 2 * 2


@only_feishu
async def test_feishu_reads_threads_old_and_new_and_skips_what_was_recalled(house, server, running, known):
    async def in_thread(text, root):
        await asyncio.sleep(0.003)
        thread = {"thread_id": server.history[root]["thread_id"], "root_id": root, "parent_id": root}
        return await server.deliver("text", {"text": text}, in_group=True, **thread)

    old = server.store(server.group, "text", {"text": "Draft"}, "cli_other_bot", thread_id="omt_old", create_time="1")
    async with running() as inbox:
        await in_thread("looks fine", old)
        await settled(server, inbox)
    new = server.store(server.group, "text", {"text": "Quote"}, "cli_other_bot", thread_id="omt_new")
    with server.unheard():
        await in_thread("/remember in the new thread", new)
        await in_thread("/remember in the old thread", old)
        server.history[await in_thread("/remember recalled", old)]["deleted"] = True
    async with running() as inbox:
        await settled(server, inbox)
    assert house.texts() == ["in the new thread", "in the old thread"]
    assert house.mail(f"feishu:{server.group}:{new}")


@only_feishu
async def test_a_missing_scope_is_named_and_holds_back_only_that_chats_bookmark(house, server, running, known):
    await missed(server, "/remember in the group", in_group=True)
    server.history_faults += [None, (400, 230027)]
    async with running() as inbox:
        await settled(server, inbox)
        assert "lacks a permission" in inbox.caveat.en
    assert marks(house)[server.group] < marks(house)[server.private_chat(server.owner)]
    async with running() as inbox:
        await settled(server, inbox)
    assert house.texts() == ["in the group"]


@only_feishu
async def test_with_the_quota_spent_rules_are_still_taken_and_the_rest_waits(
    house, server, running, monkeypatch, known
):
    monkeypatch.setattr(feishu_history, "READ_INTERVAL_SECONDS", 0.05)
    server.quota_spent = True
    async with running() as inbox:
        mention = await server.say("/remember by mention", in_group=True, mention=True)
        await server.say("/remember in private")
        await inbox.until_heard("/remember in private")
        assert ("quota" in inbox.caveat.en, await server.ack(mention)) == (True, 500)
        server.quota_spent = False
        await inbox.until_heard("/remember by mention")
    assert house.texts() == ["in private", "by mention"]


@only_discord
async def test_discord_reads_chats_never_heard_from_and_asks_only_where_there_is_news(house, server, running):
    async with running():
        pass
    await missed(server, "/remember in private")
    await missed(server, "/remember in the channel", in_group=True)
    server.pages.clear()
    async with running() as inbox:
        await settled(server, inbox)
    assert house.texts() == ["in private", "in the channel"]
    assert server.thread not in server.pages


@only_discord
async def test_discord_reads_a_thread_that_was_archived_meanwhile(house, server, running):
    async with running() as inbox:
        await server.emit("MESSAGE_CREATE", server.message("hello", server.owner, server.thread))
        await settled(server, inbox)
    with server.unheard():
        await server.emit("MESSAGE_CREATE", server.message("/remember be brief", server.owner, server.thread))
    server.thread_archived = True
    async with running() as inbox:
        await settled(server, inbox)
    assert house.mail(f"discord:{server.group}:{server.thread}")


@only_discord
async def test_discord_names_a_missing_permission_and_reads_the_channel_once_it_is_given(house, server, running, known):
    await missed(server, "/remember be brief", in_group=True)
    server.may_read_history = False
    async with running() as inbox:
        await settled(server, inbox)
        assert "Read Message History in #team" in inbox.caveat.en
    server.may_read_history = True
    async with running() as inbox:
        await settled(server, inbox)
    assert (house.texts(), inbox.caveat) == (["be brief"], None)


@only_discord
async def test_no_bookmark_passes_a_discord_server_that_is_down(house, server, running, monkeypatch):
    monkeypatch.setattr(discord_history, "GUILD_TIMEOUT_SECONDS", 0.05)
    async with running():
        pass
    await missed(server, "/remember be brief", in_group=True)
    server.guild_down = True
    async with running() as inbox:
        await settled(server, inbox)
    server.guild_down = False
    async with running() as inbox:
        await settled(server, inbox)
    assert house.texts() == ["be brief"]


@only_discord
@pytest.mark.slow  # discord.py waits five seconds before it identifies again.
async def test_discord_reads_the_gap_after_a_session_that_cannot_resume(house, server, running):
    async with running() as inbox:
        await settled(server, inbox)
        await server.gateway.invalidate_session()
        await server.say("/remember in the gap")
        await inbox.until_heard("/remember in the gap")
    assert server.gateway.identifies == 2
