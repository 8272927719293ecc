"""How each job's last run went, for the status and the briefing."""

from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from relay.base import Text
from relay.store.database import put
from relay.store.tables.jobs import job_results


@dataclass(frozen=True)
class JobResult:
    job: str
    finished_at: datetime
    seconds: float
    summary: Text
    failures: tuple[tuple[str, Text], ...]
    findings: tuple[Text, ...]

    def failures_by_cause(self) -> dict[Text, list[str]]:
        agent_ids: dict[Text, list[str]] = {}
        for agent_id, cause in self.failures:
            agent_ids.setdefault(cause, []).append(agent_id)
        return agent_ids


def store_result(db: Connection, host: str, result: JobResult) -> None:
    put(db, job_results, [{**asdict(result), "host": host}])


def last_results(db: Connection, host: str = "") -> list[JobResult]:
    """One host's, or everyone's."""
    chosen = select(job_results).filter_by(host=host) if host else select(job_results)
    return [
        JobResult(
            row.job,
            row.finished_at,
            row.seconds,
            Text(**row.summary),
            tuple((agent_id, Text(**cause)) for agent_id, cause in row.failures),
            tuple(Text(**finding) for finding in row.findings),
        )
        for row in db.execute(chosen.order_by(job_results.c.finished_at))
    ]
