"""An `openclaw` program that serves a chosen run history.

with StandIn(tmp_path / "stand-in") as stand_in:
    stand_in.install(monkeypatch)
    stand_in.serve([entry("ops", "digest", started, error="disk full")])
"""

import json
import os
import sys
from datetime import timedelta
from pathlib import Path

from relay.openclaw.installation import OpenClaw

TIMED_OUT = "cron: job execution timed out"

_SCRIPT = """
import json, sys
from pathlib import Path

folder, arguments = Path(__file__).parent, sys.argv[1:]
served = json.loads((folder / "served.json").read_text())
if (folder / "down").exists():
    print(json.dumps({"ok": False, "error": {"message": "Gateway not reachable (ECONNREFUSED)."}}, indent=2))
    sys.exit(1)
elif arguments[:3] == ["cron", "list", "--all"]:
    sys.exit("no job list") if served["jobs"] is None else print(json.dumps({"jobs": served["jobs"]}, indent=2))
elif arguments[:3] == ["gateway", "call", "cron.runs"]:
    wanted = json.loads(arguments[arguments.index("--params") + 1])
    if wanted["limit"] > 200:
        sys.exit("invalid cron.runs params: at /limit: must be <= 200")
    with (folder / "pages").open("a") as pages:
        history = served["histories"][min(pages.tell(), len(served["histories"]) - 1)]
        pages.write(".")
    end = wanted["offset"] + wanted["limit"]
    page = {"entries": history[wanted["offset"] : end], "total": len(history), "hasMore": end < len(history)}
    print(json.dumps(page | served["overrides"], indent=2))
else:
    sys.exit(f"the stand-in does not know {arguments}")
"""


def entry(agent, job, started, seconds=5, error=None, delivery_error=None, **fields):
    """A run as OpenClaw records it. `error=TIMED_OUT` makes a time-out and `status="skipped"` a skipped run."""
    run = {
        "ts": round((started + timedelta(seconds=seconds)).timestamp() * 1000),
        "jobId": f"{agent}-{job}",
        "jobName": job,
        "action": "finished",
        "status": "error" if error else "ok",
        "completionStatus": "failed" if error or delivery_error else "succeeded",
        "error": error,
        "runAtMs": round(started.timestamp() * 1000),
        "durationMs": round(seconds * 1000),
        "deliveryStatus": "not-delivered" if delivery_error else "not-requested",
        "deliveryError": delivery_error,
        "sessionKey": f"agent:{agent}:cron:{agent}-{job}",
    }
    return {key: value for key, value in (run | fields).items() if value is not None}


class StandIn:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.program = self.folder / "openclaw"
        self.program.write_text(f"#!{sys.executable} -IS{_SCRIPT}")
        self.program.chmod(0o755)
        self.environ = {
            "PATH": f"{self.folder}{os.pathsep}{os.environ['PATH']}",
        }
        self.openclaw = OpenClaw(environ=self.environ | {"HOME": str(self.folder)})
        self.serve([])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def install(self, monkeypatch):
        """Be the OpenClaw of every installation that is opened after this, in this process and its children."""
        for name, value in self.environ.items():
            monkeypatch.setenv(name, value)

    def serve(self, runs, jobs=()):
        """`runs` are `entry`s in any order. With `jobs=None`, asking for the job list fails."""
        self.serve_as_given(sorted(runs, key=lambda run: -run["ts"]), jobs=jobs)

    def serve_as_given(self, *histories, jobs=(), **overrides):
        """Each page comes from the next history, and then from the last. `overrides` go into every page."""
        served = {"histories": histories, "jobs": jobs, "overrides": overrides}
        (self.folder / "served.json").write_text(json.dumps(served))
        (self.folder / "pages").write_text("")

    def pages_served(self):
        return (self.folder / "pages").stat().st_size

    def stop(self):
        """The gateway goes down."""
        (self.folder / "down").touch()
