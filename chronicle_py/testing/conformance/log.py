"""Appending to, reading and deleting logs."""

import asyncio
import random

from chronicle_py.provider import LogEntry, LogRange, SagaStore
from chronicle_py.testing.conformance.samples import (
    AWKWARD_TEXTS,
    EVERY_BYTE,
    a_stream,
    entries_at,
    history,
    read_ranges,
)


class LogTests:
    async def test_entries_come_back_as_appended(self, store: SagaStore) -> None:
        stream = a_stream()
        entries = [
            LogEntry(stream, 1, b""),
            LogEntry(stream, 2, EVERY_BYTE, "key"),
            LogEntry(stream, 3, b"\0"),
        ]
        await store.log.append(entries)
        assert await history(store, stream) == entries

    async def test_entries_come_back_by_position_whatever_order_they_came_in(self, store: SagaStore) -> None:
        stream = a_stream()
        entries = entries_at(stream, *range(1, 1201))
        shuffled = random.Random(4).sample(entries, len(entries))
        for start in range(0, len(entries), 400):
            await store.log.append(shuffled[start : start + 400])
        assert await history(store, stream) == entries

    async def test_each_range_gives_the_stored_entries_within_it(self, store: SagaStore) -> None:
        one, other = a_stream("one"), a_stream("other")
        await store.log.append([*entries_at(one, 1, 2, 3, 5, 10), *entries_at(other, 2)])
        ranges = [(other, 1, 9), (one, 2, 5), (a_stream(), 1, 9), (one, 10, 10), (one, 6, 9), (one, 2, 5)]
        assert await read_ranges(store, list(map(LogRange._make, ranges))) == [
            *[entries_at(other, 2), entries_at(one, 2, 3, 5), []],
            *[entries_at(one, 10), [], entries_at(one, 2, 3, 5)],
        ]

    async def test_an_append_sent_again_after_a_lost_reply_adds_nothing(self, store: SagaStore) -> None:
        stream = a_stream()
        keyed = LogEntry(stream, 2, b"keyed", "key")
        first, third = entries_at(stream, 1, 3)
        await store.log.append([first, keyed])
        await store.log.append([first, keyed, third, third])
        assert await history(store, stream) == [first, keyed, third]

    async def test_racing_appends_store_each_entry_once(self, store: SagaStore) -> None:
        stream = a_stream()
        entries = entries_at(stream, *range(1, 41))
        await asyncio.gather(*(store.log.append(random.Random(n).sample(entries, 40)) for n in range(8)))
        assert await history(store, stream) == entries

    async def test_lookup_finds_a_key_in_its_own_stream_only(self, store: SagaStore) -> None:
        one, other = a_stream("one"), a_stream("other")
        keys = ["1", "a", "A", "a ", "a.b", "$a", "a:b", "*"]
        await store.log.append([LogEntry(one, at, b"", key) for at, key in enumerate(keys, 2)])
        await store.log.append([*entries_at(one, 1), LogEntry(other, 70, b"", "a")])
        asked = [
            (other, "a"),
            (other, "A"),
            (one, "absent"),
            (a_stream(), "a"),
            *((one, key) for key in keys),
        ]
        assert list(await store.log.lookup(asked)) == [70, None, None, None, *range(2, 10)]

    async def test_delete_removes_one_life_and_spares_the_next(self, store: SagaStore) -> None:
        old = a_stream()
        new = old._replace(life=old.life + "1")
        kept = LogEntry(new, 1, b"new", "key")
        await store.log.append([LogEntry(old, 1, b"old", "key"), *entries_at(old, 2), kept])
        await store.log.delete([old, a_stream("absent")])
        assert await history(store, old) == []
        assert await history(store, new) == [kept]
        assert list(await store.log.lookup([(old, "key"), (new, "key")])) == [None, 1]

    async def test_awkward_names_and_ids_have_logs_of_their_own(self, store: SagaStore) -> None:
        entries = [LogEntry(a_stream(text, text), 1, text.encode()) for text in AWKWARD_TEXTS]
        await store.log.append(entries)
        found = await read_ranges(store, [LogRange(entry.stream, 1, 5) for entry in entries])
        assert found == [[entry] for entry in entries]

    async def test_the_largest_entry_comes_back_whole(self, store: SagaStore) -> None:
        entry = LogEntry(a_stream(), 1, random.Random(5).randbytes(5 << 20))
        await store.log.append([entry])
        intact = await history(store, entry.stream) == [entry]
        assert intact
