"""A process that meets a fault for which it needs its own user or its own mounts, and prints the error."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from chronicle_py.errors import StoreError
from chronicle_py.testing.conformance.samples import current, history
from chronicle_sqlite import SqliteStore
from tests.providers.helpers import a_write, opened

NOBODY = 65534


async def open_unprivileged(path):
    if os.geteuid() == 0:  # File modes don't bind root.
        os.setuid(NOBODY)
    try:
        await SqliteStore(path).open()
    except StoreError as error:
        print(error)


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


if __name__ == "__main__":
    asyncio.run(globals()[sys.argv[1]](Path(sys.argv[2])))
