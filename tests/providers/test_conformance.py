"""Every built-in store passes the suite, and broken stores don't."""

import asyncio
from collections import defaultdict
from itertools import compress

import pytest

from chronicle_py.provider import SagaStore, Write
from chronicle_py.provider.memory import MemoryLog, MemoryRepository, MemoryStore
from chronicle_py.testing import StoreConformance


class TestBuiltInStores(StoreConformance):
    pass


class NoCompareAndSet(MemoryRepository):
    async def write(self, writes):
        stored = await self.read([write.record[:2] for write in writes])
        return await super().write([Write(new.record, old) for new, old in zip(writes, stored, strict=True)])


class ComparesAndLaterSets(NoCompareAndSet):
    async def write(self, writes):
        stored = await self.read([write.record[:2] for write in writes])
        matches = [write.previous == old for write, old in zip(writes, stored, strict=True)]
        await asyncio.sleep(0)
        await super().write(list(compress(writes, matches)))
        return matches


class IgnoresCase(MemoryRepository):
    async def read(self, keys):
        return await super().read([(saga, saga_id.lower()) for saga, saga_id in keys])


class PagesByTimeAlone(MemoryRepository):
    async def find(self, query):
        if query.after and not query.descending:
            query = query._replace(earliest=query.after[0] + 1, after=None)
        return await super().find(query)


class ListLog(MemoryLog):
    def __init__(self):
        super().__init__()
        self.lists = defaultdict(list)

    async def read(self, ranges):
        return [
            [e for e in self.lists[stream] if first <= e.position <= last] for stream, first, last in ranges
        ]


class DuplicatingLog(ListLog):
    async def append(self, entries):
        for entry in entries:
            self.lists[entry.stream] = sorted([*self.lists[entry.stream], entry])


class ArrivalOrderLog(ListLog):
    async def append(self, entries):
        for entry in entries:
            if entry not in self.lists[entry.stream]:
                self.lists[entry.stream].append(entry)


class AppendsForRefusedWrites(MemoryStore):
    async def commit(self, writes):
        await self.log.append([entry for write in writes for entry in write.entries])
        return await self.repository.write(writes)


class OnlyClaimsToRefuseKeys(MemoryStore):
    async def commit(self, writes):
        stored = await self.repository.write(writes)
        await self.log.append([entry for write in compress(writes, stored) for entry in write.entries])
        return stored


def broken(repository=MemoryRepository, log=MemoryLog):
    return lambda: SagaStore(repository(), log())


@pytest.mark.parametrize(
    ("make_broken_store", "test"),
    [
        (broken(NoCompareAndSet), "a_write_from_a_stale_version_is_refused"),
        (broken(ComparesAndLaterSets), "one_of_many_racing_writers_wins"),
        (broken(IgnoresCase), "awkward_names_and_ids_stay_distinct"),
        (broken(PagesByTimeAlone), "pages_of_equal_times_go_by_name_and_id_in_code_point_order"),
        (broken(log=DuplicatingLog), "an_append_sent_again_after_a_lost_reply_adds_nothing"),
        (broken(log=ArrivalOrderLog), "entries_come_back_by_position_whatever_order_they_came_in"),
        (AppendsForRefusedWrites, "a_commit_stores_entries_only_with_their_record"),
        (OnlyClaimsToRefuseKeys, "a_commit_refuses_a_taken_key_if_the_store_says_so"),
    ],
)
async def test_the_suite_fails_a_broken_provider(make_broken_store, test):
    suite = StoreConformance()
    await suite.test_a_write_replaces_every_field(make_broken_store())
    await suite.test_entries_come_back_as_appended(make_broken_store())
    with pytest.raises(AssertionError):
        await getattr(suite, f"test_{test}")(make_broken_store())
