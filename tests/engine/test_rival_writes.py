"""An operator's act takes no lock, so its write can share a batch with the holder's."""

import asyncio

from chronicle_py.provider.records import LogEntry, LogRange, StateRecord, Stream, Write
from chronicle_py.stored.format import Format
from chronicle_py.stored.storage import Storage


async def test_of_writes_that_wait_together_for_one_saga_only_the_first_lands(store):
    stream = Stream("Order", "1", "life")

    def write(version, previous=None, id="1"):
        record = StateRecord("Order", id, version, version.encode(), "pending", 1, None)
        logs = previous is not None and storage.atomic
        return Write(record, previous, [LogEntry(stream, 1, version.encode(), None)] if logs else ())

    await store.open()
    try:
        storage = Storage(store, Format())
        first = write("first")
        assert await storage.writes.submit(first)
        rivals = [write(version, first.record) for version in ("holder", "operator", "another")]

        answers = await asyncio.gather(*map(storage.writes.submit, [*rivals, write("other", id="2")]))

        assert answers == [True, False, False, True]
        assert await storage.read(("Order", "1")) == rivals[0].record
        assert [*await storage.log_reads.submit(LogRange(stream, 1, 9))] == [*rivals[0].entries]
    finally:
        await store.close()
