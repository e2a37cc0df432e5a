"""One database, shared between namespaces, halves and processes."""

import json
import sys
from contextlib import ExitStack
from subprocess import PIPE, Popen
from uuid import uuid4

import pytest

from chronicle_py.errors import StoreError
from chronicle_py.provider import LogEntry, Query, SagaStore, Stream
from chronicle_py.provider.memory import MemoryStore
from chronicle_py.testing.conformance.samples import a_record, a_stream, create, current, history
from tests.providers.counter import COUNTERS
from tests.providers.helpers import opened
from tests.servers import make_store, with_namespace
from tests.servers.server import CHECKOUT


@pytest.mark.parametrize("durable_spec", ["sqlite", "postgres", "redis", "mongo"], indirect=True)
async def test_namespaces_see_nothing_of_each_other(durable_spec):
    url, base = durable_spec.partition("?namespace")[0], uuid4().hex
    stream, contents = a_stream(), {}
    for position, suffix in enumerate(["", "\0", "A", "a", ":Order", "}{*%.$ é&?"], 1):
        record, entry = a_record(wake_at=1), LogEntry(stream, position, b"", "key")
        async with opened(make_store(spec := with_namespace(url, base + suffix))) as store:
            assert list(await store.repository.names()) == []
            await create(store, record)
            await store.log.append([entry])
        contents[spec] = record, entry
    for spec, (record, entry) in contents.items():
        async with opened(make_store(spec)) as store:
            assert await current(store, record) == [record]
            assert list(await store.repository.find(Query(["Order"]))) == [record]
            assert list(await store.repository.find(Query(["Order"], ["pending"]))) == [record]
            assert await history(store, stream) == [entry]
            assert list(await store.log.lookup([(stream, "key")])) == [entry.position]
            await store.repository.delete([record])
            await store.log.delete([stream])


async def test_each_half_works_alone_and_outlives_the_other(store):
    record, entry = a_record(), LogEntry(a_stream(), 1, b"entry")
    async with opened(SagaStore(MemoryStore().repository, store.log)) as with_log:
        async with opened(SagaStore(store.repository, MemoryStore().log)) as with_repository:
            await create(with_repository, record)
        await with_log.log.append([entry])
    async with opened(store):
        assert await current(store, record) == [record]
        assert await history(store, entry.stream) == [entry]


@pytest.fixture(params=["sqlite", "postgres"])
def blank_url(request, tmp_path_factory):
    """A database that has no tables yet."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path_factory.mktemp('blank')}/sagas.db"
    return request.getfixturevalue("postgres_server").new_database()


async def test_a_store_that_is_not_open_says_so(blank_url):
    with pytest.raises(StoreError, match="is not open"):
        await make_store(blank_url).repository.names()


async def test_processes_start_together_and_lose_no_update(blank_url):
    with ExitStack() as stack:
        command = [sys.executable, "-m", "tests.providers.counter", blank_url]
        children = {
            name: stack.enter_context(Popen([*command, name], stdin=PIPE, stdout=PIPE, cwd=CHECKOUT))
            for name in "abcd"
        }
        for child in children.values():
            child.stdout.readline()
        for child in children.values():
            child.stdin.close()
        wins = {name: json.load(child.stdout) for name, child in children.items()}
    async with opened(make_store(blank_url)) as store:
        for counter in COUNTERS:
            [record] = await store.repository.read([("C", counter)])
            writers = [entry.body.decode() for entry in await history(store, Stream("C", counter, counter))]
            assert sorted(writers) == [name for name in wins for _ in range(wins[name][counter])]
            assert record.since == len(writers)
