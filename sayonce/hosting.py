"""`sayonce move-database` and `sayonce retire-host`: a machine joins or leaves a team on PostgreSQL."""

import os
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from relay.hosts.roll import strike_off
from relay.status import marked
from relay.store.database import Database
from relay.text import Text, UsageProblem, counted, listed
from sayonce.databases import OWN_FILE, database_at, url_of
from sayonce.saving import save, variable_for
from sayonce.serve import as_only_relay
from sayonce.terminal import Terminal
from upkeep.move import Moved, move

_VARIABLE = variable_for("database_url")


def move_database(terminal: Terminal, address: str) -> None:
    """Either `address` names the new database, or `database_url` already does."""
    app, home, current = terminal.app, terminal.app.home, terminal.app.relay.database
    file = home.path / OWN_FILE if current.shared else Path(str(current.url.database))
    if not file.exists():
        raise UsageProblem(Text(f"There is no {file} to move.", f"没有可迁移的 {file}。"))
    address = address or app.settings.database_url.get_secret_value()
    if not address or url_of(home, address).get_backend_name() == "sqlite":
        raise UsageProblem(
            Text(
                "Name the PostgreSQL database: sayonce move-database postgresql://user:password@server/name",
                "请给出 PostgreSQL 数据库：sayonce move-database postgresql://用户:密码@服务器/库名",
            )
        )
    if os.environ.get(_VARIABLE, address) not in ("", address):
        raise UsageProblem(
            Text(
                f"{_VARIABLE} is set to another database, and would outrank the new one. Unset it first.",
                f"环境变量 {_VARIABLE} 指向别的数据库，会盖过新的设置。请先取消它。",
            )
        )
    origin = terminal.run(lambda request: request.origin)
    with as_only_relay(app), closing(database_at(home, address)) as target:
        with closing(Database(URL.create("sqlite", database=str(file)))) as source, source.write() as old:
            with target.write() as new:
                moved = move(old, new, app.relay.options.host, origin)
            save(home, {"database_url": address})
        current.close()  # The last connection to go folds the -wal file in.
        kept = file.rename(file.with_name(f"{file.stem}-moved-{app.relay.now():%Y%m%d-%H%M%S}{file.suffix}"))
    terminal.say(*_told(moved, kept, home.env_file))


def _told(moved: Moved, kept: Path, env_file: Path) -> list[Text]:
    lines = [marked(Text("This machine now uses PostgreSQL.", "本机已改用 PostgreSQL。"), well=True)]
    if moved.renumbered:
        changes = listed((f"R{old} → R{new}" for old, new in moved.renumbered.items()), 20)
        lines.append(Text("Renumbered: ", "编号有变：").then(changes))
    if count := moved.letters_dropped:
        lines.append(Text(f"{counted(count, 'unsent message')} stayed behind.", f"{count} 条未发出的消息没有迁移。"))
    lines.append(
        Text(
            f"Its address is in {env_file}, and the old database is kept as {kept}. Start `sayonce serve` again.",
            f"地址已写入 {env_file}，旧数据库保留为 {kept}。请重新启动 `sayonce serve`。",
        )
    )
    return lines


def retire_host(terminal: Terminal, name: str) -> None:
    relay = terminal.app.relay
    with relay.database.write() as db:
        strike_off(db, name, own=relay.options.host)
    terminal.say(marked(Text(f"{name} has left the team.", f"主机 {name} 已移出团队。"), well=True))
