"""Steps in a row: their results, failures and undos."""

import asyncio

import pytest

from chronicle_py import InvalidMessage, Retry, SagaContext, StepFailed, TransientError, compensates, handles
from tests.operations.shop import Book, Charge, Order, Placed, names, reasons
from tests.operations.world import ServiceError
from tests.steps.trip import (
    Abandon,
    Agency,
    Booking,
    Flight,
    Insure,
    Pay,
    Plan,
    Room,
    SoldOut,
    Trip,
    planning,
)
from tests.support import eventually


async def test_steps_return_typed_results_and_are_effects_in_the_one_log(rig, world):
    app = await rig.start(Trip)
    result = await app.send(Plan(nights=1), message_id="m-1", metadata={"tenant": "acme"})
    assert (result.state, result.data.total) == ("completed", 250)
    assert result.data.lines == ["FLIGHT", "ROOM 0", "INSURANCE"]

    plan, *steps = (await app.view()).effects
    assert [(each.message, each.result) for each in steps[:2]] == [
        (Flight(), Booking(reference="FLIGHT")),
        (Room(night=0), Booking(reference="ROOM 0")),
    ]
    assert [each.effect_key for each in steps] == [call.key for call in world.applied()]
    assert [(each.parent, each.metadata) for each in steps] == [(plan.sequence, {"tenant": "acme"})] * 4


async def test_a_failure_undoes_what_ran_last_first_each_with_its_own_result(rig, world):
    app, declined = await rig.start(Trip), ValueError("declined")
    world.fail("payment", declined)
    result = await app.send(Plan(nights=2, limit=1))

    assert (result.state, world.standing) == ("rejected", [])
    assert isinstance(result.error, StepFailed)
    assert (result.error.step, result.error.error) == (Pay(), declined)
    assert (result.failed.message, result.failed.error) == (Pay(), declined)
    assert names(result.executed) == ["Flight", "Room", "Room", "Insure"]
    assert [each.evidence for each in result.compensated] == ["INSURANCE", "ROOM 1", "ROOM 0", "FLIGHT"]


async def test_the_failed_step_is_undone_first_with_no_result_and_later_ones_not_at_all(rig, world):
    app = await rig.start(Trip)
    world.fail("room 1", landed=True)
    result = await app.send(Plan(limit=1))
    assert (world.tried("undo"), world.standing) == (["undo room 1", "undo room 0", "undo flight"], [])
    assert [each.evidence for each in result.compensated] == [None, "ROOM 0", "FLIGHT"]


async def test_a_failed_optional_step_gives_none_and_the_saga_goes_on(rig, world):
    app = await rig.start(Trip)
    world.fail("insurance")
    result = await app.send(Plan(nights=0))
    assert (result.state, result.error, result.data.lines) == ("completed", None, ["FLIGHT", "none"])
    assert (world.standing, world.tried("undo")) == (["flight", "payment"], [])


async def test_optional_does_not_swallow_an_interruption(rig, world):
    app = await rig.start(Trip)
    world.fail("insurance", TransientError(), times=1)
    assert ((await app.send(Plan(nights=0))).outcome, world.standing) == ("parked", ["flight"])
    assert (await app.after(1)).data.lines == ["FLIGHT", "INSURANCE"]


class Refusing(Trip):
    @handles
    async def insure(self, step: Insure) -> Booking:
        self.reject("uninsurable")


async def test_optional_does_not_swallow_a_rejection(rig, world):
    result = await (await rig.start(Refusing)).send(Plan(nights=0))
    assert (result.state, result.failed.name, world.standing) == ("rejected", "Insure", [])
    assert "uninsurable" in str(result.error)
    assert world.tried("payment") == []


async def test_failed_is_the_failure_that_escaped_and_a_caught_one_is_undone_too(rig, world):
    async def plan(saga):
        try:
            await saga.run(Flight(route="direct"))
        except StepFailed:
            await saga.run(Flight(route="indirect"))
        await saga.run(Room(night=0))

    world.fail("direct", TimeoutError(), landed=True)
    world.fail("room 0", SoldOut())
    result = await (await rig.start(planning(plan))).send(Plan())
    assert (result.failed.message, world.standing) == (Room(night=0), [])
    assert world.tried("undo") == ["undo indirect", "undo direct"]


