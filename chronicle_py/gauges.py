"""OpenTelemetry gauges of what waits in the store, for alerts. They need the `telemetry` extra."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from functools import partial
from time import monotonic

from chronicle_py import AttentionReason, Backlog, ChronicleError, SagaCoordinator, SagaUsageError
from chronicle_py.clock import Duration, to_seconds

try:
    from opentelemetry import metrics
except ImportError as error:
    raise ImportError("Gauges need the 'telemetry' extra: install chronicle-saga[telemetry].") from error

__all__ = ["gauges"]

logger = logging.getLogger("chronicle_py")

_PATIENCE = 60

_Readings = Iterable[tuple[float, dict[str, str]]]


def _cases(backlog: Backlog) -> _Readings:
    return [(backlog.cases.get(each, 0), {"chronicle.reason": each.value}) for each in AttentionReason]


_GAUGES: dict[str, tuple[str, str, Callable[[Backlog], _Readings]]] = {
    "chronicle.cases": ("{case}", "Cases that need a person", _cases),
    "chronicle.oldest_case.age": (
        "s",
        "How long the oldest case has waited",
        lambda backlog: [(backlog.oldest_case.total_seconds(), {})],
    ),
    "chronicle.unsent": (
        "{message}",
        "Published messages that are not yet sent",
        lambda backlog: [(backlog.unsent, {})],
    ),
    "chronicle.worker.lag": (
        "s",
        "How long the oldest due work has waited for a worker",
        lambda backlog: [(backlog.lag.total_seconds(), {})],
    ),
}


@asynccontextmanager
async def gauges(
    coordinator: SagaCoordinator, *, every: Duration = 15, meter_provider: metrics.MeterProvider | None = None
) -> AsyncIterator[None]:
    """Reports a started coordinator's `backlog()` while the block runs. Enter it once in a process.

    The store is read `every` so often, and not at each collection, so a scrape never waits for it.
    """
    pause = to_seconds(every, "every", SagaUsageError, zero=False)
    latest = _Latest(coordinator)
    meter = metrics.get_meter("chronicle_py", meter_provider=meter_provider)
    for name, (unit, description, read) in _GAUGES.items():
        meter.create_observable_gauge(name, [partial(latest.observe, read)], unit, description)
    meter.create_observable_gauge(
        "chronicle.store.up", [latest.observe_store], description="1 if the store could last be read, else 0"
    )
    reading = asyncio.create_task(latest.keep_reading(pause))
    try:
        yield
    finally:
        reading.cancel()
        await asyncio.wait([reading])


class _Latest:
    """While the store can't be read there are no figures, as old ones would pass for good news."""

    def __init__(self, coordinator: SagaCoordinator) -> None:
        self._coordinator = coordinator
        self._backlogs: list[Backlog] = []
        self._store_up: bool | None = None

    async def keep_reading(self, pause: float) -> None:
        try:
            while True:
                began = monotonic()
                await self._read()
                # A large backlog must not have its worker spend its time counting it.
                await asyncio.sleep(max(pause, min((monotonic() - began) * 10, _PATIENCE)))
        finally:
            self._backlogs, self._store_up = [], None

    async def _read(self) -> None:
        try:
            async with asyncio.timeout(_PATIENCE):
                self._backlogs, self._store_up = await self._coordinator.backlog(), True
        except (ChronicleError, TimeoutError) as error:
            if self._store_up is not False:
                logger.warning("The gauges can't read the store: %s", str(error) or "it gave no answer")
            self._backlogs, self._store_up = [], False

    def observe(
        self, read: Callable[[Backlog], _Readings], _: metrics.CallbackOptions
    ) -> Iterator[metrics.Observation]:
        for backlog in self._backlogs:
            for value, labels in read(backlog):
                yield metrics.Observation(value, {"chronicle.saga": backlog.saga, **labels})

    def observe_store(self, _: metrics.CallbackOptions) -> list[metrics.Observation]:
        return [] if self._store_up is None else [metrics.Observation(int(self._store_up))]
