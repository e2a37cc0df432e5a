"""One visit to one saga: take its lock, act on it, release it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from time import monotonic
from typing import Any, TypeVar

from chronicle_py.definition.table import Definition
from chronicle_py.errors import (
    ChronicleError,
    LockLost,
    SagaBusy,
    SagaUsageError,
    StoreError,
    UnreadableSaga,
    describe,
)
from chronicle_py.provider.records import StateRecord
from chronicle_py.runtime import fairness
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.lease import Conflict, Lease
from chronicle_py.stored.batching import STOPPED
from chronicle_py.stored.journal import Journal
from chronicle_py.stored.record import PENDING, Record
from chronicle_py.views import Outcome, SagaState

T = TypeVar("T")

_current: ContextVar[Session | None] = ContextVar("chronicle_session", default=None)

_RESUME_DELAY = 1000
_OVERTIME = 1.0
"""Seconds for which a wrong guess is still corrected, even with no `lock_timeout` left."""


class Session(Lease):
    """Creating one joins the saga's queue, so it must then be `run` or `give_up`."""

    __slots__ = (
        "_cancels", "_claimed_outbox", "_deadline", "_interrupted", "_outer", "_task", "_ticket", "began",
        "cleanup", "data_copy", "definition", "dirty", "error", "errors", "known", "outcome", "over", "ran",
        "record", "saga_id", "threads", "transitions", "watched",
    )  # fmt: skip

    def __init__(self, engine: Engine, saga: str, saga_id: str, definition: Definition | None) -> None:
        Lease.__init__(self, engine, (saga, saga_id))
        self.saga_id = saga_id
        self.known = definition is not None
        """False for a saga whose class this coordinator lacks, which leaves `definition` unset."""
        if definition is not None:
            self.definition = definition
        self.record: Record
        self.began = self.over = self._interrupted = False
        self.cleanup: asyncio.Task[None] | None = None
        self.ran: list[int] = []
        """The messages and steps whose handlers were called."""
        self.threads: set[asyncio.Task[Any]] | None = None
        self._task: asyncio.Task[Any] | None = None
        self._deadline = 0.0
        self._outer = _current.get()
        if self._outer is not None:
            self._refuse_reentry(engine.storage.writer)
        self._ticket = engine.locks.join(self.key, self)

    def _begin(self, journal: Journal) -> None:
        self.journal = journal
        self.record = journal.record
        self.dirty = False
        """The record changed without a log entry."""
        self.data_copy: Any = None
        """The journal's data, if it has been decoded and given to nobody."""
        self.watched = 0
        """The position of the caller's message."""
        self.outcome = Outcome.PARKED
        self.error: Exception | None = None
        self.transitions: tuple[SagaState, ...] = ()
        """Those that the caller's hooks have yet to hear of."""
        self.errors: dict[tuple[str, int], Exception] | None = None
        """The exceptions behind failures that the log has only as text."""
        self._closing = self._claimed_outbox = False

    async def run(
        self,
        action: Callable[[Session], Awaitable[T]],
        *,
        likely_new: bool = False,
        found: StateRecord | None = None,
        last_chance: bool = False,
    ) -> T:
        """Until its first write lands, `action` works on a guess, and is started over if that was wrong.

        Given what the worker `found`, it doesn't wait for a saga that another has taken since.
        With `last_chance`, it runs even while the coordinator is stopping.
        """
        engine, key = self.engine, self.key
        if self._ticket is not None:
            await self._await_ticket(self._ticket)
        self.began = True
        task = self._task = asyncio.current_task(engine.loop)
        assert task is not None
        self._cancels = task.cancelling()
        token = _current.set(self)
        try:
            if engine.stopping and not last_chance:
                raise StoreError(STOPPED)
            journal, streak = engine.recent.take(key)
            guessed = True
            if found is not None:
                journal = await self._open(found, patient=False)
            elif journal is not None:
                if streak > fairness.STREAK:
                    streak = await asyncio.sleep(fairness.pause_after(streak), 0)
            elif likely_new:
                journal = Journal(engine.storage, key[0], key[1], None, engine.now())
            else:
                journal, guessed = await self._open(await self._read()), False
            streak_began = monotonic() - streak
            while True:
                self._begin(journal)
                try:
                    result = await action(self)
                    if self.held or self.dirty or journal.pending:
                        await self._release()
                        break
                    if not guessed or _same(stored := await self._read(), journal.stored):
                        break
                except Conflict:
                    stored = journal.found
                except ChronicleError as error:
                    if self.held and isinstance(error, UnreadableSaga):
                        self.record.unreadable = describe(error)[1]
                        await self.save()  # Refused if the log is gone because others took over and purged.
                    if self.wrote or isinstance(error, StoreError):
                        raise
                    if _same(stored := await self._read(), journal.stored):
                        raise
                if self._time_left() < -_OVERTIME:
                    raise self._busy()
                journal, guessed = await self._open(stored, patient=found is None), False
        except BaseException as error:
            self._break_off()
            only_stopped = self._interrupted and task.uncancel() <= self._cancels
            if only_stopped and isinstance(error, asyncio.CancelledError):
                raise StoreError(STOPPED) from None
            raise
        finally:
            self._task = None
            try:  # noqa: SIM105
                _current.reset(token)
            except ValueError:  # A coroutine that is garbage collected ends in another context.
                pass
        record = journal.record
        if self.known and self.wrote and (record.state is PENDING or record.outbox or record.inbox):
            journal.history = None
            engine.recent.put(key, journal, streak_began)
        self._leave()
        return result

    def give_up(self) -> None:
        """Leave the queue, if `run` never got as far as the lock."""
        if not self.began:
            self.began = True
            if self._ticket is None or not (self._ticket.cancel() or self._ticket.cancelled()):
                self._leave()

    def interrupt(self) -> None:
        """Cancel what runs in a caller's task. The caller gets an error, and is not cancelled itself."""
        if self._task is not None and self._task not in self.engine.tasks:
            self._interrupted = True
            self._task.cancel()

    def raise_if_cancelled(self, error: Exception) -> None:
        """What user code raises while it cleans up after a cancellation is no failure of its own."""
        task = asyncio.current_task()
        # The count alone proves nothing: before Python 3.13, a task group's failure can leave it raised.
        if task is None or task.cancelling() <= (self._cancels if task is self._task else 0):
            return
        cause = None if isinstance(error, TimeoutError) else error.__context__
        while cause is not None:
            if isinstance(cause, asyncio.CancelledError):
                raise asyncio.CancelledError(*cause.args) from error
            cause = cause.__context__

    def report(self, position: int, outcome: Outcome, error: Exception | None = None) -> None:
        if position == self.watched:
            self.outcome, self.error = outcome, error

    def remember(self, what: str, sequence: int, error: Exception) -> None:
        self.errors = self.errors or {}
        self.errors[what, sequence] = error

    async def threads_ended(self) -> None:
        while self.threads:
            await asyncio.wait(self.threads)

    async def _await_ticket(self, ticket: asyncio.Future[None]) -> None:
        try:
            async with asyncio.timeout(self._time_left()):
                await ticket
        except BaseException as error:
            self.give_up()
            if isinstance(error, TimeoutError):
                raise self._busy() from None
            raise

    def _read(self) -> Awaitable[StateRecord | None]:
        self.engine.storage.require_open()
        return self.engine.storage.reads.submit(self.key)

    async def _open(self, stored: StateRecord | None, patient: bool = True) -> Journal:
        """Wait until no other process has a live lease."""
        engine = self.engine
        holder, since = None, 0.0
        while True:
            now = engine.now()
            journal = Journal(engine.storage, *self.key, stored, now)
            record = journal.record
            # A lease in this coordinator's name is dead, as this session has the local lock.
            if (
                stored is None
                or record.holder in (None, engine.storage.writer)
                or (stored.wake_at or 0) <= now
            ):
                break
            self._refuse_reentry(record.holder)
            if not patient or self._time_left() <= 0:
                raise self._busy()
            if holder != (record.holder, record.running):
                holder, since = (record.holder, record.running), monotonic()
            await asyncio.sleep(fairness.next_look(monotonic() - since))
            stored = await self._read()
        if self.known:
            self.definition.check_readable(record, journal.data)
            record.reset("unreadable")
        return journal

    async def _release(self, not_before: int = 0) -> None:
        self._closing = True
        if self._writing:
            await self._close()
        engine, outbox = self.engine, self.record.outbox
        if outbox is not None and self.known and not engine.stopping and outbox.due <= (now := engine.now()):
            self.record.outbox = outbox._replace(due=now + engine.lease, sender=engine.storage.writer)
            self._claimed_outbox = self.key not in engine.sending
        await self._write(release=True, not_before=not_before)
        if self._claimed_outbox:
            engine.send_outbox(self)

    def _break_off(self) -> None:
        journal = getattr(self, "journal", None)
        if (self.held or self.threads or (journal and journal.unsure)) and not self.engine.storage.closed:
            # In another task, since this one may be cancelled again at every await.
            self.cleanup = self.engine.spawn(self._clean_up())
            self.cleanup.add_done_callback(lambda _: self._leave())
        else:
            self._leave()

    async def _clean_up(self) -> None:
        """Store what is known and release the lease. If that fails, the lease runs out, as after a crash."""
        await self.threads_ended()
        await self._close()
        with suppress(StoreError, LockLost):
            if await self._settle_unsure() and self._claimed_outbox:
                self.engine.send_outbox(self)
            if self.held:
                await self._release(not_before=self.engine.now() + _RESUME_DELAY)

    def _leave(self) -> None:
        self.over = True
        self.engine.locks.leave(self.key)

    def _time_left(self) -> float:
        self._deadline = self._deadline or monotonic() + self.engine.settings.lock_timeout
        return self._deadline - monotonic()

    def _busy(self) -> SagaBusy:
        return SagaBusy(
            f"{self.key[0]} {self.saga_id!r} stayed locked for {self.engine.settings.lock_timeout:g} s. "
            "Try again later, or raise `lock_timeout`."
        )

    def _refuse_reentry(self, holder: str | None) -> None:
        outer = self._outer
        while outer is not None:
            if outer.key == self.key and not outer.over and outer.engine.storage.writer == holder:
                raise SagaUsageError(
                    f"{self.key[0]} {self.saga_id!r} was called from inside its own handler, hook or "
                    "compensation, and would wait for itself. Use `self.publish` or `self.schedule`."
                )
            outer = outer._outer


def _same(one: StateRecord | None, other: StateRecord | None) -> bool:
    return (one and one.version) == (other and other.version)
