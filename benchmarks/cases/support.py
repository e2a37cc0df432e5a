"""What several cases share: a saga of one message, a later clock, memory readings and child processes."""

import asyncio
import logging
import multiprocessing
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.synchronize import Barrier
from typing import Any, Self, TypeVar
from uuid import uuid4

import psutil
from pydantic import BaseModel

from benchmarks.workload import Figures, for_each, require
from chronicle_py import Clock, Saga, SagaContext, SagaCoordinator, SagaResult, SagaState, starts

T = TypeVar("T")

DAY = 86_400
PATIENCE = 120
MEGABYTE = 1e6


class Request(BaseModel):
    key: str


class Errand(Saga):
    """Completes on its first message."""

    correlate_by = "key"

    @starts
    async def attend(self, message: Request) -> None:
        self.complete()


async def send(coordinator: SagaCoordinator, message: BaseModel) -> SagaResult:
    [result] = await coordinator.process(message, SagaContext(message_id=uuid4().hex))
    return result


async def run_errand(coordinator: SagaCoordinator) -> None:
    require("An errand", (await send(coordinator, Request(key=uuid4().hex))).state, SagaState.COMPLETED)


async def run_errands(coordinator: SagaCoordinator, count: int, in_flight: int = 64) -> Figures:
    return await for_each(range(count), lambda _: run_errand(coordinator), in_flight)


async def process_rate(coordinator: SagaCoordinator, count: int) -> Figures:
    """Messages a second at 64 in flight, to compare with a case of that size."""
    return {"process_rate": (await run_errands(coordinator, max(count // 2, 1000)))["rate"]}


class Later(Clock):
    """Two days from now, when leases have lapsed and timers are due."""

    def now(self) -> float:
        return time.time() + 2 * DAY


class Memory:
    """This process's resident memory over a `with` block, in megabytes."""

    def __enter__(self) -> Self:
        self._process, self._ended = psutil.Process(), threading.Event()
        self.before = self.peak = self._resident()
        self._sampler = threading.Thread(target=self._sample)
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._sampler.join()

    def per(self, count: int) -> Figures:
        # A megabyte is added so that two runs which hardly grow compare as equal.
        return {"peak_mb": self.peak, "kb_each": (self.peak - self.before + 1) * 1000 / count}

    def _resident(self) -> float:
        return float(self._process.memory_info().rss / MEGABYTE)

    def _sample(self) -> None:
        while not self._ended.is_set():
            self._ended.wait(0.02)
            self.peak = max(self.peak, self._resident())


class Team:
    """Child processes that each run `work(*arguments)`, and that can `meet` each other and their parent."""

    _barrier: Barrier

    def __init__(self, size: int, work: Callable[..., Coroutine[Any, Any, Any]], *arguments: object) -> None:
        spawn = multiprocessing.get_context("spawn")
        Team._barrier = spawn.Barrier(size + 1, timeout=PATIENCE)
        self._pool = ProcessPoolExecutor(size, spawn, Team._join, (Team._barrier,))
        self._answers = [self._pool.submit(Team._run, work, *arguments) for _ in range(size)]

    @staticmethod
    async def meet() -> None:
        await asyncio.to_thread(Team._barrier.wait)

    async def answers(self) -> list[Any]:
        with self._pool:
            return await asyncio.gather(*map(asyncio.wrap_future, self._answers))

    @staticmethod
    def _join(barrier: Barrier) -> None:
        Team._barrier = barrier
        logging.disable()

    @staticmethod
    def _run(work: Callable[..., Coroutine[Any, Any, T]], *arguments: object) -> T:
        try:
            return asyncio.run(work(*arguments))
        except Exception:
            logging.disable(logging.NOTSET)
            logging.exception("A child process failed")
            Team._barrier.abort()
            raise
