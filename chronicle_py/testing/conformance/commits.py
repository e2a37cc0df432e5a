"""A record and its entries, committed as one."""

import asyncio

from chronicle_py.provider import AtomicStore, LogEntry, SagaStore, Write
from chronicle_py.testing.conformance.samples import (
    a_record,
    a_stream,
    create,
    current,
    entries_at,
    history,
    successor,
)


async def _commit(store: SagaStore, *writes: Write) -> list[bool]:
    """Natively if the store can, else in the two steps that stand in for that."""
    if isinstance(store, AtomicStore):
        return list(await store.commit(writes))
    stored = list(await store.repository.write([write._replace(entries=()) for write in writes]))
    if entries := [
        entry for write, won in zip(writes, stored, strict=True) if won for entry in write.entries
    ]:
        await store.log.append(entries)
    return stored


class CommitTests:
    async def test_a_commit_stores_entries_only_with_their_record(self, store: SagaStore) -> None:
        taken, new, bare = a_record("taken"), a_record("new"), a_record("bare")
        lost, kept = a_stream("taken"), a_stream("new")
        entries = [LogEntry(kept, 1, b"keyed", "key"), *entries_at(kept, *range(2, 400))]
        await create(store, taken)
        refused = Write(successor(taken), None, [LogEntry(lost, 1, b"", "key"), *entries_at(lost, 2)])
        assert await _commit(store, refused, Write(new, None, entries), Write(bare, None)) == [
            False,
            True,
            True,
        ]
        assert await current(store, taken, new, bare) == [taken, new, bare]
        assert await history(store, lost) == []
        assert await history(store, kept) == entries
        assert list(await store.log.lookup([(lost, "key"), (kept, "key")])) == [None, 1]

    async def test_racing_commits_leave_only_the_winners_entries(self, store: SagaStore) -> None:
        stream, previous, expected = a_stream(), None, []
        for position in range(1, 5):
            rivals = [Write(a_record(), previous, [LogEntry(stream, position, b"%d" % n)]) for n in range(8)]
            outcomes = await asyncio.gather(*(_commit(store, rival) for rival in rivals))
            assert outcomes.count([True]) == 1
            previous, _, [entry] = rivals[outcomes.index([True])]
            expected.append(entry)
        assert await history(store, stream) == expected

    async def test_a_commit_refuses_a_taken_key_if_the_store_says_so(self, store: SagaStore) -> None:
        one, other, stream, elsewhere = a_record("one"), a_record("other"), a_stream("one"), a_stream("other")
        original = LogEntry(stream, 1, b"original", "key")
        await _commit(store, Write(one, None, [original]), Write(other, None))
        resent = Write(successor(one), one, [original])
        namesake = Write(successor(other), other, [LogEntry(elsewhere, 2, b"", "key")])
        assert await _commit(store, resent, namesake) == [True, True]
        if isinstance(store, AtomicStore) and store.refuses_taken_keys:
            entries = [LogEntry(stream, 2, b"duplicate", "key"), *entries_at(stream, 3)]
            duplicate = Write(successor(resent.record), resent.record, entries)
            fresh = Write(successor(other), namesake.record, [LogEntry(elsewhere, 3, b"", "new")])
            assert await _commit(store, duplicate, fresh) == [False, True]
        assert await current(store, one) == [resent.record]
        assert await history(store, stream) == [original]

    async def test_a_commit_passes_over_entries_that_are_stored(self, store: SagaStore) -> None:
        stream, record = a_stream(), a_record()
        first = Write(record, None, entries_at(stream, 1))
        await _commit(store, first)
        await _commit(store, first)
        assert await _commit(store, Write(successor(record), record, entries_at(stream, 1, 2))) == [True]
        assert await history(store, stream) == entries_at(stream, 1, 2)
