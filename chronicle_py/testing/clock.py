"""A clock that moves only when the harness moves it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from chronicle_py import Clock, SagaUsageError
from chronicle_py.clock import Duration, to_millis, to_seconds

_current: ContextVar[Clock] = ContextVar("chronicle_fake_clock")


class FakeClock(Clock):
    def __init__(self, start: datetime) -> None:
        self.millis = to_millis(start.timestamp())
        self.sleepers: set[asyncio.Task[Any] | None] = set()
        self._alarms: dict[Callable[[], object], int] = {}

    def now(self) -> float:
        # Mid-way through the millisecond, so that rounding can't put it in the one before.
        return (self.millis + 0.5) / 1000

    def jitter(self) -> float:
        return 1.0

    async def sleep(self, seconds: float) -> None:
        task, woken = asyncio.current_task(), asyncio.Event()

        def wake() -> None:
            self.sleepers.discard(task)
            woken.set()

        self.sleepers.add(task)
        try:
            with self._alarm(seconds, wake):
                await woken.wait()
        finally:
            self.sleepers.discard(task)

    @asynccontextmanager
    async def timeout(self, seconds: float) -> AsyncIterator[asyncio.Timeout]:
        async with asyncio.timeout(None) as limit:
            with self._alarm(seconds, lambda: limit.reschedule(0)):
                yield limit

    @property
    def next_alarm(self) -> int | None:
        """When the next pause or timeout ends."""
        return min(self._alarms.values(), default=None)

    def move_to(self, millis: int) -> None:
        self.millis = max(self.millis, millis)
        for ring in [ring for ring, due in self._alarms.items() if due <= self.millis]:
            del self._alarms[ring]
            ring()

    def abandon_alarms(self) -> None:
        """Whatever waits on the clock now waits for good."""
        self._alarms.clear()
        self.sleepers.clear()

    @contextmanager
    def _alarm(self, seconds: float, ring: Callable[[], object]) -> Iterator[None]:
        self._alarms[ring] = self.millis + to_millis(seconds)
        try:
            yield
        finally:
            self._alarms.pop(ring, None)


class _NoDelay(Clock):
    async def sleep(self, seconds: float) -> None:
        pass


@contextmanager
def following(clock: Clock) -> Iterator[None]:
    """Has `sleep` use this clock."""
    token = _current.set(clock)
    try:
        yield
    finally:
        _current.reset(token)


def without_delay() -> AbstractContextManager[None]:
    """For code that the kit runs apart from the engine, where nobody would move the clock."""
    return following(_NoDelay())


async def sleep(duration: Duration) -> None:
    """Take this long on the fake clock. For a fake that stands for a slow service."""
    clock = _current.get(None)
    if clock is None:
        raise SagaUsageError("`sleep` works only in code that a SagaHarness or `explore` is running")
    await clock.sleep(to_seconds(duration, "The time to sleep", SagaUsageError))
