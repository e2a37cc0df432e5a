"""The engine's handle on an open store."""

import itertools
import secrets
from collections.abc import AsyncIterator, Awaitable, Sequence
from typing import Any, TypeVar

from chronicle_py.errors import StoreError
from chronicle_py.provider.records import LogEntry, LogRange, Query, StateRecord, Stream, Write
from chronicle_py.provider.store import AtomicStore, SagaStore
from chronicle_py.stored.batching import STOPPED, Batcher, Direct, as_store_error

T = TypeVar("T")


class Storage:
    def __init__(self, store: SagaStore) -> None:
        self.store = store
        self.writer = secrets.token_hex(8)
        self.serials = itertools.count(1)
        self.closed = False
        self.atomic = isinstance(store, AtomicStore)
        self.refuses_taken_keys = isinstance(store, AtomicStore) and store.refuses_taken_keys
        batcher = Batcher if store.batched else Direct
        commit = store.commit if isinstance(store, AtomicStore) else store.repository.write
        self.writes: Batcher[Write, bool] = batcher(commit)
        self.reads: Batcher[tuple[str, str], StateRecord | None] = batcher(store.repository.read)
        self.appends: Batcher[Sequence[LogEntry], None] = batcher(self._append)
        self.log_reads: Batcher[LogRange, Sequence[LogEntry]] = batcher(store.log.read)
        self.lookups: Batcher[tuple[Stream, str], int | None] = batcher(store.log.lookup)

    def require_open(self) -> None:
        if self.closed:
            raise StoreError(STOPPED)

    async def _append(self, lots: Sequence[Sequence[LogEntry]]) -> None:
        await self.store.log.append([entry for lot in lots for entry in lot])

    async def find(self, query: Query) -> Sequence[StateRecord]:
        return await guarded(self.store.repository.find(query)) if query.sagas else []

    async def pages(self, query: Query) -> AsyncIterator[Sequence[StateRecord]]:
        while page := await self.find(query):
            yield page
            if len(page) < query.limit:
                return
            query = query._replace(after=query.place(page[-1]))

    async def names(self) -> Sequence[str]:
        return await guarded(self.store.repository.names())

    async def close(self) -> None:
        self.closed = True
        batchers: list[Batcher[Any, Any]] = [
            self.writes,
            self.reads,
            self.appends,
            self.log_reads,
            self.lookups,
        ]
        try:
            for batcher in batchers:
                await batcher.abort()
        finally:
            await guarded(self.store.close())


async def guarded(call: Awaitable[T]) -> T:
    """Await a provider, whatever it raises becoming a `StoreError`."""
    try:
        return await call
    except Exception as error:
        fault = as_store_error(error)
    raise fault
