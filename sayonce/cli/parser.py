"""The command line: it parses, and leaves the work to modules that are imported only when needed."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from relay.base import Language, Text, UsageError, UserError
from sayonce.registry import JOBS

if TYPE_CHECKING:
    from sayonce.config.home import Home
    from sayonce.terminal.terminal import Terminal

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
service = typer.Typer(help="Run sayonce at every boot.", no_args_is_help=True)
app.add_typer(service, name="service")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Agents = Annotated[list[str] | None, typer.Option(help="Only for this agent or group. Can be repeated.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Install the OpenClaw plugin without asking.")]
NoQuestions = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
RuntimeName = Annotated[str, typer.Argument(help="claude-code, codex, gemini, hermes or nanobot.")]


@contextmanager
def _terminal(prepare: Callable[["Home"], None] = lambda _: None) -> Iterator["Terminal"]:
    """Opens the app, and turns any error that the user can fix into one message and an exit code."""
    from sayonce.config.home import Home
    from sayonce.config.settings import machine_language
    from sayonce.terminal.terminal import Terminal
    from sayonce.wiring.app import open_app
    from sayonce.wiring.logs import start_logging

    if not gc.isenabled():
        gc.freeze()
        gc.enable()
    language: Language = machine_language()
    try:
        home = Home.find()
        prepare(home)
        settings = home.settings()
        language = settings.language
        start_logging()
        with open_app(home, settings) as running:
            yield Terminal(running)
    except UserError as error:
        typer.echo(error.text[language], err=True)
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
    except (typer.Abort, KeyboardInterrupt):
        typer.echo(Text("\nStopped. Run it again to go on.", "\n已中止。重新运行即可继续。")[language], err=True)
        raise typer.Exit(130) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        advice = Text("Check the path, its permissions and the disk.", "请检查路径、权限和磁盘。")
        typer.echo(f"{error}. {advice[language]}", err=True)
        raise typer.Exit(1) from None


@app.command()
def demo(language: Annotated[Language | None, typer.Option(help="en or zh. Default: the machine's.")] = None) -> None:
    """See the whole loop on a sample team, with no account and no model."""
    from sayonce.cli.demo import run_demo

    run_demo(language)


@app.command()
def init(
    yes: Yes = False,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Save a setting first. Can be repeated.")
    ] = None,
    wait: Annotated[int, typer.Option(min=0, metavar="SECONDS", help="Wait this long for each /pair.")] = 0,
    rule: Annotated[str, typer.Option(metavar="TEXT", help="Give this rule, and send a test briefing.")] = "",
) -> None:
    """Set up: agents, plugin, bots, model, pairing, a first rule and a test briefing. Safe to repeat."""
    from sayonce.setup.initial_settings import save_initial_settings
    from sayonce.setup.wizard import set_up

    with _terminal(partial(save_initial_settings, settings or ())) as terminal:
        set_up(terminal, yes=yes, rule=rule, wait=wait)


@app.command()
def serve() -> None:
    """Run sayonce: hear the chats, keep the files current and post the briefing."""
    from sayonce.wiring.serve import serve_until_stopped

    with _terminal() as terminal:
        serve_until_stopped(terminal.app)


@app.command()
def connect(
    name: RuntimeName,
    yes: NoQuestions = False,
    briefing: Annotated[bool | None, typer.Option(help="Add a line on its day to the briefing. Default: no.")] = None,
) -> None:
    """Give the shared rules to another runtime, and watch it. Shows the change first."""
    from sayonce.setup import runtimes

    with _terminal() as terminal:
        if not runtimes.connect(terminal, runtimes.runtime_called(name), yes=yes, briefing=briefing):
            raise typer.Exit(1)


@app.command()
def disconnect(name: RuntimeName, yes: NoQuestions = False) -> None:
    """Take our rules and hooks out of a connected runtime."""
    from sayonce.setup import runtimes

    with _terminal() as terminal:
        if not runtimes.disconnect(terminal, runtimes.runtime_called(name), yes=yes):
            raise typer.Exit(1)


@app.command()
def pair() -> None:
    """Print a code that makes whoever sends it to the bot an owner."""
    with _terminal() as terminal:
        terminal.pair()


@app.command()
def remember(
    text: Annotated[list[str], typer.Argument(help="The rule.")],
    agent: Agents = None,
    private: Annotated[bool, typer.Option("--private", help="Keep it out of AGENTS.md and out of groups.")] = False,
) -> None:
    """Give every agent a rule."""
    with _terminal() as terminal:
        terminal.remember(" ".join(text), tuple(agent or ()), private=private)


def _add_chat_command(name: str, usage: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(words: Annotated[list[str] | None, typer.Argument(metavar=usage, show_default=False)] = None) -> None:
        with _terminal() as terminal:
            terminal.command(name, " ".join(words or ()))


_add_chat_command("forget", "ID...", "Remove rules, or facts such as F12.")
_add_chat_command("undo", "", "Take back the last change.")
_add_chat_command("edit", "ID TEXT", "Reword a rule.")
_add_chat_command("why", "ID", "Show who gave a rule, and which runs get it.")
_add_chat_command("enforce", "ID [off]", "Stop replies and tool calls that break a rule.")
_add_chat_command("watch", "ID [off]", "Switch a rule's check on or off.")
_add_chat_command("fine", "ID... [off]", "Say that a breach, such as B7, was none.")
_add_chat_command("pin", "ID [off]", "Put a rule first.")
_add_chat_command("until", "ID 7d|DATE|off", "Let a rule end by itself.")
_add_chat_command("scope", "ID NAMES|all", "Choose which agents have a rule.")
_add_chat_command("replace", "OLD NEW", "Drop the old rule for the new.")
_add_chat_command("same", "OLD NEW", "Count the new rule as a repeat of the old.")
_add_chat_command("review", "[ANSWER]", "Go through repeated, clashing and stale rules.")
_add_chat_command("starters", "[NUMBER]...", "Choose from a few proven rules.")
_add_chat_command("yes", "ID... [NAMES|all]", "Make proposals rules.")
_add_chat_command("dismiss", "ID|AGENT", "Stop the briefing raising an item or an idle agent.")
_add_chat_command("snooze", "ID|AGENT [7d|off]", "Put one off for a while.")
_add_chat_command("no", "ID...", "Ignore proposals.")
_add_chat_command("strike", "ID...", "Remove distilled memories for good.")


@app.command()
def proposals(as_json: AsJson = False) -> None:
    """List what waits for your answer."""
    with _terminal() as terminal:
        terminal.proposals(as_json=as_json)


@app.command()
def check(
    agent: Annotated[str, typer.Option(metavar="ID", help="Also use this agent's own rules.")] = "",
    as_json: AsJson = False,
) -> None:
    """Check the draft on standard input against the rules. Exits with 1 if it breaks one."""
    from sayonce.terminal.compliance import check_input

    with _terminal() as terminal:
        check_input(terminal, agent, as_json=as_json)


@app.command()
def breaches(
    which: Annotated[str, typer.Argument(metavar="[ID|AGENT]", help="Only this rule's, or this agent's.")] = "",
    as_json: AsJson = False,
) -> None:
    """List the times that agents broke a rule."""
    from sayonce.terminal.compliance import print_breaches

    with _terminal() as terminal:
        print_breaches(terminal, which, as_json=as_json)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Markdown, or JSON from `export`.")],
    section: Annotated[
        str, typer.Option(metavar="TITLE", help="Take everything under this heading, and nothing else.")
    ] = "",
    agent: Agents = None,
    private: Annotated[bool | None, typer.Option("--private/--shared", help="Default: private from MEMORY.md.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Import without asking.")] = False,
) -> None:
    """Preview and adopt the rules in a file."""
    from sayonce.terminal.importing import import_rules

    with _terminal() as terminal:
        import_rules(terminal, file, section, agent or (), private, yes=yes)


@app.command()
def export(file: Annotated[Path | None, typer.Argument(help="Default: standard output.")] = None) -> None:
    """Write every rule as JSON that `import` reads back."""
    from sayonce.cli.transfers import export_rules

    with _terminal() as terminal:
        export_rules(terminal, file)


@app.command()
def rules(
    words: Annotated[list[str] | None, typer.Argument(help="An agent's name, or words to find.")] = None,
    as_json: AsJson = False,
) -> None:
    """List or search the rules."""
    with _terminal() as terminal:
        terminal.rules(" ".join(words or ()), as_json=as_json)


@app.command()
def sync(
    adopt: Annotated[bool, typer.Option("--adopt", help="Import rules that another database wrote.")] = False,
) -> None:
    """Bring every agent's files up to date now."""
    from sayonce.cli import transfers

    with _terminal() as terminal:
        if adopt:
            transfers.adopt(terminal)
        terminal.sync()


