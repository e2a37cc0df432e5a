"""`find`, checked against a plain filter and sort."""

import random
from collections.abc import Iterable

from chronicle_py.provider import END_OF_TIME, Query, SagaStore, StateRecord, Write
from chronicle_py.testing.conformance.samples import (
    AWKWARD_TEXTS,
    EXTREME_TIMES,
    a_record,
    create,
    each_with_its_own_label,
    query_for,
    successor,
    swap,
)


def _selected(records: Iterable[StateRecord], query: Query) -> list[StateRecord]:
    """Everything that the query selects, whatever its limit."""

    def selects(record: StateRecord) -> bool:
        place = query.place(record)
        return (
            record.saga in query.sagas
            and (record.wake_at is not None if query.labels is None else record.label in query.labels)
            and query.earliest <= place[0] <= query.latest
            and (query.after is None or (place < query.after if query.descending else place > query.after))
        )

    return sorted(filter(selects, records), key=query.place, reverse=query.descending)


async def _found(store: SagaStore, query: Query) -> list[StateRecord]:
    return list(await store.repository.find(query))


async def _check_pages(store: SagaStore, records: list[StateRecord], limit: int) -> None:
    sagas = list({record.saga for record in records})
    for labels in (None, ["pending"]):
        for descending in (False, True):
            query = Query(sagas, labels, descending=descending, limit=limit)
            expected = _selected(records, query)
            for start in range(0, len(expected), limit):
                page = await _found(store, query)
                assert page == expected[start : start + limit]
                query = query._replace(after=query.place(page[-1]))
            assert await _found(store, query) == []


class FindingTests:
    async def test_find_follows_a_record_through_its_changes(self, store: SagaStore) -> None:
        queries = [Query(["Order"], labels) for labels in (None, ["pending"], ["completed"])]
        record = a_record(wake_at=50)
        await create(store, record)
        for label, since, wake_at in [
            *[("pending", 1000, None), ("pending", 1000, 0), ("pending", 1000, 70)],
            *[("pending", 2000, 70), ("completed", 2000, 70), ("pending", 3000, None), ("pending", 3000, 9)],
        ]:
            previous, record = record, successor(record)._replace(label=label, since=since, wake_at=wake_at)
            await swap(store, record, previous)
            for query in queries:
                assert await _found(store, query) == _selected([record], query)
        await store.repository.delete([record])
        for query in queries:
            assert await _found(store, query) == []

    async def test_a_refused_write_changes_nothing_that_find_sees(self, store: SagaStore) -> None:
        record = a_record(wake_at=50)
        await create(store, record)
        await swap(store, successor(record)._replace(label="completed", wake_at=None), successor(record))
        assert await _found(store, Query(["Order"])) == [record]
        assert await _found(store, Query(["Order"], ["pending"])) == [record]
        assert await _found(store, Query(["Order"], ["completed"])) == []

    async def test_pages_of_equal_times_go_by_name_and_id_in_code_point_order(self, store: SagaStore) -> None:
        records = [a_record(text, wake_at=1000) for text in AWKWARD_TEXTS]
        records += [a_record(saga_id, saga=text, wake_at=1000) for text in AWKWARD_TEXTS for saga_id in "1z"]
        await create(store, *records)
        await _check_pages(store, records, limit=7)

    async def test_times_sort_as_numbers_over_their_whole_range(self, store: SagaStore) -> None:
        records = [a_record(str(time), since=time, wake_at=END_OF_TIME - time) for time in EXTREME_TIMES]
        await create(store, *records)
        await _check_pages(store, records, limit=2)

    async def test_paging_goes_on_after_a_record_that_has_gone(self, store: SagaStore) -> None:
        first, gone, last = (a_record(saga_id) for saga_id in "abc")
        await create(store, first, gone, last)
        await store.repository.delete([gone])
        query = Query(["Order"], ["pending"], after=(gone.since, gone.saga, gone.saga_id), limit=1)
        assert await _found(store, query) == [last]
        assert await _found(store, query._replace(descending=True)) == [first]

    async def test_random_queries_give_what_a_filter_and_a_sort_give(self, store: SagaStore) -> None:
        chance = random.Random(3)
        sagas, labels, times = ["A", "AB", "B", "b"], ["pending", "pending!", "completed"], range(7, 13)

        def scattered(record: StateRecord) -> StateRecord:
            label, since, wake_at = chance.choice(labels), chance.choice(times), chance.choice([None, *times])
            return successor(record)._replace(label=label, since=since, wake_at=wake_at)

        old = [scattered(a_record(str(number), saga=chance.choice(sagas))) for number in range(150)]
        records = list(map(scattered, old))
        await create(store, *old)
        await store.repository.write(list(map(Write, records, old)))
        for _ in range(120):
            some = chance.choice(records)
            query = Query(
                chance.sample([*sagas, "Unknown"], chance.randint(1, 5)),
                chance.choice([None, chance.sample([*labels, "unused"], chance.randint(1, 4))]),
                earliest=chance.choice([0, 0, 9, 10]),
                latest=chance.choice([END_OF_TIME, END_OF_TIME, 9, 11]),
                after=chance.choice([None, (chance.choice(times), some.saga, some.saga_id)]),
                descending=chance.random() < 0.5,
                limit=chance.choice([1, 2, 10, 200]),
            )
            assert await _found(store, query) == _selected(records, query)[: query.limit], query

    async def test_a_query_may_name_many_sagas_and_labels(self, store: SagaStore) -> None:
        sagas, labels = [f"Saga{number}" for number in range(200)], [f"label{number}" for number in range(14)]
        records = [a_record(saga=saga, label=labels[n % 14], since=n % 9) for n, saga in enumerate(sagas)]
        await create(store, *records)
        query = Query(sagas, labels, limit=50)
        assert await _found(store, query) == _selected(records, query)[:50]

    async def test_records_may_each_have_a_label_of_their_own(self, store: SagaStore) -> None:
        records = each_with_its_own_label(400)
        await create(store, *records)
        assert "~Order" in await store.repository.names()
        for wanted in records[7:8], records[50:350]:
            assert await _found(store, query_for(wanted)) == wanted
        await store.repository.delete(records[:200])
        assert await _found(store, query_for(records[50:350])) == records[200:350]
