"""The commands that change a saga. Each act is logged with who did it, and why."""

import getpass
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Annotated

import typer

from chronicle_py import SagaUsageError, SagaView
from chronicle_py.cli import options
from chronicle_py.cli.bulk import Bulk
from chronicle_py.cli.opening import opened, require_name, require_view
from chronicle_py.cli.output import confirm, print_json
from chronicle_py.cli.saga_view import print_attention, print_state
from chronicle_py.presentation.text import state_of

_FOR_ALL = "--saga, the other filters, --old and --dry-run go with --all."


async def retry(
    name: Annotated[str | None, typer.Argument(metavar="SAGA", help="The saga's name.")] = None,
    saga_id: Annotated[str | None, typer.Argument(metavar="ID", help="The saga's id.")] = None,
    every: options.EveryCase = False,
    saga: options.OnlySaga = None,
    reason: options.Reason = None,
    error: options.Error = None,
    service: options.Service = None,
    owner: options.Owner = None,
    old: Annotated[bool, typer.Option("--old", help="With --all, take keys over 23 hours old too.")] = False,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    expect: options.Expect = None,
    by: options.By = None,
    note: options.Note = None,
    json: options.Json = False,
    store: options.Store = None,
    app: options.OptionalApp = None,
) -> None:
    """Try again whatever needs attention or is backing off: in one saga now, or with --all by the workers."""
    filters = {"reason": reason, "error": error, "service": service, "owner": owner}
    bulk = Bulk(saga, filters, dry_run, yes, json, operator(by), note)
    if every:
        if saga_id is not None or expect is not None or (name and saga):
            raise SagaUsageError("With --all, give filters such as --saga, and no id or --expect.")
        async with opened(store, app) as coordinator:
            return await replace(bulk, saga=name or saga).retry(coordinator, old)
    if name is None or saga_id is None or bulk.is_asked_for or old:
        raise SagaUsageError(f"Give a saga's name and its ID, or --all. {_FOR_ALL}")
    if app is None:
        raise SagaUsageError("Retrying one saga runs its code here, so pass --app.")
    async with opened(store, app) as coordinator:
        return _report(await coordinator.retry(name, saga_id, by=bulk.by, note=note, expect=expect), json)


def _settling(action: str, help: str) -> Callable[..., Coroutine[None, None, None]]:
    async def command(
        saga: options.SagaName,
        saga_id: options.SagaId,
        sequences: options.Sequences,
        app: options.App,
        expect: options.Expect = None,
        by: options.By = None,
        note: options.Note = None,
        json: options.Json = False,
        store: options.Store = None,
    ) -> None:
        async with opened(store, app) as coordinator:
            settle = getattr(coordinator, action)
            _report(await settle(saga, saga_id, sequences, by=operator(by), note=note, expect=expect), json)

    command.__doc__ = help
    return command


resolve = _settling("resolve", "Record that effects were undone by hand.")
accept = _settling("accept", "Let effects stand, or set aside messages or hooks that are stuck.")


async def assign(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[SAGA ID] OWNER", help='With --all, the owner alone; "" is nobody.'),
    ],
    every: options.EveryCase = False,
    saga: options.OnlySaga = None,
    reason: options.Reason = None,
    error: options.Error = None,
    service: options.Service = None,
    owner: options.Owner = None,
    dry_run: options.DryRun = False,
    yes: options.Yes = False,
    expect: options.Expect = None,
    by: options.By = None,
    note: options.Note = None,
    json: options.Json = False,
    store: options.Store = None,
    app: options.OptionalApp = None,
) -> None:
    """Name the person who owns a case, or with --all, every case that the filters select."""
    filters = {"reason": reason, "error": error, "service": service, "owner": owner}
    bulk, to = Bulk(saga, filters, dry_run, yes, json, operator(by), note), words[-1].strip() or None
    if every and (len(words) != 1 or expect is not None):
        raise SagaUsageError("With --all, give the OWNER and filters such as --saga, and no id or --expect.")
    if not every and (len(words) != 3 or bulk.is_asked_for):
        raise SagaUsageError(f"Give SAGA ID OWNER, or --all and the OWNER. {_FOR_ALL}")
    async with opened(store, app) as coordinator:
        if every:
            return await bulk.assign(coordinator, to)
        name, saga_id, _ = words
        await require_name(coordinator, name)
        return _report(
            await coordinator.assign(name, saga_id, to, by=bulk.by, note=note, expect=expect), json
        )


async def reject(
    saga: options.SagaName,
    saga_id: options.SagaId,
    reason: Annotated[str, typer.Argument(metavar="REASON", help="Becomes the saga's error.")],
    app: options.App,
    yes: options.Yes = False,
    expect: options.Expect = None,
    by: options.By = None,
    note: options.Note = None,
    json: options.Json = False,
    store: options.Store = None,
) -> None:
    """Reject a saga that has not completed, and undo what it did."""
    async with opened(store, app) as coordinator:
        if not yes:
            view = await require_view(coordinator, saga, saga_id)
            expect = view.version if expect is None else expect
            confirm(f"{saga} {saga_id} is {state_of(view)}. Reject it, and undo what it did?")
        view = await coordinator.reject(saga, saga_id, reason, by=operator(by), note=note, expect=expect)
        _report(view, json)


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
