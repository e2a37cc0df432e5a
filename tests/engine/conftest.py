from contextlib import AsyncExitStack

import pytest

from chronicle_py import MemoryStore
from tests.engine.orders import Shop, World
from tests.engine.processes import Children, SharedWorld
from tests.engine.tapping import tapped
from tests.servers import make_store
from tests.support import ManualClock


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def world():
    return World()


@pytest.fixture
async def start(store, store_spec, world, clock):
    """Starts a coordinator on the test's store. Each has its own connection, as another process would."""
    async with AsyncExitStack() as started:

        async def start(*sagas, tap=None, **options):
            own = store if isinstance(store, MemoryStore) else make_store(store_spec)
            options = {"store": tapped(own, tap) if tap else own, "clock": clock} | options
            return await started.enter_async_context(Shop(world, *sagas, **options))

        yield start


@pytest.fixture
async def shop(start):
    return await start()


@pytest.fixture
def ledger(tmp_path):
    return SharedWorld(tmp_path / "ledger")


@pytest.fixture
async def survivor(durable_spec, ledger, clock):
    """This process's coordinator, on a store and a ledger that it shares with its children."""
    async with Shop(ledger, store=make_store(durable_spec), clock=clock) as shop:
        yield shop


@pytest.fixture
def children():
    children = Children()
    yield children
    children.kill()
