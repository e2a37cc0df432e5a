"""The dashboard on its own, for `chronicle dashboard`."""

import asyncio
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from chronicle_py import ChronicleError, SagaCoordinator
from chronicle_py.dashboard import create_dashboard
from chronicle_py.dashboard.access import TokenAccess

HOST = "127.0.0.1"


class LocalServer(uvicorn.Server):
    """It listens from the moment it is made, so its `url` can be opened as soon as it is printed."""

    def __init__(self, coordinator: SagaCoordinator, port: int, operator: str) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            why = os.strerror(error.errno or 0)
            raise ChronicleError(f"Can't listen on {HOST}:{port}: {why}. Choose another --port.") from None
        port = self._socket.getsockname()[1]
        access = TokenAccess(operator, port)
        self.url = f"http://{HOST}:{port}/?token={access.token}"
        app = create_dashboard(coordinator, authorize=access)
        # No access log, as it would hold the token.
        super().__init__(
            uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=5)
        )

    async def serve_until(self, stop: asyncio.Event) -> None:
        stopping = asyncio.ensure_future(stop.wait())
        stopping.add_done_callback(lambda _: setattr(self, "should_exit", True))
        try:
            await self.serve([self._socket])
        finally:
            stopping.cancel()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the caller's, which has a coordinator to stop afterwards."""
        yield
