"""Sends what sagas have published, in order, outside their locks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any

from chronicle_py.context import SagaContext
from chronicle_py.errors import SagaBusy, StoreError, UnreadableSaga, describe
from chronicle_py.observer import Activity
from chronicle_py.runtime.session import Session
from chronicle_py.stored.encoding import decode_entry
from chronicle_py.stored.entries import Entry, effect_key
from chronicle_py.stored.envelope import context_of
from chronicle_py.stored.record import AT_ONCE, Outbox, Record, Setback

logger = logging.getLogger("chronicle_py")

Send = Callable[[Any, SagaContext], Awaitable[object]]


def start_sending(send: Send, released: Session) -> None:
    """Called once a session has claimed the outbox, and released the saga."""
    assert released.record.outbox is not None
    sender = released.engine.sending[released.key] = _Sender(send, released, released.record.outbox)
    released.engine.spawn(sender.run())


def skip_to(record: Record, position: int) -> None:
    """Everything before `position` is sent or set aside."""
    if (outbox := record.outbox) is not None and position > outbox.first:
        if position > outbox.last:
            record.reset("outbox")
        else:
            skipped = tuple(each for each in outbox.skipped if each >= position)
            record.outbox = outbox._replace(first=position, setback=None, skipped=skipped)


class _Sender:
    def __init__(self, send: Send, released: Session, outbox: Outbox) -> None:
        self._send = send
        self._engine = released.engine
        self._key = released.key
        self._definition = released.definition
        self._journal = released.journal
        self._outbox = outbox
        self._reached = outbox.first
        self._error: Exception | None = None

    async def run(self) -> None:
        try:
            await self._send_unsent()
            await Session(self._engine, *self._key, self._definition).run(self._record_progress)
        except (StoreError, SagaBusy, UnreadableSaga) as error:
            logger.warning("%s %r: its outbox will be sent again: %s", *self._key, error)
        finally:
            self._retire()

    async def _send_unsent(self) -> None:
        outbox, engine = self._outbox, self._engine
        stop_at = outbox.due - engine.lease // 2  # Leaves time to record progress under this claim.
        async for page in self._journal.raw_entries(outbox.first, outbox.last):
            for stored in page:
                entry, payload = decode_entry(stored)
                if entry["kind"] == "published" and stored.position not in outbox.skipped:
                    if self._reached > outbox.first and engine.now() >= stop_at:
                        return
                    try:
                        await self._publish(stored.position, entry, payload)
                    except Exception as error:
                        logger.warning(
                            "%s %r: could not publish %s", *self._key, entry["name"], exc_info=error
                        )
                        self._error = error
                        return
                self._reached = stored.position + 1
            await asyncio.sleep(0)

    async def _publish(self, position: int, entry: Entry, payload: bytes) -> None:
        saga, saga_id = self._key
        route = self._definition.route_named(entry["name"])
        message = route.codec.read(payload, f"The unsent {route.name}")
        message_id = effect_key(self._journal.stream.life, position)
        setback = self._outbox.setback if position == self._outbox.first else None
        origin: Entry = entry | {"message_id": message_id, "originator": saga}
        context = context_of(origin, saga_id, message_id, setback.failures + 1 if setback else 1)
        observer = self._engine.observer
        activity = Activity("publish", saga, route.name, message, context, entry.get("trace"))
        with nullcontext() if observer is None else observer.watch(activity):
            await self._send(message, context)

    async def _record_progress(self, session: Session) -> None:
        self._retire()
        record, engine = session.record, self._engine
        if record.life != self._journal.stream.life:
            return
        session.dirty = record.outbox is not None
        skip_to(record, self._reached)
        outbox = record.outbox
        if outbox is None or outbox.sender != engine.storage.writer:
            return
        now = engine.now()
        if self._error is not None and outbox.first == self._reached:
            setback = Setback.after(outbox.setback, describe(self._error), now, engine.clock.jitter())
            record.outbox = outbox._replace(sender=None, due=setback.due, setback=setback)
        else:
            # Being due, the rest is claimed as this session releases the saga.
            record.outbox = outbox._replace(sender=None, due=AT_ONCE)

    def _retire(self) -> None:
        if self._engine.sending.get(self._key) is self:
            del self._engine.sending[self._key]
