"""The arguments and options that several commands take."""

from datetime import timedelta
from typing import Annotated, Any

import typer

from chronicle_py import AttentionReason, SagaUsageError
from chronicle_py.cli.opening import Application
from chronicle_py.presentation.text import parse_duration


def duration_option(help: str) -> Any:
    return typer.Option(parser=_duration, metavar="DURATION", help=help)


def _duration(typed: str | timedelta) -> timedelta:
    try:
        return typed if isinstance(typed, timedelta) else parse_duration(typed)
    except SagaUsageError as error:
        raise typer.BadParameter(str(error)) from None


_APP = typer.Option(
    "--app",
    parser=Application,
    metavar="MODULE:NAME",
    help="Your unstarted SagaCoordinator, or a function that returns one.",
)

App = Annotated[Application, _APP]
OptionalApp = Annotated[Application | None, _APP]
Store = Annotated[
    str | None,
    typer.Option(envvar="CHRONICLE_STORE", metavar="URL", help="The store, such as sqlite:///sagas.db."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Don't ask for confirmation.")]
By = Annotated[str | None, typer.Option(help="Who acts, for the log. By default, your login name.")]
Note = Annotated[str | None, typer.Option(help="Why, for the log.")]
OnlySaga = Annotated[str | None, typer.Option(metavar="NAME", help="Only sagas of this name.")]

SagaName = Annotated[str, typer.Argument(metavar="SAGA", help="The saga's name, such as OrderSaga.")]
SagaId = Annotated[str, typer.Argument(metavar="ID", help="The saga's id.")]
Sequences = Annotated[
    list[int], typer.Argument(metavar="SEQUENCE...", help="The effects' numbers, as `show` gives them.")
]
Expect = Annotated[
    int | None,
    typer.Option(metavar="VERSION", help="Refuse if the saga has changed since `show` gave this version."),
]

Reason = Annotated[AttentionReason | None, typer.Option(metavar="NAME", help="Only cases with this reason.")]
Error = Annotated[
    str | None, typer.Option(metavar="CLASS", help="Only cases with this error, by class name.")
]
Service = Annotated[str | None, typer.Option(metavar="NAME", help="Only cases of undos of this service.")]
Owner = Annotated[str | None, typer.Option(metavar="NAME", help='Only those of this owner; "" for nobody.')]
EveryCase = Annotated[bool, typer.Option("--all", help="Every case that the filters select, not one saga.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="With --all, only say what would be done.")]
Association = Annotated[
    str | None, typer.Option(metavar="FIELD=VALUE", help="Only sagas associated with this value.")
]
