"""An outage interrupts a message, where any other exception rejects the saga."""

import asyncio
from contextlib import suppress

import pytest

from chronicle_py import Retry, SagaContext, StepFailed, handles
from tests.operations.shop import Book, Charge, Order, Placed
from tests.steps.trip import Booking, Flight, Pay, Plan, Room, SoldOut, Trip, planning, rooms


def attempts(world, name):
    """Of calls that all had one key."""
    calls = world.calls(name)
    assert len({call.key for call in calls}) == 1
    return [call.attempt for call in calls]


async def test_a_dropped_connection_late_in_a_saga_refunds_nothing(rig, world):
    app, outage = await rig.start(Order), ConnectionResetError()
    world.fail("carrier", outage, times=1, landed=True)
    result = await app.send(Placed(), Charge(), Book())
    assert (result.outcome, result.state, result.error) == ("parked", "pending", outage)

    await (await rig.start(Order)).after(1)
    assert (world.standing, world.tried("undo")) == (["carrier", "p1", "stock"], [])
    assert (attempts(world, "carrier"), (await app.effect("Book")).status) == ([1, 2], "succeeded")


@pytest.mark.parametrize(
    ("options", "state"),
    [
        ({"fatal": (Exception,)}, "rejected"),
        ({"fatal": (ConnectionRefusedError,)}, "rejected"),
        ({"fatal": (TimeoutError,)}, "pending"),
        ({"fatal": (Exception,), "transient": (ConnectionError,)}, "pending"),
    ],
)
async def test_fatal_makes_an_outage_reject_and_transient_wins_over_it(rig, world, options, state):
    for saga, message, call in (Order, Placed(), "stock"), (Trip, Plan(), "flight"):
        world.fail(call, ConnectionRefusedError())
        app = await rig.start(type(saga.__name__, (saga,), options))
        assert (await app.send(message)).state == state


def booking(**options):
    class Booked(Order):
        @handles(**options)
        async def book(self, message: Book, context: SagaContext) -> None:
            await self.world.do("carrier", context)

    return Booked


def flying(**options):
    class Flown(Trip):
        @handles(**options)
        async def fly(self, step: Flight, context: SagaContext) -> Booking:
            return await self.take("flight", context)

    return Flown


@pytest.fixture(params=["handler", "step"])
def subject(request):
    """What makes a saga from options, the messages that reach the call, and the call's name."""
    return (
        (booking, [Placed(), Book()], "carrier")
        if request.param == "handler"
        else (flying, [Plan()], "flight")
    )


async def test_an_exhausted_retry_rejects(rig, world, subject):
    make, messages, call = subject
    world.fail(call, ConnectionError(), landed=True)
    result = await (await rig.start(make(retry=Retry(attempts=3)))).send(*messages)
    assert (result.state, attempts(world, call), world.standing) == ("rejected", [1, 2, 3], [])


async def test_an_expired_timeout_rejects(rig, world, subject):
    make, messages, call = subject
    world.hold(call)
    result = await (await rig.start(make(timeout=0.01))).send(*messages)
    assert (result.state, type(result.failed.error)) == ("rejected", TimeoutError)


@pytest.mark.parametrize("options", [{"timeout": 600}, {"retry": Retry(attempts=1, on=KeyError)}])
async def test_a_limit_that_was_not_reached_leaves_an_outage_one(rig, world, subject, options):
    make, messages, call = subject
    world.fail(call, TimeoutError("the client's own"))
    assert (await (await rig.start(make(**options))).send(*messages)).outcome == "parked"


async def test_a_handler_that_rejects_with_an_outage_is_taken_at_its_word(rig):
    async def plan(saga):
        saga.reject(ConnectionError())

    assert (await (await rig.start(planning(plan))).send(Plan())).state == "rejected"


