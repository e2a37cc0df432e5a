"""What the pages read from a request."""

from typing import Any

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request

from chronicle_py import AttentionReason, SagaCoordinator, SagaNotFound, SagaSummary, SagaUsageError, SagaView

_MOST_FIELDS = 20_000


def coordinator_of(request: Request) -> SagaCoordinator:
    """The one that the dashboard was made for."""
    coordinator: SagaCoordinator = request.app.state.coordinator
    return coordinator


def operator_of(request: Request) -> str:
    """The name under which this request's acts are logged."""
    return request.state.chronicle_operator or "dashboard"


def require_writable(request: Request) -> None:
    """Refuses the request if the dashboard is read-only."""
    if request.app.state.read_only:
        raise HTTPException(403, "This dashboard is read-only.")


async def view_of(request: Request) -> SagaView:
    """The saga that the address names."""
    saga, saga_id = request.query_params.get("saga", ""), request.query_params.get("id", "")
    view = await coordinator_of(request).inspect(saga, saga_id)
    if view is None:
        raise SagaNotFound(f"There is no {saga} with the id “{saga_id}”. It may have been purged.")
    return view


async def form_of(request: Request) -> FormData:
    """The posted fields, all of them text."""
    require_writable(request)
    async with request.form(max_files=0, max_fields=_MOST_FIELDS) as form:
        request.state.chronicle_note = typed(form.get("note"))  # An error's page hands it back.
        return form


def case_filters(request: Request) -> dict[str, Any]:
    """An empty field selects any; `no=service` selects the cases that have none."""
    query = request.query_params
    return {
        name: "" if name in query.getlist("no") else query.get(name) or None
        for name in ("reason", "service", "error", "owner")
    }


async def unworked(request: Request, saga: str | None = None) -> SagaSummary | None:
    """The saga whose work has been due for longest, of those that some code can read."""
    due = await coordinator_of(request).find(saga, has_work=True)
    stuck = AttentionReason.UNREADABLE
    return next((each for each in due if all(case.reason is not stuck for case in each.attention)), None)


def typed(text: object) -> str | None:
    """What someone typed into a field, or None if it was left blank. Browsers send line ends as CRLF."""
    return str(text or "").replace("\r\n", "\n").strip() or None


def number(text: object, what: str) -> int:
    """A whole number, or an error that names what it was meant to be."""
    try:
        return int(str(text))
    except ValueError:
        raise SagaUsageError(f"The {what} must be a whole number, not “{text}”.") from None
