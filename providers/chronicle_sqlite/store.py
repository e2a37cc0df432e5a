"""The store and its two halves."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import apsw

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
    take_namespace,
)
from chronicle_sqlite import reads, writes
from chronicle_sqlite.database import Database

_SCHEMES = ("sqlite:", "sqlite+aiosqlite:", "sqlite+pysqlite:")
_SMALL_BYTES = 16 * 1024


class SqliteRepository(Half[Database]):
    async def read(self, keys: Sequence[tuple[str, str]], /) -> Sequence[StateRecord | None]:
        return await self.connection.read(reads.records, keys)

    async def write(self, batch: Sequence[Write], /) -> Sequence[bool]:
        write = self.connection.commit_lone if _is_one_small_write(batch) else self.connection.write
        return await write(writes.commit, batch)

    async def find(self, query: Query, /) -> Sequence[StateRecord]:
        return await self.connection.read(reads.find, query)

    async def names(self) -> Sequence[str]:
        return await self.connection.read(reads.names)

    async def delete(self, records: Sequence[StateRecord], /) -> None:
        await self.connection.write(writes.delete_records, records)


class SqliteLog(Half[Database]):
    async def append(self, entries: Sequence[LogEntry], /) -> None:
        await self.connection.write(writes.append, entries)

    async def read(self, ranges: Sequence[LogRange], /) -> Sequence[Sequence[LogEntry]]:
        return await self.connection.read(reads.entries, ranges)

    async def lookup(self, keys: Sequence[tuple[Stream, str]], /) -> Sequence[int | None]:
        return await self.connection.read(reads.positions, keys)

    async def delete(self, streams: Sequence[Stream], /) -> None:
        await self.connection.write(writes.delete_streams, streams)


class SqliteStore(AtomicStore):
    """Takes a `sqlite:///` URL, a path, or an apsw connection, which it uses alone and leaves open."""

    refuses_taken_keys = True

    def __init__(
        self, target: str | os.PathLike[str] | apsw.Connection, *, namespace: str | None = None
    ) -> None:
        if isinstance(target, str) and target.lower().startswith(_SCHEMES):
            target, namespace = take_namespace(target, namespace)
            target = _path_in(target)
        source = target if isinstance(target, apsw.Connection) else _file_at(target)
        database = Database(*take_namespace(source, namespace), prepare=writes.prepare)
        super().__init__(SqliteRepository(database), SqliteLog(database))
        self._write = self.repository.write

    async def commit(self, batch: Sequence[Write], /) -> Sequence[bool]:
        return await self._write(batch)


def _is_one_small_write(batch: Sequence[Write]) -> bool:
    if len(batch) != 1:
        return False
    [(record, _, entries)] = batch
    return len(record.body) + sum(len(entry.body) for entry in entries) <= _SMALL_BYTES


def _path_in(url: str) -> str:
    rest = url.partition(":")[2]
    if not rest.startswith("///"):
        raise StoreError(
            "A SQLite URL is sqlite:///relative.db or sqlite:////absolute.db. Count the slashes."
        )
    path, _, options = rest.removeprefix("///").partition("?")
    if options:
        raise StoreError(f"A SQLite URL's only option is namespace, not {options.partition('=')[0]!r}.")
    return unquote(path)


def _file_at(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        kind = f"{type(path).__module__}.{type(path).__name__}"
        raise StoreError(f"SqliteStore takes a URL, a path or an apsw.Connection, not a {kind}.")
    if os.fspath(path) in ("", ":memory:"):
        raise StoreError("A SQLite store needs a file name. For a store that keeps nothing, use memory://.")
    return Path(path).expanduser().absolute()
