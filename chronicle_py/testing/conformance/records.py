"""Reading, writing and deleting state records."""

import asyncio
import random

from chronicle_py.provider import SagaStore, Write
from chronicle_py.testing.conformance.samples import (
    AWKWARD_TEXTS,
    EVERY_BYTE,
    EXTREME_TIMES,
    a_record,
    create,
    current,
    successor,
    swap,
)


class RecordTests:
    async def test_records_come_back_as_written_in_the_order_asked(self, store: SagaStore) -> None:
        records = [
            a_record(str(time), body=body, since=time, wake_at=time if body else None)
            for time, body in zip(EXTREME_TIMES, (b"\0", b"", EVERY_BYTE) * 2, strict=True)
        ]
        await create(store, *records)
        asked = [*reversed(records), a_record("absent"), records[0]]
        assert await current(store, *asked) == [*reversed(records), None, records[0]]

    async def test_a_write_replaces_every_field(self, store: SagaStore) -> None:
        first = a_record(wake_at=5)
        second = successor(first)._replace(label="completed", since=2000, wake_at=None)
        await create(store, first)
        assert await swap(store, second, first) is True
        assert await current(store, first) == [second]

    async def test_a_record_is_created_only_once(self, store: SagaStore) -> None:
        first = a_record()
        await create(store, first)
        assert await swap(store, successor(first), None) is False
        assert await current(store, first) == [first]

    async def test_a_write_from_a_stale_version_is_refused(self, store: SagaStore) -> None:
        first = a_record()
        second = successor(first)
        await create(store, first)
        await swap(store, second, first)
        assert await swap(store, successor(first), first) is False
        assert await current(store, first) == [second]

    async def test_a_write_does_not_bring_a_deleted_record_back(self, store: SagaStore) -> None:
        record = a_record()
        await create(store, record)
        await store.repository.delete([record])
        assert await swap(store, successor(record), record) is False
        assert await current(store, record) == [None]

    async def test_each_write_of_a_full_batch_has_its_own_outcome(self, store: SagaStore) -> None:
        chance = random.Random(1)
        known = [a_record(str(number)) for number in chance.sample(range(512), 512)]
        before = [chance.choice([record, None]) for record in known]
        await create(store, *filter(None, before))
        writes = [Write(successor(old), chance.choice([old, None, successor(old)])) for old in known]
        right = [write.previous == stored for write, stored in zip(writes, before, strict=True)]
        assert list(await store.repository.write(writes)) == right
        assert await current(store, *known) == [
            write.record if write.previous == stored else stored
            for write, stored in zip(writes, before, strict=True)
        ]

    async def test_one_of_many_racing_writers_wins(self, store: SagaStore) -> None:
        previous = None
        for _ in range(4):
            rivals = [a_record() for _ in range(12)]
            won = await asyncio.gather(*(swap(store, rival, previous) for rival in rivals))
            assert won.count(True) == 1
            previous = rivals[won.index(True)]
            assert await current(store, previous) == [previous]

    async def test_overlapping_batches_lose_no_update(self, store: SagaStore) -> None:
        keys = [("Order", str(number)) for number in range(10)]
        wins = dict.fromkeys(keys, 0)

        async def count_up(chance: random.Random) -> None:
            for _ in range(8):
                chosen = chance.sample(keys, 6)
                seen = await store.repository.read(chosen)
                writes = [
                    Write(a_record(saga_id, body=(old.body if old else b"") + b"+"), old)
                    for (_, saga_id), old in zip(chosen, seen, strict=True)
                ]
                for key, stored in zip(chosen, await store.repository.write(writes), strict=True):
                    wins[key] += stored

        await asyncio.gather(*(count_up(random.Random(seed)) for seed in range(5)))
        assert [record and len(record.body) for record in await store.repository.read(keys)] == [
            *wins.values()
        ]

    async def test_a_write_sent_again_after_a_lost_reply_undoes_nothing(self, store: SagaStore) -> None:
        first = a_record()
        second, third = successor(first), successor(first)
        await create(store, first)
        await swap(store, second, first)
        await swap(store, second, first)
        assert await current(store, first) == [second]
        await swap(store, third, second)
        assert await swap(store, second, first) is False
        assert await current(store, first) == [third]

    async def test_a_cancelled_call_leaves_the_store_usable(self, store: SagaStore) -> None:
        for turns in range(1, 5):
            abandoned, other = a_record(f"abandoned {turns}"), a_record(f"other {turns}")
            call = asyncio.ensure_future(swap(store, abandoned, None))
            for _ in range(turns):
                await asyncio.sleep(0)
            call.cancel()
            await asyncio.wait([call])
            await create(store, other)
            assert await current(store, abandoned, other) in ([None, other], [abandoned, other])

    async def test_delete_spares_a_record_that_has_changed(self, store: SagaStore) -> None:
        changed, same = a_record("changed"), a_record("same")
        newer = successor(changed)
        await create(store, changed, same)
        await swap(store, newer, changed)
        await store.repository.delete([changed, same, a_record("absent")])
        assert await current(store, changed, same) == [newer, None]
        await create(store, successor(same))

    async def test_awkward_names_and_ids_stay_distinct(self, store: SagaStore) -> None:
        records = [a_record(text) for text in AWKWARD_TEXTS]
        records += [a_record(text, saga=text) for text in AWKWARD_TEXTS]
        for joint in ":/|.\0":
            records += [a_record(f"y{joint}z", saga="x"), a_record("z", saga=f"x{joint}y")]
        await create(store, *records)
        assert await current(store, *records) == records
        assert sorted(await store.repository.names()) == sorted({record.saga for record in records})

    async def test_an_empty_store_has_no_names(self, store: SagaStore) -> None:
        assert list(await store.repository.names()) == []

    async def test_the_largest_record_comes_back_whole(self, store: SagaStore) -> None:
        record = a_record(body=random.Random(2).randbytes(15 << 20))
        await create(store, record)
        intact = await current(store, record) == [record]
        assert intact

    async def test_a_closed_store_opens_again_with_its_records(self, store: SagaStore) -> None:
        record = a_record()
        await create(store, record)
        await store.close()
        await store.open(create=False)
        assert await current(store, record) == [record]
