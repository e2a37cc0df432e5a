"""Which of the SQLite store's writes are made on the event loop."""

import asyncio
import itertools
import threading
from contextlib import closing
from types import SimpleNamespace

import apsw
import pytest

from chronicle_py.provider import StoreError
from chronicle_py.testing.conformance.samples import current
from chronicle_sqlite import SqliteStore, database, pace, writes
from tests.providers.helpers import a_write, opened


class Disk:
    """Makes each commit seem to take `seconds`, and notes the thread that made it."""

    def __init__(self, path, monkeypatch):
        self.path, self.store = path, SqliteStore(path)
        self.seconds, self.now, self.ids = 0, 0, map(str, itertools.count())
        real_commit = writes.commit

        def commit(*arguments):
            self.now += self.seconds
            self.on_the_loop = threading.current_thread() is threading.main_thread()
            return real_commit(*arguments)

        monkeypatch.setattr(writes, "commit", commit)
        monkeypatch.setattr(database, "time", SimpleNamespace(perf_counter=lambda: self.now, monotonic=float))

    async def write(self, records=1, body=b"{}"):
        """Whether it was done on the loop."""
        batch = [a_write(next(self.ids), body) for _ in range(records)]
        assert await self.store.commit(batch) == [True] * records
        return self.on_the_loop

    async def prove_quick(self):
        assert not any([await self.write() for _ in range(pace.PROOF)])
        assert await self.write()


@pytest.fixture
async def disk(tmp_path, monkeypatch):
    disk = Disk(tmp_path / "sagas.db", monkeypatch)
    async with opened(disk.store):
        await disk.prove_quick()
        yield disk


async def test_a_slow_disk_holds_up_the_loop_once(disk):
    disk.seconds = 0.005
    assert [await disk.write() for _ in range(20)] == [True] + [False] * 19
    disk.seconds = 0
    await disk.prove_quick()


@pytest.mark.parametrize("other", [{"records": 2}, {"body": bytes(20_000)}], ids=["batch", "large"])
async def test_any_other_write_goes_to_the_thread_and_so_do_those_after_it(disk, other):
    assert not await disk.write(**other)
    await disk.prove_quick()


async def test_the_loop_never_waits_for_a_lock(disk):
    with closing(apsw.Connection(str(disk.path))) as rival:
        rival.execute("BEGIN IMMEDIATE")
        waiting = asyncio.create_task(disk.write())
        await disk.store.repository.names()
        assert not waiting.done()
        rival.execute("COMMIT")
        assert await waiting is False


async def test_a_conflict_and_a_fault_are_reported_from_the_loop_too(disk):
    assert await disk.store.commit([a_write("0")]) == [False]
    assert disk.on_the_loop
    with closing(apsw.Connection(str(disk.path))) as other:
        other.execute(
            "CREATE TRIGGER t BEFORE INSERT ON chronicle_log BEGIN SELECT RAISE(ABORT, 'fault'); END"
        )
    with pytest.raises(StoreError, match="fault"):
        await disk.store.commit([write := a_write("new")])
    assert disk.on_the_loop
    assert await current(disk.store, write.record) == [None]


async def test_checkpoints_are_still_made_but_only_by_the_thread(disk):
    checkpoints = []
    while len(checkpoints) < 2:
        size = disk.path.stat().st_size
        on_the_loop = await disk.write(body=bytes(8000))
        if disk.path.stat().st_size > size:
            checkpoints.append(on_the_loop)
        assert disk.path.with_name("sagas.db-wal").stat().st_size < 8 * 2**20
    assert checkpoints == [False, False]
