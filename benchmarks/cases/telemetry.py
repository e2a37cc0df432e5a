"""What OpenTelemetry costs. The differences are small, so two coordinators take turns in one process."""

from functools import partial
from statistics import median

from benchmarks.orders import OrderSaga, run_order
from benchmarks.workload import Figures, drive, ledger
from chronicle_py import SagaCoordinator

TURN = 0.02


def load_opentelemetry(configured: bool) -> None:
    from opentelemetry import metrics, trace
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import InMemoryMetricReader
    from opentelemetry.sdk.trace import TracerProvider

    if configured:
        trace.set_tracer_provider(TracerProvider())
        metrics.set_meter_provider(MeterProvider([InMemoryMetricReader()]))


async def telemetry(url: str, seconds: float, configured: int = 0) -> Figures:
    """One coordinator starts before OpenTelemetry is loaded, and one after. Spans are not exported."""
    costs: dict[str, list[float]] = {"without_us": [], "with_us": []}
    async with SagaCoordinator([OrderSaga], store=url) as before:
        load_opentelemetry(bool(configured))
        async with SagaCoordinator([OrderSaga], store=url) as after:
            turns = [("without_us", before), ("with_us", after)]
            for _ in range(1 + int(seconds / TURN)):
                turns.reverse()
                for name, coordinator in turns:
                    costs[name].append((await drive(partial(run_order, coordinator), 64, TURN))["cpu_us"])
    ledger.check()
    return {name: median(samples) for name, samples in costs.items()}
