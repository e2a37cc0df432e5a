"""Submitted messages: storing them as mail, and taking that to its sagas."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from chronicle_py.context import SagaContext
from chronicle_py.definition.table import Definition
from chronicle_py.errors import EncryptedSaga, InboxFull, SagaBusy, StoreError, UnreadableSaga, describe
from chronicle_py.pipeline import flow, initializer, placeholders, seeker, stalls
from chronicle_py.pipeline.fan_out import FanOut
from chronicle_py.pipeline.reply import Reply
from chronicle_py.provider.records import Query, StateRecord, Write
from chronicle_py.rules.entries import NO_PAYLOAD, Received
from chronicle_py.rules.record import Waiting
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.passes import Pass
from chronicle_py.runtime.slots import MAIL
from chronicle_py.runtime.sweeper import POLL, Faults
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored import mail
from chronicle_py.stored.mail import Mail

_OWN_FIRST = 400
"""How long other processes leave mail to the worker of the process that submitted it."""
_QUICK_POLL = 0.02
_STALE = 5000
"""Mail that is older than this and can't be delivered is looked at less and less often."""

Address = tuple[str, str]
"""The name and the label of some mail."""


class Post:
    def __init__(self, engine: Engine, faults: Faults, works: bool) -> None:
        self.delivered = 0
        self._engine = engine
        self._faults = faults
        self._works = works
        self._definitions = {
            mail.name_for(name): each for name, each in engine.settings.catalog.definitions.items()
        }
        self._delivering: dict[Address, bool] = {}
        """Whether more has come meanwhile."""
        self._latest = 0
        self._poll = POLL
        self._expected = asyncio.Event()

    async def write(self, message: Any, context: SagaContext, in_transaction: bool) -> list[StateRecord]:
        """The mail for each saga class that takes the message, not yet stored."""
        engine, found = self._engine, seeker.seek(self._engine, message, context)
        ids = (
            await asyncio.gather(*map(_saga_id, found), return_exceptions=True)
            if _is_unusual(found)
            else None
        )
        if errors := [each for each in ids or () if isinstance(each, BaseException)]:
            raise errors[0]
        self._latest = since = max(self._latest, engine.now())  # A clock that steps back must not reorder.
        wake_at = engine.now() + (_OWN_FIRST if self._works and not in_transaction else 0)
        records = []
        for index, each in enumerate(each for each in found if not isinstance(each, Exception)):
            envelope, saga_id = each.envelope, str(ids[index]) if ids else each.saga_id
            keys = envelope.keys or (envelope.seed,)
            note = Mail(each.route.name, envelope.origin, envelope.seed, keys, saga_id, each.association)
            records.append(
                mail.record_for(engine.storage, each.definition.name, note, envelope.payload, since, wake_at)
            )
        return records

    async def store(self, records: Sequence[StateRecord]) -> None:
        storage = self._engine.storage
        if storage.closed:
            raise storage.stopped()
        for stored in records:  # One that is refused was sent twice by the driver.
            await storage.writes.submit(Write(stored, None), len(stored.body))
            if self._works:
                self._offer(stored, None)

    def expect(self) -> None:
        """A transaction of this process has mail, and is likely to commit soon."""
        self._poll = _QUICK_POLL
        self._expected.set()

    async def run(self) -> None:
        while True:
            try:
                await self.sweep()
            except StoreError as error:
                self._faults.report(error)
            self._expected.clear()
            await asyncio.sleep(_QUICK_POLL)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._poll - _QUICK_POLL):
                    await self._expected.wait()
            self._poll = min(self._poll * 1.5, POLL)

    async def sweep(self) -> None:
        """From the beginning of time, since a transaction may commit long after its mail was written."""
        engine = self._engine
        async for page in engine.storage.pages(Query([*self._definitions], latest=engine.now(), limit=32)):
            for stored in page:
                granted = Pass(engine, MAIL)
                await granted.wait_for_slot(len(stored.body))
                if not self._offer(stored, granted):
                    granted.release()
                    await self._postpone([stored])

    async def deliver(self, address: Address, granted: Pass | None = None) -> None:
        """It raises if the mail can't be delivered now."""
        definition, storage = self._definitions[address[0]], self._engine.storage
        async for page in storage.labelled(*address):
            try:
                await self._deliver(definition, page, granted)
            except (SagaBusy, UnreadableSaga) as error:
                await self._postpone(page)
                if isinstance(error, UnreadableSaga | InboxFull) and not isinstance(error, EncryptedSaga):
                    await asyncio.gather(*(self._list(definition, stored, error) for stored in page))
                raise
            granted = None

    def _offer(self, stored: StateRecord, granted: Pass | None) -> bool:
        address = stored.saga, stored.label
        if busy := address in self._delivering:
            self._delivering[address] |= granted is None or self._engine.now() - stored.since > _OWN_FIRST
        else:
            self._delivering[address] = False
            self._engine.spawn(self._keep_delivering(address, granted))
        return not busy

    async def _keep_delivering(self, address: Address, granted: Pass | None) -> None:
        try:
            while True:
                await self.deliver(address, granted)
                if not self._delivering[address]:
                    return
                self._delivering[address] = False
        except StoreError as error:
            self._faults.report(error)
        except (SagaBusy, UnreadableSaga):
            pass
        finally:
            del self._delivering[address]
            if granted is not None:
                granted.release()

    async def _deliver(
        self, definition: Definition, page: Sequence[StateRecord], granted: Pass | None
    ) -> None:
        engine = self._engine
        first, _ = engine.storage.format.decode_note(page[0], Mail)
        if granted is not None and (first.association or (definition.name, first.saga_id) in engine.visits):
            granted.release()  # It may wait long for a saga's lock.
        if first.association:
            for stored in page:
                addressed = placeholders.from_mail(
                    definition, *engine.storage.format.decode_note(stored, Mail), stored.since
                )
                await FanOut(engine, flow.deliver, flow.keep_mark, Reply()).deliver_all([addressed])
                await engine.storage.deletes.submit(stored)
                self.delivered += 1
            return
        likely_new = definition.route_named(first.name).starts
        visit = Visit(engine, definition, first.saga_id, by_worker=True)
        visit.passes = visit.spare = (granted,) if granted else ()
        try:
            await visit.run(_take_in, page, likely_new=likely_new, patient=False)
        except BaseException as error:
            await stalls.after_failure(visit, error, flow.advance)
            raise
        self.delivered += visit.wrote

    async def _postpone(self, page: Sequence[StateRecord]) -> None:
        storage, now = self._engine.storage, self._engine.now()
        for stored in page:
            if (age := now - stored.since) > _STALE and (stored.wake_at or 0) <= now:
                later = stored._replace(version=storage.token(), wake_at=now + min(age // 4, 60_000))
                await storage.writes.submit(Write(later, stored), len(stored.body))

    async def _list(self, definition: Definition, stored: StateRecord, error: Exception) -> None:
        engine = self._engine
        try:
            note, payload = engine.storage.format.decode_note(stored, Mail)
            entry = Received(note.name, note.origin, note.seed)
        except UnreadableSaga:
            entry, payload = Received("message"), NO_PAYLOAD

        async def park(visit: Visit, _: None) -> None:
            if visit.record.forwarding is None:
                await placeholders.open_for(visit, (stored.label,), "park", stored.saga_id)
                visit.machine.park(
                    Waiting(stored.since, visit.machine.log(entry, engine.now(), payload), entry.name)
                )
                visit.machine.notice(
                    logging.ERROR, f"stands for a {entry.name} that can't be delivered: {describe(error)[1]}"
                )

        if (definition.name, placeholder := placeholders.id_for(stored.saga_id)) not in engine.visits:
            await Visit(engine, definition, placeholder).run(park, None, patient=False)


async def _take_in(visit: Visit, page: Sequence[StateRecord]) -> None:
    if visit.record.requests:
        await flow.grant_requests(visit)
    try:
        await initializer.take_in(visit, page)
    except InboxFull:
        if not visit.lease.after_write:
            raise
    await flow.advance(visit)


def _is_unusual(found: Sequence[seeker.Addressed | Exception]) -> bool:
    return any(isinstance(each, Exception) or each.resolving for each in found)


async def _saga_id(found: seeker.Addressed | Exception) -> str:
    if isinstance(found, Exception):
        raise found
    if found.resolving is None:
        return found.saga_id
    try:
        return seeker.saga_id_of(found.definition, found.route, await found.resolving.in_order())
    finally:
        found.resolving.make_way()
