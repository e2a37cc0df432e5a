"""`/healthz` and `/metrics`, for `chronicle worker --port`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from opentelemetry import metrics
from opentelemetry.exporter.prometheus import PrometheusMetricReader
from opentelemetry.sdk.metrics import MeterProvider
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from chronicle_py import SagaCoordinator
from chronicle_py.cli.serving import listen, serving
from chronicle_py.gauges import gauges


class Monitor:
    """Made before the coordinator starts, so that attempts are measured too."""

    def __init__(self, host: str, port: int) -> None:
        self._listener = listen(host, port)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._listener.getsockname()[1]}"
        self._provider = MeterProvider([PrometheusMetricReader(scope_info_enabled=False)])
        if not isinstance(metrics.get_meter_provider(), MeterProvider):
            metrics.set_meter_provider(self._provider)

    @asynccontextmanager
    async def watching(self, coordinator: SagaCoordinator) -> AsyncIterator[None]:
        """Serves both addresses while the block runs."""

        async def healthz(request: Request) -> Response:
            health = await coordinator.health()
            return JSONResponse({"ok": health.ok, "problems": health.problems}, 200 if health.ok else 503)

        app = Starlette(routes=[Route("/healthz", healthz), Route("/metrics", _metrics)])
        async with gauges(coordinator, meter_provider=self._provider), serving(app, self._listener):
            yield


async def _metrics(request: Request) -> Response:
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
