"""The API's token file, and its line in the status."""

import secrets
from functools import partial

from sqlalchemy import Connection, select

from relay.base import API, Text, is_locked
from relay.base.options import Options
from relay.base.redaction import register_secrets
from relay.bus.feature import Feature
from relay.bus.status import Finding, marked
from relay.files.own_files import write_atomically
from relay.store.tables.chats import connections


def ensure_token(options: Options) -> str:
    file = options.home / "api-token"
    file.touch(0o600)
    file.chmod(0o600)
    if not (token := file.read_text(encoding="utf-8", errors="replace").strip()):
        write_atomically(file, (token := secrets.token_urlsafe(32)).encode())
    register_secrets([token])
    return token


def api_feature(options: Options) -> Feature:
    return Feature(findings=[partial(_finding, options)])


def _finding(options: Options, db: Connection) -> Finding:
    row = db.execute(select(connections).filter_by(host=options.host, platform=API)).first()
    if not (row and row.remark and is_locked(options.serve_lock)):
        return Finding(API, {"url": None, "problem": None}, [])
    remark = Text(**row.remark)  # The address while it is up, and otherwise the cause.
    data = {"url": remark.en, "problem": None} if row.up else {"url": None, "problem": remark[options.language]}
    line = Text(f"HTTP API: {remark.en}", f"HTTP 接口：{remark.zh}")
    return Finding(API, data, [marked(line, well=row.up)], row.up, private=True)
