"""Fills a store with finished sagas quickly, by copying real ones through the provider API."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from zlib import crc32

from benchmarks.orders import OrderSaga, run_order
from benchmarks.workload import ledger
from chronicle_py import Clock, MemoryStore, SagaCoordinator, open_store
from chronicle_py.provider import AtomicStore, LogEntry, SagaStore, StateRecord, Stream, Write

SPREAD = 12 * 3600
"""The copies end within so many seconds before now, so that all are inside the window of `stats`."""

_BATCH = 500
_ID_DIGITS = 19
_THEN = 1_600_000_000


class _StoppedClock(Clock):
    def now(self) -> float:
        return _THEN


class Recorder(AtomicStore):
    """Keeps the last record and the whole log of the one saga that runs on it."""

    record: StateRecord

    def __init__(self) -> None:
        memory = MemoryStore()
        super().__init__(memory.repository, memory.log)
        self.entries: list[LogEntry] = []

    async def commit(self, writes: Sequence[Write], /) -> Sequence[bool]:
        stored = await self.repository.write([write._replace(entries=()) for write in writes])
        for write, landed in zip(writes, stored, strict=True):
            if landed:
                await self.log.append(write.entries)
                self.record = write.record
                self.entries += write.entries
        return stored

    def copy(self, saga_id: str, life: str, at: int) -> Write:
        """Bodies are opaque, so the id, the life, the time and the checksum are swapped as bytes."""
        original = self.entries[0].stream
        old_id, old_life, then = original.saga_id.encode(), original.life.encode(), b"%d000" % _THEN
        new_id, new_life, now = saga_id.encode(), life.encode(), b"%d" % at
        stream = Stream(original.saga, saga_id, life)
        entries = [
            LogEntry(stream, position, entry.replace(old_id, new_id).replace(then, now), key)
            for _, position, entry, key in self.entries
        ]
        body = self.record.body.replace(old_life, new_life).replace(then, now)
        body = body.replace(_checksum(self.entries), _checksum(entries))
        return Write(
            StateRecord(original.saga, saga_id, life, body, self.record.label, at, None), None, entries
        )


def _checksum(entries: Sequence[LogEntry]) -> bytes:
    """As the record's trailer begins."""
    return b"\n[%d" % crc32(b"".join(entry.body for entry in entries))


async def _finished_order(order_id: int) -> Recorder:
    recorder, actions = Recorder(), len(ledger.actions)
    async with SagaCoordinator(
        [OrderSaga], store=recorder, clock=_StoppedClock(), worker=False
    ) as coordinator:
        await run_order(coordinator, {"order_id": order_id, "amount": 4999, "items": ["sku-1", "sku-2"]})
    del ledger.actions[actions:]  # They are no part of what the caller measures.
    return recorder


async def fill(store: str | SagaStore, count: int) -> None:
    """Add `count` finished order sagas, one in ten of them undone. The store is opened, and then closed."""
    target = open_store(store) if isinstance(store, str) else store
    undone, completed = await _finished_order(10**_ID_DIGITS), await _finished_order(10**_ID_DIGITS + 1)
    run, began = secrets.token_hex(8), int((time.time() - SPREAD) * 1000)
    # Evenly spread over the ids that `new_order` draws from, but in order, which is quicker to index.
    gap = 2**62 // max(count, 1)
    first_id = secrets.randbelow(gap)

    def copy(number: int) -> Write:
        at = began + number * SPREAD * 1000 // count
        return (completed if number % 10 else undone).copy(
            str(first_id + number * gap), f"{at:x}{run}{number:x}", at
        )

    starts = iter(range(0, count, _BATCH))

    async def lane() -> None:
        for start in starts:
            await _store(target, [copy(number) for number in range(start, min(start + _BATCH, count))])

    await target.open()
    try:
        await asyncio.gather(lane(), lane())
    finally:
        await target.close()


async def _store(store: SagaStore, writes: list[Write]) -> None:
    if isinstance(store, AtomicStore):
        stored = await store.commit(writes)
    else:
        await store.log.append([entry for write in writes for entry in write.entries])
        stored = await store.repository.write([write._replace(entries=()) for write in writes])
    if not all(stored):
        raise RuntimeError("The store already holds a saga with one of the new ids")
