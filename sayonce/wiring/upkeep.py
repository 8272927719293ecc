"""The upkeep jobs' defaults, and their options from the settings."""

from collections.abc import Callable

from relay.base.model import Model
from sayonce.config.home import Home
from sayonce.config.settings import JobSettings, ModelSettings, Settings
from upkeep.options import JobOptions, UpkeepOptions

# Those that write into workspaces or make a wiki are off until they are asked for.
JOB_DEFAULTS = {
    "journal": (False, "35 0 * * *"),
    "distill": (False, "30 7 * * *"),
    "wiki": (False, "0 8 * * *"),
    "patrol": (True, "0 5 * * 1"),
    "backup": (True, "0 3 * * *"),
}


def upkeep_options(home: Home, settings: Settings, model_from: Callable[[ModelSettings], Model]) -> UpkeepOptions:
    upkeep, jobs = settings.upkeep, {}
    for name, (enabled, schedule) in JOB_DEFAULTS.items():
        job: JobSettings = getattr(upkeep, name)
        is_on = enabled if job.enabled is None else job.enabled
        jobs[name] = JobOptions(is_on, job.schedule or schedule, model_from(job.model or settings.model))
    return UpkeepOptions(
        jobs=jobs,
        time_limit=upkeep.time_limit,
        wiki_folder=home.resolve(upkeep.wiki.folder),
        wiki_categories=upkeep.wiki.categories,
        backup_folder=home.resolve(upkeep.backup.folder),
        backup_remote=upkeep.backup.remote.get_secret_value(),
    )
