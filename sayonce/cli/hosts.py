"""`sayonce move-database` and `sayonce retire-host`: a machine joins or leaves a team on PostgreSQL."""

import os
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from relay.base import Text, UsageError, UserError, counted, listed
from relay.store.database import Database
from relay.store.hosts import all_hosts, unregister_host
from sayonce.config.save import save, variable_for
from sayonce.terminal.terminal import Terminal
from sayonce.wiring.database import SQLITE_FILE, open_database, url_of
from sayonce.wiring.serve import holding_serve_lock
from upkeep.move_database import Moved, has_same_host, move

_VARIABLE = variable_for("database_url")


def move_database(terminal: Terminal, address: str) -> None:
    """Either `address` names the new database, or `database_url` already does."""
    app, home, current = terminal.app, terminal.app.home, terminal.context.database
    file = home.path / SQLITE_FILE if current.shared else Path(str(current.url.database))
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
    with holding_serve_lock(app), closing(open_database(home, address)) as target:
        with closing(Database(URL.create("sqlite", database=str(file)))) as source, source.write() as old:
            with target.write() as new:
                if not current.shared and has_same_host(old, new, host):
                    raise UserError(_host_exists(host))
                moved = move(old, new, host, origin)
                others = {one for other in all_hosts(new) if other.id != host for one in other.platforms}
            save(home, {"database_url": address})
        current.close()  # The last connection to go folds the -wal file in.
        old_file = file.rename(file.with_name(f"{file.stem}-moved-{app.context.now():%Y%m%d-%H%M%S}{file.suffix}"))
    _report_move(terminal, moved, old_file)
    if both := sorted(others & {*app.context.options.platforms}):
        terminal.say(
            Text(
                f"⚠ Another host also has a bot on {listed(both).en}, and only one runs at a time. "
                "Give both the same bot.",
                f"⚠ 另一台主机也配置了 {listed(both).zh} 机器人，而同一时间只会运行一个。请让两边使用同一个机器人。",
            )
        )


def _host_exists(host: str) -> Text:
    return Text(
        f"That database already has a host {host}, so nothing was moved. If it is this machine, set `database_url` and "
        "run this again without the URL. If this home was copied from it: `sayonce export rules.json`, move "
        "`sayonce.db` and `host` away, set `database_url`, and `sayonce import rules.json`.",
        f"那个数据库里已经有主机 {host}，所以没有迁移。如果它就是本机，请先设置 `database_url`，再不带地址运行一次。"
        "如果这个目录是从它那里复制来的：先 `sayonce export rules.json`，移走 `sayonce.db` 和 `host`，"
        "设置 `database_url`，再 `sayonce import rules.json`。",
    )


def _report_move(terminal: Terminal, moved: Moved, old_file: Path) -> None:
    env_file = terminal.app.home.env_file
    terminal.success(Text("This machine now uses PostgreSQL.", "本机已改用 PostgreSQL。"))
    if moved.renumbered:
        changes = listed((f"R{old} → R{new}" for old, new in moved.renumbered.items()), 20)
        terminal.say(Text("Renumbered: ", "编号有变：").then(changes))
    if moved.merged:
        terminal.say(
            Text(
                "Merged with what was there. Ids and buttons in this machine's older messages no longer hold.",
                "已与原有内容合并。本机以前消息里的编号和按钮不再有效。",
            )
        )
    if count := moved.messages_dropped:
        terminal.say(Text(f"{counted(count, 'unsent message')} stayed behind.", f"{count} 条未发出的消息没有迁移。"))
    terminal.say(
        Text(
            f"Its address is in {env_file}, and the old database is kept as {old_file}. Start `sayonce serve` again.",
            f"地址已写入 {env_file}，旧数据库保留为 {old_file}。请重新启动 `sayonce serve`。",
        )
    )


def retire_host(terminal: Terminal, name: str) -> None:
    with terminal.context.database.write() as db:
        unregister_host(db, name, own=terminal.context.options.host)
    terminal.success(Text(f"{name} has left the team.", f"主机 {name} 已移出团队。"))
