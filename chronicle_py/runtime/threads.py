"""The threads that run plain functions, shared fairly among them."""

import asyncio
import contextvars
import math
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any

import anyio.to_thread

_STARVING = 0.25
"""Seconds. A function that has had no thread for a whole such tick gets one over the limit."""

_blocked: "contextvars.ContextVar[Work | None]" = contextvars.ContextVar("chronicle_work", default=None)
"""The call in a thread on whose behalf the present code runs."""


class Work:
    """One call in a thread. Its caller may stop waiting for it, but can't stop it."""

    __slots__ = ("call", "context", "ended", "error", "loans", "owner", "threads", "value", "waiter")

    def __init__(self, threads: "Threads", call: Callable[[], Any], owner: Hashable) -> None:
        self.threads = threads
        self.call = call
        self.owner = owner
        self.context = contextvars.copy_context()
        self.context.run(_blocked.set, self)
        self.loans = 0
        self.waiter: asyncio.Future[None] = threads.loop.create_future()
        self.ended = asyncio.Event()
        self.value: Any = None
        self.error: BaseException | None = None


class Threads:
    """A thread is reserved first, so that waiting for it is over before an attempt is counted or timed."""

    def __init__(self, size: int) -> None:
        self.closed = False
        self._free = size
        self.loop = asyncio.get_running_loop()
        self._held: Counter[Hashable] = Counter()
        self._waiting: dict[Hashable, deque[asyncio.Future[None]]] = {}
        self._ticks: dict[Hashable, int] = {}
        """How many each waiting function has seen while it had no thread."""
        self._rescue: asyncio.TimerHandle | None = None

        self._queue: SimpleQueue[Work | None] = SimpleQueue()
        self._done: deque[Work] = deque()
        self._signalled = False
        self._idle = 0
        self._hosts: list[asyncio.Task[None]] = []
        self._no_limit = anyio.CapacityLimiter(math.inf)

    def take(self, owner: Hashable, *, over_limit: bool = False) -> bool:
        if not over_limit and (self._free <= 0 or self._waiting):
            return False
        self._free -= 1
        self._held[owner] += 1
        return True

    async def wait(self, owner: Hashable) -> None:
        if self.take(owner):
            return
        self._waiting.setdefault(owner, deque()).append(granted := self.loop.create_future())
        self._grant()
        try:
            await granted
        except BaseException:
            if not (granted.cancel() or granted.cancelled()):
                self.give_back(owner)
            raise

    def give_back(self, owner: Hashable) -> None:
        self._free += 1
        self._held[owner] -= 1
        if self._waiting:
            self._grant()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """While a thread waits for another saga, whose handler may be waiting for a thread."""
        self._free += 1
        self._grant()
        try:
            yield
        finally:
            self._free -= 1

    def start(self, call: Callable[[], Any], owner: Hashable) -> Work:
        """Uses the owner's reservation, and gives it back when the call ends."""
        self._queue.put(work := Work(self, call, owner))
        if self._idle:
            self._idle -= 1
        else:
            # Through anyio, so that `anyio.from_thread` works in users' functions.
            host = anyio.to_thread.run_sync(self._serve, abandon_on_cancel=True, limiter=self._no_limit)
            self._hosts.append(self.loop.create_task(host, context=contextvars.Context()))
        return work

    async def close(self) -> None:
        self.closed = True
        if self._rescue is not None:
            self._rescue.cancel()
        for host in self._hosts:
            self._queue.put(None)
            host.cancel()
        await asyncio.gather(*self._hosts, return_exceptions=True)

    def _grant(self) -> None:
        """The function that has the fewest threads goes first. The others' calls may be hung."""
        while self._waiting:
            owner = min(self._waiting, key=lambda each: (self._held[each], -self._ticks.get(each, 0)))
            if self._free <= 0 and (self._held[owner] or self._ticks.get(owner, 0) < 2):
                self._rescue = self._rescue or self.loop.call_later(_STARVING, self._rescue_starving)
                return
            queue = self._waiting[owner]
            if not (granted := queue.popleft()).done():
                self.take(owner, over_limit=True)
                granted.set_result(None)
            if not queue:
                del self._waiting[owner]
                self._ticks.pop(owner, None)
        if self._rescue is not None:
            self._rescue.cancel()
            self._rescue = None

    def _rescue_starving(self) -> None:
        self._rescue = None
        self._ticks = {each: self._ticks.get(each, 0) + 1 for each in self._waiting if not self._held[each]}
        self._grant()

    def _serve(self) -> None:
        while (work := self._queue.get()) is not None:
            try:
                if self.closed:
                    raise asyncio.CancelledError
                work.value = work.context.run(work.call)
            except BaseException as error:
                work.error = error
            self._done.append(work)
            del work
            if not self._signalled:
                self._signalled = True
                with suppress(RuntimeError):  # The loop has closed.
                    self.loop.call_soon_threadsafe(self._deliver)

    def _deliver(self) -> None:
        self._signalled = False
        while self._done:
            work = self._done.popleft()
            self._idle += 1
            work.ended.set()
            if not work.waiter.done():
                work.waiter.set_result(None)
            self.give_back(work.owner)
            work.context = contextvars.Context()  # It refers to the work.


@contextmanager
def lent() -> Iterator[None]:
    """If the present code keeps a thread waiting, another may run meanwhile."""
    work = _blocked.get()
    if (
        work is None
        or work.loans
        or work.ended.is_set()
        or work.threads.loop is not asyncio.get_running_loop()
    ):
        yield
        return
    work.loans += 1
    try:
        with work.threads.lent():
            yield
    finally:
        work.loans -= 1
