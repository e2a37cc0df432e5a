"""A process that meets a fault for which it needs its own user, mounts or children, and prints the error."""

import asyncio
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import apsw

from chronicle_py.errors import StoreError
from chronicle_py.testing.conformance.samples import current, history
from chronicle_sqlite import SqliteStore
from tests.providers.helpers import a_write, opened

NOBODY = 65534
FORK = multiprocessing.get_context("fork")


async def open_unprivileged(path):
    if os.geteuid() == 0:  # File modes don't bind root.
        os.setuid(NOBODY)
    await print_error(SqliteStore(path).open())


async def fill_the_disk(path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", path.parent], check=True)
    ballast = path.with_name("ballast")
    ballast.write_bytes(bytes(1 << 20))
    writes = [a_write(str(number), body=bytes(20_000)) for number in range(100)]
    async with opened(SqliteStore(path)) as store:
        for failed, write in enumerate(writes):  # noqa: B007
            try:
                await store.commit([write])
            except StoreError as error:
                print(error)
                break
        assert await current(store, write.record) == [None]
        assert await history(store, write.entries[0].stream) == []
        ballast.unlink()
        assert await store.commit([write]) == [True]
    async with opened(SqliteStore(path)) as store:
        assert failed > 0
        for write in writes[: failed + 1]:
            assert await current(store, write.record) == [write.record]
            assert await history(store, write.entries[0].stream) == write.entries


async def print_error(call):
    try:
        await call
    except StoreError as error:
        print(error)


def forked(main):
    child = FORK.Process(target=lambda: asyncio.run(main()), daemon=True)
    child.start()
    return child


async def fork_while_writing(path):
    step = FORK.Barrier(2, timeout=60)
    writes = [a_write(str(number)) for number in range(23)]

    async def outlive_the_parent():
        await print_error(store.repository.names())
        await store.close()
        own = SqliteStore(path)
        await own.open()
        assert await own.commit([writes[0]]) == [True]
        step.wait()
        step.wait()
        assert await own.commit([writes[1]]) == [True]

    async with opened(SqliteStore(path)) as store:
        under_way = asyncio.gather(*(store.commit([write]) for write in writes[3:]))
        await asyncio.sleep(0)
        child = forked(outlive_the_parent)
        await under_way
        step.wait()
        assert await store.commit([writes[2]]) == [True]
    step.wait()
    child.join()
    records = [write.record for write in writes]
    async with opened(SqliteStore(path)) as store:
        assert await current(store, *records) == records


async def fork_with_own_connection(path):
    async with opened(SqliteStore(apsw.Connection(str(path)))) as store:
        forked(lambda: print_error(SqliteStore(path).open())).join()
        assert await store.commit([a_write()]) == [True]


if __name__ == "__main__":
    asyncio.run(globals()[sys.argv[1]](Path(sys.argv[2])))
