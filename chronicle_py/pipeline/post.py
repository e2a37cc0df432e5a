"""Submitted messages: storing them as mail, and seeing that it is delivered."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from chronicle_py.context import SagaContext
from chronicle_py.errors import EncryptedSaga, InboxFull, SagaBusy, StoreError, UnreadableSaga, describe
from chronicle_py.pipeline import placeholders, seeker
from chronicle_py.pipeline.delivery import Address, Delivery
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
from chronicle_py.stored.storage import SHELF

_OWN_FIRST = 400
"""How long other processes leave mail to the worker of the process that submitted it."""
_QUICK_POLL = 0.02
_LONGEST_PAUSE = 60_000
_MOST_IN_HAND = 2000
"""Addresses. Mail for any more stays in the store until a sweep comes to it."""


class Post:
    def __init__(self, engine: Engine, faults: Faults, works: bool) -> None:
        self.delivered = 0
        """Counts what was delivered, or listed as undeliverable."""
        self._engine = engine
        self._faults = faults
        self._works = works
        self._definitions = {
            mail.name_for(name): each for name, each in engine.settings.catalog.definitions.items()
        }
        self._in_hand: dict[Address, bool] = {}
        """Whether more may have come since it was last read."""
        self._resting: dict[Address, int] = {}
        """When to try again where the first mail can't be delivered."""
        self._latest = 0
        self._poll = POLL
        self._expected = asyncio.Event()

    async def write(self, message: Any, context: SagaContext, in_transaction: bool) -> list[StateRecord]:
        """The mail for each saga class that takes the message, not yet stored. It raises if any refuses."""
        engine, records = self._engine, []
        found = await _with_ids(seeker.seek(engine, message, context))
        now = engine.now()
        self._latest = since = max(self._latest, now)  # A clock that steps back must not reorder.
        wake_at = now + (_OWN_FIRST if self._works and not in_transaction else 0)
        for each, saga_id in found:
            envelope = each.envelope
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
            self.hurry((stored.saga, stored.label), len(stored.body))

    def hurry(self, address: Address, size: int = 0) -> None:
        """Deliver what is there without waiting for a sweep, if this process has a worker."""
        if self._works and (address in self._in_hand or len(self._in_hand) < _MOST_IN_HAND):
            self._offer(address, size, None)

    def expect(self) -> None:
        """A transaction of this process has mail, and is likely to commit soon."""
        self._poll = _QUICK_POLL
        self._expected.set()

    async def run(self) -> None:
        while True:
            try:
                await self.sweep(0)
            except StoreError as error:
                self._faults.report(error)
            self._expected.clear()
            await asyncio.sleep(_QUICK_POLL)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._poll - _QUICK_POLL):
                    await self._expected.wait()
            self._poll = min(self._poll * 1.5, POLL)

    async def sweep(self, ahead: int = _OWN_FIRST) -> None:
        """From the beginning of time, since a transaction may commit long after its mail was written.

        The first mail at an address stands for the rest, which needn't be found again and again.
        """
        engine = self._engine
        self._resting = {each: until for each, until in self._resting.items() if until > engine.now() + ahead}
        met = set(self._resting)
        query = Query([*self._definitions], latest=engine.now() + ahead, limit=SHELF)
        async for page in engine.storage.pages(query):
            behind = []
            for stored in page:
                if (address := (stored.saga, stored.label)) in met:
                    behind.append(stored)
                    continue
                met.add(address)
                granted = None
                if address not in self._in_hand:
                    await (granted := Pass(engine, MAIL)).wait_for_slot(len(stored.body))
                self._offer(address, 0, granted)
            looks = ((each, self._next_look(each)) for each in behind)
            await asyncio.gather(*(self._wake(each, at) for each, at in looks if at != each.wake_at))

    async def deliver_one(self, key: tuple[str, str]) -> None:
        """Some mail and all that is ahead of it, if it is still there. It raises if that can't be done."""
        storage = self._engine.storage
        if (stored := await storage.read(key)) is not None:
            try:
                await Delivery(self._engine, self._definitions[key[0]]).run((stored.saga, stored.label))
            except (SagaBusy, UnreadableSaga):
                if await storage.read(key) is not None:
                    raise

    def _offer(self, address: Address, size: int, granted: Pass | None) -> None:
        if address not in self._in_hand:
            self._engine.spawn(self._keep_delivering(address, size, granted))
        elif granted is not None:
            granted.release()
        self._in_hand[address] = True

    async def _keep_delivering(self, address: Address, size: int, granted: Pass | None) -> None:
        try:
            while self._in_hand[address]:
                if granted is None:
                    await (granted := Pass(self._engine, MAIL)).wait_for_slot(size)
                self._in_hand[address] = False
                await self._deliver(address, granted)
                granted = None
        except StoreError as error:
            if not self._engine.stopping:
                self._faults.report(error)
        finally:
            del self._in_hand[address]

    async def _deliver(self, address: Address, granted: Pass) -> None:
        delivery = Delivery(self._engine, self._definitions[address[0]], granted)
        try:
            await delivery.run(address)
        except (InboxFull, UnreadableSaga) as error:
            first, lists = delivery.page[0], not isinstance(error, EncryptedSaga)
            self._resting[address] = wake_at = self._next_look(first)
            # Even young mail is written again, so that whoever delivers it knows of its placeholder.
            if wake_at != first.wake_at or (lists and not mail.was_held_up(first)):
                await self._wake(first, wake_at)
            if lists:
                await self._list(first, error)
        except SagaBusy:  # Its lock may be free at any moment, so each sweep tries again.
            if ((first := delivery.page[0]).wake_at or 0) > self._engine.now() + _OWN_FIRST:
                await self._wake(first, self._engine.now())
        finally:
            self.delivered += delivery.progress
            granted.release()

    def _next_look(self, stored: StateRecord) -> int:
        now, wake_at = self._engine.now(), stored.wake_at or 0
        if (age := now - stored.since) <= mail.STALE or wake_at > now + _OWN_FIRST:
            return wake_at
        return now + min(age // 4, _LONGEST_PAUSE)

    async def _wake(self, stored: StateRecord, wake_at: int) -> None:
        storage = self._engine.storage
        again = stored._replace(version=storage.token(), wake_at=wake_at)
        await storage.writes.submit(Write(again, stored), len(stored.body))

    async def _list(self, stored: StateRecord, error: Exception) -> None:
        engine, definition = self._engine, self._definitions[stored.saga]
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

        key = definition.name, placeholders.id_for(stored.saga_id)
        if await engine.storage.read(key) is None and key not in engine.visits:
            visit = Visit(engine, definition, key[1])
            with suppress(SagaBusy, UnreadableSaga):  # It is there already.
                await visit.run(park, None, likely_new=True, patient=False)
            self.delivered += visit.wrote


async def _with_ids(found: Sequence[seeker.Addressed | Exception]) -> list[tuple[seeker.Addressed, str]]:
    usual = [(each, each.saga_id) for each in found if not (isinstance(each, Exception) or each.resolving)]
    if len(usual) == len(found):
        return usual
    ends = await asyncio.gather(*map(_with_id, found), return_exceptions=True)
    if errors := [each for each in ends if isinstance(each, BaseException)]:
        raise errors[0]
    return [each for each in ends if isinstance(each, tuple)]


async def _with_id(found: seeker.Addressed | Exception) -> tuple[seeker.Addressed, str]:
    if isinstance(found, Exception):
        raise found
    if found.resolving is None:
        return found, found.saga_id
    try:
        return found, seeker.saga_id_of(found.definition, found.route, await found.resolving.in_order())
    finally:
        found.resolving.make_way()
