"""The command line: it parses, and leaves the work to modules that are imported only when needed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from relay.text import Language, Problem, Text, UsageProblem

if TYPE_CHECKING:
    from sayonce.terminal import Terminal

app = typer.Typer(
    help="Say it once, in any chat; every agent knows; each morning, hear what they did.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
plugin = typer.Typer(help="Manage our OpenClaw plugin.", no_args_is_help=True)
app.add_typer(plugin, name="plugin")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Install the OpenClaw plugin without asking.")]


@contextmanager
def _terminal() -> Iterator["Terminal"]:
    """Whatever a person can fix ends here as one message and an exit code."""
    from sayonce.home import Home
    from sayonce.logs import start_logging
    from sayonce.settings import machine_language
    from sayonce.terminal import Terminal
    from sayonce.wiring import opened

    language: Language = machine_language()
    try:
        home = Home.find()
        settings = home.settings()
        language = settings.language
        start_logging(settings)
        with opened(home, settings) as running:
            yield Terminal(running)
    except Problem as problem:
        typer.echo(problem.text[language], err=True)
        raise typer.Exit(2 if isinstance(problem, UsageProblem) else 1) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        advice = Text("Check the path, its permissions and the disk.", "请检查路径、权限和磁盘。")
        typer.echo(f"{error}. {advice[language]}", err=True)
        raise typer.Exit(1) from None


@app.command()
def demo(language: Annotated[Language | None, typer.Option(help="Default: the machine's.")] = None) -> None:
    """See the whole loop on a sample team, with no account and no model."""
    from sayonce.demo import run_demo

    run_demo(language)


@app.command()
def init(yes: Yes = False) -> None:
    """Find the agents, check the bots' tokens, install the plugin, and print a pairing code."""
    from sayonce.first_run import set_up

    with _terminal() as terminal:
        set_up(terminal, yes=yes)


@app.command()
def serve() -> None:
    """Run the relay."""
    from sayonce.serve import serve_until_stopped

    with _terminal() as terminal:
        serve_until_stopped(terminal.app)


@app.command()
def pair() -> None:
    """Print a code that makes whoever sends it to the bot an owner."""
    with _terminal() as terminal:
        terminal.pair()


@app.command()
def remember(
    text: Annotated[list[str], typer.Argument(help="The rule.")],
    agent: Annotated[list[str] | None, typer.Option(help="Only for this agent. Can be repeated.")] = None,
    private: Annotated[bool, typer.Option("--private", help="Keep it out of AGENTS.md and out of groups.")] = False,
) -> None:
    """Give every agent a rule."""
    with _terminal() as terminal:
        terminal.remember(" ".join(text), tuple(agent or ()), private=private)


@app.command()
def forget(rule_ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Such as R12.")]) -> None:
    """Remove a rule."""
    with _terminal() as terminal:
        terminal.command("forget", " ".join(rule_ids))


@app.command()
def undo() -> None:
    """Take back the last change."""
    with _terminal() as terminal:
        terminal.command("undo")


@app.command()
def rules(agent: Annotated[str, typer.Argument(help="Only this agent's.")] = "", as_json: AsJson = False) -> None:
    """List the rules."""
    with _terminal() as terminal:
        terminal.rules(agent, as_json=as_json)


@app.command()
def sync(
    adopt: Annotated[bool, typer.Option("--adopt", help="Import rules that another database wrote.")] = False,
) -> None:
    """Bring every agent's files up to date now."""
    with _terminal() as terminal:
        terminal.sync(adopt=adopt)


@app.command()
def brief(
    date: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="Default: yesterday.")] = "",
    send: Annotated[bool, typer.Option("--send", help="Also post it to the subscribed chats.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a day's briefing."""
    from sayonce.briefings import print_briefing

    with _terminal() as terminal:
        print_briefing(terminal, date, send=send, as_json=as_json)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show what is working and what is stuck."""
    with _terminal() as terminal:
        terminal.status(as_json=as_json)


@plugin.command("install")
def install_plugin(yes: Yes = False) -> None:
    """Install or upgrade the plugin that lets us write MEMORY.md safely."""
    from sayonce.first_run import offer_plugin

    with _terminal() as terminal:
        if not offer_plugin(terminal, yes=yes):
            raise typer.Exit(1)


def main() -> None:
    # A service's locale is often plain ASCII, and rules are often Chinese.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    app(prog_name="sayonce")
