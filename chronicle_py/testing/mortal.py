"""The store as one process sees it. It counts writes, has faults at them, and stops answering the dead."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol, TypeVar

from chronicle_py import MemoryStore, StoreError
from chronicle_py.provider import AtomicStore, Write
from chronicle_py.runtime import throttling
from chronicle_py.stored import index_key
from chronicle_py.testing.script import Script

T = TypeVar("T")

_READS = ("read", "find", "names", "lookup")
_WRITES = ("write", "append", "delete")
_OF_NO_SAGA = (throttling.NAME, index_key.NAME)
"""Their writes are not numbered, so that a throttle or a cipher changes no schedule."""


class Mortal(Protocol):
    def die(self, how: str) -> None: ...
    async def freeze_if_dead(self) -> None: ...


class _Half:
    def __init__(self, half: object, store: "MortalStore") -> None:
        for names, wrap in (_READS, store.mortal), (_WRITES, store.faulty):
            for name in names:
                if hasattr(half, name):
                    setattr(self, name, wrap(getattr(half, name)))


class MortalStore(AtomicStore):
    batched = False
    refuses_taken_keys = MemoryStore.refuses_taken_keys

    def __init__(self, disk: MemoryStore, process: Mortal, script: Script) -> None:
        halves: list[Any] = [_Half(half, self) for half in (disk.repository, disk.log)]
        super().__init__(*halves)
        self._disk = disk
        self._process = process
        self._script = script

    async def commit(self, writes: Sequence[Write], /) -> Sequence[bool]:
        wrap = self.mortal if writes[0].record.saga in _OF_NO_SAGA else self.faulty
        return await wrap(self._disk.commit)(writes)

    def mortal(self, method: Callable[..., Awaitable[T]]) -> Callable[..., Awaitable[T]]:
        async def call(*arguments: object) -> T:
            await self._process.freeze_if_dead()
            return await method(*arguments)

        return call

    def faulty(self, method: Callable[..., Awaitable[T]]) -> Callable[..., Awaitable[T]]:
        async def call(*arguments: object) -> T:
            process, script = self._process, self._script
            script.writes += 1
            fault = script.write_faults.get(script.writes)
            if fault == "crash_before":
                process.die(f"before write {script.writes}")
                await process.freeze_if_dead()
            outcome = await method(*arguments)
            if fault == "crash_after":
                process.die(f"after write {script.writes}")
                await process.freeze_if_dead()
            if fault == "lost_reply":
                script.timeline.append(f"the reply to write {script.writes} was lost")
                raise StoreError("The store's reply was lost")
            return outcome

        return self.mortal(call)
