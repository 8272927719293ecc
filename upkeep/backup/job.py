"""The backup job."""

from collections.abc import Sequence
from pathlib import Path

from relay.agents.openclaw.plugin import Trust
from relay.agents.team import Agent
from relay.agents.trust import standings
from relay.base.errors import Problem
from relay.base.text import Text, blamed, counted, listed
from upkeep.backup import sources
from upkeep.backup.cron import cron_jobs
from upkeep.backup.leftovers import remove_leftovers
from upkeep.backup.manifest import AGENTS, CRON_JOBS, MANIFEST, SETTINGS, homes, is_tracked, parted
from upkeep.backup.publish import publish
from upkeep.backup.records import records_as_files
from upkeep.backup.repository import EXACT, File, Repository
from upkeep.backup.snapshot import Snapshot, Survey
from upkeep.job_context import Deadline, Shift, cause_of

_STANDINGS_AT_ONCE = 500


def run(shift: Shift) -> Text:
    _refuse_workspace(shift.options.backup_folder, shift.relay.team.refresh())
    repository = Repository(shift.options.backup_folder)
    if not shift.dry_run:
        remove_leftovers(repository.path)
    snapshot = Snapshot(repository)
    places = _add_settings(shift, snapshot)
    config_lost = bool(snapshot.today.emptied)
    places |= _add_workspaces(shift, snapshot, config_lost=config_lost) | _add_folders(shift, snapshot)
    with shift.relay.database.read() as db:
        for name, file in records_as_files(db, shift.relay.options.host, snapshot.manifest).items():
            snapshot.offer(name, file, snapshot.today)
    remarks = _add_cron_jobs(shift, snapshot)
    dropped = _complete_manifest(shift, snapshot, places, config_lost=config_lost)
    _raise_alerts(shift, snapshot)
    changed = snapshot.today.changed
    count = len(changed.keys() - {MANIFEST})
    if shift.dry_run:
        return Text(f"would save {counted(count, 'file')}", f"将备份 {count} 个文件").noting(remarks)
    repository.create()
    commit = snapshot.parent
    if changed or dropped:
        commit = repository.commit(EXACT, commit, changed, dropped, shift.relay.now())
        repository.compact()
    snapshot.remember_marks(commit)
    if shift.options.backup_remote:
        remarks.append(_push(shift, repository))
    saved = Text(f"saved {counted(count, 'file')}", f"已备份 {count} 个文件")
    return (saved if count else Text("nothing new to save", "没有新内容需要备份")).noting(remarks)


def _refuse_workspace(folder: Path, team: Sequence[Agent]) -> None:
    if any(folder.resolve().is_relative_to(agent.workspace.resolve()) for agent in team):
        raise Problem(
            Text(
                "the backup holds credentials, so it cannot be inside a workspace; change `upkeep.backup.folder`",
                "备份里有凭据，不能放在工作区里；请修改 `upkeep.backup.folder`",
            )
        )


def _add_workspaces(shift: Shift, snapshot: Snapshot, *, config_lost: bool) -> dict[str, Path]:
    manifest = snapshot.manifest

    def is_astray(agent: Agent) -> bool:
        """Without its config, OpenClaw gives `main` the default workspace, whose files are not that agent's."""
        return config_lost and manifest.places.get(_place_of(agent), agent.workspace) != agent.workspace

    def look(agent: Agent, deadline: Deadline) -> tuple[Survey, dict[str, Trust | None]]:
        if is_astray(agent):
            return Survey(), {}
        place = _place_of(agent)
        survey = snapshot.survey(place, agent.workspace, sources.in_workspace(agent.workspace))
        # Standing changes only when the agent writes the file.
        names = {*filter(is_tracked, survey.changed), *(one for one in manifest.unchecked if one in survey.marks)}
        files, trust = sorted(parted(name)[1] for name in names), dict[str, Trust | None]()
        for first in range(0, len(files), _STANDINGS_AT_ONCE):
            deadline.check()
            trust |= standings(shift.relay.openclaw, agent, files[first : first + _STANDINGS_AT_ONCE])
        count = len(survey.changed)
        shift.progress(Text(f"{agent.id}: {counted(count, 'file')} changed", f"{agent.id}：{count} 个文件有变化"))
        return survey, {f"{place}/{file}": standing for file, standing in trust.items()}

    results = shift.each_agent(look)
    distrusted, unchecked = set(manifest.distrusted), set(manifest.unchecked)
    for survey, trust in results.values():
        snapshot.add(survey)
        distrusted -= {name for name in trust if trust[name] is Trust.TRUSTED}
        distrusted |= {name for name in trust if trust[name] is Trust.UNTRUSTED}
        unchecked = unchecked - trust.keys() | {name for name in trust if trust[name] is None}
    manifest.distrusted, manifest.unchecked = sorted(distrusted), sorted(unchecked)
    return {_place_of(agent): agent.workspace for agent in results if not is_astray(agent)}


