"""A call has a deadline, so a store fetches a long answer in parts, and must join them exactly."""

from chronicle_py.provider import LogEntry, LogRange, Stream, Write
from chronicle_py.testing.conformance.samples import a_record
from tests.providers.helpers import opened

MEGABYTE = 2**20


async def test_ranges_of_large_entries_come_back_whole_and_in_order(store):
    one, two, absent = (Stream("Order", name, name) for name in ("one", "two", "absent"))
    long = [LogEntry(one, at, bytes([at]) * MEGABYTE, f"key{at}") for at in range(1, 22) if at != 5]
    short = [LogEntry(two, at, b"small") for at in range(1, 4)]
    async with opened(store):
        for entry in reversed(long + short):
            await store.log.append([entry])
        ranges = [(one, 1, 10**6), (absent, 1, 9), (two, 1, 3), (one, 2, 19), (two, 2, 2)]
        found = await store.log.read([LogRange(*each) for each in ranges])
    assert found == [long, [], short, long[1:18], short[1:2]]


async def test_a_batch_of_large_records_comes_back_whole_and_in_order(store):
    records = [a_record(str(number), body=bytes([number]) * MEGABYTE) for number in range(10)]
    async with opened(store):
        await store.repository.write([Write(record, None) for record in records])
        keys = [key for record in records for key in (record[:2], ("Order", "absent"))]
        found = await store.repository.read(keys)
    assert list(found) == [each for record in records for each in (record, None)]
