"""Builds the app from the settings."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from tzlocal import get_localzone

from bots.api.access import api_feature
from briefing.ask.feature import ask_feature
from briefing.costs.feature import cost_feature
from briefing.options import BriefingOptions, Target
from briefing.service import BriefingService
from knowledge.compliance.feature import Compliance
from knowledge.facts import facts_feature
from knowledge.learnings.feature import learnings_feature
from knowledge.recall.feature import recall_feature
from knowledge.recall.recall import Recall
from knowledge.recall.sources import default_sources, pages
from relay.agents.openclaw.installation import OpenClaw
from relay.base import OPENCLAW, Chat, Clock, Text, UsageError, system_clock
from relay.base.model import Endpoint, Model
from relay.base.model_settings import EndpointSettings, ModelSettings
from relay.base.options import DEFAULT_BUDGET_CHARS, AgentOptions, Options, RecallOptions, VertexOptions
from relay.base.redaction import register_secrets
from relay.bus.bus import Bus
from relay.bus.feature import Feature
from relay.bus.model import model_feature
from relay.commands.follow_ups import FollowUps
from relay.context import Context
from relay.store.hosts import only_host
from relay.sync.distilled.store import DISTILLED_BUDGET
from sayonce.config.home import Home
from sayonce.config.settings import BriefingSettings, Settings, webhook_platform
from sayonce.doctor.command import doctor_feature
from sayonce.doctor.gateway import plugin_finding
from sayonce.doctor.why import why_feature
from sayonce.registry import PLATFORMS, jobs
from sayonce.wiring.database import open_database
from sayonce.wiring.platforms import adapter_builders
from upkeep.backup.credentials import credentials_in
from upkeep.backup.definition import BackupSettings
from upkeep.definition import JobSettings
from upkeep.distill.definition import DistillSettings
from upkeep.options import JobOptions, UpkeepOptions
from upkeep.runner import JobRunner
from upkeep.wiki.definition import WikiSettings
from upkeep.wiki.lines import FOOTERS

if TYPE_CHECKING:
    from knowledge.memory_bank.feature import MemoryBank


@dataclass(frozen=True)
class App:
    """The settings, and every service built from them."""

    home: Home
    settings: Settings
    context: Context
    bus: Bus
    briefing_service: BriefingService
    job_runner: JobRunner
    recall: Recall
    compliance: Compliance
    memory_bank: "MemoryBank | None"


@contextmanager
def open_app(home: Home, settings: Settings, clock: Clock = system_clock) -> Iterator[App]:
    register_secrets(settings.secrets())
    openclaw_home = settings.openclaw.home and home.resolve(settings.openclaw.home)
    openclaw = OpenClaw(openclaw_home, settings.openclaw.gateway_url or None)

    def register_openclaw_secrets() -> None:
        register_secrets(credentials_in(openclaw.config()))

    register_openclaw_secrets()
    upkeep = _upkeep_options(home, settings)
    sources = [*default_sources(home.path / "briefings"), pages(upkeep.wiki_folder, FOOTERS)]
    with (
        closing(open_database(home, settings.database_url.get_secret_value())) as database,
        closing(Context(database, _options(home, settings, only_host(database)), openclaw, clock)) as context,
        _memory_bank(context) as bank,
        closing(Recall(context, sources, bank.client if bank else None)) as recall,
    ):
        briefing_service = BriefingService(context, _briefing_options(settings.briefing))
        job_runner, compliance = JobRunner(context, upkeep), Compliance(context)
        features = [
            Feature(periodic_tasks=[register_openclaw_secrets]),
            briefing_service.feature,
            ask_feature(context),
            cost_feature(context),
            learnings_feature(context),
            facts_feature(context),
            job_runner.feature,
            recall_feature(context, recall),
            bank.feature if bank else Feature(),
            *(resolve_name(job.feature)(context, upkeep) for job in jobs().values() if job.feature),
            api_feature(context.options),
            why_feature(context),
            compliance.feature,
            model_feature(context),
            Feature(model_tasks=[FollowUps(context).run]),
            doctor_feature(context),
            Feature(findings=[lambda _: plugin_finding(openclaw)]),
        ]
        bus = Bus(context, features)
        yield App(home, settings, context, bus, briefing_service, job_runner, recall, compliance, bank)


def _memory_bank(context: Context) -> "AbstractContextManager[MemoryBank | None]":
    if not context.options.vertex:
        return nullcontext()
    from knowledge.memory_bank.feature import MemoryBank  # Most installations never need it.

    return closing(MemoryBank(context, context.options.vertex))


def _briefing_options(settings: BriefingSettings) -> BriefingOptions:
    targets = [Target(Chat.parse(address)) for address in settings.to]
    for name, target in settings.targets.items():
        address = target.to or f"{webhook_platform(target.webhook.get_secret_value())}:{name}"
        targets.append(Target(Chat.parse(address), target.language, target.agents, target.title))
    return BriefingOptions(settings.schedule, tuple(targets), settings.title, settings.run_history)


def _options(home: Home, settings: Settings, host: str | None) -> Options:
    vertex = settings.vertex
    return Options(
        home=home.path,
        host=home.host(host),
        language=settings.language,
        timezone=ZoneInfo(settings.timezone) if settings.timezone else _machine_zone(),
        agents={
            agent_id: AgentOptions(agent.workspace and home.resolve(agent.workspace), agent.aliases, agent.share)
            for agent_id, agent in settings.agents.items()
        },
        groups=settings.groups,
        model=configured_model(settings.model),
        daily_calls=settings.model.daily_calls,
        recall=RecallOptions(
            settings.recall.auto,
            settings.recall.budget,
            tuple(map(Chat.parse, settings.recall.open_chats)),
            _endpoint(settings.embeddings) if settings.embeddings.base_url else None,
            {target.chat: target.agents for target in _briefing_options(settings.briefing).targets if target.agents},
            settings.recall.cron,
        ),
        transcription=_endpoint(settings.transcription) if settings.transcription.base_url else None,
        vertex=VertexOptions(vertex.parent, vertex.scope, vertex.api_base) if vertex.parent else None,
        learnings=settings.rules.learnings,
        budgets=DEFAULT_BUDGET_CHARS
        | {"AGENTS.md": settings.rules.agents_budget, "MEMORY.md": settings.rules.memory_budget}
        | {DISTILLED_BUDGET: settings.upkeep.table(DistillSettings).budget},
        platforms=tuple(adapter_builders(settings)),
        allowed=frozenset((name, sender) for name in PLATFORMS for sender in settings.platform(name).allow)
        | {(OPENCLAW, sender) for sender in settings.openclaw.allow},
    )


def _upkeep_options(home: Home, settings: Settings) -> UpkeepOptions:
    upkeep, options = settings.upkeep, {}
    for name, definition in jobs().items():
        job: JobSettings = getattr(upkeep, name)
        is_on = definition.enabled if job.enabled is None else job.enabled
        model = configured_model(job.model or settings.model)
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


def _endpoint(settings: EndpointSettings) -> Endpoint:
    return Endpoint(settings.base_url, settings.name, settings.api_key.get_secret_value())


def configured_model(settings: ModelSettings) -> Model:
    if settings.use:
        return Model(timeout=settings.seconds, borrows=True)
    first = _endpoint(settings)
    # The first endpoint's key goes to no other server.
    elsewhere = Endpoint(settings.fallback_base_url, settings.fallback, settings.fallback_api_key.get_secret_value())
    second = elsewhere if elsewhere.base_url else replace(first, name=settings.fallback)
    return Model(
        tuple(one for one in (first, second) if one.base_url and one.name), settings.seconds, settings.long_seconds
    )


def _machine_zone() -> ZoneInfo:
    try:
        return get_localzone()
    except (KeyError, ValueError):
        raise UsageError(
            Text(
                'This machine\'s time zone has no name. Set one in config.toml: timezone = "Asia/Shanghai"',
                '无法识别本机时区。请在 config.toml 中设置：timezone = "Asia/Shanghai"',
            )
        ) from None
