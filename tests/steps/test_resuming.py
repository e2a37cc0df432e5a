"""A handler that runs again, under the same code or under other code."""

import asyncio
from contextlib import suppress

import pytest
from pydantic import BaseModel

from chronicle_py import Retry, SagaBusy, Step, StepFailed, TransientError, handles
from tests.operations.rig import LEASE
from tests.operations.shop import Connected, Message, reasons
from tests.steps.trip import Flight, Insure, Pay, Plan, Room, SoldOut, Trip, planning, rooms


async def test_a_resumed_handler_starts_from_its_first_data_and_gets_stored_results(rig, world):
    world.fail("insurance")
    world.fail("payment", TransientError(), times=1)
    result = await (await rig.start(Trip)).send(Plan(nights=2))
    assert (result.outcome, result.data.lines) == ("parked", [])
    world.mend()

    view = await (await rig.start(Trip)).after(1)
    assert (view.state, view.data.lines) == ("completed", ["FLIGHT", "ROOM 0", "ROOM 1", "none"])
    assert world.tried() == ["flight", "room 0", "room 1", "insurance", "payment", "payment"]
    first, second = world.calls("payment")
    assert (second.key, second.attempt) == (first.key, 2)


async def test_a_resumed_handler_meets_the_same_failures(rig, world):
    met = []

    async def plan(saga):
        try:
            await saga.run_all(rooms(5), limit=2)
        except* StepFailed as group:
            met.append([(each.step, type(each.error).__name__, str(each.error)) for each in group.exceptions])
        await saga.run(Pay())

    app = await rig.start(planning(plan))
    world.fail("room 0", SoldOut("full"), times=1)
    world.fail("room 1", KeyError(1), times=1)
    world.fail("payment", TransientError(), times=1)
    await app.send(Plan())
    await app.after(1)
    assert met == [[(Room(night=0), "SoldOut", "full"), (Room(night=1), "KeyError", "1")]] * 2
    assert world.tried("room") == ["room 0", "room 1"]


async def test_a_handlers_own_retry_does_not_run_its_finished_steps_again(rig, world):
    async def plan(saga):
        saga.note(await saga.run(Flight()), await saga.run(Flight()))
        await saga.world.do("afterwards", saga.context)

    world.fail("afterwards", times=1)
    result = await (await rig.start(planning(plan, retry=Retry(attempts=2)))).send(Plan())
    assert (result.data.lines, world.standing) == (["FLIGHT"] * 2, ["afterwards", "flight", "flight"])
    assert len(world.calls("flight")) == 2


class Extend(Message): ...


class Extensible(Trip):
    @handles(after_completion=True)
    async def extend(self, message: Extend) -> None:
        self.note(await self.run(Room(night=9)))


async def test_a_step_that_fails_after_completion_is_tried_again(rig, world):
    app = await rig.start(Extensible)
    world.fail("room 9", times=1, landed=True)
    assert (await app.send(Plan(nights=0), Extend())).outcome == "parked"
    view = await app.after(1)
    assert (view.state, view.data.lines[-1], view.wake_at) == ("completed", "ROOM 9", None)
    assert (len(world.applied("room")), world.tried("undo")) == (1, [])


def asking_for(*calls, swallow=False):
    async def plan(saga):
        for call in calls:
            with suppress(*[Exception] * swallow):
                await (saga.run_all(call) if isinstance(call, list) else saga.run(call))
        saga.complete()

    return planning(plan)


ORIGINAL = Flight(), rooms(2), Pay()
CHANGES = {
    "another type": asking_for(Insure(), rooms(2), Pay()),
    "other values": asking_for(Flight(route="other"), rooms(2), Pay()),
    "one inserted": asking_for(Flight(), Insure(), rooms(2), Pay()),
    "one removed": asking_for(rooms(2), Pay()),
    "the last removed": asking_for(Flight(), rooms(2)),
    "none at all": asking_for(),
    "members swapped": asking_for(Flight(), rooms(2)[::-1], Pay()),
    "a larger group": asking_for(Flight(), rooms(3), Pay()),
    "a smaller group": asking_for(Flight(), rooms(1), Pay()),
    "an empty group": asking_for(Flight(), [], Pay()),
    "the error swallowed": asking_for(Insure(), Insure(), Insure(), Insure(), swallow=True),
}


