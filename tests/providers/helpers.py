from contextlib import asynccontextmanager

from chronicle_py.provider import LogEntry, Query, Stream, Write
from chronicle_py.testing.conformance.samples import a_record


@asynccontextmanager
async def opened(store, **options):
    await store.open(**options)
    try:
        yield store
    finally:
        await store.close()


def a_write(saga_id="1", body=b"{}"):
    """A new record with one entry."""
    return Write(a_record(saga_id, body=body), None, [LogEntry(Stream("Order", saga_id, saga_id), 1, body)])


def searches():
    """Queries, and how many records each finds, in a store with a run of equal times under Big and
    "completed", whose ids are numbers, and with one record under Rare and "stuck"."""
    many = ["Big", "Rare", *"ABC"]
    done = Query(["Big"], ["completed"], limit=5)
    return [
        (Query(many, latest=5), 0),
        (Query(many, limit=5), 5),
        (Query(many, ["stuck", "unused"]), 1),
        (Query(["Rare"], ["stuck", "completed"]), 1),
        (Query(many, ["stuck", "completed"], descending=True, limit=5), 5),
        (done._replace(after=(7, "Big", "5")), 5),
        (done._replace(after=(7, "Big", "5"), descending=True), 5),
        (done._replace(after=(7, "Rare", "")), 0),
        (done._replace(latest=6), 0),
        (done._replace(earliest=8, descending=True), 0),
        (Query(["Big"], after=(7, "Big", "5"), limit=5), 5),
    ]