class Persistent(Trip):
    @handles(retry=Retry(attempts=3, delay=5), timeout=0.01)
    async def fly(self, step: Flight, context: SagaContext) -> Booking:
        if context.attempt == 1:
            await asyncio.Event().wait()
        return await self.take("flight", context)

    @compensates
    async def unfly(self, step: Flight, context: SagaContext) -> None:
        await asyncio.sleep(0.02)
        await self.world.undo("flight", context)


async def test_retry_and_timeout_govern_the_step_and_never_its_undo(rig, world, clock):
    app = await rig.start(Persistent)
    world.fail("flight", TransientError("busy"), landed=True)
    world.fail("undo flight", times=3)
    result = await app.send(Plan())

    assert (result.state, result.failed.attempts, clock.pauses) == ("compensating", 3, [5, 10])
    assert (len(world.calls("flight")), len(world.applied("flight"))) == (2, 1)
    assert isinstance(result.compensation_errors[0].compensation_error, ServiceError)
    for pause in 1, 2, 4:
        view = await app.after(pause)
    assert (view.state, world.standing, len(world.calls("undo"))) == ("rejected", [], 4)


class NeedsBooking(Trip):
    @compensates
    async def unfly(self, step: Flight, result: Booking) -> None: ...


async def test_a_failed_step_whose_undo_requires_a_result_goes_to_a_person(rig, world):
    app = await rig.start(NeedsBooking)
    world.fail("flight", landed=True)
    result = await app.send(Plan())
    assert (result.state, names(result.compensation_errors)) == ("compensation_failed", ["Flight"])
    assert reasons(await app.view()) == ["result_unknown"]


async def test_a_step_that_its_handler_cuts_short_is_undone_with_no_result(rig, world):
    async def plan(saga):
        async with asyncio.timeout(None) as limit:
            cutting = asyncio.create_task(gate.reached.wait())
            cutting.add_done_callback(lambda _: limit.reschedule(0))
            await saga.run(Flight())

    gate = world.hold("flight")
    saga = type("Impatient", (planning(plan),), {"fatal": (TimeoutError,)})
    result = await (await rig.start(saga)).send(Plan())
    assert (result.state, type(result.error), world.tried()) == ("rejected", TimeoutError, ["undo flight"])


class Mixed(Order, Agency):
    @handles
    async def charge(self, message: Charge, context: SagaContext) -> None:
        await self.run(Flight())
        await self.world.do(message.payment, context)

    @handles
    async def resume(self, message: Plan) -> None:
        await self.run(Flight(route="return"))


async def test_steps_and_messages_days_apart_are_undone_as_one_history(rig, world, clock):
    await (await rig.start(Mixed)).send(Placed(), Charge())
    clock.advance(days=3)
    result = await (await rig.start(Mixed)).send(Book(), Plan(), Abandon())
    assert (result.state, world.standing) == ("rejected", [])
    assert world.tried("undo") == ["undo return", "undo carrier", "undo flight", "undo p1", "undo stock"]


async def test_a_step_is_stored_before_it_starts_and_its_end_without_delay(rig, world):
    async def plan(saga):
        await saga.run(Flight())
        await saga.world.do("afterwards", saga.context)

    async def flight_has_ended():
        return (await other.effect("Flight")).result

    saga = planning(plan)
    app, other = await rig.start(saga), await rig.start(saga)
    flight, afterwards = world.hold("flight"), world.hold("afterwards")
    running = asyncio.create_task(app.send(Plan()))
    await flight.reached.wait()
    assert (await other.effect("Flight")).status == "running"
    flight.opened.set()
    assert await eventually(flight_has_ended) == Booking(reference="FLIGHT")
    afterwards.opened.set()
    await running


async def test_the_end_of_a_step_shares_a_write_with_what_follows(rig):
    async def plan(saga):
        for route in "abc":
            await saga.run(Flight(route=route))
        saga.complete()

    app = await rig.start(planning(plan), metered=True)
    assert (await app.send(Plan())).state == "completed"
    assert app.meter.commits == 5, "the claim, a start for each step, and the commit"


async def test_a_step_cannot_be_sent_from_outside(rig, world):
    app = await rig.start(Trip)
    with pytest.raises(InvalidMessage, match="run"):
        await app.send(Flight(), saga_id="1")
    assert world.tried() == []
