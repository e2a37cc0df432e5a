"""Finds the sagas that have work due: interrupted messages, undos, hooks, timers and unsent messages."""

import asyncio
import logging
from contextlib import suppress

from chronicle_py.errors import SagaBusy, StoreError, UnreadableSaga, describe
from chronicle_py.pipeline import aftermath
from chronicle_py.pipeline.advance import advance
from chronicle_py.provider.records import Query, StateRecord
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.locks import Key
from chronicle_py.runtime.session import Session

logger = logging.getLogger("chronicle_py")

_POLL = 400
_SHORTEST_REST = 0.01
_PAGE = 128
_MOST_AT_ONCE = 1024


class Worker:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._definitions = engine.settings.catalog.definitions
        self._left_to_others: dict[Key, str] = {}
        """The sagas that this code can't read, and the version at which it found so."""
        self._attended = 0
        self._fault: StoreError | None = None

    async def run(self) -> None:
        engine = self._engine
        while True:
            engine.next_sweep = engine.now() + _POLL
            try:
                await self._sweep()
            except StoreError as error:
                self._report(error)
            else:
                self._fault = None
            await self._rest()

    async def run_due(self) -> None:
        """Sweep until nothing is due and nothing is running."""
        while True:
            before, self._fault = self._attended, None
            was_busy = bool(self._engine.tasks)
            await self._sweep()
            await self._engine.idle()
            if self._fault is not None:
                raise self._fault
            if self._attended == before and not was_busy:
                return

    async def _rest(self) -> None:
        engine = self._engine
        await asyncio.sleep(_SHORTEST_REST)
        while (left := engine.next_sweep - engine.now()) > 0:
            engine.sweep_moved.clear()
            try:
                async with asyncio.timeout(min(left + 1, _POLL) / 1000):
                    await engine.sweep_moved.wait()
            except TimeoutError:
                return

    async def _sweep(self) -> None:
        engine = self._engine
        still_due: set[Key] = set()
        async for page in engine.storage.pages(Query([*self._definitions], latest=engine.now(), limit=_PAGE)):
            for stored in page:
                key = stored.saga, stored.saga_id
                if self._left_to_others.get(key) == stored.version:
                    still_due.add(key)
                    continue
                while len(engine.tasks) >= _MOST_AT_ONCE:
                    engine.task_ended.clear()
                    await engine.task_ended.wait()
                if key not in engine.locks.owners:
                    self._left_to_others.pop(key, None)
                    engine.spawn(self._attend(stored))
            await asyncio.sleep(0)
            if len(page) == _PAGE:
                # Sagas that only queue for the store would keep the garbage collector busy.
                await engine.storage.writes.settled()
        if len(self._left_to_others) > len(still_due) + _MOST_AT_ONCE:
            self._left_to_others = {key: self._left_to_others[key] for key in still_due}

    async def _attend(self, stored: StateRecord) -> None:
        key = stored.saga, stored.saga_id
        if key in self._engine.locks.owners:
            return
        session = Session(self._engine, *key, self._definitions[stored.saga])
        try:
            await aftermath.run_guarded(session, self._do_what_is_due, stored)
        except SagaBusy:
            return
        except StoreError as error:
            self._report(error)
        except UnreadableSaga as error:
            await self._leave_to_others(stored, error)
        else:
            self._attended += session.wrote

    async def _do_what_is_due(self, session: Session) -> None:
        stored = session.journal.stored
        if stored is not None and stored.wake_at is not None and stored.wake_at <= self._engine.now():
            session.dirty = True
            await advance(session)

    async def _leave_to_others(self, stored: StateRecord, error: UnreadableSaga) -> None:
        """Note the error for operators. The saga stays due, for a process that can read it."""
        text = describe(error)[1]

        async def note(session: Session) -> None:
            record = session.record
            if session.journal.stored is not None and not record.purged and record.unreadable != text:
                record.unreadable, session.dirty = text, True

        key = stored.saga, stored.saga_id
        logger.error("%s %r is left to another process: %s", *key, error)
        session = Session(self._engine, *key, None)
        with suppress(StoreError, SagaBusy, UnreadableSaga):
            await session.run(note, found=stored)
        noted = session.journal.stored if session.wrote else None
        self._left_to_others[key] = (noted or stored).version

    def _report(self, error: StoreError) -> None:
        if self._fault is None:
            logger.error("The worker can't use the store, and keeps trying: %s", error)
        self._fault = error
