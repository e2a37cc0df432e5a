"""One act on a whole group of cases. It is only recorded here; the workers do the work."""

from collections import Counter
from functools import partial
from secrets import token_hex
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from chronicle_py import SagaUsageError
from chronicle_py.dashboard import background
from chronicle_py.dashboard.inputs import (
    case_filters,
    coordinator_of,
    form_of,
    number,
    operator_of,
    typed,
    unworked,
)
from chronicle_py.dashboard.rendering import redirect, render

RECORDING = 20.0
"""Seconds for which a page waits for the act to be recorded on every case."""


async def group(request: Request) -> Response:
    """Shows what the act would reach, and after one, what it did."""
    coordinator, query = coordinator_of(request), request.query_params
    groups = await coordinator.case_groups(**_selection(request))
    return render(
        request,
        "group.html",
        groups=groups,
        owners=sum((Counter(each.owners) for each in groups), Counter[str | None]()),
        selection=_address(request),
        form=token_hex(8),
        did=query.get("did"),
        count=number(query["count"], "count") if "count" in query else None,
        unworked=await unworked(request, query.get("saga") or None),
    )


async def act(request: Request) -> Response:
    coordinator, fields = coordinator_of(request), await form_of(request)
    given = _selection(request)
    given.update(by=operator_of(request), note=typed(fields.get("note")))
    match action := fields.get("action"):
        case "retry":
            work = partial(coordinator.retry_all, **given, old="old" in fields)
        case "assign" if to := typed(fields.get("owner")):
            unclaimed: dict[str, Any] = {} if "claimed" in fields else {"owner": ""}
            work = partial(coordinator.assign_all, to, **given | unclaimed)
        case "assign":
            raise SagaUsageError("Name the owner to assign these cases to.")
        case _:
            raise SagaUsageError("A group can be retried or assigned.")
    task = background.once((fields.get("form") or object(), str(fields)), work)
    if await background.ends_within(task, RECORDING):
        return redirect(request, "group", **_address(request), did=action, count=str(task.result()))
    background.leave(task)
    return redirect(request, "group", **_address(request), did=action)


def _selection(request: Request) -> dict[str, Any]:
    return {"saga": request.query_params.get("saga") or None, **case_filters(request), "owner": None}


def _address(request: Request) -> dict[str, list[str]]:
    return {name: request.query_params.getlist(name) for name in ("saga", "reason", "service", "error", "no")}
