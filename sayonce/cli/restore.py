"""`sayonce restore`: previews the restore, asks, and reports whether OpenClaw will trust the restored files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from difflib import unified_diff
from pathlib import Path

import typer

from relay.base import Text, UserError, counted, format_cause, listed, locked
from relay.base.redaction import MASK
from relay.commands.command import Request
from relay.commands.listing import rule_summary
from relay.nlp.dates import parse_day
from relay.rules.expiry import end_expired_rules
from sayonce.terminal.prompts import confirm
from sayonce.terminal.terminal import Terminal
from upkeep.backup.catch_up import CaughtUp, merge_and_catch_up
from upkeep.backup.credentials import Scrubber
from upkeep.backup.cron import CronJob, add_paused, cron_jobs, lost_jobs
from upkeep.backup.leftovers import remove_leftovers
from upkeep.backup.manifest import CRON_JOBS
from upkeep.backup.plan import RestoredFile, RestorePoint
from upkeep.backup.publish import continue_history_from
from upkeep.backup.records import SavedRecords, records_from_files
from upkeep.backup.repository import EXACT, Repository
from upkeep.backup.restorer import Restorer
from upkeep.backup.rule_history import Merge
from upkeep.backup.sources import parse_json5

_MAX_LINES = 20
_CONTROL_CHARS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_NO_BACKUP = Text(
    "There is no backup on this machine. Name the remote with --from, or make one with `sayonce run backup`.",
    "本机没有备份。请用 --from 指定远程仓库，或先运行 `sayonce run backup`。",
)


def restore(terminal: Terminal, paths: Sequence[Path], written_day: str, remote: str, *, yes: bool) -> None:
    context, job_runner = terminal.context, terminal.app.job_runner
    day = parse_day(written_day, job_runner.today()) if written_day else None
    repository = Repository(job_runner.options.backup_folder)
    with locked(context.options.home / "backup.lock"), ExitStack() as cleanup:
        remove_leftovers(repository.path)
        tip = repository.tip(EXACT)
        if remote := remote or ("" if tip else job_runner.options.backup_remote):
            tip = _fetch(repository, remote)
        if not tip:
            raise UserError(_NO_BACKUP)
        point = cleanup.enter_context(closing(RestorePoint(context, job_runner.options, tip, day)))
        session = _Restore(terminal, point, paths)
        if session.preview() and not (yes or confirm(terminal, Text("Restore?", "要恢复吗？"))):
            terminal.say(Text("Nothing was changed. Add --yes to restore.", "没有改动。加上 --yes 即可恢复。"))
            return
        succeeded = session.apply()
        if remote:
            continue_history_from(repository, tip)
    if not succeeded:
        raise typer.Exit(1)


def _fetch(repository: Repository, remote: str) -> str:
    repository.create()
    try:
        return repository.fetch(remote)
    except UserError as error:
        raise UserError(
            Text(
                f"No backup could be fetched ({error.text.en}). Check the remote's address and your access to it.",
                f"无法取回备份（{error.text.zh}）。请检查远程仓库的地址和访问权限。",
            )
        ) from None


class _Restore:
    """One restore: the files, database records and cron jobs to bring back."""

    def __init__(self, terminal: Terminal, point: RestorePoint, paths: Sequence[Path]) -> None:
        self._terminal = terminal
        self._context = terminal.context
        self._point = point
        self._files = point.files_to_restore(paths)
        # Even when only one file is restored: its blocks count as ours only once their database has been merged.
        saved = records_from_files(point.files)
        with self._context.database.read() as db:
            self._records = [one for one in saved if one.has_anything_new(db, self._context.options.host)]
        self._blocks = {records.own: point.surviving_blocks_of(records.own) for records in self._records}
        self._jobs = self._lost_jobs() if CRON_JOBS in point.files and not paths else []

    def preview(self) -> bool:
        """Prints what would change. Returns False if there is nothing to restore."""
        say, taken = self._terminal.say, f"{self._point.taken:%F %R}"
        if not (self._files or self._records or self._jobs):
            say(Text(f"Nothing to restore from the backup of {taken}.", f"对照 {taken} 的备份，没有需要恢复的内容。"))
            return False
        say(Text(f"From the backup of {taken}:", f"来自 {taken} 的备份："))
        missing = defaultdict[Path, list[str]](list)
        for one in self._files:
            if one.old is None:
                missing[one.root].append(one.within)
            else:
                say(*map(Text.verbatim, [f"~ {one.path}", *_diff_lines(one, self._point.scrubber)]))
        for root, names in missing.items():
            say(Text.verbatim(f"+ {root}: ").then(listed(names, _MAX_LINES)))
        for records in self._records:
            self._preview_rules(records)
        for caught_up in self._terminal.run(self._dry_run_merge) if self._records else ():
            self._preview_later_changes(caught_up)
        if self._jobs:
            say(Text("+ cron jobs, paused: ", "+ 定时任务（暂停）：").then(listed(job["name"] for job in self._jobs)))
        return True

    def apply(self) -> bool:
        """Returns False if any file or job could not be restored."""
        context, restorer = self._context, Restorer(self._context)
        files, restored, failures = self._confirmed_files(), [], defaultdict[Text, list[str]](list)
        if self._files and not (files or self._records or self._jobs):
            return True
        self._point.remove_temp_files()
        # A running `serve` must not write its blocks between the files and the rules that they belong to.
        with locked(context.options.home / "sync.lock"), self._point.keeping_originals([*self._blocks], files):
            for one in files:
                try:
                    restorer.restore(one)
                    restored.append(one)
                except UserError as error:
                    failures[error.text].append(str(one.path))
            self._terminal.run(lambda request: self._merge_and_notify(request, len(restored)))
        end_expired_rules(context.database, context.now(), context.options.host)
        context.sync.run()  # Even with nothing to restore: the last restore may have been killed before it.
        for job in self._jobs:
            try:
                add_paused(context.openclaw, job)
            except UserError as error:
                failures[error.text].append(job["name"])
        self._report(restored, restorer)
        self._print_causes("✗", failures)
        if self._records or restored:
            self._terminal.say(*self._terminal.findings()["agents"].lines)
        return not failures

    def _lost_jobs(self) -> list[CronJob]:
        try:
            return lost_jobs(parse_json5(self._point.files[CRON_JOBS].content) or [], cron_jobs(self._context.openclaw))
        except UserError as error:
            self._terminal.say(
                Text(
                    f"Cron jobs were not checked: {error.text.en}. Restore again once OpenClaw is running.",
                    f"没有检查定时任务：{error.text.zh}。请等 OpenClaw 运行后再恢复一次。",
                )
            )
            return []

    def _preview_rules(self, records: SavedRecords) -> None:
        with self._context.database.read() as db:
            merge = Merge(db, records.steps)
        count, rules = len(merge.missing), [rule for rule in merge.outcome() if rule.active]
        self._terminal.say(
            Text(
                f"+ our database: {counted(count, 'change')} to rules, with facts, entries, proposals and owners",
                f"+ 数据库：{count} 次规则改动，以及事实、提炼的条目、提议和已配对的主人",
            ),
            *(
                Text.verbatim("    ").then(rule_summary(rule, self._context.options.timezone))
                for rule in rules[:_MAX_LINES]
            ),
        )
        if renumbered := [f"R{old} → R{new}" for old, new in sorted(merge.numbers.items()) if old != new]:
            self._terminal.say(Text("    Renumbered: ", "    编号有变：").then(listed(renumbered, _MAX_LINES)))

    def _preview_later_changes(self, caught_up: CaughtUp) -> None:
        zone = self._context.options.timezone
        imported = Text("+ newer in the agents' files, so taken in:", "+ Agent 文件里有更新的规则，一并收入：")
        gone = Text("- since gone from the agents' files, so withdrawn:", "- 备份之后已从 Agent 文件里删除，不再恢复：")
        struck = [Text.verbatim(f"{entry.id} {entry.text}") for entry in caught_up.struck]
        for heading, lines in (
            (imported, [rule_summary(rule, zone) for rule in caught_up.imported]),
            (gone, [*(rule_summary(rule, zone) for rule in caught_up.withdrawn), *struck]),
        ):
            if lines:
                plain = (Text(_CONTROL_CHARS.sub(" ", line.en), _CONTROL_CHARS.sub(" ", line.zh)) for line in lines)
                self._terminal.say(heading, *(Text.verbatim("    ").then(line) for line in plain))

    def _dry_run_merge(self, request: Request) -> list[CaughtUp]:
        with request.db.begin_nested() as savepoint:
            outcome = self._merge_records(request)
            savepoint.rollback()
        return outcome

    def _merge_records(self, request: Request) -> list[CaughtUp]:
        return [
            merge_and_catch_up(self._context, request.db, request.origin, records, self._blocks[records.own])
            for records in self._records
        ]

    def _confirmed_files(self) -> list[RestoredFile]:
        """Asks about distrusted files even with --yes: where OpenClaw has no record of one, it comes back trusted."""
        suspect = defaultdict[Text, list[str]](list)
        for one in self._files:
            if one.trust_warning:
                suspect[one.trust_warning].append(str(one.path))
        self._print_causes("?", suspect)
        question = Text(
            "These may hold a stranger's words, and could come back trusted. Bring them back too?",
            "这些文件里可能有陌生人写的内容，恢复后可能被当成可信的。也要恢复吗？",
        )
        if not suspect or confirm(self._terminal, question):
            return self._files
        self._terminal.say(
            Text(
                "Those were left out. To bring one back, name it: sayonce restore PATH",
                "这些文件没有恢复。如需恢复，请指明路径：sayonce restore 路径",
            )
        )
        return [one for one in self._files if not one.trust_warning]

    def _merge_and_notify(self, request: Request, count: int) -> None:
        self._merge_records(request)
        if count or self._records:  # Agents can run our command line too.
            rules = Text(" and the saved rules", "和备份里的规则") if self._records else Text("", "")
            notice = Text(
                f"Restored from the command line: {counted(count, 'file')}{rules.en}.",
                f"有人通过命令行恢复了 {count} 个文件{rules.zh}。",
            )
            self._context.notifier.tell_owners(request.db, f"restore:{request.origin.message_id}", notice)

    def _report(self, restored: Sequence[RestoredFile], restorer: Restorer) -> None:
        say, warnings = self._terminal.say, defaultdict[Text, list[str]](list)
        if restored:
            say(Text(f"✓ Restored {counted(len(restored), 'file')}.", f"✓ 已恢复 {len(restored)} 个文件。"))
        if restorer.kept:
            say(Text(f"What was replaced is kept in {restorer.kept}", f"被替换的内容保存在 {restorer.kept}"))
        if self._jobs:
            say(
                Text(
                    "Start a paused job with `openclaw cron enable ID`.",
                    "暂停的任务可用 `openclaw cron enable ID` 启用。",
                )
            )
        enter_masked = Text(f"enter again what now reads {MASK}", f"请重新填写显示为 {MASK} 的内容")
        warnings[enter_masked] = [job["name"] for job in self._jobs if MASK in str(job)]
        for one in restored:
            if warning := restorer.warning(one):
                warnings[warning].append(str(one.path))
            if one.missing_secrets:
                names = listed(dict.fromkeys(one.missing_secrets), len(one.missing_secrets))
                advice = (
                    enter_masked if MASK in one.missing_secrets else Text("enter again ", "请重新填写 ").then(names)
                )
                warnings[advice].append(str(one.path))
        self._print_causes("⚠", warnings)

    def _print_causes(self, sign: str, causes: Mapping[Text, Sequence[str]]) -> None:
        for cause, names in causes.items():
            if names:
                self._terminal.say(Text.verbatim(f"{sign} ").then(format_cause(names, cause)))


def _diff_lines(one: RestoredFile, scrubber: Scrubber) -> Iterator[str]:
    old, new = (
        (scrubber.file(one.name, content) or b"").decode(errors="replace").splitlines()
        for content in (one.before or b"", one.after.content)
    )
    lines = [line for line in list(unified_diff(old, new, n=0, lineterm=""))[2:] if not line.startswith("@@")]
    yield from (f"    {_CONTROL_CHARS.sub('', line)[:200]}" for line in lines[:_MAX_LINES])
    if more := len(lines[_MAX_LINES:]):
        yield f"    … +{more}"
