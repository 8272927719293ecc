"""The backup job."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from relay.agents.openclaw.plugin import Trust
from relay.agents.team import Agent
from relay.agents.trust import trust_of
from relay.base import Text, UserError, counted, format_cause, listed
from upkeep.backup import sources
from upkeep.backup.cron import cron_jobs
from upkeep.backup.leftovers import remove_leftovers
from upkeep.backup.manifest import AGENTS, CRON_JOBS, MANIFEST, SETTINGS, homes, is_tracked, split_name
from upkeep.backup.publish import publish
from upkeep.backup.records import records_as_files
from upkeep.backup.repository import EXACT, File, PendingCommit, Repository
from upkeep.backup.snapshot import Snapshot, Survey
from upkeep.job_context import Deadline, JobContext, failure_text

_FILES_PER_TRUST_QUERY = 500
_MANY_FILES = 1000


def run(job: JobContext) -> Text:
    _refuse_workspace(job.options.backup_folder, job.context.team.refresh())
    repository = Repository(job.options.backup_folder)
    if not job.dry_run:
        remove_leftovers(repository.path)
        repository.create()
    with closing(PendingCommit(repository.path)) as pending:
        count, notes = _save(job, repository, pending)
    if job.dry_run:
        return Text(f"would save {counted(count, 'file')}", f"将备份 {count} 个文件").with_notes(notes)
    if job.options.backup_remote:
        notes.append(_push(job, repository))
    saved = Text(f"saved {counted(count, 'file')}", f"已备份 {count} 个文件")
    return (saved if count else Text("nothing new to save", "没有新内容需要备份")).with_notes(notes)


def _save(job: JobContext, repository: Repository, pending: PendingCommit) -> tuple[int, list[Text]]:
    """Returns how many files have changed, and remarks."""
    snapshot = Snapshot(repository, None if job.dry_run else pending)
    places = sources.settings_files(job.context.openclaw)
    for name, path in places.items():
        snapshot.offer(name, sources.load_file(path.resolve()), snapshot.today)
    config_lost = bool(snapshot.today.emptied)
    places |= _add_workspaces(job, snapshot, config_lost=config_lost) | _add_folders(job, snapshot)
    places |= _add_runtimes(job, snapshot)
    with job.context.database.read() as db:
        for name, file in records_as_files(db, job.context.options.host, snapshot.manifest).items():
            snapshot.offer(name, file, snapshot.today)
    notes = _add_cron_jobs(job, snapshot)
    dropped = _complete_manifest(job, snapshot, places, config_lost=config_lost)
    _raise_alerts(job, snapshot)
    changed = snapshot.today.changed
    count = len(changed) - (MANIFEST in changed)
    if job.dry_run:
        return count, notes
    if count >= _MANY_FILES:
        job.progress(Text(f"Saving {count:,} files…", f"正在保存 {count:,} 个文件…"))
    commit = snapshot.parent
    if changed or dropped:
        commit = repository.commit(EXACT, commit, pending, changed, dropped, job.context.now())
        repository.compact()
    snapshot.remember_marks(commit)
    return count, notes


def _refuse_workspace(folder: Path, team: Sequence[Agent]) -> None:
    if any(folder.resolve().is_relative_to(agent.workspace.resolve()) for agent in team):
        raise UserError(
            Text(
                "the backup holds credentials, so it cannot be inside a workspace; change `upkeep.backup.folder`",
                "备份里有凭据，不能放在工作区里；请修改 `upkeep.backup.folder`",
            )
        )


def _add_workspaces(job: JobContext, snapshot: Snapshot, *, config_lost: bool) -> dict[str, Path]:
    manifest = snapshot.manifest

    def has_wrong_workspace(agent: Agent) -> bool:
        """Without its config, OpenClaw gives `main` the default workspace, whose files are not that agent's."""
        return config_lost and manifest.places.get(_place_of(agent), agent.workspace) != agent.workspace

    def scan_agent(agent: Agent, deadline: Deadline) -> tuple[Survey, dict[str, Trust | None]]:
        if has_wrong_workspace(agent):
            return Survey(), {}
        place = _place_of(agent)
        survey = snapshot.survey(place, agent.workspace)
        # Trust changes only when the agent writes the file.
        names = {*filter(is_tracked, survey.changed), *(one for one in manifest.unchecked if one in survey.marks)}
        files, trust = sorted(split_name(name)[1] for name in names), dict[str, Trust | None]()
        for first in range(0, len(files), _FILES_PER_TRUST_QUERY):
            deadline.check()
            trust |= trust_of(job.context.openclaw, agent, files[first : first + _FILES_PER_TRUST_QUERY])
        count = len(survey.changed)
        job.progress(Text(f"{agent.id}: {counted(count, 'file')} changed", f"{agent.id}：{count} 个文件有变化"))
        return survey, {f"{place}/{file}": level for file, level in trust.items()}

    results = job.each_agent(scan_agent)
    distrusted, unchecked = set(manifest.distrusted), set(manifest.unchecked)
    for survey, trust in results.values():
        snapshot.add(survey)
        distrusted -= {name for name in trust if trust[name] is Trust.TRUSTED}
        distrusted |= {name for name in trust if trust[name] is Trust.UNTRUSTED}
        unchecked = unchecked - trust.keys() | {name for name in trust if trust[name] is None}
    manifest.distrusted, manifest.unchecked = sorted(distrusted), sorted(unchecked)
    return {_place_of(agent): agent.workspace for agent in results if not has_wrong_workspace(agent)}


