"""Times each dashboard page and `chronicle list` on a small and a large SQLite store, and after an outage.

`python -m benchmarks.operator_views [--quick]` prints one JSON object a line.
"""

import argparse
import asyncio
import io
import json
import logging
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, redirect_stderr, redirect_stdout
from functools import partial
from tempfile import TemporaryDirectory

import httpx
from pydantic import BaseModel

from benchmarks.filling import fill
from benchmarks.workload import require
from chronicle_py import CompensationRejected, Saga, SagaCoordinator, compensates, starts
from chronicle_py.cli.reading import list_sagas
from chronicle_py.dashboard import create_dashboard

OPEN_CASES = 20
LISTED = 100

View = Callable[[], Awaitable[None]]


class RefundAsked(BaseModel):
    case: str


class StuckSaga(Saga):
    correlate_by = "case"

    @starts
    async def begin(self, message: RefundAsked) -> None:
        self.reject("the order was cancelled")

    @compensates
    async def refund(self, message: RefundAsked) -> None:
        raise CompensationRejected("the card is closed")


async def views_of(url: str, size: int, stack: AsyncExitStack) -> dict[str, View]:
    """Each view checks that it showed what it should."""
    await fill(url, size)
    coordinator = await stack.enter_async_context(SagaCoordinator([StuckSaga], store=url, worker=False))
    for number in range(OPEN_CASES):
        await coordinator.process(RefundAsked(case=f"case-{number}"))
    middle = await coordinator.find("OrderSaga", older_than=6 * 3600, newest_first=True, limit=1)
    client = await stack.enter_async_context(client_for(coordinator))

    async def page(path: str, mark: str, count: int) -> None:
        require(path, (await client.get(path)).text.count(mark), count)

    async def list_in_process() -> None:
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
            await list_sagas(store=url)
        require("Lines of list", printed.getvalue().count("\n"), LISTED + 1)

    async def list_command() -> None:
        command = [sys.executable, "-m", "chronicle_py", "list", "--store", url]
        require("Lines of list", subprocess.run(command, capture_output=True).stdout.count(b"\n"), LISTED + 1)

    row, order = '<td class="name">', middle[0].saga_id
    return {
        "dashboard: overview": partial(page, "/", row, OPEN_CASES),
        "dashboard: sagas": partial(page, "/sagas", row, 50),
        "dashboard: filtered": partial(page, "/sagas?state=rejected&older_than=1h", row, 50),
        "dashboard: needs a person": partial(page, "/sagas?attention=1", row, OPEN_CASES),
        "dashboard: a middle page": partial(page, f"/sagas?cursor={middle.cursor}", row, 50),
        "dashboard: search": partial(page, f"/sagas?q={order}", row, 1),
        "dashboard: one saga": partial(page, f"/saga?saga=OrderSaga&id={order}", "<summary>", 3),
        "list, without Python's start": list_in_process,
        "list, the whole command": list_command,
    }


async def compare(sizes: tuple[int, int], rounds: int) -> None:
    """The stores take turns, so that a busy machine slows both alike. A first round warms them."""
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="chronicle-views-"))
        stores = {size: await views_of(f"sqlite:///{folder}/{size}.db", size, stack) for size in sizes}
        for name in stores[sizes[0]]:
            times: dict[int, list[float]] = {size: [] for size in sizes}
            for _ in range(rounds + 1):
                for size, views in stores.items():
                    times[size].append(await timed(views[name]))
            small, large = (statistics.median(times[size][1:]) * 1000 for size in sizes)
            figures = {f"ms at {sizes[0]:,}": round(small, 1), f"ms at {sizes[1]:,}": round(large, 1)}
            print(json.dumps({"view": name, **figures, "ratio": round(large / small, 2)}), flush=True)


async def after_an_outage(cases: int, rounds: int) -> None:
    """Every saga needs a person. The median of each view is given, and then the time to retry them all."""
    with TemporaryDirectory(prefix="chronicle-views-") as folder:
        url = f"sqlite:///{folder}/outage.db"
        async with SagaCoordinator([StuckSaga], store=url, worker=False) as coordinator:
            for start in range(0, cases, 100):
                messages = (RefundAsked(case=f"case-{number}") for number in range(start, start + 100))
                await asyncio.gather(*map(coordinator.process, messages))
        async with SagaCoordinator([], store=url) as coordinator, client_for(coordinator) as client:

            async def overview() -> None:
                require("The overview", f"{cases:,} sagas need" in (await client.get("/")).text, True)

            async def retry_all() -> None:
                require("Cases retried", await coordinator.retry_all(), cases)

            for name, view, count in ("dashboard: overview", overview, rounds), ("retry_all", retry_all, 1):
                median = statistics.median([await timed(view) for _ in range(count)]) * 1000
                print(
                    json.dumps({"view": name, f"ms with {cases:,} open cases": round(median, 1)}), flush=True
                )


async def timed(view: View) -> float:
    began = time.perf_counter()
    await view()
    return time.perf_counter() - began


def client_for(coordinator: SagaCoordinator) -> httpx.AsyncClient:
    transport = httpx.ASGITransport(create_dashboard(coordinator, authorize=lambda request: "benchmark"))
    return httpx.AsyncClient(transport=transport, base_url="http://localhost")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run, on small stores")
    quick = parser.parse_args().quick
    logging.disable()
    asyncio.run(compare((2_000, 4_000) if quick else (10_000, 1_000_000), 1 if quick else 7))
    asyncio.run(after_an_outage(200 if quick else 10_000, 1 if quick else 7))
