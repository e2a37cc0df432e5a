from contextlib import asynccontextmanager

import httpx
import pytest

from chronicle_py.dashboard import create_dashboard
from tests.cli.driving import process
from tests.cli.shop import Bank, OrderCancelled, coordinator_for, pay
from tests.dashboard.browsing import address_of, browser_at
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


@pytest.fixture
def browse(tmp_path):
    """Opens, in Chromium, the address that a real `chronicle dashboard` prints."""

    @asynccontextmanager
    async def opened(*arguments):
        with process("dashboard", "--port", "0", "--by", "support", *arguments, cwd=tmp_path) as dashboard:
            async with browser_at(address_of(dashboard)) as page:
                yield page

    return opened


@pytest.fixture(autouse=True)
def patient_pages(monkeypatch):
    """On a slow machine, an act in this process must not be left to the background."""
    monkeypatch.setattr("chronicle_py.dashboard.acts.GLANCE", 25)
