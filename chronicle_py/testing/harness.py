"""Sagas on the real engine, in memory, with a fake clock."""

import asyncio
import inspect
from collections.abc import Callable, Coroutine, Iterable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, Self, TypeVar

from chronicle_py import (
    Activity,
    MemoryStore,
    Saga,
    SagaContext,
    SagaCoordinator,
    SagaNotFound,
    SagaResult,
    SagaUsageError,
    SagaView,
    outline,
)
from chronicle_py.clock import Duration, to_datetime, to_millis, to_seconds
from chronicle_py.context import SagaId
from chronicle_py.provider import Query
from chronicle_py.testing.clock import FakeClock
from chronicle_py.testing.process import Process
from chronicle_py.testing.script import Crashed, Mishap, Moment, Script

T = TypeVar("T")
SagaType = type[Saga[Any]]

START = datetime(2030, 1, 1, tzinfo=UTC)


class SagaHarness:
    """Use it with `async with`. Each call returns once all that is due has been done."""

    def __init__(
        self,
        sagas: SagaType | Iterable[SagaType],
        *,
        factory: Callable[[Any], Saga[Any]] | None = None,
        publisher: Callable[[Any, SagaContext], object] | None = None,
        lease: Duration = 30,
        start: datetime = START,
        patience: Duration = 1,
    ) -> None:
        """`patience` is the real time that code may wait on the outside before the clock moves past it."""
        self._sagas: list[SagaType] = [sagas] if isinstance(sagas, type) else [*sagas]
        self._publisher = publisher
        self._lease = lease
        self._patience = to_seconds(patience, "patience", SagaUsageError)
        self._clock = FakeClock(start)
        self._disk = MemoryStore()
        self._script = Script()
        self._build = partial(
            SagaCoordinator, self._sagas, factory=factory, lease=lease, worker=False, clock=self._clock
        )
        self._processes = [self._new_process()]

    async def __aenter__(self) -> Self:
        await self.coordinator.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        for process in self._processes:
            await process.stop()

    @property
    def coordinator(self) -> SagaCoordinator:
        """The present process's. Give its calls to `run`."""
        return self._processes[-1].coordinator

    @property
    def now(self) -> datetime:
        return to_datetime(self._clock.millis)

    @property
    def published(self) -> list[Any]:
        """The messages that were sent, in order. One that was sent again is listed once."""
        return self._script.returned("publish")

    @property
    def undone(self) -> list[Any]:
        """The messages and steps whose undos have returned, in order. A repeated undo is listed once."""
        return self._script.returned("undo")

    @property
    def attempts(self) -> list[Activity]:
        """Every attempt at a handler, step, undo, hook or send, in the order they began."""
        return [*self._script.attempts]

    async def send(self, message: object, context: SagaContext | None = None) -> list[SagaResult]:
        """As `SagaCoordinator.process`."""
        return await self.run(self.coordinator.process(message, context))

    async def run(self, call: Coroutine[Any, Any, T]) -> T:
        """Await a call of `coordinator`, moving the clock through its retry pauses and timeouts."""
        process = self._processes[-1]
        if process.dead:
            call.close()
            raise _crashed()
        task = process.spawn(call)
        try:
            while not await self._let_run(process, task):
                await self._move_to(await self._next_moment() or 0)
            await self._do_what_is_due()
        except asyncio.CancelledError:
            task.cancel()
            raise
        except Crashed:
            # A call that was answered must not be made again, so the next one reports the crash.
            if not task.done() or task.cancelled():
                raise
        return task.result()

    async def advance(self, duration: Duration = 0, **parts: float) -> None:
        """Let time pass, stopping at each moment when something is due. `parts` are a timedelta's."""
        seconds = to_seconds(duration, "The time to advance", SagaUsageError)
        seconds += to_seconds(timedelta(**parts), "The time to advance", SagaUsageError)
        end = self._clock.millis + to_millis(seconds)
        await asyncio.sleep(0)  # Lets a `send` that was just given a task of its own begin.
        if self._processes[-1].buried:
            self._clock.move_to(end)
            return
        await self._do_what_is_due()
        while (moment := await self._next_moment()) is not None and moment <= end:
            await self._move_to(moment)
        self._clock.move_to(end)

    async def settle(self, *, moments: int = 1000) -> bool:
        """Advance until nothing more is ever due. False if something still is after so many moments."""
        await self._do_what_is_due()
        for _ in range(moments):
            if (moment := await self._next_moment()) is None:
                return True
            await self._move_to(moment)
        return await self._next_moment() is None

    async def inspect(self, saga: SagaType | str, id: SagaId) -> SagaView:
        """Works after a crash too. Raises `SagaNotFound` if there is no such saga."""
        if self._processes[-1].dead:
            async with self._build(store=self._disk, publisher=lambda *_: None) as reader:
                view = await reader.inspect(saga, id)
        else:
            view = await self.coordinator.inspect(saga, id)
        if view is None:
            raise SagaNotFound(f"There is no {saga if isinstance(saga, str) else saga.name} {id!r}")
        return view

    def fail(
        self,
        message_type: type,
        error: Exception | None = None,
        *,
        times: int | None = None,
        after: bool = False,
    ) -> None:
        """Make a handler or step raise, always or so many times: instead of running, or `after` it ran."""
        self._plan(message_type, False, "after" if after else "before", error, times)

    def fail_undo(
        self,
        message_type: type,
        error: Exception | None = None,
        *,
        times: int | None = None,
        after: bool = False,
    ) -> None:
        """As `fail`, for the undo of a message or step."""
        self._plan(message_type, True, "after" if after else "before", error, times)

    def crash_in(self, message_type: type, *, times: int = 1) -> None:
        """Crash once a handler or step has run, before that is recorded. The call raises `Crashed`."""
        self._plan(message_type, False, "crash", None, times)

    def crash_in_undo(self, message_type: type, *, times: int = 1) -> None:
        """As `crash_in`, for the undo of a message or step."""
        self._plan(message_type, True, "crash", None, times)

    def heal(self) -> None:
        """Call off the failures and crashes that are still to come."""
        self._script.mishaps.clear()

    async def crash(self) -> None:
        """Kill the process now. Only the store survives."""
        process = self._processes[-1]
        process.die()
        process.bury()
        await process.quiet()

    async def restart(self) -> None:
        """Crash, if that has not happened, and recover. If work was cut short, its lease passes first."""
        await self.crash()
        cut_short = self._processes[-1].cut_short
        self._processes.append(self._new_process())
        await self.coordinator.start()
        await self.advance(self._lease if cut_short else 0)

    def _new_process(self) -> Process:
        process = Process(self._disk, self._clock, self._script, self._patience)

        async def publish(message: object, context: SagaContext) -> None:
            await process.freeze_if_dead()
            sent = (self._publisher or process.coordinator.process)(message, context)
            if inspect.isawaitable(sent):
                await sent

        process.coordinator = self._build(store=process.store, observer=process, publisher=publish)
        return process

    def _plan(
        self, message_type: type, in_undo: bool, moment: Moment, error: Exception | None, times: int | None
    ) -> None:
        handlers = [each for saga in self._sagas for each in outline(saga) if each.undo or not in_undo]
        if not isinstance(message_type, type) or not any(
            issubclass(message_type, each.message_type) or issubclass(each.message_type, message_type)
            for each in handlers
        ):
            known = ", ".join(each.message_type.__name__ for each in handlers) or "none"
            what = "an undo" if in_undo else "a handler"
            raise SagaUsageError(f"{message_type!r} is not a class that has {what}; those are: {known}")
        if times is not None and times < 1:
            raise SagaUsageError(f"`times` must be from 1, not {times!r}")
        self._script.mishaps.append(Mishap(message_type, in_undo, moment, error, times))

    async def _let_run(self, process: Process, task: asyncio.Task[Any]) -> bool:
        """True once the task is done; False if it can go on only when the clock moves."""
        while True:
            await process.quiet()
            if process.dead:
                process.bury()
                raise _crashed()
            if task.done() or self._clock.next_alarm is not None:
                return task.done()
            await process.stirred.wait()

    async def _do_what_is_due(self) -> None:
        process = self._processes[-1]
        task = process.spawn(process.coordinator.run_due())
        if await self._let_run(process, task):
            task.result()

    async def _next_moment(self) -> int | None:
        query = Query([saga.name for saga in self._sagas], earliest=self._clock.millis + 1, limit=1)
        moments = [
            self._clock.next_alarm,
            *(each.wake_at for each in await self._disk.repository.find(query)),
        ]
        return min((each for each in moments if each is not None), default=None)

    async def _move_to(self, moment: int) -> None:
        self._clock.move_to(moment)
        await self._do_what_is_due()


def _crashed() -> Crashed:
    return Crashed("The process has crashed. Await `restart()`, and send again what was not answered.")
