from contextlib import AsyncExitStack

import pytest

from chronicle_py import MemoryStore, SagaCoordinator, SagaStore
from tests.deploys.bank import Bank
from tests.deploys.contents import Contents
from tests.engine.tapping import tapped
from tests.servers import make_store
from tests.support import ManualClock


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def bank():
    return Bank()


@pytest.fixture
async def contents(store):
    await store.open()
    yield Contents(store)
    await store.close()


@pytest.fixture
async def start(contents, store_spec, bank, clock):
    """Starts a coordinator as a process of its own would be. With `apart`, its log is a second database."""
    async with AsyncExitStack() as started:

        async def start(*sagas, apart=False, tap=None, **options):
            own = contents.store if isinstance(contents.store, MemoryStore) else make_store(store_spec)
            own = tapped(SagaStore(own.repository, own.log) if apart else own, contents.tap)
            defaults = {"factory": lambda saga: saga(bank), "publisher": bank.publish, "worker": False}
            store = tapped(own, tap) if tap else own
            return await started.enter_async_context(
                SagaCoordinator(sagas, store=store, clock=clock, **defaults | options)
            )

        yield start
