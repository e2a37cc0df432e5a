"""The two halves of a store.

Methods take batches, so that calls which wait together can share a round trip and a commit, and
answer in the batch's order. A batch is never empty and need not be atomic. Calls may overlap.
A method that fails just raises, and need not retry: the engine finds out whether a write landed.
"""

from collections.abc import Awaitable, Sequence
from typing import Protocol, runtime_checkable

from chronicle_py.provider.records import LogEntry, LogRange, Query, StateRecord, Stream, Write


class SagaStateRepository(Protocol):
    """Keeps the latest record of each saga."""

    async def read(self, keys: Sequence[tuple[str, str]], /) -> Sequence[StateRecord | None]:
        """The record for each (saga, saga_id), reflecting every write acknowledged so far."""

    async def write(self, writes: Sequence[Write], /) -> Sequence[bool]:
        """Compare and set each record, durably; False where the stored version was another.

        No batch names one saga twice.
        """

    async def find(self, query: Query, /) -> Sequence[StateRecord]:
        """The first `query.limit` records that the query selects; fewer only if there are no more."""

    async def names(self) -> Sequence[str]:
        """Every `saga` that has a record. Names that no longer have one may be among them."""

    async def delete(self, records: Sequence[StateRecord], /) -> None:
        """Remove each record if its stored version is still the given one."""


class SagaLog(Protocol):
    """Keeps the history of each saga."""

    async def append(self, entries: Sequence[LogEntry], /) -> None:
        """Store the entries durably, passing over those that are stored already or come twice."""

    async def read(self, ranges: Sequence[LogRange], /) -> Sequence[Sequence[LogEntry]]:
        """The stored entries of each range, by position."""

    async def lookup(self, keys: Sequence[tuple[Stream, str]], /) -> Sequence[int | None]:
        """For each (stream, key), the position of the entry that has the key."""

    async def delete(self, streams: Sequence[Stream], /) -> None:
        """Remove the streams' entries."""


@runtime_checkable
class Openable(Protocol):
    """A half that has these methods is opened when a coordinator starts, and closed when it stops."""

    async def open(self, *, create: bool = True) -> None:
        """Connect. With `create=False`, make nothing, and raise `StoreError` if there is no store."""

    async def close(self) -> None:
        """Disconnect. It may be opened again."""


@runtime_checkable
class JoinsTransactions(Protocol):
    """A repository that has this method can store records in an application's own transaction."""

    def insert_in(self, transaction: object, records: Sequence[StateRecord], /) -> Awaitable[None] | None:
        """Insert new records, whose ids nobody else uses, so that they exist only if `transaction` commits.

        It is called on the application's thread, which may not be the store's. For a synchronous client
        it does the work, and for an async one it returns an awaitable that does. It raises `SagaUsageError`
        for anything but an open transaction on the store's own database.
        """
