"""The context that commands, jobs and features run in."""

from dataclasses import replace
from datetime import datetime

from relay.agents.borrowed_model import AgentModels
from relay.agents.names import AgentNames
from relay.agents.openclaw.installation import OpenClaw
from relay.agents.team import Team
from relay.base import Clock, system_clock
from relay.base.model import Model
from relay.base.options import Options
from relay.base.threads import Threads
from relay.messaging.notifier import Notifier
from relay.messaging.owners import Owners
from relay.rules.expiry import end_expired_rules
from relay.store.database import Database
from relay.store.model_meter import ModelMeter
from relay.sync.drift import DriftMonitor
from relay.sync.identity import create_identity
from relay.sync.sync import Sync


class Context:
    """The long-lived parts of one process: database, options, clock, team, model, notifier, sync and threads."""

    def __init__(self, database: Database, options: Options, openclaw: OpenClaw, clock: Clock = system_clock) -> None:
        self.database = database
        self.options = options
        self.openclaw = openclaw
        self.now = clock
        self.threads = Threads()
        self.notifier = Notifier(options, clock)
        self.team = Team(
            database, options, openclaw, lambda db: Owners(db, options).everyone(), self.notifier.tell_owners
        )
        self._names = self.team.everyone, AgentNames((), options.groups)
        self.model_meter = ModelMeter(database, options.daily_calls, self.local_now)
        self.model = self.metered(options.model)
        self.sync = Sync(database, options, self.team, openclaw, DriftMonitor(options, self.notifier, clock))
        with database.write() as db:
            create_identity(db)
        self.team.refresh()
        end_expired_rules(database, clock(), options.host)

    @property
    def agent_names(self) -> AgentNames:
        """The names and groups of every host's agents, as of the team's last refresh."""
        # The team and its names are stored as one value, so that no thread pairs a new team with old names.
        team, (named, names) = self.team.everyone, self._names
        if team is not named:
            names = AgentNames(team, self.options.groups)
            self._names = team, names
        return names

    def local_now(self) -> datetime:
        """The time in the configured zone."""
        return self.now().astimezone(self.options.timezone)

    def metered(self, model: Model) -> Model:
        """A configured model made ready to ask: counted, capped, cached, and able to borrow if it is set to."""
        return replace(model, meter=self.model_meter, lender=AgentModels(self.openclaw, self.team))

    def close(self) -> None:
        self.threads.close()
        self.sync.close()
