"""`purge`: removes ended sagas, and says which it leaves and why."""

from datetime import timedelta
from typing import Annotated

import typer

from chronicle_py import SagaSummary, SagaUsageError
from chronicle_py.cli import options
from chronicle_py.cli.opening import opened, require_name, require_view
from chronicle_py.cli.output import confirm, print_json, print_table, progress, remark, say
from chronicle_py.presentation.text import counted, parse_association, span, state_of

_LISTED = 100


async def purge(
    saga: Annotated[str | None, typer.Argument(metavar="[SAGA]", help="Only sagas of this name.")] = None,
    saga_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Only this one.")] = None,
    older_than: Annotated[timedelta | None, options.duration_option("Ended at least this long ago.")] = None,
    association: options.Association = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Leave no tombstone, so a late duplicate can start a saga again.")
    ] = False,
    yes: options.Yes = False,
    json: options.Json = False,
    store: options.Store = None,
    app: options.OptionalApp = None,
) -> None:
    """Remove completed and rejected sagas that have nothing outstanding."""
    if older_than is None and saga_id is None and association is None:
        raise SagaUsageError("Say what to purge: --older-than 30d, --association, or one saga's name and id.")
    pair = None if association is None else parse_association(association)
    left: list[dict[str, str]] = []

    def leave(kept: SagaSummary, why: str) -> None:
        left.append({"saga": kept.saga, "saga_id": kept.saga_id, "state": state_of(kept), "why": why})

    async with opened(store, app) as coordinator:
        await require_name(coordinator, saga)
        if not yes:
            names = saga or ", ".join(coordinator.sagas or await coordinator.saga_names()) or "there are none"
            which = f"every ended saga ({names})" if saga_id is None else f"{saga} {saga_id}"
            which += f" with {association}" if association else ""
            when = f" that is older than {span(older_than)}" if older_than else ""
            confirm(f"Remove {which}{when}, with its log{' and tombstone' if forget else ''}, for good?")
        with progress("Purging") as count:
            purged = await coordinator.purge(
                saga,
                saga_id,
                older_than=older_than,
                association=pair,
                forget=forget,
                progress=count,
                on_left=leave,
            )
        if saga is not None and saga_id is not None and not purged:
            view = await require_view(coordinator, saga, saga_id)
            why = f": {left[0]['why']}" if left else ""
            raise SagaUsageError(f"{saga} {saga_id!r} is {state_of(view)}, and was not purged{why}.")
    if json:
        print_json({"purged": purged} | ({"left": left} if left else {}))
        return
    say(f"Purged {counted(purged, 'saga')}." + (f" Left {len(left):,}:" if left else ""))
    print_table(("SAGA", "ID", "STATE", "WHY"), [row.values() for row in left[:_LISTED]])
    if len(left) > _LISTED:
        remark(f"These are the first {_LISTED}. For all, pass --json.")
