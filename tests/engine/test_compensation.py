"""The order of undos, what is undone, and the keys that effects get."""

import asyncio
import re

import pytest
from pydantic import BaseModel, Field

from chronicle_py import Retry, SagaContext, SagaUsageError, TransientError, compensates, handles
from tests.engine.orders import (
    AuditSaga,
    Cancelled,
    HookedSaga,
    Noted,
    OrderSaga,
    Paid,
    Placed,
    Receipt,
    let_time_pass,
    names,
    redecorated,
)


class CardDeclined(Exception): ...


class NeedsReceipt(OrderSaga):
    name = "OrderSaga"

    @compensates
    async def refund(self, message: Paid, context: SagaContext, result: Receipt):
        await super().refund(message, context, result)


def decline(saga):
    saga.reject("declined")


async def test_undos_run_last_handled_first_and_not_in_order_of_arrival(shop, world):
    result = await shop.send_all(Paid(note=1), Placed(), Noted(), Paid(note=2), Paid(note=3), Cancelled())

    undone = [(call.name, call.message.note) for call in world.calls[-4:]]
    assert undone == [("refund", 3), ("refund", 2), ("refund", 1), ("release", None)]
    assert [effect.compensation for effect in result.compensated] == ["compensated"] * 4
    assert [effect.compensation for effect in (await shop.view()).effects if effect.name == "Noted"] == [None]


async def test_a_clock_that_steps_back_neither_reorders_nor_puts_off_the_undos(start, world, clock):
    """The step comes between the rejection and the undos, as a time server's may."""
    shop = await start(HookedSaga)
    for method in "reserve", "charge", "on_rejected":
        world.always(method, lambda saga: clock.advance(-60))

    result = await shop.send_all(Placed(), Paid(), Cancelled())

    assert (result.state, names(result.compensated)) == ("rejected", ["Paid", "Placed"])


async def test_each_undo_gets_its_own_message_result_and_forward_key(start, world):
    await (await start()).send_all(Placed(), Paid(note=1), Paid(note=2))
    await (await start()).send(Cancelled())

    for charge, refund in zip(world.calls_of("charge"), world.calls_of("refund")[::-1], strict=True):
        key = charge.context.effect_key
        assert (refund.message, refund.result) == (charge.message, Receipt(charge_id=key))
        assert (refund.context.forward_key, str(refund.context.error)) == (key, "cancelled")


async def test_an_undo_that_raises_does_not_keep_the_rest_from_being_tried(shop, world):
    world.script("refund", error := OSError("bank is down"))

    result = await shop.send_all(Placed(), Paid(), Cancelled())

    assert (result.state, names(result.compensated)) == ("compensating", ["Placed"])
    assert [(each.name, each.error) for each in result.compensation_errors] == [("Paid", error)]


@pytest.mark.parametrize(
    ("base", "attempts", "compensation"),
    [
        (OrderSaga, [OSError()], "compensated"),
        (OrderSaga, [decline], "compensated"),
        (OrderSaga, [CardDeclined()], None),
        (OrderSaga, [CardDeclined(), CardDeclined()], None),
        (OrderSaga, [OSError(), CardDeclined()], "compensated"),
        (NeedsReceipt, [OSError()], "manual_resolution_required"),
        (NeedsReceipt, [CardDeclined()], None),
        (NeedsReceipt, [decline], None),
        (NeedsReceipt, [CardDeclined(), decline], None),
        (NeedsReceipt, [OSError(), decline], "manual_resolution_required"),
        (NeedsReceipt, [OSError(), CardDeclined()], "manual_resolution_required"),
    ],
    ids=lambda value: (
        "+".join(getattr(each, "__name__", repr(each)) for each in value) if isinstance(value, list) else None
    ),
)
async def test_the_failed_message_is_undone_first_unless_nothing_can_have_happened(
    start, world, base, attempts, compensation
):
    shop = await start(
        redecorated("charge", handles(no_effect=(CardDeclined,), retry=Retry(len(attempts))), base)
    )
    world.script("charge", *attempts)

    result = await shop.send_all(Placed(), Paid())

    undone = [(call.name, call.result) for call in world.calls[1 + len(attempts) :]]
    assert undone == [("refund", None)] * (compensation == "compensated") + [("release", None)]
    assert result.failed.compensation == compensation
    with_a_person = compensation == "manual_resolution_required"
    assert result.state == ("compensation_failed" if with_a_person else "rejected")
    assert (await shop.view()).needs_attention == with_a_person


@pytest.mark.parametrize("interruption", ["transient", "cancelled"])
async def test_an_interrupted_attempt_stays_in_doubt_whatever_the_next_one_proves(start, world, interruption):
    shop = await start(redecorated("charge", handles(no_effect=CardDeclined)))
    await shop.send(Placed())
    if interruption == "transient":
        world.script("charge", TransientError())
        await shop.send(Paid(), "m-1")
    else:
        await world.gate("charge").cancel(shop.send(Paid(), "m-1"))
    world.script("charge", CardDeclined())

    await shop.send(Paid(), "m-1")

    assert world.names() == ["reserve", "charge", "charge", "refund", "release"]


