"""A `retry` keeps its count and its pauses across restarts."""

import asyncio

import pytest

from chronicle_py import Retry, SagaContext, TransientError, compensates, handles
from tests.operations.rig import LEASE
from tests.operations.shop import Book, Charge, Order, Placed
from tests.steps.trip import Booking, Flight, Plan, Room, SoldOut, Trip, planning
from tests.support import eventually

HOURLY = Retry(attempts=3, delay=3600)


class Renewal(Order):
    @handles(retry=HOURLY)
    async def charge(self, message: Charge, context: SagaContext) -> None:
        await self.world.do("p1", context)


class Waitlist(Trip):
    @handles(retry=HOURLY, no_effect=SoldOut)
    async def room(self, step: Room, context: SagaContext) -> Booking:
        return await self.take(f"room {step.night}", context)

    @compensates
    async def unroom(self, step: Room, context: SagaContext, result: Booking) -> None:
        await self.world.undo(f"room {step.night}", context)


@pytest.mark.parametrize(
    ("saga", "messages", "call"),
    [(Renewal, [Placed(), Charge()], "p1"), (Waitlist, [Plan(nights=1)], "room 0")],
    ids=["handler", "step"],
)
async def test_restarts_and_redeliveries_shorten_no_pause(durable_rig, world, clock, saga, messages, call):
    world.fail(call, SoldOut())
    for hour in 1, 2:
        for _ in range(3):
            assert not durable_rig.in_child(saga, *messages, message_id="m")
            clock.advance(minutes=20)
        assert len(world.calls(call)) == hour
    view = await (await durable_rig.start(saga)).after()
    assert (view.state, [each.attempt for each in world.calls(call)]) == ("rejected", [1, 2, 3])
    assert (len({each.key for each in world.calls(call)}), world.standing) == (1, [])


async def test_a_long_pause_frees_the_lock_and_later_messages_wait_behind_it(rig, world, clock):
    app, other = await rig.start(Renewal), await rig.start(Renewal, lock_timeout=0)
    world.fail("p1", times=1)
    assert (await app.send(Placed(), Charge())).outcome == "parked"
    assert ((await other.send(Book())).outcome, clock.pauses) == ("parked", [])
    view = await other.after(3599)
    assert (view.needs_attention, world.tried()) == (False, ["stock", "p1"])
    await other.after(1)
    assert world.tried() == ["stock", "p1", "p1", "carrier"]


@pytest.mark.parametrize(("delay", "jitter", "outcome"), [(59, 1.2, "handled"), (60, 0.8, "parked")])
async def test_a_pause_is_long_from_a_minute_before_jitter(rig, world, clock, delay, jitter, outcome):
    class Paused(Order):
        @handles(retry=Retry(delay=delay, max_delay=600))
        async def book(self, message: Book, context: SagaContext) -> None:
            await self.world.do("carrier", context)

    clock.jitter = lambda: jitter
    world.fail("carrier", times=1)
    assert (await (await rig.start(Paused)).send(Placed(), Book())).outcome == outcome


class Brisk(Order):
    @handles(retry=Retry(attempts=3, delay=1))
    async def charge(self, message: Charge, context: SagaContext) -> None:
        self.world.kill_after = "p1" if context.attempt == 3 else None
        await self.world.do("p1", context)


async def test_failures_before_a_crash_still_count(durable_rig, world):
    world.fail("p1")
    assert durable_rig.in_child(Brisk, Placed(), Charge())
    view = await (await durable_rig.start(Brisk)).after(LEASE + 10)
    assert (view.state, [call.attempt for call in world.calls("p1")]) == ("rejected", [1, 2, 3, 4])


@pytest.mark.parametrize("order", [1, -1])
async def test_a_neighbours_interruption_does_not_shorten_a_members_pause(rig, world, order):
    saga = planning(lambda saga: saga.run_all([Flight(), Room(night=0)][::order]), Waitlist)
    world.fail("flight", TransientError(), times=1)
    world.fail("room 0", times=1)
    app = await rig.start(saga)
    await app.send(Plan())
    await app.after(3599)
    assert world.tried("room") == ["room 0"]
    await app.after(1)
    assert world.standing == ["flight", "room 0"]


async def test_a_members_pause_outlives_a_stop_while_its_neighbour_runs(rig, world):
    async def has_failed():
        return any(each.error for each in (await app.view()).effects)

    saga = planning(lambda saga: saga.run_all([Flight(), Room(night=0)]), Waitlist)
    app, slow = await rig.start(saga), world.hold("flight")
    world.fail("room 0", times=1)
    running = asyncio.create_task(app.send(Plan()))
    await slow.reached.wait()
    await eventually(has_failed)
    await app.stop(grace=0)
    await asyncio.gather(running, return_exceptions=True)

    app = await rig.start(saga)
    await app.after(3599)
    assert world.tried("room") == ["room 0"]
    await app.after(1)
    assert world.standing == ["flight", "room 0"]


async def test_a_step_that_did_nothing_needs_no_undo_when_its_pause_is_cut_short(rig, world):
    app = await rig.start(Waitlist)
    world.fail("room 0", SoldOut())
    await app.send(Plan(nights=1))
    view = await app.reject(Waitlist, "1", "tired of waiting")
    assert (view.state, view.needs_attention, world.tried("undo")) == ("rejected", False, ["undo flight"])
