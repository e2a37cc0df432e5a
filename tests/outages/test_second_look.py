"""An effect that was cut off may land after its undo has looked for it."""

import asyncio

import pytest

from chronicle_py import Retry, SagaContext, compensates, handles
from tests.operations.rig import LEASE
from tests.operations.shop import ONCE, Cancel, Charge, Order, Placed, Receipt, RefundAccepted
from tests.steps.trip import Flight, Plan, Trip


def checkout(trace=lambda saga: None, handler=None, **options):
    """Its undo does `trace` when it finds nothing to refund."""

    class Checkout(Order):
        @handles(**handler or {"retry": ONCE})
        async def charge(self, message: Charge, context: SagaContext) -> Receipt:
            return await super().charge(message, context)

        @compensates(**options)
        async def refund(self, message: Charge, context: SagaContext) -> str | bool | None:
            await self.world.undo("p1", context, of="nothing")
            return "refunded" if "late charge" in self.world.standing else trace(self)

    return Checkout


async def cut_off(rig, saga, error=None):
    rig.world.fail("p1", error or TimeoutError())
    app = await rig.start(saga)
    await app.send(Placed(), Charge())
    return app


def looks(world):
    calls = world.calls("undo p1")
    assert len({call.key for call in calls}) == 1
    return [call.attempt for call in calls]


async def test_a_charge_that_lands_after_its_undo_is_refunded_by_any_process(rig, world):
    saga = checkout(handler={"timeout": 0.01})
    world.hold("p1")
    await (await cut_off(rig, saga)).stop()
    world.fact("late charge")

    app = await rig.start(saga)
    view, charge = await app.after(599), await app.effect("Charge")
    assert (view.state, view.needs_attention, charge.in_doubt, looks(world)) == ("rejected", False, True, [1])
    assert await app.purge(saga, "1") == 0

    view, charge = await app.after(1), await app.effect("Charge")
    assert (view.state, charge.evidence, charge.in_doubt, looks(world)) == (
        "rejected",
        "refunded",
        False,
        [1, 2],
    )
    assert (world.tried("undo stock"), await app.purge(saga, "1")) == (["undo stock"], 1)


@pytest.mark.parametrize(
    ("trace", "options", "expected"),
    [
        (lambda saga: None, {}, [1, 2]),
        (lambda saga: False, {}, [1, 2]),
        (lambda saga: False, {"confirmed_by": RefundAccepted}, [1, 2]),
        (lambda saga: None, {"confirmed_by": RefundAccepted}, [1]),
        (lambda saga: "", {}, [1]),
        (lambda saga: saga.data.lines.append("looked"), {}, [1]),
        (lambda saga: saga.notify("looked"), {}, [1]),
        (lambda saga: None, {"recheck": None}, [1]),
    ],
)
async def test_only_an_undo_that_left_no_trace_looks_again_and_only_once(
    rig, world, trace, options, expected
):
    app = await cut_off(rig, checkout(trace, **options))
    await app.after(days=1)
    await app.after(days=1)
    assert looks(world) == expected


async def test_recheck_says_when(rig, world):
    app = await cut_off(rig, checkout(recheck=30))
    await app.after(29)
    assert looks(world) == [1]
    await app.after(1)
    assert looks(world) == [1, 2]


@pytest.mark.parametrize(
    ("error", "expected"),
    [(ValueError(), [1]), (ExceptionGroup("", [ValueError(), TimeoutError()]), [1, 2])],
)
async def test_a_handler_that_got_all_its_answers_gets_none(rig, world, error, expected):
    await (await cut_off(rig, checkout(), error)).after(days=1)
    assert looks(world) == expected


@pytest.mark.parametrize(("then", "expected"), [(None, [1]), (ValueError(), [1, 2])])
async def test_an_earlier_attempt_that_was_cut_off_counts_unless_one_returned(rig, world, then, expected):
    app = await cut_off(rig, checkout(handler={"retry": Retry(attempts=2, delay=60)}))
    world.mend()
    if then:
        world.fail("p1", then)
    await app.after(60)
    await app.send(Cancel())
    await app.after(days=1)
    assert looks(world) == expected


async def test_a_cancelled_handler_gets_one(rig, world):
    app, gate = await rig.start(saga := checkout()), world.hold("p1")
    sending = asyncio.create_task(app.send(Placed(), Charge()))
    await gate.reached.wait()
    sending.cancel()
    await asyncio.wait([sending])
    await app.reject(saga, "1", "gone")
    await app.after(600)
    assert looks(world) == [1, 2]


class Crashing(Order):
    @compensates
    async def refund(self, message: Charge, context: SagaContext) -> None:
        await self.world.undo("p1", context)


async def test_a_crashed_handler_gets_one_and_a_crash_in_it_does_not_lose_it(durable_rig, world, clock):
    assert durable_rig.in_child(Crashing, Placed(), Charge(), kill_after="p1")
    app = await durable_rig.start(Crashing)
    clock.advance(LEASE + 1)
    await app.reject(Crashing, "1", "gone")
    clock.advance(600)
    assert durable_rig.in_child(Crashing, kill_after="undo p1")
    view = await app.after(LEASE + 1)
    assert (view.state, view.wake_at, looks(world)) == ("rejected", None, [1, 2, 3])


class Cautious(Trip):
    @compensates
    async def unfly(self, step: Flight, context: SagaContext) -> None:
        await self.world.undo("flight", context)


async def test_a_step_gets_one(rig, world):
    app = await rig.start(Cautious)
    world.fail("flight", ConnectionError())
    await app.send(Plan())
    await app.reject(Cautious, "1", "gone")
    await app.after(600)
    assert world.tried("undo") == ["undo flight"] * 2


async def test_a_second_look_that_fails_reopens_the_saga(rig, world):
    app = await cut_off(rig, checkout())
    world.fail("undo p1", times=1)
    assert (await app.after(600)).state == "compensating"
    view = await app.after(1)
    assert (view.state, view.wake_at, looks(world)) == ("rejected", None, [1, 2, 3])


async def test_a_second_look_that_asks_for_a_confirmation_reopens_the_saga(rig, world):
    app = await cut_off(rig, checkout(lambda saga: False, confirmed_by=RefundAccepted))
    world.fact("late charge")
    assert (await app.after(600)).state == "compensating"
    assert (await app.send(RefundAccepted())).state == "rejected"


@pytest.mark.parametrize("act", ["resolve", "accept"])
async def test_an_operator_cancels_it(rig, world, act):
    app = await cut_off(rig, saga := checkout())
    view = await getattr(app, act)(saga, "1", (await app.effect("Charge")).sequence)
    assert (view.state, view.wake_at, (await app.effect("Charge")).in_doubt) == ("rejected", None, False)
    await app.after(days=1)
    assert looks(world) == [1]
