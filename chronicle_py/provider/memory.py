"""A store in this process's memory, for tests and trials."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

from chronicle_py.provider.records import LogEntry, LogRange, Query, StateRecord, Stream, Write
from chronicle_py.provider.store import AtomicStore


class MemoryRepository:
    def __init__(self) -> None:
        self._records: dict[tuple[str, str], StateRecord] = {}
        self._waking: set[tuple[str, str]] = set()
        self._labelled: defaultdict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)

    def swap(self, record: StateRecord, previous: StateRecord | None) -> bool:
        key = record[:2]
        stored = self._records.get(key)
        if stored is not previous and (stored and stored.version) != (previous and previous.version):
            return False
        self._records[key] = record
        if stored is None or stored.label != record.label:
            if stored is not None:
                self._labelled[stored.saga, stored.label].remove(key)
            self._labelled[record.saga, record.label].add(key)
        if record.wake_at is None:
            self._waking.discard(key)
        else:
            self._waking.add(key)
        return True

    async def read(self, keys: Sequence[tuple[str, str]]) -> list[StateRecord | None]:
        return [self._records.get(key) for key in keys]

    async def write(self, writes: Sequence[Write]) -> list[bool]:
        return [self.swap(write.record, write.previous) for write in writes]

    async def find(self, query: Query) -> list[StateRecord]:
        sagas = set(query.sagas)
        if query.labels is None:
            keys = [key for key in self._waking if key[0] in sagas]
        else:
            shelves = [(saga, label) for saga in sagas for label in set(query.labels)]
            keys = [key for shelf in shelves for key in self._labelled.get(shelf, ())]
        places = (query.place(self._records[key]) for key in keys)
        selected = (
            place
            for place in places
            if query.earliest <= place[0] <= query.latest
            and (query.after is None or (place < query.after if query.descending else place > query.after))
        )
        first = heapq.nlargest if query.descending else heapq.nsmallest
        return [self._records[place[1:]] for place in first(query.limit, selected)]

    async def names(self) -> list[str]:
        return sorted({saga for saga, _ in self._labelled})

    async def delete(self, records: Sequence[StateRecord]) -> None:
        for record in records:
            key = record[:2]
            stored = self._records.get(key)
            if stored is not None and stored.version == record.version:
                del self._records[key]
                self._waking.discard(key)
                self._labelled[stored.saga, stored.label].remove(key)


class MemoryLog:
    def __init__(self) -> None:
        self._streams: defaultdict[str, dict[int, tuple[bytes, str | None]]] = defaultdict(dict)
        self._positions: defaultdict[str, dict[str, int]] = defaultdict(dict)

    def add(self, entries: Sequence[LogEntry]) -> None:
        for stream, position, body, key in entries:
            self._streams[stream.life].setdefault(position, (body, key))
            if key is not None:
                self._positions[stream.life].setdefault(key, position)

    async def append(self, entries: Sequence[LogEntry]) -> None:
        self.add(entries)

    async def read(self, ranges: Sequence[LogRange]) -> list[list[LogEntry]]:
        return [self._read(*each) for each in ranges]

    def _read(self, stream: Stream, first: int, last: int) -> list[LogEntry]:
        stored = self._streams.get(stream.life, {})
        wanted = range(first, last + 1)
        positions = wanted if len(wanted) <= len(stored) else sorted(stored)
        return [LogEntry(stream, at, *stored[at]) for at in positions if at in stored and at in wanted]

    async def lookup(self, keys: Sequence[tuple[Stream, str]]) -> list[int | None]:
        return [self._positions.get(stream.life, {}).get(key) for stream, key in keys]

    async def delete(self, streams: Sequence[Stream]) -> None:
        for stream in streams:
            self._streams.pop(stream.life, None)
            self._positions.pop(stream.life, None)


class MemoryStore(AtomicStore):
    """Keeps the same bytes as any other store, for as long as the object lives."""

    batched = False
    repository: MemoryRepository
    log: MemoryLog

    def __init__(self, url: str = "memory://") -> None:
        super().__init__(MemoryRepository(), MemoryLog())

    async def commit(self, writes: Sequence[Write]) -> list[bool]:
        outcomes = []
        for record, previous, entries in writes:
            if stored := self.repository.swap(record, previous):
                self.log.add(entries)
            outcomes.append(stored)
        return outcomes
