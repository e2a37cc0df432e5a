"""How long a call has run, leaving out the time that it waited for a thread, a slot or a throttle."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar

from chronicle_py.clock import Clock


class Stopwatch:
    def __init__(self, clock: Clock) -> None:
        self.outer = current.get()
        self.loop = asyncio.get_running_loop()
        self._clock = clock
        self._waited = 0.0
        self._waits = 0
        self._since = 0.0
        self._running = asyncio.Event()
        self._running.set()

    @property
    def waited(self) -> float:
        return self._waited + (self._clock.now() - self._since if self._waits else 0)

    def pause(self) -> None:
        self._waits += 1
        if self._waits == 1:
            self._since = self._clock.now()
            self._running.clear()

    def resume(self) -> None:
        if self._waits == 1:
            self._waited = self.waited
            self._running.set()
        self._waits -= 1

    @asynccontextmanager
    async def timeout(self, seconds: float) -> AsyncIterator[asyncio.Timeout]:
        async with asyncio.timeout(None) as limit:
            watcher = asyncio.create_task(self._expire(limit, seconds))
            try:
                yield limit
            finally:
                watcher.cancel()

    async def _expire(self, limit: asyncio.Timeout, left: float) -> None:
        made_up = 0.0
        while left > 0:
            with suppress(TimeoutError):
                async with self._clock.timeout(left):
                    await asyncio.Future()
            left = self.waited - made_up
            await self._running.wait()
            made_up = self.waited
        limit.reschedule(0)


current: ContextVar[Stopwatch | None] = ContextVar("chronicle_stopwatch", default=None)


@contextmanager
def waiting() -> Iterator[None]:
    """Stops the watches of the calls that this is part of."""
    watches, watch = [], current.get()
    while watch is not None and watch.loop is asyncio.get_running_loop():
        watch.pause()
        watches.append(watch)
        watch = watch.outer
    try:
        yield
    finally:
        for watch in watches:
            watch.resume()
