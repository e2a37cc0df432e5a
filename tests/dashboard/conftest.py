import httpx
import pytest

from chronicle_py.dashboard import create_dashboard
from tests.cli.shop import Bank, OrderCancelled, coordinator_for, pay
from tests.support import ManualClock


@pytest.fixture
def bank(tmp_path):
    return Bank(tmp_path)


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/shop.db"


@pytest.fixture
async def coordinator(url, bank, clock):
    async with coordinator_for(url, bank, clock=clock, worker=False) as started:
        yield started


@pytest.fixture
def stick(coordinator, bank, clock):
    """Makes an order whose refund, effect 3, needs a person. The bank is back by the time it returns."""

    async def make(order_id, amount=60, why="the bank is down", **placed):
        bank.go_down(why)
        await pay(coordinator, order_id, amount, then=OrderCancelled, **placed)
        bank.come_back()
        clock.advance(1)

    return make


@pytest.fixture
def visit():
    """A client for an ASGI app, which sends what a browser does from the app's own pages."""

    def client(app, headers=(("Sec-Fetch-Site", "same-origin"),)):
        return httpx.AsyncClient(
            transport=httpx.ASGITransport(app), base_url="http://ops.test", headers=headers
        )

    return client


@pytest.fixture
def client(coordinator, visit):
    return visit(create_dashboard(coordinator, authorize=lambda request: "support"))
