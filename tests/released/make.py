"""Makes the archive of a home as a release left it. It drives that release's own code, so run it in its checkout:

    cd RELEASE && PYTHONPATH=. python /path/to/make.py /path/to/COMMIT.tar.gz

It needs `openclaw` and `pg_dump` on PATH, SAYONCE_TEST_POSTGRES, and leave to create and delete /srv/released.
"""

import asyncio
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import ExitStack, closing
from datetime import date, datetime, time, timedelta
from pathlib import Path

import pytest
from relay.connections import Connection
from relay.hosts.post import claim_window
from relay.hosts.roll import enrol
from relay.outbox.letters import Outbox
from relay.schedule import Timer
from relay.text import Text

from briefing.host_days import Publisher
from briefing.options import BriefingOptions
from relay.chat.history import Place
from relay.chat.message import Chat
from relay.store.schema import TABLES
from tests.household import GROUP, OWNER, SHANGHAI, STRANGER, Household
from tests.models.stub import ModelStub
from tests.openclaw.stand_in import StandIn, agent_says, entry, owner_says
from tests.postgres import new_database

ROOT = Path("/srv/released")
DAY = date(2026, 4, 7)
WINDOW = Chat("openclaw", "feishu", "user:ou_owner")
ON = {"enabled": True}
SETTINGS = {
    "openclaw": {"home": "~/.openclaw", "allow": ["feishu:ou_owner"]},
    "telegram": {"api_base": "http://127.0.0.1:1", "allow": [OWNER]},
    "agents": {"writer": {"workspace": "~/writer", "aliases": ["小创"]}, "patent": {"share": False}},
    "groups": {"sales": ["pm", "kelly"]},
    "rules": {"agents_budget": 1000},
    "upkeep": {"journal": ON, "distill": ON, "wiki": ON, "patrol": ON, "backup": ON},
    "briefing": {"run_history": True, "targets": {"sales": {"to": "telegram:-200", "agents": ["sales"]}}},
}
NOTES = """## Decisions
- Quote per camera, not per line
## Done
- Sent [[customers/Acme]] the quote
- [[customers/Acme]] owns part of [[customers/Globex]]
- Acme renews its contract each spring
## To do
- Call Globex about the second plant
## Blocked
- Waiting for you to choose the demo date
"""
SPOOLED = {"channel": "feishu", "senderId": "ou_owner", "to": "user:ou_owner", "sessionKey": "agent:pm:main"}
SPOOLED |= {"senderIsOwner": True, "roomsJoinMain": False, "command": "remember", "text": "sign off with the date"}


def at(day, hour):
    return datetime.combine(day, time(hour), SHANGHAI)


def give_rules(house):
    for said in (
        "/remember no emoji in anything we publish",
        "记住：报价一律用人民币",
        "/remember sales: quote per camera",
        "/private the acquisition talks stay between us",
        "/remember keep exports in C:\\new\\reports",
        "/remember use the old logo",
        "/forget R6",
        "/edit R3 quote per camera, with tax",
        "/remember no deploys during the audit",
        "/until R7 2099-01-01",
        "/remember 小创: 标题不超过二十个字",
        "/pin R1",
        "记住：报价一律用人民币",
        "/remember this one is taken back",
        "/undo",
        "/remember ops: " + "check every backup before the upgrade, and " * 20 + "report",
    ):
        house.say(said)
        house.wait(minutes=1)
    house.say("from now on never use bold", group=True)
    house.say("/brief here", group=True, addressed=True)
    house.say("/share here", group=True, addressed=True)
    house.say("/rules", sender=STRANGER)
    house.say(f"/pair {house.run('pair').stdout.split('/pair ')[1].split()[0]}", sender="2")
    house.run("pair")
    house.say("/rules", chat=WINDOW, sender="feishu:ou_owner")


def live_a_night(house, openclaw):
    timers = [Timer(house.app.relay, job) for job in house.app.bus.jobs]
    for timer in timers:
        timer.tick()
    house.write("pm", f"memory/{DAY}.md", NOTES)
    house.write("algo", f"memory/{DAY}.md", "## 决定\n- 检测模型改用小模型\n## 完成\n- 召回率从 91% 提到 95%\n")
    openclaw.serve([entry("ops", "digest", at(DAY, 17), error="portal said 503"), entry("pm", "leads", at(DAY, 18))])
    openclaw.converse("kelly", owner_says("Draft the post", at(DAY, 15)), agent_says("Drafted", at(DAY, 15)))
    for hour in (1, 3, 6, 8):
        house.now = at(DAY + timedelta(1), hour)
        for timer in timers:
            timer.tick()
        house.mail(GROUP)
    house.say("/snooze ross")
    house.say("/recall camera")
    house.settle()


def meet_the_platforms(house):
    """What only a live connection or a second host stores."""
    relay, inbox = house.app.relay, Connection(house.app.bus, "discord", None)

    async def connect():
        await inbox.bookmarks.unread()
        await inbox.bookmarks.follow([Place("42", Chat("discord", "42"), private=False)])
        await inbox.disconnected(Text("Connecting.", "正在连接。"))
        await inbox.chat_moved(Chat("telegram", "-7"), "-1007")

    asyncio.run(connect())
    Publisher(relay, BriefingOptions("0 6 * * *", (), "", True))._publish(DAY, ask_openclaw=False)
    with relay.database.write() as db:
        enrol(db, "mini", ["telegram"], relay.options.allowed)
        claim_window(db, WINDOW, "mini")


