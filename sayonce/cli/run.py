"""`sayonce run`: one upkeep job, now."""

import typer

from relay.base.text import Text
from relay.nlp.dates import day_meant
from sayonce.terminal.terminal import Terminal
from upkeep.runner import format_result


def run_job(terminal: Terminal, name: str, written_day: str, *, dry_run: bool) -> None:
    job_runner = terminal.app.job_runner
    day = day_meant(written_day, job_runner.today())
    result = job_runner.run(name, (day,), dry_run=dry_run, progress=terminal.say)
    terminal.say(*result.findings, *format_result(result, in_detail=False))
    if dry_run:
        terminal.say(Text("This was a dry run: nothing was changed.", "这是试运行，没有改动任何内容。"))
    if result.failures:
        raise typer.Exit(1)
