"""Since Python 3.12 an application may have tasks take their first step as they are made."""

import asyncio
from contextlib import contextmanager

import pytest

from chronicle_py import StoreError
from tests.brokers.test_bindings import start_eagerly
from tests.engine.orders import Noted, Placed
from tests.engine.tapping import Outage


@contextmanager
def eager_tasks():
    loop = asyncio.get_running_loop()
    loop.set_task_factory(getattr(asyncio, "eager_task_factory", start_eagerly))
    try:
        yield
    finally:
        loop.set_task_factory(None)


async def test_the_worker_keeps_firing_timers(shop, world, clock):
    world.always("reserve", lambda saga: saga.schedule(Noted(), after=1))
    with eager_tasks():
        for order_id in "ab":
            await shop.send(Placed(order_id=order_id))
            clock.advance(minutes=1)
            await shop.run_due()

    assert world.names() == ["reserve", "note"] * 2


async def test_a_store_that_fails_at_once_is_used_again(start):
    shop = await start(tap=(outage := Outage()))
    with eager_tasks():
        outage.down = True
        with pytest.raises(StoreError):
            await shop.send(Placed(), "placed")
        outage.down = False

        async with asyncio.timeout(60):
            assert (await shop.send(Placed(), "placed")).outcome == "handled"
