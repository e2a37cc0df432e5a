from contextlib import AsyncExitStack

import pytest

from chronicle_py import MemoryStore, SagaCoordinator
from tests.application.accounts import Account, World
from tests.engine.conftest import children, clock  # noqa: F401
from tests.engine.tapping import tapped
from tests.servers import make_store


@pytest.fixture
def world():
    return World()


@pytest.fixture
async def start(store, store_spec, world, clock):  # noqa: F811
    """Starts a coordinator on the test's store, as another process would. It has no worker unless asked."""
    async with AsyncExitStack() as started:

        async def start(*sagas, tap=None, **options):
            own = store if isinstance(store, MemoryStore) else make_store(store_spec)
            defaults = {"clock": clock, "worker": False, "factory": lambda saga: saga(world)}
            coordinator = SagaCoordinator(
                sagas or [Account], store=tapped(own, tap) if tap else own, **defaults | options
            )
            return await started.enter_async_context(coordinator)

        yield start


@pytest.fixture
async def app(start):
    return await start()
