"""Who gets in. Every request passes here first, whatever its path."""

import inspect
import secrets
from collections.abc import Awaitable, Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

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
                if cookie := getattr(request.state, "chronicle_cookie", None):
                    MutableHeaders(scope=message).append("Set-Cookie", cookie)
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
            return PlainTextResponse("You are not signed in to this dashboard.\n", 401)
        if request.method not in ("GET", "HEAD") and not _from_own_page(request):
            return PlainTextResponse("Actions are taken only from the dashboard's own pages.\n", 403)
        request.state.chronicle_operator = None if verdict is True else verdict
        return None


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
        if self._is_token(request.query_params.get("token", "")):
            request.state.chronicle_cookie = f"{self._cookie}={self.token}; Path=/; HttpOnly; SameSite=Lax"
            return self._operator
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(request.cookies.get(self._cookie, "")) or self._is_token(bearer):
            return self._operator
        text = "Open the address that `chronicle dashboard` printed; it holds the token.\n"
        return PlainTextResponse(text, 401, {"WWW-Authenticate": "Bearer"})

    def _is_token(self, given: str) -> bool:
        return given.isascii() and secrets.compare_digest(given, self.token)
