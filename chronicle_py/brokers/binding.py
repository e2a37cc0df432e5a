"""The consumer that all brokers share."""

import asyncio
import contextvars
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from datetime import timedelta
from typing import Any, Generic, Protocol, Self, TypeVar, Unpack
from weakref import WeakKeyDictionary

from chronicle_py import (
    ChronicleError,
    SagaContext,
    SagaCoordinator,
    SagaDefinitionError,
    SagaUsageError,
    StoreError,
)
from chronicle_py.brokers.decoding import Delivery, Naming
from chronicle_py.brokers.intake import Action, Intake, Verdict, logger
from chronicle_py.brokers.lanes import Lanes

Raw = TypeVar("Raw")
Connection = TypeVar("Connection", covariant=True)

Publisher = Callable[[Any, SagaContext], Awaitable[None]]

CONCURRENCY = 256
REASON_HEADER = "chronicle-reason"
ROUTE_HEADER = "chronicle-route"
BROKER_TIMEOUT = 15
"""Seconds after which a silent broker counts as lost."""
_PAUSE_AFTER_FAULT = 1
_PATIENCE = 3
_MOST_HELD = 65535


class Unroutable(ChronicleError):
    """Nothing at the broker would keep a published message, so it stays in the outbox."""


class Broker(Protocol[Connection]):
    async def connect(self) -> Connection: ...


_CONNECTING: WeakKeyDictionary[Broker[Any], asyncio.Lock] = WeakKeyDictionary()


async def connect(broker: Broker[Connection]) -> Connection:
    """FastStream would open a connection for each of several first callers."""
    async with _CONNECTING.get(broker) or _CONNECTING.setdefault(broker, asyncio.Lock()):
        return await broker.connect()


def seconds(duration: float | timedelta) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


