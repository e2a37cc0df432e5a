"""The store and its two halves. `schema` says how keys are laid out."""

from __future__ import annotations

from collections.abc import Awaitable, Sequence
from operator import itemgetter
from typing import Any

import asyncpg

from chronicle_postgres.clients import run_in
from chronicle_postgres.database import Database
from chronicle_postgres.floors import Floors
from chronicle_postgres.insertion import Insertion
from chronicle_postgres.schema import find_function
from chronicle_py.provider import (
    AtomicStore,
    Half,
    LogEntry,
    LogRange,
    Query,
    StateRecord,
    StoreError,
    Stream,
    Write,
    spans_of,
    take_namespace,
)

_RECORD = "key, version, body, label, since, wake_at"
_COMMIT = "SELECT chronicle_commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)"
# A call has a deadline, so a long answer comes in parts. Sizes are known without fetching the bodies.
_PART_BYTES = 16 * 2**20
_READ_ENTRIES = f"""
    SELECT number, place, entry, entry_key FROM (
        SELECT *, sum(length(entry)) OVER (ORDER BY number, place) - length(entry) AS bytes_before
        FROM chronicle_read_entries($1, $2, $3) WHERE (number, place) > ($4, $5)) entries
    WHERE bytes_before < {_PART_BYTES} ORDER BY number, place"""
_NO_RECORDS = ((),) * 8
_NO_ENTRIES = ((),) * 5

_Row = tuple[Any, ...]
_first_two = itemgetter(0, 1)


class PostgresRepository(Half[Database]):
    def __init__(self, connection: Database) -> None:
        super().__init__(connection)
        self._floors = Floors(connection)

    async def read(self, keys: Sequence[tuple[str, str]], /) -> Sequence[StateRecord | None]:
        wanted = [self._key(*key) for key in keys]
        rows = await self.connection.fetch(f"SELECT {_RECORD} FROM chronicle_read_records($1)", wanted)
        found = {row[0]: _record(row) for row in rows}
        return [found.get(key) for key in wanted]

    async def write(self, writes: Sequence[Write], /) -> Sequence[bool]:
        prefix = self.connection.prefix
        records: list[_Row] = []
        entries: list[_Row] = []
        for (saga, saga_id, version, body, label, since, wake_at), previous, new_entries in writes:
            family, expected = _joined(prefix, saga), previous and previous.version
            records.append((family, saga_id.encode(), expected, version, body, label, since, wake_at))
            for entry in new_entries:
                entries.append(_entry_row(prefix, entry, version))
        [[stored]] = await self.connection.fetch(
            _COMMIT, *_columns(records), *_columns(entries) or _NO_ENTRIES
        )
        return (
            [True] * len(writes) if stored is None else [write.record.version in stored for write in writes]
        )

    def insert_in(self, transaction: object, records: Sequence[StateRecord], /) -> Awaitable[None] | None:
        """Insert new records through the caller's open transaction, on the caller's thread.

        An asynchronous client gives an awaitable, which does the work.
        """
        insertion = Insertion(self.connection.place(), [(self._family(each.saga), each) for each in records])
        return run_in(transaction, insertion)

    async def find(self, query: Query, /) -> Sequence[StateRecord]:
        edges = sorted(
            (saga, *(span.stop if query.descending else span.start))
            for span, sagas in spans_of(query).items()
            for saga in sagas
        )
        families = [self._family(saga) for saga, _, _ in edges]
        times = [time for _, time, _ in edges]
        if self._floors.serve(query):
            times = await self._floors.of(families, query.latest)
            if all(time > query.latest for time in times):
                return []
        function = find_function(by_label=query.labels is not None, descending=query.descending)
        rows = await self.connection.fetch(
            f"SELECT {_RECORD} FROM chronicle_{function}($1, $2, $3, $4, $5, $6)",
            families,
            times,
            [saga_id.encode() for _, _, saga_id in edges],
            query.earliest if query.descending else query.latest + 1,
            [None] if query.labels is None else list(set(query.labels)),
            query.limit,
        )
        return sorted(map(_record, rows), key=query.place, reverse=query.descending)

    async def names(self) -> Sequence[str]:
        prefix = self.connection.prefix
        rows = await self.connection.fetch("SELECT chronicle_families($1, $2)", prefix, prefix + b"\xff\xff")
        return [family[len(prefix) : -1].decode() for (family,) in rows]

    async def delete(self, records: Sequence[StateRecord], /) -> None:
        rows = [(self._key(record.saga, record.saga_id), record.version) for record in records]
        await self.connection.fetch("SELECT chronicle_delete_records($1, $2)", *_columns(rows))

    def _family(self, saga: str) -> bytes:
        return _joined(self.connection.prefix, saga)

    def _key(self, saga: str, saga_id: str) -> bytes:
        return self._family(saga) + saga_id.encode()


