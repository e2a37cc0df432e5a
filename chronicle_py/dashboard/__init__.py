"""A server-rendered ASGI app for the people on call. It needs the `dashboard` extra."""

from typing import TYPE_CHECKING

from chronicle_py import ChronicleError, SagaCoordinator

if TYPE_CHECKING:
    from starlette.applications import Starlette

    from chronicle_py.dashboard.access import Authorize

__all__ = ["create_dashboard"]


def create_dashboard(
    coordinator: SagaCoordinator, *, authorize: "Authorize", read_only: bool = False
) -> "Starlette":
    """An app to mount, on the event loop where the coordinator is started.

    `authorize(request)`, plain or async, returns the operator's name to let a request in, and None to
    refuse it with 401, or a response of its own. With a coordinator that has no sagas it is read-only.
    """
    require_extra()
    from chronicle_py.dashboard.app import build_app

    return build_app(coordinator, authorize, read_only or not coordinator.sagas)


def require_extra() -> None:
    try:
        import jinja2, python_multipart, starlette, uvicorn  # noqa: E401, F401, I001
    except ModuleNotFoundError as error:
        raise ChronicleError(
            f"The dashboard needs the {error.name!r} package. Install chronicle-saga with its "
            "'dashboard' extra: chronicle-saga[dashboard], or in a checkout, pip install '.[dashboard]'."
        ) from error
