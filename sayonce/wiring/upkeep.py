"""The upkeep jobs' options from the settings, and their chat commands."""

from collections.abc import Callable
from pkgutil import resolve_name

from relay.base.model import Model
from relay.base.model_settings import ModelSettings
from relay.bus.feature import Feature
from relay.context import Context
from sayonce.config.home import Home
from sayonce.config.settings import Settings
from sayonce.registry import jobs
from upkeep.backup.definition import BackupSettings
from upkeep.definition import JobSettings
from upkeep.options import JobOptions, UpkeepOptions
from upkeep.wiki.definition import WikiSettings


def upkeep_options(home: Home, settings: Settings, model_from: Callable[[ModelSettings], Model]) -> UpkeepOptions:
    upkeep, options = settings.upkeep, {}
    for name, definition in jobs().items():
        job: JobSettings = getattr(upkeep, name)
        is_on = definition.enabled if job.enabled is None else job.enabled
        model = model_from(job.model or settings.model)
        options[name] = JobOptions(is_on, job.schedule or definition.schedule, definition.by_day, model)
    wiki, backup = upkeep.table(WikiSettings), upkeep.table(BackupSettings)
    return UpkeepOptions(
        jobs=options,
        settings=upkeep,
        wiki_folder=home.resolve(wiki.folder),
        wiki_categories=wiki.categories,
        backup_folder=home.resolve(backup.folder),
        backup_remote=backup.remote.get_secret_value(),
    )


def job_features(context: Context, options: UpkeepOptions) -> list[Feature]:
    return [resolve_name(job.feature)(context, options) for job in jobs().values() if job.feature]
