"""Undos that a later message confirms."""

import asyncio

from chronicle_py import SagaContext, compensates
from tests.operations.shop import (
    Cancel,
    Charge,
    Message,
    Order,
    Placed,
    Receipt,
    RefundAccepted,
    RefundConfirmed,
    RefundFailed,
    Shipped,
    reasons,
)


async def refunds(app):
    return [each.compensation for each in (await app.view()).effects if each.name == "Charge"]


async def test_a_requested_refund_stays_pending_until_its_own_confirmation(rig, world):
    app = await rig.start(RefundConfirmed)
    result = await app.send(Placed(), Charge(), Charge(payment="p2"), Cancel())
    assert world.tried("undo") == ["undo p2", "undo p1", "undo stock"]
    assert (result.state, result.compensation_errors) == ("compensating", [])
    assert [effect.name for effect in result.compensated] == ["Placed"]

    result = await app.send(RefundAccepted(payment="p1"))
    assert (result.outcome, result.state) == ("handled", "compensating")
    assert await refunds(app) == ["compensated", "compensation_pending"]

    assert not (await app.after(days=6)).needs_attention
    assert (await app.send(RefundAccepted(payment="p2"))).state == "rejected"
    assert len(world.calls("undo")) == 3


async def test_a_failure_message_hands_the_refund_to_a_person(rig):
    app = await rig.start(RefundConfirmed)
    result = await app.send(Placed(), Charge(), Cancel(), RefundFailed())
    assert (result.outcome, result.state) == ("handled", "compensation_failed")
    assert await refunds(app) == ["compensation_rejected"]
    assert reasons(await app.view()) == ["undo_rejected"]


async def test_a_confirmation_that_comes_twice_settles_one_refund(rig, world):
    app = await rig.start(RefundConfirmed)
    await app.send(Placed(), Charge(), Charge(payment="p2"), Cancel())
    outcomes = [(await app.send(RefundAccepted(), message_id=id)).outcome for id in ("a", "a", "b")]
    assert outcomes == ["handled", "duplicate", "handled"]

    view = await app.view()
    assert await refunds(app) == ["compensated", "compensation_pending"]
    assert [each.status for each in view.effects if each.name == "RefundAccepted"] == ["matched", "unmatched"]
    assert (view.needs_attention, len(world.calls("undo"))) == (False, 3)


async def test_a_confirmation_that_comes_before_the_undo_has_returned_counts(rig, world):
    app, other = await rig.start(RefundConfirmed), await rig.start(RefundConfirmed)
    gate = world.hold("undo p1")
    undoing = asyncio.create_task(app.send(Placed(), Charge(), Cancel()))
    await gate.reached.wait()
    confirming = asyncio.create_task(other.send(RefundAccepted()))
    assert (await other.effect("Charge")).compensation == "compensation_pending"
    gate.opened.set()
    await undoing

    assert (await confirming).state == "rejected"
    assert not (await app.after(days=8)).needs_attention
    assert world.tried("undo p1") == ["undo p1"]


async def test_a_confirmation_ends_the_retries_of_an_undo_whose_answer_was_lost(rig, world):
    app = await rig.start(RefundConfirmed)
    world.fail("undo p1", TimeoutError(), landed=True)
    result = await app.send(Placed(), Charge(), Cancel(), RefundAccepted())
    assert (result.state, result.compensation_errors) == ("rejected", [])
    await app.after(hours=1)
    assert (world.tried("undo p1"), world.standing) == (["undo p1"], [])


async def test_an_operators_retry_does_not_request_again_what_still_awaits_its_answer(rig, world):
    app = await rig.start(RefundConfirmed)
    await app.send(Placed(), Charge(), Charge(payment="p2"), Cancel(), RefundFailed(payment="p2"))
    assert (await app.retry(RefundConfirmed, "1")).state == "compensating"
    assert world.tried("undo") == ["undo p2", "undo p1", "undo stock", "undo p2"]


async def test_the_deadline_is_a_week_and_a_confirmation_after_it_still_counts(rig, world):
    app = await rig.start(RefundConfirmed)
    await app.send(Placed(), Charge(), Cancel())
    assert (await app.after(days=7, seconds=-1)).state == "compensating"
    view = await app.after(1)
    assert (view.state, reasons(view)) == ("compensation_failed", ["undo_unconfirmed"])
    assert await refunds(app) == ["manual_resolution_required"]

    assert (await app.send(RefundAccepted())).state == "rejected"
    assert await refunds(app) == ["compensated"]
    assert await app.find(needs_attention=True) == []
    assert world.tried("undo p1") == ["undo p1"]


async def test_an_answer_that_matches_nothing_is_kept_in_every_state_and_settles_nothing(rig):
    app = await rig.start(RefundConfirmed)
    early = await app.send(Placed(), Charge(), RefundAccepted())
    stray = await app.send(Cancel(), RefundAccepted(payment="another"))
    completed = await app.send(Placed(id="2"), Shipped(id="2"), RefundFailed(id="2"))

    assert [(each.outcome, each.state) for each in (early, stray, completed)] == [
        ("handled", "pending"),
        ("handled", "compensating"),
        ("handled", "completed"),
    ]
    assert await refunds(app) == ["compensation_pending"]
    kept = [each.message.payment for each in (await app.view()).effects if each.status == "unmatched"]
    assert kept == ["p1", "another"]
    assert (await app.effect("RefundFailed", "2")).status == "unmatched"


class ChargeReversed(Message):
    charge: str


class MatchedByResult(Order):
    @compensates(confirmed_by=ChargeReversed, match="charge", deadline=60)
    async def refund(self, message: Charge, context: SagaContext, result: Receipt | None) -> bool:
        if result is not None:
            await self.world.undo(message.payment, context)
        return result is not None


async def test_a_field_that_the_message_lacks_is_matched_in_the_result(rig):
    app = await rig.start(MatchedByResult)
    await app.send(Placed(), Charge(), Charge(payment="p2"), Cancel(), ChargeReversed(charge="ch-p2"))
    assert await refunds(app) == ["compensation_pending", "compensated"]
    await app.after(60)
    assert await refunds(app) == ["manual_resolution_required", "compensated"]


async def test_returning_false_awaits_no_confirmation(rig, world):
    app = await rig.start(MatchedByResult)
    world.fail("p1")
    assert (await app.send(Placed(), Charge())).state == "rejected"
    assert world.standing == []
