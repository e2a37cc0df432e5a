"""The routes, and what becomes of errors."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib.resources import files

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from chronicle_py import (
    ChronicleError,
    InvalidMessage,
    NotRunning,
    SagaCoordinator,
    SagaNotFound,
    SagaUsageError,
    StoreError,
)
from chronicle_py.dashboard import acts, groups, pages, search
from chronicle_py.dashboard.access import Authorize, Guard
from chronicle_py.dashboard.rendering import render

PATIENCE = 30.0
"""Seconds after which a page gives up on a silent store."""

_STATUSES = {NotRunning: 503, StoreError: 503, SagaNotFound: 404, SagaUsageError: 400, InvalidMessage: 400}
_PLAINLY = {
    "Not Found": "There is no such page.",
    "Method Not Allowed": "This address is not a page. Acts are taken with the buttons on a saga's page.",
}


def build_app(coordinator: SagaCoordinator, authorize: Authorize, read_only: bool) -> Starlette:
    if not callable(authorize):
        raise SagaUsageError(
            "The dashboard shows payments and can trigger refunds, so `authorize` must be a function that "
            "takes the request, and returns the operator's name or None."
        )
    app = Starlette(
        routes=[
            _page("/", pages.overview),
            _page("/sagas", search.search),
            _page("/saga", pages.saga),
            _page("/doubts", pages.doubts),
            _page("/group", groups.group),
            _page("/group/act", groups.act, "POST"),
            _page("/confirm", acts.confirm),
            _page("/outcome", acts.outcome),
            _page("/choose", acts.choose, "POST"),
            _page("/act", acts.act, "POST"),
            _file("style.css", "text/css"),
            _file("icon.svg", "image/svg+xml"),
        ],
        middleware=[Middleware(Guard, authorize)],
        exception_handlers={ChronicleError: _explain, HTTPException: _explain},
    )
    app.state.coordinator, app.state.read_only = coordinator, read_only
    return app


def _page(path: str, endpoint: Callable[[Request], Awaitable[Response]], method: str = "GET") -> Route:
    async def in_time(request: Request) -> Response:
        try:
            async with asyncio.timeout(PATIENCE):
                return await endpoint(request)
        except TimeoutError:
            raise StoreError(f"It gave no answer in {PATIENCE:g} seconds.") from None

    return Route(path, in_time, methods=[method])


def _file(name: str, media_type: str) -> Route:
    content = files(__package__).joinpath("static", name).read_bytes()

    async def serve(request: Request) -> Response:
        return Response(content, media_type=media_type)

    return Route(f"/{name}", serve)


async def _explain(request: Request, error: Exception) -> Response:
    title, why, cause = "That didn't work", str(error), None
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 409)
    if isinstance(error, HTTPException):
        status, why = error.status_code, _PLAINLY.get(error.detail, error.detail)
    elif isinstance(error, NotRunning):
        title, why = "The service is starting or stopping", "Try again in a moment."
    elif isinstance(error, StoreError):
        title, cause = "The store can't be reached", why
        why = "Nothing can be shown until it is back. No saga is lost meanwhile."
        if request.method == "POST":
            why = "Your act may have been recorded. When the store is back, look before you repeat it."
    about = request.query_params if status != 404 else {}
    saga, saga_id = about.get("saga"), about.get("id")
    return render(
        request,
        "error.html",
        status,
        title=title,
        why=why,
        cause=cause,
        saga=saga,
        saga_id=saga_id,
        note=getattr(request.state, "chronicle_note", None),
    )