@app.command()
def brief(
    agent: Annotated[str, typer.Argument(help="Only this agent's day, with its jobs.")] = "",
    date: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="Default: yesterday.")] = "",
    send: Annotated[bool, typer.Option("--send", help="Also post it to the subscribed chats.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a day's briefing."""
    from sayonce.terminal.briefing import print_briefing

    with _terminal() as terminal:
        print_briefing(terminal, date, agent, send=send, as_json=as_json)


@app.command()
def run(
    job: Annotated[
        Literal[JOBS],  # type: ignore[valid-type]
        typer.Argument(help=f"{', '.join(JOBS[:-1])} or {JOBS[-1]}."),
    ],
    date: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="Default: yesterday.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and change nothing.")] = False,
) -> None:
    """Run one upkeep job now, even if it is switched off."""
    with _terminal() as terminal:
        terminal.run_job(job, date, dry_run=dry_run)


@app.command()
def restore(
    paths: Annotated[list[Path] | None, typer.Argument(help="Default: whatever is missing or emptied.")] = None,
    at: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="Default: the latest backup.")] = "",
    remote: Annotated[str, typer.Option("--from", metavar="REMOTE", help="Fetch the backup from a git remote.")] = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Restore without asking.")] = False,
) -> None:
    """Bring files and rules back from the backup. Shows the change first."""
    from sayonce.cli.restore import restore as restore_backup

    with _terminal() as terminal:
        restore_backup(terminal, paths or (), at, remote, yes=yes)


