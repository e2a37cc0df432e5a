"""Sends what sagas have published, in order, outside their locks."""

import asyncio
import inspect
import logging
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from time import monotonic
from typing import Any, NamedTuple

from msgspec.structs import replace

from chronicle_py.context import SagaContext
from chronicle_py.errors import SagaBusy, StoreError, UnreadableSaga, describe
from chronicle_py.observer import Activity
from chronicle_py.rules import changes
from chronicle_py.rules.entries import Line, Published
from chronicle_py.rules.keys import effect_key
from chronicle_py.rules.record import Outbox
from chronicle_py.runtime import clearance
from chronicle_py.runtime.engine import Engine, Publisher
from chronicle_py.runtime.invoke import call_back
from chronicle_py.runtime.locks import Key
from chronicle_py.runtime.passes import Pass
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored.metadata import load_metadata

FRESH_FOR = 0.1
"""Seconds for which a sender trusts what it knows of the messages that were set aside."""


class Sends(NamedTuple):
    """The gate for sending one type of message."""

    name: str


class Senders:
    def __init__(self, engine: Engine, publisher: Publisher) -> None:
        self.engine = engine
        self.publisher = publisher
        self.needs_thread = not inspect.iscoroutinefunction(publisher)
        self.sending: dict[Key, _Sender] = {}

    def claim(self, visit: Visit) -> Callable[[], None] | None:
        """Claim a due outbox in the write that releases the saga."""
        engine, outbox = self.engine, visit.record.outbox
        if outbox is None or engine.stopping or outbox.due > (now := engine.now()):
            return None
        granted = None
        if visit.key not in self.sending:
            granted = clearance.pass_for(visit, Sends(outbox.name))
            if not granted.has_slot and not granted.take_slot(visit.size):
                clearance.defer(visit, granted)
                return None
        visit.machine.change_outbox(replace(outbox, due=now + engine.lease, sender=engine.storage.writer))
        return None if granted is None else partial(self._start, visit, granted, monotonic())

    def _start(self, released: Visit, granted: Pass, known_at: float) -> None:
        if (outbox := released.record.outbox) is not None:
            released.passes = tuple(each for each in released.passes if each is not granted)
            sender = self.sending[released.key] = _Sender(self, released, outbox, granted, known_at)
            self.engine.spawn(sender.run()).add_done_callback(lambda _: sender.retire())


class _Sender:
    def __init__(
        self, senders: Senders, released: Visit, outbox: Outbox, granted: Pass, known_at: float
    ) -> None:
        self._senders = senders
        self._engine = released.engine
        self._key = released.key
        self._definition = released.definition
        self._journal = released.journal
        self._life, self._gaps = released.record.life, released.record.gaps
        self._claimed = outbox
        self._latest: Outbox | None = outbox
        self._known_at = known_at
        self._granted = granted
        self._has_thread = False
        self._reached, self._next_name = outbox.first, ""
        self._error: Exception | None = None

    async def run(self) -> None:
        try:
            await self._send_unsent()
            self._granted.release()
            await Visit(self._engine, self._definition, self._key[1]).run(self._record_progress, None)
        except (StoreError, SagaBusy, UnreadableSaga) as error:
            self._engine.log(self._key, logging.WARNING, f"will have its outbox sent again: {error}")

    def retire(self) -> None:
        self._granted.release()
        if self._senders.sending.get(self._key) is self:
            del self._senders.sending[self._key]

    async def _send_unsent(self) -> None:
        outbox, engine = self._claimed, self._engine
        stop_at = outbox.due - engine.lease // 2  # Leaves time to record progress under this claim.
        async for page in self._journal.lines(outbox.first, outbox.last, self._gaps):
            for line in page:
                if isinstance(entry := line.entry, Published) and await self._is_unsent(line.sequence):
                    self._next_name = entry.name
                    is_late = self._reached > outbox.first and engine.now() >= stop_at
                    if is_late or not self._has_slot(entry.name):
                        return
                    if error := await self._publish_in_turn(line, entry):
                        engine.log(self._key, logging.WARNING, f"could not publish {entry.name}", error)
                        self._error = error
                        return
                self._reached, self._next_name = line.sequence + 1, ""
            await asyncio.sleep(0)

    async def _is_unsent(self, sequence: int) -> bool:
        # A read that was slow is stale as it comes, so it is made once more.
        for _ in range(2):
            if (now := monotonic()) - self._known_at <= FRESH_FOR:
                break
            stored = await self._engine.storage.read(self._key)
            record = stored and self._engine.storage.format.header(stored)
            self._latest, self._known_at = (
                record.outbox if record and record.life == self._life else None,
                now,
            )
        return (
            self._latest is not None
            and sequence >= self._latest.first
            and sequence not in self._latest.skipped
        )

    def _has_slot(self, name: str) -> bool:
        if self._granted.gate != Sends(name):
            self._granted.release()
            self._granted = Pass(self._engine, Sends(name))
        return self._granted.has_slot or self._granted.take_slot(0)

    async def _publish_in_turn(self, line: Line, entry: Published) -> Exception | None:
        threads, gate = self._engine.callback_threads, self._granted.gate
        if not self._senders.needs_thread:
            return await self._publish(line, entry)
        await threads.wait(gate)
        self._has_thread = True
        try:
            return await self._publish(line, entry) if await self._is_unsent(line.sequence) else None
        finally:
            if self._has_thread:
                self._has_thread = False
                threads.give_back(gate)

    async def _publish(self, line: Line, entry: Published) -> Exception | None:
        engine, (saga, saga_id) = self._engine, self._key
        backoff = self._claimed.backoff if line.sequence == self._claimed.first else None
        key, metadata = effect_key(self._life, line.sequence, entry), load_metadata(entry.origin.metadata)
        context = SagaContext(saga_id, key, saga, metadata, key, backoff.failures + 1 if backoff else 1)
        try:
            route = self._definition.route_named(entry.name)
            message: Any = route.codec.read(line.payload, f"The unsent {route.name}")
            activity = Activity("publish", saga, route.name, message, context, entry.origin.trace)
            with nullcontext() if engine.observer is None else engine.observer.watch(activity):
                publisher, owner, self._has_thread = self._senders.publisher, self._granted.gate, False
                if error := await call_back(engine, None, publisher, message, context, reserved=owner):
                    raise error
        except Exception as error:
            return error
        return None

    async def _record_progress(self, visit: Visit, _: None) -> None:
        self.retire()
        engine, outbox = self._engine, visit.record.outbox
        if outbox is None or visit.record.life != self._life:
            return
        outbox = changes.outbox_from(outbox, self._reached, self._next_name)
        if outbox is not None and outbox.sender == engine.storage.writer:
            error = (
                describe(self._error) if self._error is not None and outbox.first == self._reached else None
            )
            # If it is due, the rest is claimed as this visit releases the saga.
            outbox = changes.outbox_unclaimed(outbox, error, engine.now(), engine.clock.jitter())
        visit.machine.change_outbox(outbox)
