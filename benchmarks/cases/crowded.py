"""A store that holds many finished sagas."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from statistics import median

from benchmarks.cases.interfaces import timed_order
from benchmarks.cases.support import Team
from benchmarks.filling import fill
from benchmarks.orders import OrderSaga, run_order
from benchmarks.workload import Figures, Stopwatch, drive, ledger, measure, require, use_random_ids
from chronicle_py import SagaCoordinator

CALLS = 21
PAGE = 100


async def purge_for(url: str, seconds: float) -> float:
    """The rate at which an operator's process removes sagas."""
    removed: list[int] = []
    async with SagaCoordinator([], store=url) as coordinator:
        await Team.meet()
        stopwatch = Stopwatch()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await coordinator.purge(older_than=600, progress=removed.append)
        require("Some saga was purged", any(removed), True)
        return stopwatch.per(removed[-1])["rate"]


async def cost_ms(call: Callable[[], Awaitable[object]]) -> float:
    costs = []
    for _ in range(CALLS):
        started = time.perf_counter()
        await call()
        costs.append(time.perf_counter() - started)
    return median(costs) * 1000


async def crowded(url: str, seconds: float, finished: int = 1_000_000) -> Figures:
    """The order saga before the store is filled, after, and while another process purges it."""
    seconds *= 3
    use_random_ids()
    async with SagaCoordinator([OrderSaga], store=url) as coordinator:
        empty = await measure(partial(run_order, coordinator), 64, seconds)
    await Team(1, fill, url, finished).answers()

    async def find() -> None:
        page = await coordinator.find(state="completed", older_than=3600, newest_first=True, limit=PAGE)
        require("Sagas found", len(page), PAGE)
        require("Sagas that need attention", await coordinator.find(needs_attention=True), [])

    waits_ms: list[float] = []
    async with SagaCoordinator([OrderSaga], store=url) as coordinator:
        full = await measure(partial(run_order, coordinator), 64, seconds)
        costs = {
            "find_ms": await cost_ms(find),
            "stats_ms": await cost_ms(coordinator.stats),
            "poll_ms": await cost_ms(coordinator.run_due),
        }
        operator = Team(1, purge_for, url, seconds)
        await Team.meet()
        purging = await drive(partial(timed_order, coordinator, waits_ms), 64, seconds)
        [purge_rate] = await operator.answers()
    ledger.check()
    rates = {"empty_rate": empty["rate"], "purging_rate": purging["rate"], "purge_rate": purge_rate}
    return {**full, **costs, **rates, "longest_wait_ms": max(waits_ms)}
