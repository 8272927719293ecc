"""`sayonce move-database` and `sayonce retire-host`: a machine joins or leaves a team on PostgreSQL."""

import os
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from relay.base.errors import UsageError, UserError
from relay.base.text import Text, counted, listed
from relay.bus.status import marked
from relay.store.database import Database
from relay.store.hosts import all_hosts, unregister_host
from sayonce.config.save import save, variable_for
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.database import OWN_FILE, database_at, url_of
from sayonce.wiring.serve import as_only_relay
from upkeep.move_database import Moved, has_namesake, move

_VARIABLE = variable_for("database_url")


def move_database(terminal: Terminal, address: str) -> None:
    """Either `address` names the new database, or `database_url` already does."""
    app, home, current = terminal.app, terminal.app.home, terminal.app.context.database
    file = home.path / OWN_FILE if current.shared else Path(str(current.url.database))
    if not file.exists():
        raise UsageError(Text(f"There is no {file} to move.", f"没有可迁移的 {file}。"))
    address = address or app.settings.database_url.get_secret_value()
    if not address or url_of(home, address).get_backend_name() == "sqlite":
        raise UsageError(
            Text(
                "Name the PostgreSQL database: sayonce move-database postgresql://user:password@server/name",
                "请给出 PostgreSQL 数据库：sayonce move-database postgresql://用户:密码@服务器/库名",
            )
        )
    if os.environ.get(_VARIABLE, address) not in ("", address):
        raise UsageError(
            Text(
                f"{_VARIABLE} is set to another database, and would outrank the new one. Unset it first.",
                f"环境变量 {_VARIABLE} 指向别的数据库，会盖过新的设置。请先取消它。",
            )
        )
    origin, host = terminal.run(lambda request: request.origin), app.context.options.host
    with as_only_relay(app), closing(database_at(home, address)) as target:
        with closing(Database(URL.create("sqlite", database=str(file)))) as source, source.write() as old:
            with target.write() as new:
                if not current.shared and has_namesake(old, new, host):
                    raise UserError(_namesake(host))
                moved = move(old, new, host, origin)
                others = {one for other in all_hosts(new) if other.id != host for one in other.platforms}
            save(home, {"database_url": address})
        current.close()  # The last connection to go folds the -wal file in.
        kept = file.rename(file.with_name(f"{file.stem}-moved-{app.context.now():%Y%m%d-%H%M%S}{file.suffix}"))
    terminal.say(*_told(moved, kept, home.env_file))
    if both := sorted(others & {*app.context.options.platforms}):
        terminal.say(
            Text(
                f"⚠ Another host also has a bot on {listed(both).en}, and only one runs at a time. "
                "Give both the same bot.",
                f"⚠ 另一台主机也配置了 {listed(both).zh} 机器人，而同一时间只会运行一个。请让两边使用同一个机器人。",
            )
        )


def _namesake(host: str) -> Text:
    return Text(
        f"That database already has a host {host}, so nothing was moved. If it is this machine, set `database_url` and "
        "run this again without the URL. If this home was copied from it: `sayonce export rules.json`, move "
        "`sayonce.db` and `host` away, set `database_url`, and `sayonce import rules.json`.",
        f"那个数据库里已经有主机 {host}，所以没有迁移。如果它就是本机，请先设置 `database_url`，再不带地址运行一次。"
        "如果这个目录是从它那里复制来的：先 `sayonce export rules.json`，移走 `sayonce.db` 和 `host`，"
        "设置 `database_url`，再 `sayonce import rules.json`。",
    )


def _told(moved: Moved, kept: Path, env_file: Path) -> list[Text]:
    lines = [marked(Text("This machine now uses PostgreSQL.", "本机已改用 PostgreSQL。"), well=True)]
    if moved.renumbered:
        changes = listed((f"R{old} → R{new}" for old, new in moved.renumbered.items()), 20)
        lines.append(Text("Renumbered: ", "编号有变：").then(changes))
    if moved.merged:
        lines.append(
            Text(
                "Merged with what was there. Ids and buttons in this machine's older messages no longer hold.",
                "已与原有内容合并。本机以前消息里的编号和按钮不再有效。",
            )
        )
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
    context = terminal.app.context
    with context.database.write() as db:
        unregister_host(db, name, own=context.options.host)
    terminal.say(marked(Text(f"{name} has left the team.", f"主机 {name} 已移出团队。"), well=True))
