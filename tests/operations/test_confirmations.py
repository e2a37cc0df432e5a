"""Undos that a later message confirms."""

import asyncio
from uuid import UUID

import pytest

from chronicle_py import SagaContext, compensates, handles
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
    [case] = (await app.view()).attention
    assert (case.reason, type(case.error).__name__) == ("undo_rejected", "CompensationRejected")
    assert "RefundFailed" in str(case.error)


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


@pytest.mark.parametrize("receipt", [{"charge": "ch-p1"}, {}, "ch-p1"], ids=repr)
async def test_a_result_that_is_plain_json_is_matched_only_by_the_named_key(rig, receipt):
    class PlainResult(Order):
        @handles
        async def charge(self, message: Charge):
            return receipt

        @compensates(confirmed_by=ChargeReversed, match="charge")
        async def refund(self, message: Charge) -> None: ...

    app = await rig.start(PlainResult)
    result = await app.send(Placed(), Charge(), Cancel(), ChargeReversed(charge="ch-p1"))
    assert result.state == ("rejected" if "charge" in receipt else "compensating")


class Unmatched(Order):
    @compensates(confirmed_by=RefundAccepted, failed_by=RefundFailed)
    async def refund(self, message: Charge) -> None: ...


@pytest.mark.parametrize("expected", [["compensated"], ["compensation_pending"] * 2], ids=["one", "two"])
async def test_with_no_field_to_match_an_answer_counts_only_if_one_effect_can_be_meant(rig, expected):
    app = await rig.start(Unmatched)
    await app.send(Placed(), *[Charge()] * len(expected), Cancel(), RefundAccepted())
    assert await refunds(app) == expected


@pytest.mark.parametrize(
    ("answer", "expected"), [(RefundAccepted, "compensated"), (RefundFailed, "accepted_residual_effect")]
)
@pytest.mark.parametrize("saga", [RefundConfirmed, Unmatched])
async def test_a_loss_that_a_person_accepted_is_changed_only_by_a_confirmation(rig, saga, answer, expected):
    app = await rig.start(saga)
    await app.send(Placed(), Charge(), Cancel())
    await app.accept(saga, "1", (await app.effect("Charge")).sequence)
    assert ((await app.send(answer())).state, await refunds(app)) == ("rejected", [expected])


async def test_a_confirmation_of_a_refund_that_was_never_requested_leaves_an_accepted_loss(rig):
    app = await rig.start(RefundConfirmed)
    await app.send(Placed(), Cancel(), Charge())
    await app.accept(RefundConfirmed, "1", (await app.effect("Charge")).sequence)
    await app.send(RefundAccepted())
    assert await refunds(app) == ["accepted_residual_effect"]


async def test_an_answer_that_is_parked_before_the_start_is_kept_as_unmatched(rig, clock):
    app = await rig.start(RefundConfirmed)
    assert (await app.send(RefundAccepted())).outcome == "parked"
    await app.send(Placed(), Charge(), Cancel())
    answer = await app.effect("RefundAccepted")
    assert (answer.status, answer.ended_at.timestamp()) == ("unmatched", clock.now())
    assert await refunds(app) == ["compensation_pending"]


class Numbered(Message):
    payment: int | UUID | float


@pytest.mark.parametrize("payment", [7, UUID(int=7)], ids=["number", "uuid"])
async def test_an_answer_matches_the_text_of_its_number_or_uuid(rig, payment):
    class Loose(Order):
        @compensates(confirmed_by=Numbered, match="payment")
        async def refund(self, message: Charge) -> None: ...

    app = await rig.start(Loose)
    await app.send(Placed(), Charge(payment=str(payment)), Charge(), Cancel(), Numbered(payment=0.5))
    await app.send(Numbered(payment=payment))
    assert await refunds(app) == ["compensated", "compensation_pending"]


async def test_an_answer_with_no_value_does_not_match_an_effect_with_none(rig):
    class Vague(Message):
        charge: str | None = None

    class AlwaysAsks(Order):
        @compensates(confirmed_by=Vague, match="charge")
        async def refund(self, message: Charge) -> None: ...

    app = await rig.start(AlwaysAsks)
    rig.world.fail("p1")
    await app.send(Placed(), Charge(), Vague())
    assert await refunds(app) == ["compensation_pending"]


async def test_answers_to_equal_refunds_settle_those_awaited_first_in_the_order_requested(rig, world):
    app = await rig.start(RefundConfirmed)
    world.fail("undo p1", times=1)
    await app.send(Placed(), Charge(), Charge(), Charge(), Cancel(), RefundAccepted())
    assert await refunds(app) == ["compensation_pending", "compensated", "compensation_pending"]
