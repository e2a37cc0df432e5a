import pytest

from chronicle_py.testing import SagaHarness
from tests.kit.shop import FakeShop, OrderSaga


@pytest.fixture
def shop():
    return FakeShop()


@pytest.fixture
async def harness(shop):
    async with SagaHarness(OrderSaga, factory=lambda saga: saga(shop)) as harness:
        yield harness