def _place_of(agent: Agent) -> str:
    return AGENTS + agent.id.replace("/", "%2F")


def _add_folders(shift: Shift, snapshot: Snapshot) -> dict[str, Path]:
    seen = {}
    for place, folder in (("wiki", shift.options.wiki_folder), ("journals", shift.relay.options.home / "journals")):
        try:
            snapshot.add(snapshot.survey(place, folder, sources.in_folder(folder)))
            seen[place] = folder
        except OSError as error:
            shift.fail("", cause_of(error))
    return seen


def _add_settings(shift: Shift, snapshot: Snapshot) -> dict[str, Path]:
    files = sources.settings_files(shift.relay.openclaw)
    for name, path in files.items():
        snapshot.offer(name, sources.copy_of(path.resolve()), snapshot.today)
    return files


def _add_cron_jobs(shift: Shift, snapshot: Snapshot) -> list[Text]:
    if not any(agent.in_openclaw for agent in shift.relay.team.agents):
        return []
    try:
        jobs = cron_jobs(shift.relay.openclaw)
    except Problem as problem:
        snapshot.today.marks[CRON_JOBS] = 0
        return [Text("cron jobs not read: ", "未能读取定时任务：").then(problem.text)]
    snapshot.offer(CRON_JOBS, File(sources.as_json(jobs)) if jobs else None, snapshot.today)
    return []


def _complete_manifest(shift: Shift, snapshot: Snapshot, places: dict[str, Path], *, config_lost: bool) -> list[str]:
    """Returns the files that leave the backup."""
    relay, manifest = shift.relay, snapshot.manifest
    # What a lost config or a failed agent hides from us has not been removed.
    in_doubt = shift.failures or relay.team.problems or config_lost
    unseen = {place: path for place, path in manifest.places.items() if in_doubt and place not in places}
    manifest.homes = homes(relay, shift.options)
    manifest.places = dict(sorted((unseen | places).items()))
    dropped = snapshot.expired(relay.now().astimezone(relay.options.timezone).date(), unseen)
    snapshot.offer(MANIFEST, manifest.as_file(), snapshot.today)
    return dropped


def _raise_alerts(shift: Shift, snapshot: Snapshot) -> None:
    alerts = dict[str, Text]()
    for name in snapshot.today.emptied:
        place, within = parted(name)
        agent_id = place.removeprefix(AGENTS) if name.startswith(AGENTS) else ""
        file = within if agent_id else name.removeprefix(SETTINGS)
        whose = agent_id or ("OpenClaw" if name.startswith(SETTINGS) else "sayonce")
        cause = Text(
            f"{file} is emptied, broken or gone; `sayonce restore` brings back the last good one",
            f"{file} 被清空、损坏或不见了；运行 `sayonce restore` 可恢复上一份完好的",
        )
        shift.fail(agent_id, cause)
        alerts[f"{name}@{snapshot.stored[name].blob}"] = blamed([f"⚠ {whose}"], cause)
    if alerts and not shift.dry_run:
        with shift.relay.database.write() as db:
            shift.relay.voice.tell_owners(db, f"emptied:{','.join(alerts)}", Text.lines(alerts.values()))
    if snapshot.today.left_out:
        names = listed(snapshot.today.left_out)
        shift.findings.append(
            Text(
                f"Not backed up, being links, unreadable or over the 2 MB limit: {names.en}",
                f"以下文件是链接、无法读取或超过 2 MB 上限，没有备份：{names.zh}",
            )
        )


def _push(shift: Shift, repository: Repository) -> Text:
    try:
        publish(repository, shift.options.backup_remote, shift.relay.now())
    except Problem as problem:
        shift.fail(
            "",
            Text(
                f"the backup is saved here but was not pushed ({problem.text.en}); check `upkeep.backup.remote`",
                f"备份已存在本机，但没有推送成功（{problem.text.zh}）；请检查 `upkeep.backup.remote`",
            ),
        )
        return Text("not pushed", "未推送")
    return Text("pushed", "已推送")