async def interrupted_at_the_payment(rig):
    original = await rig.start(asking_for(*ORIGINAL))
    rig.world.fail("payment", TransientError(), times=1)
    await original.send(Plan())
    return original


async def test_other_steps_than_before_need_attention_and_nothing_runs(rig, world):
    original = await interrupted_at_the_payment(rig)
    calls = world.calls()
    for change, saga in CHANGES.items():
        view = await (await rig.start(saga)).retry(saga, "1")
        assert (view.state, reasons(view), world.calls()) == ("pending", ["steps_changed"], calls), change

    assert (await original.retry("Trip", "1")).state == "completed"
    assert world.tried()[len(calls) :] == ["payment"]


async def test_rejecting_after_a_change_undoes_the_steps_that_did_run(rig, world):
    await interrupted_at_the_payment(rig)
    app = await rig.start(CHANGES["another type"])
    assert reasons(await app.after(1)) == ["steps_changed"]
    assert ((await app.reject("Trip", "1", "changed")).state, world.standing) == ("rejected", [])


async def test_a_step_added_after_those_that_ran_is_no_change(rig, world):
    await interrupted_at_the_payment(rig)
    assert (await (await rig.start(asking_for(*ORIGINAL, Insure()))).after(1)).state == "completed"
    assert world.tried() == ["flight", "room 0", "room 1", "payment", "payment", "insurance"]


class Cents(BaseModel):
    cents: int


class Euros(BaseModel):
    euros: float = 0


def quoting(price, got):
    class Quote(Step[type(price)]): ...

    class Quoting(Connected):
        @handles
        async def quote(self, step: Quote) -> type(price):
            return price

    async def plan(saga):
        got.append(await saga.run(Quote()))
        await saga.world.do("afterwards", saga.context)

    return planning(plan, Quoting)


async def test_a_stored_result_of_another_type_is_never_handed_to_the_handler(rig, world):
    got = []
    world.fail("afterwards", TransientError(), times=1)
    await (await rig.start(quoting(Cents(cents=500), got))).send(Plan())
    view = await (await rig.start(quoting(Euros(euros=5), got))).after(1)
    assert (got, view.state, view.needs_attention) == ([Cents(cents=500)], "pending", True)


async def test_a_step_that_lands_after_its_undo_is_undone_again(rig, world, clock):
    stalled, app, gate = await rig.start(Trip), await rig.start(Trip), world.hold("room 1")
    running = asyncio.create_task(stalled.send(Plan(limit=1)))
    await gate.reached.wait()
    clock.advance(LEASE + 1)
    assert (await app.reject(Trip, "1", "too slow")).state == "rejected"
    gate.opened.set()
    with pytest.raises(SagaBusy):
        await running

    assert ((await app.after()).state, world.standing) == ("rejected", [])
    assert world.tried("room") == ["room 0", "room 1"]
    assert world.tried("undo") == ["undo room 1", "undo room 0", "undo flight", "undo room 1"]


async def test_a_cancelled_call_resumes_its_group_and_undoes_nothing(rig, world):
    app, gate = await rig.start(Trip), world.hold("room 1")
    running = asyncio.create_task(app.send(Plan(), message_id="m"))
    await gate.reached.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running

    assert (await app.send(Plan(), message_id="m")).state == "completed"
    assert world.standing == ["flight", "insurance", "payment", "room 0", "room 1", "room 2"]
    assert (world.tried("flight"), world.tried("undo")) == (["flight"], [])


async def test_a_step_that_fails_after_completion_shows_its_error_while_it_waits(rig, world):
    class Extra(Message): ...

    class AfterCare(Trip):
        @handles(after_completion=True)
        async def extra(self, message: Extra) -> None:
            await self.run(Flight(route="extra"))

    app = await rig.start(AfterCare)
    world.fail("extra")
    assert (await app.send(Plan(), Extra())).outcome == "parked"
    step = (await app.view()).effects[-1]
    assert (step.status, str(step.error)) == ("interrupted", "extra is down")
