"""What the sessions of one started coordinator share."""

from __future__ import annotations

import asyncio
import contextvars
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import anyio

from chronicle_py.clock import Clock, to_millis
from chronicle_py.context import SagaContext
from chronicle_py.observer import Observer
from chronicle_py.provider.records import LogEntry
from chronicle_py.runtime.locks import Key, LocalLocks
from chronicle_py.runtime.recent import Recent
from chronicle_py.stored.storage import Storage
from chronicle_py.views import Effect

if TYPE_CHECKING:
    from chronicle_py.definition.catalog import Catalog
    from chronicle_py.runtime.session import Session

logger = logging.getLogger("chronicle_py")

T = TypeVar("T")

Publisher = Callable[[Any, SagaContext], object]
CallHook = Callable[[Any, SagaContext], object]

THREADS = 128


@dataclass(frozen=True)
class Settings:
    catalog: Catalog
    clock: Clock
    lease: float
    lock_timeout: float
    factory: Callable[[Any], Any] | None
    publisher: Publisher | None
    on_compensation_error: Callable[[Effect, Exception], object] | None


@dataclass(frozen=True, eq=False)
class Unreturned:
    """A message with no id whose `process` call raised, and which the record may not yet know as such."""

    fingerprint: str
    life: str
    position: int
    proof: LogEntry | None
    """The entry that is in the log if the message was stored. None if it surely was."""


class Engine:
    send_outbox: Callable[[Session], None]

    def __init__(self, settings: Settings, storage: Storage, observer: Observer | None) -> None:
        self.settings = settings
        self.storage = storage
        self.observer = observer
        self.clock = settings.clock
        self.lease = to_millis(settings.lease)
        self.loop = asyncio.get_running_loop()
        self.locks: LocalLocks[Session] = LocalLocks()
        self.recent = Recent()
        self.threads = anyio.CapacityLimiter(THREADS)
        self.resolving: dict[str, asyncio.Future[None]] = {}
        self.sending: dict[Key, object] = {}
        self.unreturned: dict[Key, list[Unreturned]] = {}
        self.tasks: set[asyncio.Task[Any]] = set()
        self.daemons: set[asyncio.Task[Any]] = set()
        self.task_ended = asyncio.Event()
        self.stopping = False
        self.next_sweep = 0
        self.sweep_moved = asyncio.Event()

    def now(self) -> int:
        return int(self.clock.now() * 1000)

    def expect_work(self, wake_at: int) -> None:
        if wake_at < self.next_sweep:
            self.next_sweep = wake_at
            self.sweep_moved.set()

    def spawn(self, work: Coroutine[Any, Any, T], *, daemon: bool = False) -> asyncio.Task[T]:
        """Run in the background, apart from the caller's context. Stopping waits for all but daemons."""
        task = self.loop.create_task(work, context=contextvars.Context())
        (self.daemons if daemon else self.tasks).add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        self.daemons.discard(task)
        self.task_ended.set()
        if not task.cancelled() and (error := task.exception()) is not None:
            logger.error("Background work failed", exc_info=error)

    async def idle(self) -> None:
        while self.tasks:
            await asyncio.wait(self.tasks)

    async def keep_leases(self) -> None:
        while True:
            await asyncio.sleep(self.settings.lease / 6)
            stale = self.now() + self.lease * 3 // 4
            for session in self.locks.owners.values():
                if session.held and session.lease_end <= stale:
                    session.save_in_background()

    async def stop(self, grace: float) -> None:
        """Let running work finish, then interrupt what remains, to be resumed by another process."""
        sessions = self.locks.owners
        try:
            await self._drain(grace)
            self.stopping = True
            for session in [*sessions.values()]:
                session.interrupt()
            for task in self.tasks - {session.cleanup for session in sessions.values()}:
                task.cancel()
            # A thread can't be interrupted, so its saga stays locked until it ends.
            while threads := {thread for session in sessions.values() for thread in session.threads or ()}:
                await asyncio.wait(threads)
            # Time to give up the locks, so that nobody has to sit out the leases.
            await self._drain(1)
        finally:
            self.storage.closed = True
            try:
                while remaining := self.tasks | self.daemons:
                    for task in remaining:
                        task.cancel()
                    await asyncio.wait(remaining, timeout=1)
            finally:
                await self.storage.close()

    async def _drain(self, seconds: float) -> None:
        deadline = self.loop.time() + seconds
        while (self.tasks or self.locks.owners) and self.loop.time() < deadline:
            await asyncio.sleep(0.002)
