"""One saga with a long history."""

import time
from statistics import median
from uuid import uuid4

from pydantic import BaseModel

from benchmarks.cases.support import Memory, Team, send
from benchmarks.filling import Recorder
from benchmarks.workload import Figures, Stopwatch, require
from chronicle_py import (
    Saga,
    SagaCoordinator,
    SagaState,
    compensates,
    handles,
    open_store,
    starts,
)
from chronicle_py.provider import Write

PAIRS = 300
PAGE = 5000

refunded: list[int] = []


class Usage(BaseModel):
    account: str
    number: int


class Cancellation(BaseModel):
    account: str


class Tally(BaseModel):
    count: int = 0


class Meter(Saga[Tally]):
    correlate_by = "account"

    @starts
    async def bill(self, message: Usage) -> None:
        self.data.count += 1

    @compensates
    async def refund(self, message: Usage) -> None:
        refunded.append(message.number)

    @handles
    async def cancel(self, message: Cancellation) -> None:
        self.reject("cancelled")


async def write_history(url: str, length: int) -> None:
    """Runs the saga in memory and copies it to the store, which saves two commits a message."""
    rehearsal, store = Recorder(), open_store(url)
    async with SagaCoordinator([Meter], store=rehearsal) as coordinator:
        for number in range(length):
            await send(coordinator, Usage(account="long", number=number))
    await store.open()
    for first in range(0, len(rehearsal.entries), PAGE):
        await store.log.append(rehearsal.entries[first : first + PAGE])
    await store.repository.write([Write(rehearsal.record, None)])
    await store.close()


async def long_log(url: str, length: int = 100_000) -> Figures:
    """What a message costs on that saga and on new ones, by turns; then what undoing it all costs."""
    await Team(1, write_history, url, length).answers()
    async with SagaCoordinator([Meter], store=url) as coordinator:

        async def cost_us(account: str, number: int) -> float:
            started = time.perf_counter()
            result = await send(coordinator, Usage(account=account, number=number))
            elapsed = time.perf_counter() - started
            require("Messages counted", result.data.count, number + 1)
            return elapsed * 1e6

        old, new = [], []
        for number in range(length, length + PAIRS):
            await cost_us(account := uuid4().hex, 0)
            new.append(await cost_us(account, 1))
            old.append(await cost_us("long", number))

        effects = length + PAIRS
        with Memory() as memory:
            stopwatch = Stopwatch()
            result = await send(coordinator, Cancellation(account="long"))
            undoing = stopwatch.per(effects)
    require("The saga", result.state, SagaState.REJECTED)
    require("Refunds", refunded, list(reversed(range(effects))))
    return {"long_us": median(old), "new_us": median(new), **undoing, **memory.per(effects)}
