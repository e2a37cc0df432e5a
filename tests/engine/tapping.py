"""A provider that wraps another, and lets a test stand between the engine and each call."""

from functools import partial

from chronicle_py import SagaStore
from chronicle_py.provider import AtomicStore

WRITES = ("commit", "write", "append", "delete")
DRIVER_TEXT = "no route to postgresql://app:hunter2@db/sagas"


class TappedHalf:
    def __init__(self, half, tap):
        self._half, self._tap = half, tap

    def __getattr__(self, operation):
        return lambda *batch: self._tap(operation, partial(getattr(self._half, operation), *batch))


class TappedStore(SagaStore):
    def __init__(self, store, tap):
        super().__init__(TappedHalf(store.repository, tap), TappedHalf(store.log, tap))
        self.whole = TappedHalf(store, tap)
        self.open, self.close = store.open, store.close
        self.appends_promptly = store.appends_promptly


class TappedAtomicStore(TappedStore, AtomicStore):
    def __init__(self, store, tap):
        super().__init__(store, tap)
        self.refuses_taken_keys = store.refuses_taken_keys

    async def commit(self, writes):
        return await self.whole.commit(writes)


def tapped(store, tap):
    """`await tap(operation, call)` answers in the store's place; `await call()` asks the store."""
    return (TappedAtomicStore if isinstance(store, AtomicStore) else TappedStore)(store, tap)


class Outage:
    """A tap that fails every call while it is `down`."""

    down = False
    refused = 0

    async def __call__(self, operation, call):
        if self.down:
            self.refused += 1
            raise ConnectionError(DRIVER_TEXT)
        return await call()


class Meter:
    """A tap that lists the calls made."""

    def __init__(self):
        self.operations = []

    async def __call__(self, operation, call):
        self.operations.append(operation)
        return await call()
