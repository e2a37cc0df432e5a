"""The routes, and what becomes of errors."""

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
    SagaBusy,
    SagaCoordinator,
    SagaNotFound,
    SagaUsageError,
    StoreError,
)
from chronicle_py.dashboard.access import Authorize, Guard
from chronicle_py.dashboard.pages import Pages
from chronicle_py.dashboard.rendering import render

_STATUSES = {SagaNotFound: 404, SagaUsageError: 400, InvalidMessage: 400, SagaBusy: 409, StoreError: 503}


def build_app(coordinator: SagaCoordinator, authorize: Authorize, read_only: bool) -> Starlette:
    if not callable(authorize):
        raise SagaUsageError(
            "The dashboard shows payments and can trigger refunds, so `authorize` must be a function that "
            "takes the request, and returns the operator's name or None."
        )
    pages = Pages(coordinator, read_only)
    app = Starlette(
        routes=[
            Route("/", pages.overview),
            Route("/sagas", pages.search),
            Route("/saga", pages.saga),
            Route("/act", pages.act, methods=["POST"]),
            _file("style.css", "text/css"),
            _file("icon.svg", "image/svg+xml"),
        ],
        middleware=[Middleware(Guard, authorize)],
        exception_handlers={ChronicleError: _explain, HTTPException: _explain},
    )
    app.state.read_only = read_only
    return app


def _file(name: str, media_type: str) -> Route:
    content = files(__package__).joinpath("static", name).read_bytes()

    async def serve(request: Request) -> Response:
        return Response(content, media_type=media_type)

    return Route(f"/{name}", serve)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, why = error.status_code, error.detail
    else:
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 409)
        why = str(error)
    acted_on = request.query_params if request.method == "POST" else {}
    return render(
        request, "error.html", status, why=why, saga=acted_on.get("saga"), saga_id=acted_on.get("id")
    )