class PostgresLog(Half[Database]):
    async def append(self, entries: Sequence[LogEntry], /) -> None:
        rows = [_entry_row(self.connection.prefix, entry, "") for entry in entries]
        await self.connection.fetch(_COMMIT, *_NO_RECORDS, *_columns(rows))

    async def read(self, ranges: Sequence[LogRange], /) -> Sequence[Sequence[LogEntry]]:
        streams, firsts, lasts = zip(*ranges, strict=True)
        names, after = list(map(self._name, streams)), (0, 0)
        found: list[list[LogEntry]] = [[] for _ in ranges]
        while True:
            rows = await self.connection.fetch(_READ_ENTRIES, names, firsts, lasts, *after)
            for number, position, body, key in rows:
                found[number].append(
                    LogEntry(streams[number], position, body, None if key is None else key.decode())
                )
            if sum(len(row[2]) for row in rows) < _PART_BYTES:
                return found
            after = _first_two(rows[-1])

    async def lookup(self, keys: Sequence[tuple[Stream, str]], /) -> Sequence[int | None]:
        wanted = [self._name(stream) + key.encode() for stream, key in keys]
        rows = await self.connection.fetch("SELECT * FROM chronicle_look_up($1)", wanted)
        found = {row[0]: row[1] for row in rows}
        return [found.get(key) for key in wanted]

    async def delete(self, streams: Sequence[Stream], /) -> None:
        await self.connection.fetch("SELECT chronicle_delete_streams($1)", sorted(map(self._name, streams)))

    def _name(self, stream: Stream) -> bytes:
        return _joined(self.connection.prefix, stream.life)


class PostgresStore(AtomicStore):
    """Takes a `postgresql://` URL, or an asyncpg pool, which it leaves open.

    It holds one of a pool's connections for as long as it is open itself.
    A call fails if the server has not answered it within `timeout` seconds.
    """

    refuses_taken_keys = True

    def __init__(
        self, target: str | asyncpg.Pool[Any], *, namespace: str | None = None, timeout: float = 5
    ) -> None:
        if not isinstance(target, str | asyncpg.Pool):
            raise StoreError(f"PostgresStore takes a URL or an asyncpg pool, not a {type(target).__name__}.")
        database = Database(*take_namespace(target, namespace), timeout)
        super().__init__(PostgresRepository(database), PostgresLog(database))

    async def commit(self, writes: Sequence[Write], /) -> Sequence[bool]:
        return await self.repository.write(writes)


def _joined(prefix: bytes, name: str) -> bytes:
    return prefix + name.encode() + b"\xff"


def _record(row: asyncpg.Record) -> StateRecord:
    key, *fields = row
    _, saga, saga_id = key.split(b"\xff")
    return StateRecord(saga.decode(), saga_id.decode(), *fields)


def _entry_row(prefix: bytes, entry: LogEntry, owner: str) -> _Row:
    stream, position, body, key = entry
    return _joined(prefix, stream.life), position, body, None if key is None else key.encode(), owner


def _columns(rows: list[_Row]) -> list[_Row]:
    """One array for each column, with the rows in the order in which every process locks them."""
    return list(zip(*sorted(rows, key=_first_two), strict=True))