class Binding(ABC, Generic[Raw]):
    """Feeds a coordinator from a broker, inside `async with` or between `start()` and `stop()`."""

    def __init__(
        self, coordinator: SagaCoordinator, source: str, concurrency: int, **naming: Unpack[Naming]
    ) -> None:
        if not isinstance(coordinator, SagaCoordinator):
            raise SagaDefinitionError(f"Bind a SagaCoordinator, not a {type(coordinator).__name__}")
        if not isinstance(concurrency, int) or not 1 <= concurrency <= _MOST_HELD:
            raise SagaDefinitionError(f"concurrency must be from 1 to 65,535, not {concurrency!r}")
        self._intake = Intake(coordinator, **naming)
        self._source = source
        self._concurrency = concurrency
        self._capacity = min(concurrency + concurrency // 2, _MOST_HELD)
        """Deliveries are fetched ahead, so that a lane finds its next one waiting."""
        self._receiving: asyncio.Task[None] | None = None
        self._finished: list[Raw] = []
        self._acking: asyncio.Task[None] | None = None
        self._started = False

    async def start(self) -> None:
        """Connect the broker if need be, declare what is missing, and consume."""
        if self._started:
            raise SagaUsageError("The binding is already started")
        self._started = True
        self._stopping = asyncio.Event()
        self._lanes: Lanes[Raw] = Lanes(self._concurrency, self._settle)
        try:
            await self._open()
        except BaseException:
            self._started = False
            await self._quietly(self._close())
            raise
        self._receiving = self._spawn(self._keep_receiving())

    async def stop(self, *, grace: float | timedelta = 5) -> None:
        """Take no more deliveries. Those unfinished after `grace` are interrupted, and redelivered."""
        receiving, self._receiving = self._receiving, None
        if receiving is None:
            return
        self._stopping.set()
        self._lanes.close()
        try:
            # First, or what is handed back could come straight to this consumer again.
            await self._quietly(self._unsubscribe())
            await asyncio.wait([receiving, *self._lanes.tasks], timeout=seconds(grace))
        finally:
            remaining = [receiving, *self._lanes.tasks]
            for task in remaining:
                task.cancel()
            await asyncio.wait(remaining)
            await asyncio.gather(*(self._quietly(self._release(raw)) for raw in self._lanes.waiting))
            if self._acking is not None:
                await self._acking
            await self._quietly(self._close())
            self._started = False

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    @abstractmethod
    async def _open(self) -> None:
        """Called at the start, and again after each fault."""

    @abstractmethod
    async def _receive(self) -> None:
        """Pass deliveries to `_lanes`. It is called over and over, and returns soon after `_stopping`."""

    @abstractmethod
    async def _unsubscribe(self) -> None: ...

    @abstractmethod
    async def _close(self) -> None: ...

    @abstractmethod
    def _read(self, raw: Raw) -> Delivery: ...

    @abstractmethod
    async def _ack_all(self, finished: list[Raw]) -> None: ...

    @abstractmethod
    async def _release(self, raw: Raw) -> None:
        """Have it redelivered at once, from its place."""

    @abstractmethod
    async def _postpone(self, raw: Raw, delay: float) -> None:
        """Have it redelivered later, while the messages behind it go on."""

    @abstractmethod
    async def _copy_to_dead_letters(self, raw: Raw, reason: str) -> None:
        """Return once the broker has confirmed the copy."""

    def _ack(self, raw: Raw) -> None:
        """Deliveries that share a commit finish together, and so can share an acknowledgement."""
        self._finished.append(raw)
        if self._acking is None:
            self._acking = self._spawn(self._ack_finished())

    async def _ack_finished(self) -> None:
        try:
            while self._finished:
                finished, self._finished = self._finished, []
                await self._quietly(self._ack_all(finished))
        finally:
            self._acking = None

    async def _free_slots(self) -> int:
        """Wait for room for more deliveries; there is none once the binding is stopping."""
        while not self._stopping.is_set():
            if (free := self._capacity - len(self._lanes.held())) > 0:
                return free
            self._lanes.changed.clear()
            await self._lanes.changed.wait()
        return 0

    async def _pause(self, delay: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(delay):
                await self._stopping.wait()

    async def _keep_receiving(self) -> None:
        broken = False
        while not self._stopping.is_set():
            try:
                if broken:
                    async with asyncio.timeout(BROKER_TIMEOUT):
                        await self._open()
                broken = False
                await self._receive()
            except (Exception, asyncio.CancelledError) as error:
                _raise_if_cancelled(error)
                logger.warning("Can't consume %r, and will try again: %r", self._source, error)
                broken = True
                await self._pause(_PAUSE_AFTER_FAULT)

    async def _settle(self, raw: Raw) -> None:
        try:
            if (verdict := await self._intake.handle(self._read(raw))).action is Action.ACK:
                self._ack(raw)
            else:
                await self._turn_away(raw, verdict)
        except asyncio.CancelledError:
            await self._quietly(self._release(raw))
            raise
        except Exception as error:
            logger.warning(
                "A message on %r could not be settled, and will come again: %r", self._source, error
            )
            await self._pause(_PAUSE_AFTER_FAULT)
            await self._quietly(self._release(raw))

    async def _turn_away(self, raw: Raw, verdict: Verdict) -> None:
        if verdict.action is Action.DEAD_LETTER:
            async with asyncio.timeout(BROKER_TIMEOUT):
                await self._copy_to_dead_letters(raw, verdict.reason)
            self._ack(raw)
        elif isinstance(verdict.error, StoreError):
            # The next message would fail too, so this one keeps its slot and the rest keep their order.
            await self._pause(verdict.delay)
            await self._release(raw)
        else:
            await self._postpone(raw, verdict.delay)

    async def _quietly(self, work: Awaitable[object]) -> None:
        """For what the broker makes up for by itself, by redelivering."""
        try:
            async with asyncio.timeout(_PATIENCE):
                await work
        except (Exception, asyncio.CancelledError) as error:
            _raise_if_cancelled(error)
            logger.debug("The broker of %r did not answer: %r", self._source, error)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        return asyncio.create_task(work, context=contextvars.Context())


class LeasingBinding(Binding[Raw]):
    """For a broker that redelivers whatever it hears nothing about for `ack_wait`."""

    def __init__(
        self,
        coordinator: SagaCoordinator,
        source: str,
        concurrency: int,
        ack_wait: float | timedelta,
        **naming: Unpack[Naming],
    ) -> None:
        super().__init__(coordinator, source, concurrency, **naming)
        self._ack_wait = seconds(ack_wait)
        if not self._ack_wait >= 0.1:
            raise SagaDefinitionError(f"ack_wait must be at least 0.1 seconds, not {ack_wait!r}")
        self._renewing: asyncio.Task[None] | None = None

    async def start(self) -> None:
        await super().start()
        self._renewing = self._spawn(self._keep_renewing())

    async def stop(self, *, grace: float | timedelta = 5) -> None:
        renewing, self._renewing = self._renewing, None
        try:
            await super().stop(grace=grace)
        finally:
            if renewing is not None:
                renewing.cancel()
                await asyncio.wait([renewing])

    @abstractmethod
    async def _renew(self, held: list[Raw]) -> None: ...

    async def _keep_renewing(self) -> None:
        while True:
            await asyncio.sleep(self._ack_wait / 4)
            if held := self._lanes.held():
                await self._quietly(self._renew(held))


def _raise_if_cancelled(error: BaseException) -> None:
    """aiormq also raises CancelledError, in tasks that nobody cancelled, when a connection is lost."""
    task = asyncio.current_task()
    if isinstance(error, asyncio.CancelledError) and task is not None and task.cancelling():
        raise error
