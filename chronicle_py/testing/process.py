"""One life of a coordinator, from its start to its crash.

A dead process is frozen rather than cancelled: its store never answers again. So no `except` or
`finally` in a saga gets to tidy up, just as after a real crash.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from chronicle_py import Activity, MemoryStore, Saga, SagaCoordinator, StoreError
from chronicle_py.provider import AtomicStore, Write
from chronicle_py.testing.clock import FakeClock, current_clock
from chronicle_py.testing.script import Script

T = TypeVar("T")

_IDLE_TURNS = 30
"""Turns of the event loop with nothing seen, after which every task must be waiting for something."""
_STEP_CALLS = (Saga.run.__code__, Saga.run_all.__code__)


@dataclass(eq=False)
class _Attempt:
    activity: Activity
    task: asyncio.Task[Any]
    hung: bool = False

    def awaits_steps(self) -> bool:
        frame: Any = self.task.get_coro() if self.activity.kind == "message" else None
        while frame is not None and getattr(frame, "cr_code", None) not in _STEP_CALLS:
            frame = getattr(frame, "cr_await", None)
        return frame is not None


class Process:
    """It is also its coordinator's `Observer`."""

    coordinator: SagaCoordinator

    def __init__(self, disk: MemoryStore, clock: FakeClock, script: Script, patience: float) -> None:
        self.store = _MortalStore(disk, self)
        self.script = script
        self.dead = False
        self.buried = False
        self.cut_short = False
        self.tasks: set[asyncio.Task[Any]] = set()
        self.stirred = asyncio.Event()
        self._stopping = False
        self._clock = clock
        self._patience = patience
        self._running: list[_Attempt] = []
        self._frozen: set[asyncio.Task[Any] | None] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        task.add_done_callback(lambda _: self.stirred.set())
        return task

    def die(self, how: str = "") -> None:
        """`how` is given for a crash in the middle of work."""
        if not self.dead:
            self.dead = True
            self.cut_short = bool(how or self._is_busy())
            self.script.timeline.append(f"the process crashed {how}".strip())

    async def freeze_if_dead(self) -> None:
        self.stirred.set()
        if self._stopping:
            raise StoreError("The harness has closed")
        if self.dead:
            self._frozen.add(asyncio.current_task())
            await asyncio.Future()

    def bury(self) -> None:
        """Make sure that no more of the user's code runs."""
        if self.buried:
            return
        self.buried = True
        for attempt in self._under_way():
            attempt.task.cancel()
        self._frozen |= self._clock.sleepers
        self._clock.abandon_alarms()
        self.stirred.set()

    async def stop(self) -> None:
        self.dead = self.buried = self._stopping = True
        tasks = [task for task in self.tasks | self._frozen if task is not None]
        for task in tasks:
            task.cancel()
        # The coordinator would wait in real time for what ends in a few turns of the loop.
        for _ in range(_IDLE_TURNS if tasks else 0):
            await asyncio.sleep(0)
        await self.coordinator.stop(grace=0)
        await asyncio.gather(*self.tasks, return_exceptions=True)

    async def quiet(self) -> None:
        """Until all work has ended, waits for the clock, is frozen, or has hung for `patience`."""
        while await self._stirs_soon() or (
            self._is_busy() and not self._is_blocked() and await self._stirs()
        ):
            pass

    def current_trace(self) -> None:
        return None

    @contextmanager
    def watch(self, activity: Activity) -> Iterator[None]:
        task, script = asyncio.current_task(), self.script
        if self.buried or task is None:
            raise asyncio.CancelledError
        script.attempts.append(activity)
        self._running.append(attempt := _Attempt(activity, task))
        token = current_clock.set(self._clock)
        self.stirred.set()
        try:
            script.raise_if_due(activity, "before")
            yield
            script.raise_if_due(activity, "after")
        except Exception as error:
            self._end(activity, error)
            raise
        else:
            self._end(activity, None)
        finally:
            current_clock.reset(token)
            self._running.remove(attempt)
            self.stirred.set()

    def _end(self, activity: Activity, error: Exception | None) -> None:
        self.script.note_end(activity, error)
        if self.script.take(activity, "crash"):
            self.die("before it could record that")

    def _under_way(self) -> list[_Attempt]:
        """The user's code that is running, or waiting for something that the harness does not control."""
        held = self._frozen | self._clock.sleepers
        return [each for each in self._running if each.task not in held and not each.awaits_steps()]

    def _is_busy(self) -> bool:
        return bool(self.tasks or self._running)

    def _is_blocked(self) -> bool:
        under_way = self._under_way()
        if under_way:
            return all(each.hung for each in under_way)
        return self.dead or bool(self._clock.sleepers)

    async def _stirs_soon(self) -> bool:
        self.stirred.clear()
        for _ in range(_IDLE_TURNS):
            if not self._is_busy():
                return False
            await asyncio.sleep(0)
            if self.stirred.is_set():
                return True
        return False

    async def _stirs(self) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                return await self.stirred.wait()
        for attempt in self._under_way():
            attempt.hung = True
        return False


class _MortalHalf:
    def __init__(self, half: object, process: Process) -> None:
        for name in ("read", "write", "find", "names", "delete", "append", "lookup"):
            if hasattr(half, name):
                setattr(self, name, self._mortal(getattr(half, name), process))

    @staticmethod
    def _mortal(method: Callable[..., Awaitable[T]], process: Process) -> Callable[..., Awaitable[T]]:
        async def call(*arguments: object) -> T:
            await process.freeze_if_dead()
            return await method(*arguments)

        return call


class _MortalStore(AtomicStore):
    batched = False
    refuses_taken_keys = MemoryStore.refuses_taken_keys

    def __init__(self, disk: MemoryStore, process: Process) -> None:
        halves: list[Any] = [_MortalHalf(half, process) for half in (disk.repository, disk.log)]
        super().__init__(*halves)
        self._disk = disk
        self._process = process

    async def commit(self, writes: Sequence[Write], /) -> Sequence[bool]:
        process, script = self._process, self._process.script
        await process.freeze_if_dead()
        script.writes += 1
        fault = script.write_faults.get(script.writes)
        if fault == "crash_before":
            process.die(f"before write {script.writes}")
            await process.freeze_if_dead()
        outcomes = await self._disk.commit(writes)
        if fault == "crash_after":
            process.die(f"after write {script.writes}")
            await process.freeze_if_dead()
        if fault == "lost_reply":
            script.timeline.append(f"the reply to write {script.writes} was lost")
            raise StoreError("The store's reply was lost")
        return outcomes