async def test_a_steps_outage_that_escapes_runs_only_that_step_again(rig, world):
    app = await rig.start(Trip)
    world.fail("payment", ConnectionError(), times=2, landed=True)
    result = await app.send(Plan(nights=1))
    assert (result.outcome, type(result.error)) == ("parked", StepFailed)
    await app.after(1)
    assert (await app.after(2)).state == "completed"
    assert (attempts(world, "payment"), attempts(world, "flight")) == ([1, 2, 3], [1])


async def test_an_optional_steps_outage_is_passed_over_for_good(rig, world):
    app = await rig.start(Trip)
    world.fail("insurance", ConnectionError(), times=1)
    world.fail("payment", ConnectionError(), times=1)
    await app.send(Plan(nights=0))
    view = await app.after(1)
    assert (view.state, view.data.lines, attempts(world, "insurance")) == (
        "completed",
        ["FLIGHT", "none"],
        [1],
    )


async def test_a_handler_can_fall_back_and_keeps_to_that_when_it_resumes(rig, world):
    async def plan(saga):
        try:
            await saga.run(Flight(route="direct"))
        except StepFailed:
            await saga.run(Flight(route="indirect"))
        saga.complete()

    app = await rig.start(planning(plan))
    world.fail("direct", ConnectionError(), times=1)
    world.fail("indirect", ConnectionError(), times=1)
    await app.send(Plan())
    assert ((await app.after(1)).state, world.tried()) == ("completed", ["direct", "indirect", "indirect"])


async def test_an_outage_that_escapes_after_a_later_step_rejects(rig, world):
    async def plan(saga):
        try:
            await saga.run(Flight())
        finally:
            await saga.run(Room(night=0))

    world.fail("flight", ConnectionError(), landed=True)
    result = await (await rig.start(planning(plan))).send(Plan())
    assert (result.state, result.failed.name, world.standing) == ("rejected", "Flight", [])


async def test_an_error_raised_from_a_steps_outage_runs_the_step_again(rig, world):
    async def plan(saga):
        try:
            await saga.run(Pay())
        except StepFailed as failure:
            raise RuntimeError("could not pay") from failure
        saga.complete()

    app = await rig.start(planning(plan))
    world.fail("payment", ConnectionError(), times=1)
    await app.send(Plan())
    assert ((await app.after(1)).state, attempts(world, "payment")) == ("completed", [1, 2])


@pytest.mark.parametrize(("other", "state"), [(TimeoutError(), "completed"), (SoldOut(), "rejected")])
async def test_a_group_is_interrupted_only_if_all_its_failures_are_outages(rig, world, other, state):
    app = await rig.start(Trip)
    world.fail("room 1", ConnectionError(), times=1, landed=True)
    world.fail("room 2", other, times=1)
    await app.send(Plan(nights=4, fail_fast=False))
    assert (await app.after(1)).state == state
    assert (attempts(world, "room 0"), len(world.standing)) == ([1], 7 if state == "completed" else 0)


async def test_members_held_back_by_an_outage_run_after_it(rig, world):
    app = await rig.start(planning(lambda saga: saga.run_all(rooms(6), limit=2)))
    world.fail("room 0", ConnectionError(), times=1)
    await app.send(Plan())
    assert len(world.standing) < 5
    await app.after(1)
    assert (world.standing, len(world.tried())) == ([f"room {night}" for night in range(6)], 7)


async def test_a_step_that_its_handlers_own_deadline_cuts_short_runs_again(rig, world):
    async def plan(saga):
        async with asyncio.timeout(None) as limit:
            if saga.context.attempt == 1:
                cutting = asyncio.create_task(gate.reached.wait())
                cutting.add_done_callback(lambda _: limit.reschedule(0))
            with suppress(StepFailed):
                await saga.run(Flight())

    app, gate = await rig.start(planning(plan)), world.hold("flight")
    assert (await app.send(Plan())).outcome == "parked"
    await app.after(1)
    assert (world.standing, attempts(world, "flight")) == (["flight"], [2])
