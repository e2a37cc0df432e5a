"""The `chronicle` command."""

import asyncio
import functools
import io
import sys
from collections.abc import Callable, Coroutine
from typing import Any, NoReturn

import typer

from chronicle_py import ChronicleError, SagaBusy
from chronicle_py.cli import acting, checking, graph, purging, reading, running
from chronicle_py.presentation.text import one_line

Command = Callable[..., Coroutine[Any, Any, None]]

_COMMANDS: dict[str, dict[str, Command]] = {
    "Look": {"list": reading.list_sagas, "show": reading.show, "stats": reading.stats},
    "Act": {
        "retry": acting.retry,
        "resolve": acting.resolve,
        "accept": acting.accept,
        "assign": acting.assign,
        "reject": acting.reject,
        "purge": purging.purge,
    },
    "Run": {"demo": running.demo, "worker": running.worker, "dashboard": running.dashboard},
    "Develop": {"graph": graph.graph, "check": checking.check},
}


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(_command_line()(sys.argv[1:] or ["--help"], prog_name="chronicle", standalone_mode=False))
    except typer.Abort:
        _fail("Nothing was changed. To go ahead without being asked, pass --yes.", 1)
    except typer.TyperException as error:
        _fail(f"{error.format_message()} (See --help.)", error.exit_code)
    except SagaBusy:
        _fail("The saga is busy with a call that has not ended. Look at it with `show`, and try again.", 1)
    except (ChronicleError, OSError) as error:
        _fail(str(error), 1)


def _command_line() -> typer.Typer:
    app = typer.Typer(
        help="Look at sagas, settle those that need a person, and run their worker.",
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for group, commands in _COMMANDS.items():
        for name, command in commands.items():
            app.command(name, rich_help_panel=group)(_blocking(command))
    return app


def _blocking(command: Command) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        asyncio.run(command(**arguments))

    return run


def _fail(message: str, status: int) -> NoReturn:
    print(f"chronicle: {one_line(message)}", file=sys.stderr)
    sys.exit(status)
