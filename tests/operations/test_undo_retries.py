"""An undo that fails is reported, retried by the worker, and then handed to a person."""

import asyncio

from chronicle_py import CompensationRejected, Retry, SagaContext, compensates
from tests.operations.shop import Book, Cancel, Charge, Order, Placed, RefundOnce, names, reasons


async def test_a_failing_undo_is_reported_and_the_rest_go_on(rig, world):
    heard, outage = [], ConnectionError("payments are down")
    app = await rig.start(Order, on_compensation_error=lambda effect, error: heard.append((effect, error)))
    world.fail("undo p1", outage)

    result = await app.send(Placed(), Charge(), Book(), Cancel())

    assert world.tried("undo") == ["undo carrier", "undo p1", "undo stock"]
    assert world.standing == ["p1"]
    assert result.state == "compensating"
    assert names(result.compensated) == ["Book", "Placed"]
    [failed] = result.compensation_errors
    assert (failed.message, failed.error, failed.compensation) == (Charge(), outage, "compensation_pending")
    assert [(effect.sequence, error) for effect, error in heard] == [(failed.sequence, outage)]
    assert not (await app.view()).needs_attention


async def test_a_listener_that_raises_stops_no_undo(rig, world):
    app = await rig.start(Order, on_compensation_error=lambda effect, error: 1 / 0)
    world.fail("undo p1", times=1)
    await app.send(Placed(), Charge(), Cancel())
    assert world.standing == ["p1"]
    assert (await app.after(1)).state == "rejected"


async def test_a_later_worker_retries_only_the_failed_undo_under_its_key(rig, world):
    first = await rig.start(Order)
    world.fail("undo p1", times=2)
    await first.send(Placed(), Charge(), Cancel())
    await first.stop()

    app = await rig.start(Order)
    await app.after(0.5)
    assert world.tried("undo") == ["undo p1", "undo stock"]
    assert (await app.after(0.5)).state == "compensating"
    view = await app.after(2)

    assert (view.state, world.standing) == ("rejected", [])
    assert world.tried("undo stock") == ["undo stock"]
    refund = await app.effect("Charge")
    assert [(call.key, call.attempt) for call in world.calls("undo p1")] == [
        (refund.compensation_key, attempt) for attempt in (1, 2, 3)
    ]
    assert (refund.compensation, refund.evidence, refund.error) == ("compensated", "re-p1", None)
    assert view.data.lines == ["refunded p1"], "a failed attempt's changes to the data are dropped"


async def test_by_default_an_undo_goes_to_a_person_after_about_a_quarter_of_an_hour(rig, world):
    app = await rig.start(Order)
    world.fail("undo p1")
    await app.send(Placed(), Charge(), Cancel())

    assert 12 * 60 < await app.time_until_attention() < 18 * 60

    attempts = len(world.calls("undo p1"))
    view, refund = await app.after(days=30), await app.effect("Charge")
    assert (view.state, reasons(view), world.standing) == ("compensation_failed", ["undo_failed"], ["p1"])
    assert refund.compensation == "manual_resolution_required"
    assert refund.compensation_attempts == attempts == len(world.calls("undo p1"))


async def test_one_attempt_means_once_only(rig, world):
    app = await rig.start(RefundOnce)
    world.fail("undo p1", times=1)
    result = await app.send(Placed(), Charge(), Cancel())
    assert result.state == "compensation_failed"
    assert [effect.compensation for effect in result.compensation_errors] == ["manual_resolution_required"]
    assert (await app.after(days=1)).needs_attention
    assert (world.tried("undo"), world.standing) == (["undo p1", "undo stock"], ["p1"])


async def test_a_refused_undo_goes_to_a_person_at_once(rig, world):
    app = await rig.start(Order)
    world.fail("undo carrier", CompensationRejected("the parcel has left"), times=1)
    result = await app.send(Placed(), Book(), Cancel())
    assert result.state == "compensation_failed"
    assert [effect.compensation for effect in result.compensation_errors] == ["compensation_rejected"]
    [case] = (await app.after(days=1)).attention
    assert (case.reason, case.name, str(case.error)) == ("undo_rejected", "Book", "the parcel has left")
    assert (world.tried("undo"), world.standing) == (["undo carrier", "undo stock"], ["carrier"])


async def test_other_undos_are_still_retried_while_one_is_with_a_person(rig, world):
    app = await rig.start(RefundOnce)
    world.fail("undo p1")
    world.fail("undo stock", times=1)
    await app.send(Placed(), Charge(), Cancel())
    assert (await app.after(1)).state == "compensation_failed"
    assert world.standing == ["p1"]


class Impatient(Order):
    @compensates(retry=Retry(attempts=5, delay=30, on=TimeoutError), timeout=0.01)
    async def refund(self, message: Charge, context: SagaContext) -> None:
        if context.attempt == 1:
            await asyncio.Event().wait()
        raise PermissionError("the key was revoked")


async def test_an_undo_follows_its_own_timeout_delay_and_error_filter(rig):
    app = await rig.start(Impatient)
    result = await app.send(Placed(), Charge(), Cancel())
    assert isinstance(result.compensation_errors[0].error, TimeoutError)
    assert (await app.after(29)).state == "compensating"
    [case] = (await app.after(1)).attention
    assert type(case.error).__name__ == "PermissionError"
    assert (await app.effect("Charge")).compensation_attempts == 2


class Announcing(RefundOnce):
    async def on_compensated(self, context):
        await self.world.do("closed", context)


async def test_the_saga_does_not_look_finished_until_the_money_is_back(rig, world):
    app = await rig.start(Announcing)
    world.fail("undo p1", times=1)
    await app.send(Placed(), Charge(), Cancel())
    assert world.tried("closed") == []
    assert await app.purge(older_than=0) == 0

    assert (await app.retry(Announcing, "1")).state == "rejected"
    assert world.tried()[-2:] == ["undo p1", "closed"]


async def test_a_saga_whose_undo_hangs_holds_up_no_other(rig, world):
    app = await rig.start(Order, worker=True)
    for id in "12":
        world.fail(f"undo p{id}", times=1)
        await app.send(Placed(id=id), Charge(id=id, payment=f"p{id}"), Cancel(id=id))
    gate = world.hold("undo p1")
    app.clock.advance(1)

    await gate.reached.wait()
    assert (await app.wait(Order, "2")).state == "rejected"
    assert world.standing == ["p1"]
    gate.opened.set()