def _place_of(agent: Agent) -> str:
    return AGENTS + agent.id.replace("/", "%2F")


def _add_folders(job: JobContext, snapshot: Snapshot) -> dict[str, Path]:
    seen = {}
    for place, folder in (("wiki", job.options.wiki_folder), ("journals", job.context.options.home / "journals")):
        try:
            snapshot.add(snapshot.survey(place, folder))
            seen[place] = folder
        except OSError as error:
            job.fail("", failure_text(error))
    return seen


def _add_runtimes(job: JobContext, snapshot: Snapshot) -> dict[str, Path]:
    runtimes = [runtime for _, runtime in job.context.team.connected]
    for runtime in runtimes:
        for within, file in sources.runtime_files(runtime):
            if file.content or f"{runtime.name}/{within}" in snapshot.stored:
                snapshot.offer(f"{runtime.name}/{within}", file, snapshot.today)
    return {runtime.name: runtime.folder for runtime in runtimes}


def _add_cron_jobs(job: JobContext, snapshot: Snapshot) -> list[Text]:
    if not job.context.team.in_openclaw:
        return []
    try:
        jobs = cron_jobs(job.context.openclaw)
    except UserError as error:
        snapshot.today.marks[CRON_JOBS] = 0
        return [Text("cron jobs not read: ", "未能读取定时任务：").then(error.text)]
    snapshot.offer(CRON_JOBS, File(sources.as_json(jobs)) if jobs else None, snapshot.today)
    return []


def _complete_manifest(job: JobContext, snapshot: Snapshot, places: dict[str, Path], *, config_lost: bool) -> list[str]:
    """Returns the files that leave the backup."""
    context, manifest = job.context, snapshot.manifest
    # What a lost config or a failed agent hides from us has not been removed.
    in_doubt = job.failures or context.team.problems or config_lost
    unseen = {place: path for place, path in manifest.places.items() if in_doubt and place not in places}
    manifest.homes = homes(context, job.options)
    manifest.places = dict(sorted((unseen | places).items()))
    dropped = snapshot.expired(context.local_now().date(), unseen)
    snapshot.offer(MANIFEST, File(manifest.model_dump_json(indent=1).encode()), snapshot.today)
    return dropped


def _raise_alerts(job: JobContext, snapshot: Snapshot) -> None:
    alerts = dict[str, Text]()
    for name in snapshot.today.emptied:
        place, within = split_name(name)
        agent_id = place.removeprefix(AGENTS) if name.startswith(AGENTS) else ""
        file = within if agent_id else name.removeprefix(SETTINGS)
        whose = agent_id or ("OpenClaw" if name.startswith(SETTINGS) else "sayonce")
        cause = Text(
            f"{file} is emptied, broken or gone; `sayonce restore` brings back the last good one",
            f"{file} 被清空、损坏或不见了；运行 `sayonce restore` 可恢复上一份完好的",
        )
        job.fail(agent_id, cause)
        alerts[f"{name}@{snapshot.stored[name].blob}"] = format_cause([f"⚠ {whose}"], cause)
    if alerts and not job.dry_run:
        with job.context.database.write() as db:
            job.context.notifier.tell_owners(db, f"emptied:{','.join(alerts)}", Text.lines(alerts.values()))
    if snapshot.today.left_out:
        names = listed(snapshot.today.left_out)
        job.findings.append(
            Text(
                f"Not backed up, being links, unreadable or over the 2 MB limit: {names.en}",
                f"以下文件是链接、无法读取或超过 2 MB 上限，没有备份：{names.zh}",
            )
        )


def _push(job: JobContext, repository: Repository) -> Text:
    try:
        publish(repository, job.options.backup_remote, job.context.now(), job.progress)
    except UserError as error:
        job.fail(
            "",
            Text(
                f"the backup is saved here but was not pushed ({error.text.en}); check `upkeep.backup.remote`",
                f"备份已存在本机，但没有推送成功（{error.text.zh}）；请检查 `upkeep.backup.remote`",
            ),
        )
        return Text("not pushed", "未推送")
    return Text("pushed", "已推送")
