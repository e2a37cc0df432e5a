"""DBOS: workflows of one step, through a queue."""

import asyncio

from dbos import DBOS, Queue

from benchmarks.peers.on_dbos import launch
from benchmarks.workload import Figures, Stopwatch, for_each, require

WARM_UP = 64

done: set[int] = set()


@DBOS.step()
async def attend(number: int) -> None:
    done.add(number)


@DBOS.workflow()
async def errand(number: int) -> None:
    await attend(number)


async def enqueue_all(queue: Queue, numbers: range) -> Figures:
    stopwatch = Stopwatch()
    await for_each(numbers, lambda number: queue.enqueue_async(errand, number))
    while len(done) < numbers.stop or await DBOS.list_queued_workflows_async(limit=1):
        await asyncio.sleep(0.01)
    return stopwatch.per(len(numbers))


async def measure(queue: Queue, count: int) -> Figures:
    await enqueue_all(queue, range(WARM_UP))
    figures = await enqueue_all(queue, range(WARM_UP, WARM_UP + count))
    succeeded = await DBOS.list_workflows_async(status="SUCCESS", load_input=False, load_output=False)
    require("Workflows that succeeded", len(succeeded), WARM_UP + count)
    return figures


def dbos_queue(url: str, count: int = 600, poll_ms: int = 100) -> Figures:
    """64 callers enqueue. The time runs until every workflow has ended. The queue is polled often."""
    launch(url)
    try:
        return asyncio.run(
            measure(DBOS.register_queue("errands", polling_interval_sec=poll_ms / 1000), count)
        )
    finally:
        DBOS.destroy()