def leave_mail(house):
    """One letter for each composer, each in a chat of its own, and a burst that has been combined."""
    for chat in (f"telegram:@{OWNER}", "telegram:@2", "telegram:-200"):
        house.mail(chat)
    asked = ["/remember cite your sources", "/why R1", "/brief", "/recall camera", "/wiki Acme", "/strike M1", "/rules"]
    for number, said in enumerate([*asked, "/tidy"]):
        house.app.bus.accept(house.message(said, chat=Chat("telegram", OWNER, str(number + 1))))
    house.app.bus.accept(house.message("always attach the invoice", group=True))
    for word in ("dates", "units", "names"):
        house.app.bus.accept(house.message(f"/remember spell out {word}", chat=Chat("telegram", OWNER, "20")))
        house.run("remember", f"double-check {word}")
    house.app.desk.post("by hand", DAY)
    with house.app.relay.database.write() as db:
        for chat in (f"telegram:{OWNER}:20", "telegram:@2"):
            box = Outbox(db)
            box.combine(box.burst_from(box.first_in_line(chat)))
    house.settle()


def install_the_plugin(house):
    (folder := house.openclaw / "sayonce").mkdir()
    (folder / "secret").write_text("notasecret")
    assert house.run("plugin", "install", "--yes").exit_code == 0
    (folder / "spool").mkdir()
    said = SPOOLED | {"id": "spooled", "at": round(house.now.timestamp() * 1000)}
    (folder / "spool" / f"{said['at']}-spooled.json").write_text(json.dumps(said))
    for path in house.openclaw.iterdir():  # OpenClaw's own state is not ours to keep.
        if not path.name.startswith(("workspace", "extensions", "sayonce")) and path.name != "openclaw.json":
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def dump_as_postgres(house):
    """The same home after the release's own move."""
    house.restart()
    shutil.copytree(house.home.path, kept := ROOT / "kept")
    with new_database() as url:
        assert house.run("move-database", url).exit_code == 0
        with house.app.relay.database.write() as db:
            enrol(db, "mini", ["telegram"], house.app.relay.options.allowed)
        house.restart()
        options = ["--no-owner", "--no-privileges", "--column-inserts"]
        dump = subprocess.run(["pg_dump", *options, url], check=True, capture_output=True, text=True).stdout
    lines = (line for line in dump.splitlines(keepends=True) if not line.startswith(("--", "\\")))
    (ROOT / "postgres.sql").write_text("".join(lines))
    shutil.rmtree(house.home.path)
    kept.rename(house.home.path)


def pack(archive):
    with tarfile.open(archive, "w:gz") as packed:
        for name in (".sayonce", ".openclaw", "writer", "export.json", "postgres.sql", "printed.json"):
            for path in (ROOT / name, *sorted((ROOT / name).rglob("*"))):
                info = packed.gettarinfo(path, path.relative_to(ROOT))
                info.uid, info.gid, info.uname, info.gname = 0, 0, "", ""
                if not path.is_symlink() and "hooks" not in path.parts:  # Git's samples, and OpenClaw's link to itself.
                    packed.addfile(info, io.BytesIO(path.read_bytes()) if info.isfile() else None)


def main(archive):
    ROOT.mkdir()
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, ROOT)
        os.environ |= {"HOME": str(ROOT), "LANG": "C.UTF-8"}
        house = Household(ROOT, cleanup)
        (house.home.path / "host").write_text("mini\n")
        house.home.env_file.write_text("SAYONCE_TELEGRAM__TOKEN=1:unused\n")
        (ROOT / "writer").mkdir()
        house.write("main", "SOUL.md", "# Soul\n\nCalm and exact.\n")
        house.write("ross", "MEMORY.md", "\ufeff---\r\ntags: memory\r\n---\r\n# Ross\r\n\r\nSaved on Windows.")
        fact = {"facts": [{"line": 3, "about": "customer", "text": "Acme renews its contract each spring"}]}
        with pytest.MonkeyPatch.context() as patch, StandIn(ROOT / "stand-in") as openclaw:
            openclaw.install(patch)
            with ModelStub(*[fact] * 9) as model:
                asking = {"distill": ON | {"model": {"base_url": model.url, "name": "stub"}}}
                house.configure(**SETTINGS | {"upkeep": SETTINGS["upkeep"] | asking})
                give_rules(house)
                live_a_night(house, openclaw)
            house.configure(**SETTINGS)
            meet_the_platforms(house)
            leave_mail(house)
            assert not house.app.caretaker.run("backup", (DAY,)).failures
        house.run("export", str(ROOT / "export.json"))
        (ROOT / "printed.json").write_text(json.dumps({"now": house.now.isoformat(), "rules": house.run_json("rules")}))
        dump_as_postgres(house)
        install_the_plugin(house)
        with closing(sqlite3.connect(house.home.path / "sayonce.db")) as db:
            assert not (empty := [one.name for one in TABLES if not db.execute(f"SELECT * FROM {one}").fetchone()]), (
                empty
            )
        pack(archive)


if __name__ == "__main__":
    main(sys.argv[1])
