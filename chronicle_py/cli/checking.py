"""`check`: can this code read every open saga?"""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

import typer

from chronicle_py import AttentionReason, ChronicleError, Page, SagaCoordinator, SagaState, SagaSummary
from chronicle_py.cli import options
from chronicle_py.cli.opening import opened, pages
from chronicle_py.cli.output import print_json, print_table, progress, remark
from chronicle_py.presentation.text import STATES, state_of

_ENDED = (SagaState.COMPLETED, SagaState.REJECTED)
_OPEN: list[dict[str, Any]] = [
    {"state": [state for state in STATES if state not in _ENDED]},
    {"state": _ENDED, "needs_attention": False, "has_work": True},
    {"state": _ENDED, "needs_attention": True},
]
"""A saga that has ended is still open while it has an unsent message or an owed hook."""


async def check(
    app: options.App,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A saga that another service runs; repeat it.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Read the sagas that have ended, too.")] = False,
    json: options.Json = False,
    store: options.Store = None,
) -> None:
    """Before a deploy, tell whether this code can read every open saga in the store."""
    checked = 0
    unreadable: dict[tuple[str, str], dict[str, str]] = {}
    async with opened(store, app) as coordinator:
        names = [name for name in await coordinator.saga_names() if name not in (ignore or ())]
        with progress("Checking") as count:
            async for page in _pages_to_check(coordinator, names, everything):
                problems = await asyncio.gather(*(_problem(coordinator, saga) for saga in page))
                for saga, problem in zip(page, problems, strict=True):
                    if problem is not None:
                        row = {"saga": saga.saga, "saga_id": saga.saga_id, "state": state_of(saga)}
                        unreadable[saga.saga, saga.saga_id] = row | {"problem": problem}
                checked += len(page)
                count(checked)
    among = f"{checked:,} {'' if everything else 'open '}{'saga' if checked == 1 else 'sagas'}"
    if not unreadable:
        remark(f"Checked {among}; this code can read them all.")
        return
    if json:
        print_json(*unreadable.values())
    else:
        print_table(("SAGA", "ID", "STATE", "PROBLEM"), [row.values() for row in unreadable.values()])
    raise ChronicleError(f"This code can't read {len(unreadable):,} of {among}.")


async def _pages_to_check(
    coordinator: SagaCoordinator, names: list[str], everything: bool
) -> AsyncIterator[Page]:
    """Oldest first, so that a saga which changes state meanwhile moves ahead of the cursor, not behind it."""
    for name in names:
        for selection in [{}] if everything else _OPEN:
            async for page in pages(coordinator, saga=name, **selection):
                yield page


async def _problem(coordinator: SagaCoordinator, saga: SagaSummary) -> str | None:
    if saga.saga not in coordinator.sagas:
        return f"This code has no such saga. If another service runs it, pass --ignore {saga.saga}"
    view = await coordinator.inspect(saga.saga, saga.saga_id)
    cases = view.attention if view else []
    return next((str(case.error) for case in cases if case.reason is AttentionReason.UNREADABLE), None)
