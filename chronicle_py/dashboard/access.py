"""Who gets in. Every request passes here first, whatever its path."""

import inspect
import secrets
from collections.abc import Awaitable, Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chronicle_py.dashboard.rendering import templates

Verdict = str | bool | Response | None
Authorize = Callable[[Request], Verdict | Awaitable[Verdict]]

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, authorize: Authorize) -> None:
        self._app = app
        self._authorize = authorize

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        refusal = await self._refusal(request)
        await (refusal or self._app)(scope, receive, send_with_headers)

    async def _refusal(self, request: Request) -> Response | None:
        verdict = self._authorize(request)
        if inspect.isawaitable(verdict):
            verdict = await verdict
        if isinstance(verdict, Response):
            return verdict
        # Not just any true value: a framework's anonymous user is one.
        if verdict is not True and not (isinstance(verdict, str) and verdict):
            return _refused(
                401, "You are not signed in", "Sign in to the application, and open this page again."
            )
        if request.method not in ("GET", "HEAD") and not _from_own_page(request):
            return _refused(403, "Nothing was done", "Acts are taken only from the dashboard's own pages.")
        request.state.chronicle_operator = None if verdict is True else verdict
        return None


def _refused(status: int, title: str, *advice: str) -> Response:
    return HTMLResponse(templates.get_template("refused.html").render(title=title, advice=advice), status)


def _from_own_page(request: Request) -> bool:
    """Browsers set both headers, and no page can change them. Over plain HTTP they may send only Origin."""
    if (site := request.headers.get("sec-fetch-site")) is not None:
        return site == "same-origin"
    scheme, _, host = request.headers.get("origin", "").partition("://")
    return bool(scheme and host) and host == request.headers.get("host")


class TokenAccess:
    """Lets in whoever has the token: in the address, in the cookie which that sets, or as a bearer."""

    def __init__(self, operator: str, port: int) -> None:
        self.token = secrets.token_urlsafe(24)
        self._operator = operator
        # Cookies are not kept apart by port, so two dashboards would overwrite each other's.
        self._cookie = f"chronicle_{port}"

    def __call__(self, request: Request) -> Verdict:
        in_address = request.query_params.get("token")
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not any(map(self._is_token, (in_address or "", request.cookies.get(self._cookie, ""), bearer))):
            refusal = _refused(
                401,
                "This dashboard needs its token",
                "Open the address that “chronicle dashboard” printed when it started.",
                "The token changes at each start, so an address from before a restart no longer works.",
            )
            refusal.headers["WWW-Authenticate"] = "Bearer"
            return refusal
        if in_address is None:
            return self._operator
        # The address bar is copied into chats and tickets, so the token must not stay in it.
        welcome = RedirectResponse(request.url.remove_query_params("token"))
        welcome.set_cookie(self._cookie, self.token, httponly=True, samesite="lax")
        return welcome

    def _is_token(self, given: str) -> bool:
        return given.isascii() and secrets.compare_digest(given, self.token)
