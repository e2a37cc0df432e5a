"""The worker: recovery, timers and the outbox. Each backlog is compared with `process` on the same store."""

import asyncio
import multiprocessing
import os
import time
from functools import partial
from typing import Any
from uuid import uuid4

from pydantic import BaseModel

from benchmarks.cases.support import DAY, PATIENCE, Errand, Later, Memory, Request, Team, process_rate, send
from benchmarks.orders import OrderSaga, run_order
from benchmarks.workload import Figures, Stopwatch, for_each, measure, require
from chronicle_py import (
    Retry,
    Saga,
    SagaContext,
    SagaCoordinator,
    SagaState,
    TransientError,
    compensates,
    handles,
    starts,
)

PROBES = 20


class Arrivals:
    """What the worker has done, in order, and when."""

    def __init__(self) -> None:
        self.seen: list[tuple[int, float]] = []

    def note(self, number: int) -> None:
        self.seen.append((number, time.time()))

    async def wait_for(self, count: int) -> None:
        async with asyncio.timeout(PATIENCE):
            while len(self.seen) < count:
                await asyncio.sleep(0.005)

    def check(self, count: int) -> None:
        require("What the worker did", sorted(number for number, _ in self.seen), list(range(count)))


arrivals = Arrivals()


class Batch(Request):
    numbers: list[int]
    after: float = DAY


class Due(BaseModel):
    number: int


class Interrupted(Saga):
    correlate_by = "key"

    @starts
    async def attend(self, message: Batch, context: SagaContext) -> None:
        arrivals.note(*message.numbers)
        if context.attempt == 1:
            await asyncio.Event().wait()
        self.complete()


class Reminders(Saga):
    correlate_by = "key"

    @starts
    async def plan(self, message: Batch) -> None:
        for number in message.numbers:
            self.schedule(Due(number=number), after=message.after)

    @handles
    async def remind(self, message: Due) -> None:
        arrivals.note(message.number)


class Announcements(Saga):
    correlate_by = "key"
    publishes = (Due,)

    @starts
    async def announce(self, message: Batch) -> None:
        for number in message.numbers:
            self.publish(Due(number=number))


async def give_out(coordinator: SagaCoordinator, count: int, each: int, in_flight: int = 512) -> None:
    """The numbers below `count`, `each` of them to a saga."""

    async def give(first: int) -> None:
        batch = Batch(key=uuid4().hex, numbers=list(range(count)[first : first + each]))
        require("A saga's error", (await send(coordinator, batch)).error, None)

    await for_each(range(0, count, each), give, in_flight)


async def drain(saga: type[Saga[Any]], url: str, count: int) -> Figures:
    """From the start of a coordinator until the backlog is done and recorded as done."""

    async def publish(message: Due, context: SagaContext) -> None:
        arrivals.note(message.number)

    async with SagaCoordinator([saga, Errand], store=url, publisher=publish, clock=Later()) as coordinator:
        with Memory() as memory:
            stopwatch = Stopwatch()
            await arrivals.wait_for(count)
            await coordinator.run_due()
            figures = stopwatch.per(count)
        usual = await process_rate(coordinator, count)
    arrivals.check(count)
    return {**figures, **memory.per(count), **usual}


def die_in_handlers(url: str, count: int) -> None:
    async def start_them() -> None:
        async with SagaCoordinator([Interrupted], store=url) as coordinator, asyncio.TaskGroup() as calls:
            calls.create_task(give_out(coordinator, count, 1, in_flight=count))
            await arrivals.wait_for(count)
            os._exit(0)

    asyncio.run(start_them())


async def recovery(url: str, count: int = 10_000) -> Figures:
    """Sagas whose process died in their handlers."""
    doomed = multiprocessing.get_context("spawn").Process(target=die_in_handlers, args=(url, count))
    doomed.start()
    doomed.join()
    require("The exit status of the process that died", doomed.exitcode, 0)
    return await drain(Interrupted, url, count)


async def leave_backlog(saga: type[Saga[Any]], url: str, count: int, each: int) -> None:
    async def refuse(message: Due, context: SagaContext) -> None:
        raise ConnectionError

    async with SagaCoordinator([saga], store=url, publisher=refuse, worker=False) as coordinator:
        await give_out(coordinator, count, each)


async def due_timers(url: str, count: int = 10_000, each: int = 1) -> Figures:
    """Timers that fell due while no worker ran, `each` to a saga."""
    await Team(1, leave_backlog, Reminders, url, count, each).answers()
    return await drain(Reminders, url, count)


async def unsent(url: str, count: int = 10_000, each: int = 1) -> Figures:
    """Messages that were published while the broker was down, `each` by a saga."""
    await Team(1, leave_backlog, Announcements, url, count, each).answers()
    return await drain(Announcements, url, count)


async def sleeping_timers(url: str, seconds: float, count: int = 100_000) -> Figures:
    """An idle worker's share of a core; then how late it is for timers that another coordinator sets."""
    due = []
    async with SagaCoordinator([Reminders], store=url, worker=False) as setter:
        await give_out(setter, count, 1)
        async with SagaCoordinator([Reminders], store=url):
            stopwatch = Stopwatch()
            await asyncio.sleep(seconds * 4)
            idle = stopwatch.per(1)
            for number in range(PROBES):
                due.append(time.time() + (after := number / PROBES))
                await send(setter, Batch(key=uuid4().hex, numbers=[number], after=after))
            await arrivals.wait_for(PROBES)
    arrivals.check(PROBES)
    late = max(at - due[number] for number, at in arrivals.seen)
    return {"idle_percent": 100 * idle["cpu_us"] / idle["us"], "late_ms": late * 1000}


class Hopeless(Saga):
    """One of these has a handler that keeps failing, and another an undo."""

    correlate_by = "key"

    @starts
    async def attend(self, message: Request) -> None:
        raise TransientError if message.key == "handler" else ValueError

    @compensates(retry=Retry(attempts=1_000_000, delay=0.02, factor=1))
    async def undo(self, message: Request) -> None:
        arrivals.note(0)
        raise ConnectionError


async def beside_failures(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """The order saga, while an undo is retried every 20 ms and a handler backs off."""
    async with SagaCoordinator([OrderSaga, Hopeless], store=url) as coordinator:
        states = [(await send(coordinator, Request(key=key))).state for key in ("handler", "undo")]
        figures = await measure(partial(run_order, coordinator), in_flight, seconds)
    require("The failing sagas", states, [SagaState.PENDING, SagaState.COMPENSATING])
    require("The undo was retried meanwhile", len(arrivals.seen) > 1, True)
    return figures
