"""Messages that come after the rejection, and handlers that end after their undo."""

import asyncio

import pytest

from chronicle_py import (
    SagaBusy,
    SagaContext,
    SagaCoordinator,
    SagaDefinitionError,
    TransientError,
    compensates,
)
from tests.operations.rig import LEASE
from tests.operations.shop import (
    Book,
    Cancel,
    Charge,
    Order,
    Placed,
    Receipt,
    Shipped,
    UndoesLateCharges,
    reasons,
)


async def test_a_late_fact_is_undone_once_and_its_handler_never_runs(rig, world):
    app = await rig.start(UndoesLateCharges)
    await app.send(Placed(), Cancel())
    world.fact("p1")

    result = await app.send(Charge(), message_id="capture")
    assert (result.outcome, result.state, world.standing) == ("ignored", "rejected", [])
    assert (await app.send(Charge(), message_id="capture")).outcome == "duplicate"
    assert world.tried() == ["stock", "undo stock", "p1", "undo p1"]
    late = await app.effect("Charge")
    assert (late.status, late.compensation, late.attempts) == ("ignored", "compensated", 0)


async def test_a_rejected_saga_reopens_while_a_late_fact_is_not_undone(rig, world):
    app = await rig.start(UndoesLateCharges)
    world.fact("p1")
    world.fail("undo p1", times=1)
    assert (await app.send(Placed(), Cancel(), Charge())).state == "compensating"
    assert await app.purge(older_than=0) == 0
    assert ((await app.after(1)).state, world.standing) == ("rejected", [])


async def test_a_message_still_parked_at_the_rejection_is_a_late_fact(rig, world):
    app = await rig.start(UndoesLateCharges)
    world.fact("p1")
    world.fail("stock", ValueError("sold out"))
    assert (await app.send(Charge())).outcome == "parked"
    assert (await app.send(Placed())).state == "rejected"
    assert (world.tried("p1"), world.standing) == (["p1"], [])


async def test_a_message_parked_behind_an_interrupted_one_is_a_late_fact(rig, world):
    app = await rig.start(UndoesLateCharges)
    world.fact("p1")
    world.fail("carrier", TransientError(), landed=True)
    assert (await app.send(Placed(), Book(), Charge())).outcome == "parked"
    assert (await app.reject(Order, "1", "stuck")).state == "rejected"
    assert (world.tried("p1"), world.standing) == (["p1"], [])


class LetsChargesPass(Order):
    @compensates(late=False)
    async def refund(self, message: Charge, context: SagaContext) -> None:
        await self.world.undo(message.payment, context)


async def test_a_late_message_passes_if_told_to_or_if_it_has_no_undo(rig, world):
    app = await rig.start(LetsChargesPass)
    await app.send(Placed(), Cancel(), Charge(), Shipped())
    view = await app.after(days=1)
    assert (view.state, view.needs_attention, world.tried()) == ("rejected", False, ["stock", "undo stock"])
    assert [(each.status, each.compensation) for each in view.effects[-2:]] == [("ignored", None)] * 2


async def test_with_no_rule_a_late_message_needs_attention_and_the_state_stays(rig, world):
    app = await rig.start(Order)
    world.fail("undo stock", times=1)
    assert (await app.send(Placed(), Cancel(), Charge())).state == "compensating"
    assert reasons(await app.view()) == ["late_message"]

    view = await app.after(1)
    assert (view.state, reasons(view), world.tried("undo p1")) == ("rejected", ["late_message"], [])
    assert await app.purge(older_than=0) == 0


def test_a_late_undo_cannot_require_a_result():
    class Wrong(Order):
        @compensates(late=True)
        async def refund(self, message: Charge, result: Receipt) -> None: ...

    with pytest.raises(SagaDefinitionError, match="late"):
        SagaCoordinator([Wrong], store="memory://", factory=print, publisher=print)


class SeesResult(Order):
    @compensates
    async def refund(self, message: Charge, context: SagaContext, result: Receipt | None) -> bool:
        await self.world.undo(message.payment, context)
        return result is not None


async def stall_a_charge(rig):
    """Another coordinator, and what lets the stalled one's charge go through."""
    stalled, app = await rig.start(SeesResult), await rig.start(SeesResult)
    gate = rig.world.hold("p1")
    charging = asyncio.create_task(stalled.send(Placed(), Charge()))
    await gate.reached.wait()
    rig.clock.advance(LEASE + 1)

    async def wake():
        gate.opened.set()
        with pytest.raises(SagaBusy):
            await charging

    return app, wake


async def test_a_charge_that_lands_after_its_refund_is_refunded_under_a_new_key(rig, world):
    app, wake = await stall_a_charge(rig)
    assert (await app.reject(SeesResult, "1", "too slow")).state == "rejected"
    await wake()

    assert ((await app.after()).state, world.standing) == ("rejected", [])
    [charge], [first, second] = world.calls("p1"), world.calls("undo p1")
    assert first.undoes == second.undoes == charge.key
    assert second.key != first.key
    assert second.attempt > 1
    assert (await app.effect("Charge")).evidence is False


async def test_a_stalled_charge_changes_nothing_if_another_attempt_had_returned(rig, world):
    app, wake = await stall_a_charge(rig)
    await app.run_due()
    assert (await app.send(Cancel())).state == "rejected"
    await wake()

    assert ((await app.after()).state, world.standing) == ("rejected", [])
    assert world.tried("undo p1") == ["undo p1"]
    assert (await app.effect("Charge")).evidence is True


async def test_a_saga_is_compensating_again_while_a_late_fact_is_undone(rig, world):
    app, gate = await rig.start(UndoesLateCharges), world.hold("undo p1")
    await app.send(Placed(), Cancel())
    sending = asyncio.create_task(app.send(Charge()))
    await gate.reached.wait()
    view = await app.view()
    gate.opened.set()
    assert (view.state, (await sending).state) == ("compensating", "rejected")


async def test_a_late_message_that_awaits_a_ruling_does_not_end_the_saga_a_second_time(rig, clock):
    app = await rig.start(Order)
    await app.send(Placed(), Cancel())
    ended = (await app.view()).since
    clock.advance(60)
    assert (await app.send(Charge())).state == "rejected"
    view = await app.accept(Order, "1", (await app.effect("Charge")).sequence)
    assert (view.state, view.since) == ("rejected", ended)
