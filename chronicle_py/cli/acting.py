"""The commands that change a saga. Each act is logged with who did it, and why."""

import getpass
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Annotated

import typer

from chronicle_py import SagaUsageError, SagaView
from chronicle_py.cli import options
from chronicle_py.cli.opening import opened, require_name, require_view
from chronicle_py.cli.output import confirm, print_json, progress, say
from chronicle_py.cli.saga_view import print_attention, print_state
from chronicle_py.presentation.text import span, state_of


async def retry(
    saga: options.SagaName,
    saga_id: options.SagaId,
    app: options.App,
    by: options.By = None,
    note: options.Note = None,
    json: options.Json = False,
    store: options.Store = None,
) -> None:
    """Try again, now, whatever needs attention or is backing off."""
    async with opened(store, app) as coordinator:
        _report(await coordinator.retry(saga, saga_id, by=operator(by), note=note), json)


def _settling(action: str, help: str) -> Callable[..., Coroutine[None, None, None]]:
    async def command(
        saga: options.SagaName,
        saga_id: options.SagaId,
        sequence: options.Sequence,
        app: options.App,
        by: options.By = None,
        note: options.Note = None,
        json: options.Json = False,
        store: options.Store = None,
    ) -> None:
        async with opened(store, app) as coordinator:
            settle = getattr(coordinator, action)
            _report(await settle(saga, saga_id, sequence, by=operator(by), note=note), json)

    command.__doc__ = help
    return command


resolve = _settling("resolve", "Record that an effect was undone by hand.")
accept = _settling("accept", "Let an effect stand, or set aside a message or hook that is stuck.")


async def assign(
    saga: options.SagaName,
    saga_id: options.SagaId,
    owner: Annotated[str, typer.Argument(metavar="OWNER", help='Who owns the case; "" for nobody.')],
    by: options.By = None,
    note: options.Note = None,
    json: options.Json = False,
    store: options.Store = None,
    app: options.OptionalApp = None,
) -> None:
    """Name the person who owns a case."""
    async with opened(store, app) as coordinator:
        await require_name(coordinator, saga)
        view = await coordinator.assign(saga, saga_id, owner.strip() or None, by=operator(by), note=note)
        _report(view, json)


async def reject(
    saga: options.SagaName,
    saga_id: options.SagaId,
    reason: Annotated[str, typer.Argument(metavar="REASON", help="Becomes the saga's error.")],
    app: options.App,
    yes: options.Yes = False,
    by: options.By = None,
    note: options.Note = None,
    json: options.Json = False,
    store: options.Store = None,
) -> None:
    """Reject a saga that has not completed, and undo what it did."""
    async with opened(store, app) as coordinator:
        if not yes:
            view = await require_view(coordinator, saga, saga_id)
            confirm(f"{saga} {saga_id} is {state_of(view)}. Reject it, and undo what it did?")
        _report(await coordinator.reject(saga, saga_id, reason, by=operator(by), note=note), json)


async def purge(
    saga: Annotated[str | None, typer.Argument(metavar="[SAGA]", help="Only sagas of this name.")] = None,
    saga_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Only this one.")] = None,
    older_than: Annotated[timedelta | None, options.duration_option("Ended at least this long ago.")] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Leave no tombstone, so a late duplicate can start a saga again.")
    ] = False,
    yes: options.Yes = False,
    json: options.Json = False,
    store: options.Store = None,
    app: options.OptionalApp = None,
) -> None:
    """Remove completed and rejected sagas that have nothing outstanding."""
    if older_than is None and saga_id is None:
        raise SagaUsageError("Say what to purge: --older-than 30d, or one saga's name and id.")
    async with opened(store, app) as coordinator:
        await require_name(coordinator, saga)
        if not yes:
            names = saga or ", ".join(coordinator.sagas or await coordinator.saga_names())
            which = (
                f"every ended saga ({names or 'there are none'})" if saga_id is None else f"{saga} {saga_id}"
            )
            when = f" that is older than {span(older_than)}" if older_than else ""
            confirm(f"Remove {which}{when}, with its log{' and tombstone' if forget else ''}, for good?")
        with progress("Purging") as count:
            purged = await coordinator.purge(
                saga, saga_id, older_than=older_than, forget=forget, progress=count
            )
        if saga is not None and saga_id is not None and not purged:
            view = await require_view(coordinator, saga, saga_id)
            raise SagaUsageError(
                f"{saga} {saga_id!r} is {state_of(view)}, and was not purged. It must be completed or "
                f"rejected{', for longer than --older-than,' if older_than else ''} with nothing outstanding."
            )
    if json:
        print_json({"purged": purged})
    else:
        say(f"Purged {purged:,} {'saga' if purged == 1 else 'sagas'}.")


def operator(given: str | None = None) -> str:
    try:
        return given or getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown user"


def _report(view: SagaView, json: bool) -> None:
    if json:
        print_json(view)
    else:
        print_state(view)
        print_attention(view)
