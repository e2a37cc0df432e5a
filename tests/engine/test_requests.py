"""An operator's act lands in the record between two writes of whoever has the saga's lock."""

import asyncio

import pytest

from chronicle_py import Throttle, compensates, handles
from chronicle_py.clock import Clock
from tests.engine.orders import Noted, OrderSaga, Paid, Placed, Shipped, redecorated


@pytest.fixture
async def operator(start):
    return await start(lock_timeout=0)


@pytest.mark.parametrize("late", [None, True])
async def test_a_timer_that_a_rejection_overtakes_is_no_late_fact(start, operator, world, clock, late):
    shop = await start(redecorated("refund", compensates(late=late)))

    def set_timers(saga):
        saga.schedule(Noted(), after=1)
        saga.schedule(Paid(), after=2)

    world.script("reserve", set_timers)
    await shop.send(Placed())
    clock.advance(minutes=1)
    working = await (gate := world.gate("note")).hold(shop.run_due())

    await operator.reject("OrderSaga", "o-1", "fraud")
    gate.opened.set()
    await working

    view = await shop.view()
    assert world.names() == ["reserve", "note", "release"]
    assert (view.state, view.needs_attention) == ("rejected", False)


async def test_a_message_that_a_rejection_overtakes_gives_its_permit_to_the_undos(start, world):
    bank = Throttle("bank", concurrency=1)
    saga = redecorated("note", handles(throttle=bank), redecorated("release", compensates(throttle=bank)))
    shop, operator = await start(saga, clock=Clock()), await start(saga, clock=Clock(), lock_timeout=0)
    await shop.send(Noted())
    sending = await (gate := world.gate("reserve")).hold(shop.send(Placed()))

    await operator.reject("OrderSaga", "o-1", "fraud")
    gate.opened.set()

    assert (await sending).state == "rejected"
    assert world.names() == ["reserve", "release"]


async def test_a_pure_message_that_waited_behind_the_running_one_does_not_outrun_a_rejection(
    start, operator, world
):
    class Pure(OrderSaga):
        name = "OrderSaga"

        @handles(pure=True)
        async def ship(self, message: Shipped) -> None:
            self.complete()

    shop = await start(Pure)
    await shop.send(Shipped())
    sending = await (gate := world.gate("reserve")).hold(shop.send(Placed()))

    await operator.reject("OrderSaga", "o-1", "fraud")
    gate.opened.set()

    assert (await sending).state == "rejected"


async def test_granting_a_request_leaves_the_version_that_the_operator_saw(start, operator, world, clock):
    stalled = await start()
    sending = await (gate := world.gate("reserve")).hold(stalled.send(Placed()))
    clock.advance(minutes=5)
    seen = await operator.assign("OrderSaga", "o-1", "ana")

    await operator.run_due()

    assert (await operator.view()).version == seen.version
    gate.opened.set()
    await asyncio.gather(sending, return_exceptions=True)


@pytest.mark.parametrize("act", ["assign", "reject"])
async def test_a_request_whose_reply_is_lost_is_not_refused_as_done_already(start, shop, world, act):
    sending = await (gate := world.gate("reserve")).hold(shop.send(Placed()))

    async def lose_reply(operation, call):
        answer = await call()
        if operation in ("commit", "write") and not sending.done():
            gate.opened.set()
            await sending
            await shop.run_due()
            raise ConnectionError
        return answer

    operator = await start(tap=lose_reply)
    view = await getattr(operator, act)("OrderSaga", "o-1", "ana")

    assert [each.action for each in view.acts] == [act]