@app.command(context_settings={"ignore_unknown_options": True})
def recall(query: Annotated[list[str], typer.Argument(help="Any words.")], as_json: AsJson = False) -> None:
    """Search the rules and every agent's notes."""
    from sayonce.terminal.recall import print_recall

    with _terminal() as terminal:
        print_recall(terminal, " ".join(query), as_json=as_json)


@app.command()
def mcp(
    agent: Annotated[str, typer.Option(metavar="ID", help="The agent that the client is, for its own rules.")] = "",
    private: Annotated[bool, typer.Option("--private", help="Show the client private rules and notes too.")] = False,
) -> None:
    """Serve the rules, recall, checks and proposals to an MCP client, on standard input and output."""
    from sayonce.cli.mcp import serve_mcp

    with _terminal() as terminal:
        serve_mcp(terminal, agent, private=private)


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show what is working and what is stuck."""
    with _terminal() as terminal:
        terminal.status(as_json=as_json)


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Show whether the rules reach each agent's runs, and if not, why. Changes nothing."""
    from sayonce.terminal.doctor import run_doctor

    with _terminal() as terminal:
        run_doctor(terminal, as_json=as_json)


@app.command()
def move_database(
    url: Annotated[str, typer.Argument(help="Default: `database_url`.", show_default=False)] = "",
) -> None:
    """Move this machine's SQLite database into PostgreSQL, beside any other hosts that use it."""
    from sayonce.cli import hosts

    with _terminal() as terminal:
        hosts.move_database(terminal, url)


@app.command()
def retire_host(name: Annotated[str, typer.Argument(help="As `sayonce status` shows it.")]) -> None:
    """Stop counting a host that is gone for good, and its agents."""
    from sayonce.cli import hosts

    with _terminal() as terminal:
        hosts.retire_host(terminal, name)


@app.command()
def uninstall(yes: NoQuestions = False) -> None:
    """Stop the service, take our blocks out of the agents' files and remove the plugin. Keeps the database."""
    from sayonce.cli.uninstall import uninstall as uninstall_all

    with _terminal() as terminal:
        uninstall_all(terminal, yes=yes)


@service.command("install")
def install_service(
    only_print: Annotated[bool, typer.Option("--print", help="Show the file, and install nothing.")] = False,
) -> None:
    """Install and start a launchd or systemd service. Run it again to restart sayonce."""
    from sayonce.service import install

    with _terminal() as terminal:
        if only_print:
            typer.echo(install.service_file_content(terminal.app), nl=False)
        else:
            install.install_service(terminal)


@plugin.command("install")
def install_plugin(yes: Yes = False) -> None:
    """Install or upgrade the plugin that lets us write MEMORY.md safely."""
    from relay.agents.openclaw.plugin_install import why_unsupported
    from sayonce.setup.plugin import offer_plugin

    with _terminal() as terminal:
        if reason := why_unsupported(terminal.context.openclaw):
            raise UserError(reason)
        if not offer_plugin(terminal, yes=yes):
            raise typer.Exit(1)


def main() -> None:
    # A service's locale is often plain ASCII, and rules are often Chinese.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    gc.disable()  # Until our modules are in. They never become garbage, and are slow to search through.
    app(prog_name="sayonce")