async def test_an_undos_progress_data_and_evidence_are_durable_before_the_next_starts(start, world):
    shop, observer, gate = await start(), await start(), world.gate("release")
    world.script("refund", lambda saga: {"refund_id": "r-1"})
    rejecting = await gate.hold(shop.send_all(Placed(), Paid(), Cancelled()))

    view = await observer.view()
    gate.opened.set()
    await rejecting

    assert (view.state, view.data.done[-1]) == ("compensating", "refund")
    assert [(effect.compensation, effect.evidence) for effect in view.effects[:2]] == [
        ("compensation_pending", None),
        ("compensated", {"refund_id": "r-1"}),
    ]


async def test_a_walk_that_is_cut_short_resumes_backwards_and_repeats_no_confirmed_undo(start, world, clock):
    shop, worker = await start(), await start()
    await world.gate("release").cancel(shop.send_all(Placed(), Paid(), Cancelled()))
    await shop.stop()

    await let_time_pass(worker, clock, minutes=2)

    assert world.names() == ["reserve", "charge", "cancel", "refund", "release", "release"]
    first, second = world.contexts("release")
    assert (first.attempt, second.attempt, second.effect_key) == (1, 2, first.effect_key)
    assert (await worker.view()).data.done == ["reserve", "charge", "cancel", "refund", "release"]


async def test_an_undo_that_worked_is_not_repeated_for_what_it_returned(shop, world, clock):
    world.always("release", lambda saga: object())

    result = await shop.send_all(Placed(), Cancelled())
    await let_time_pass(shop, clock, minutes=1)

    assert (result.state, len(world.calls_of("release"))) == ("rejected", 1)


async def test_keys_differ_between_effects_undos_sagas_and_lives_and_fit_a_header(start, world):
    shop, order_id = await start(HookedSaga, AuditSaga), "заказ\r\n" * 40

    for _life in range(2):
        for kind in Placed, Paid, Paid, Cancelled:
            await shop.process(kind(order_id=order_id))
        assert await shop.purge(older_than=0, forget=True) == 2

    keys = [call.context.effect_key for call in world.calls]
    assert len(set(keys)) == len(keys) == 2 * (9 + 7)
    assert all(re.fullmatch(r"[\w-]{1,64}", key, re.ASCII) for key in keys)


async def test_an_undo_whose_evidence_has_no_json_form_still_counts(shop, world):
    world.script("refund", lambda saga: (loop := []).append(loop) or loop)

    result = await shop.send_all(Placed(), Paid(), Cancelled())

    assert (result.state, result.compensated[0].evidence) == ("rejected", "(a list that has no JSON form)")


async def test_an_undo_that_leaves_data_that_cannot_be_stored_is_tried_again(shop, world, clock):
    world.script("release", lambda saga: setattr(saga.data, "extra", object()))

    result = await shop.send_all(Placed(), Cancelled())
    assert (result.state, names(result.compensation_errors)) == ("compensating", ["Placed"])
    await let_time_pass(shop, clock, minutes=1)

    assert (await shop.view()).data.done == ["reserve", "cancel", "release"]


async def cut_short(saga):
    asyncio.current_task().cancel()
    await asyncio.sleep(0)


async def test_an_undo_that_is_always_cut_short_goes_to_a_person_and_the_rest_go_on(shop, world, clock):
    """As when it kills its process."""
    world.always("refund", cut_short)
    await asyncio.gather(shop.send_all(Placed(), Paid(), Cancelled()), return_exceptions=True)

    await let_time_pass(shop, clock, minutes=45)

    [case] = (await shop.view()).attention
    assert (case.reason, case.name, type(case.error).__name__) == ("undo_failed", "Paid", "Interrupted")
    assert world.names()[3:] == ["refund"] * 21 + ["release"]


class Aliased(BaseModel):
    refund_id: str = Field("r-1", serialization_alias="refundId")


@pytest.mark.parametrize(
    ("returned", "evidence"),
    [
        ([float("inf"), b"\xff", Ellipsis], ["Infinity", "_w==", "Ellipsis"]),
        (Aliased(), {"refund_id": "r-1"}),
        ("x" * 2**21, "(a str of over 2 MiB)"),
    ],
    ids=["beyond JSON", "a model with an alias", "too big"],
)
async def test_what_an_undo_returns_is_kept_as_json_of_bounded_size(shop, world, returned, evidence):
    world.script("refund", lambda saga: returned)

    assert (await shop.send_all(Placed(), Paid(), Cancelled())).compensated[0].evidence == evidence


async def test_a_saga_kept_from_an_undo_cannot_be_used_after_it(start, world):
    class Publishing(OrderSaga):
        publishes = (Noted,)

    kept = []
    world.script("release", kept.append)
    await (await start(Publishing, publisher=print)).send_all(Placed(), Cancelled())

    with pytest.raises(SagaUsageError, match="publish"):
        kept[0].publish(Noted())
