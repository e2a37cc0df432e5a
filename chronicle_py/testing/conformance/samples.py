"""Records and entries for the suite."""

import random
from collections.abc import Sequence
from uuid import uuid4

from chronicle_py.provider import (
    END_OF_TIME,
    LogEntry,
    LogRange,
    Query,
    SagaStore,
    StateRecord,
    Stream,
    Write,
)

AWKWARD_TEXTS = [
    *("a", "A", "a ", " a", "a\0", "a\0b", "\0", "a\1", "a\nb", "ab", "a:b", "a/b", "a|b", "a.b", "a\\"),
    *("1", "01", "1.0", "1e3", "null", "%", "_", "*", "?", "[a]", "%41", "$a", "{a}", "{}", "}{"),
    *("'; --", '"', "\u00e9", "e\u0301", "\u00ff", "\uffff", "\U0001f600", "\U0010ffff"),
    random.Random(0).randbytes(256).hex(),
    "\U0001f600" * 128,
]
"""Texts that a database or a key format might merge, cut short, interpret or sort in its own way."""

EVERY_BYTE = bytes(range(256))
EXTREME_TIMES = (0, 1, 2**31, 2**32 + 1, END_OF_TIME - 1, END_OF_TIME)


def a_record(
    saga_id: str = "1",
    *,
    saga: str = "Order",
    body: bytes = b"{}",
    label: str = "pending",
    since: int = 1000,
    wake_at: int | None = None,
) -> StateRecord:
    return StateRecord(saga, saga_id, uuid4().hex, body, label, since, wake_at)


def each_with_its_own_label(count: int) -> list[StateRecord]:
    """Like the records that the engine keeps beside the sagas, in the order in which `find` gives them."""
    labels = (random.Random(number).randbytes(12).hex() for number in range(count))
    return [a_record(label * 21, saga="~Order", label=label, since=n) for n, label in enumerate(labels)]


def query_for(records: Sequence[StateRecord]) -> Query:
    """Selects whatever has the name and the label of one of the records."""
    return Query([*{r.saga for r in records}], [*{r.label for r in records}], limit=len(records) + 1)


def successor(record: StateRecord) -> StateRecord:
    version = uuid4().hex
    return record._replace(version=version, body=version.encode())


def a_stream(saga_id: str = "1", saga: str = "Order") -> Stream:
    return Stream(saga, saga_id, uuid4().hex)


def entries_at(stream: Stream, *positions: int) -> list[LogEntry]:
    return [LogEntry(stream, position, b"entry %d" % position) for position in positions]


async def create(store: SagaStore, *records: StateRecord) -> None:
    stored = await store.repository.write([Write(record, None) for record in records])
    assert list(stored) == [True] * len(records), "a new record was refused"


async def swap(store: SagaStore, record: StateRecord, previous: StateRecord | None) -> bool:
    [stored] = await store.repository.write([Write(record, previous)])
    return stored


async def current(store: SagaStore, *records: StateRecord) -> list[StateRecord | None]:
    """What is now stored under these records' keys."""
    return list(await store.repository.read([(record.saga, record.saga_id) for record in records]))


async def read_ranges(store: SagaStore, ranges: Sequence[LogRange]) -> list[list[LogEntry]]:
    return [list(entries) for entries in await store.log.read(ranges)]


async def history(store: SagaStore, stream: Stream) -> list[LogEntry]:
    [entries] = await read_ranges(store, [LogRange(stream, 1, 10_000)])
    return entries
