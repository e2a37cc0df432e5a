"""A store that fails, or applies a write and loses the reply, at each write in turn."""

import itertools
import traceback

import pytest

from chronicle_py import Retry, SagaContext, StoreError, handles
from tests.engine.orders import (
    AuditSaga,
    Cancelled,
    HookedSaga,
    OrderSaga,
    Paid,
    Placed,
    redecorated,
    statuses,
)
from tests.engine.tapping import WRITES, Outage

EFFECTS = ["reserve", "charge", "cancel", "on_rejected", "refund", "release", "on_compensated"]


class FaultAtWrite(Outage):
    """Spoils the write that `countdown` reaches; if `lasting`, the store stays down after it."""

    countdown = 0

    def __init__(self, applied, lasting=False):
        self.applied, self.lasting = applied, lasting

    async def __call__(self, operation, call):
        self.countdown -= operation in WRITES
        if self.countdown or operation not in WRITES:
            return await super().__call__(operation, call)
        return await self.spoil(call)

    async def spoil(self, call):
        if self.applied:
            await call()
        self.down = self.lasting
        raise ConnectionError


class SentTwice(FaultAtWrite):
    """As a driver that sends a write again by itself, and reports the second answer."""

    async def spoil(self, call):
        await call()
        return await call()


def each_write(tap):
    """An order for each write of its life, until one gets through unspoilt."""
    for point in itertools.count(1):
        tap.countdown = point
        yield [kind(order_id=str(point)) for kind in (Placed, Paid, Cancelled)]
        if tap.countdown > 0:
            assert point > len(EFFECTS)
            return


async def assert_undone_once(shop, world, order_id):
    view = await shop.view(order_id)
    assert (view.state, view.needs_attention) == ("rejected", False), order_id
    assert world.effects(order_id) == view.data.done == EFFECTS, order_id
    assert statuses(view) == [("Placed", "succeeded"), ("Paid", "succeeded"), ("Cancelled", "failed")], (
        order_id
    )


@pytest.mark.parametrize("fault", [FaultAtWrite, SentTwice])
async def test_a_write_whose_reply_was_lost_is_neither_repeated_nor_taken_for_a_conflict(start, world, fault):
    shop = await start(HookedSaga, tap=(tap := fault(applied=True)))

    for messages in each_write(tap):
        assert [(await shop.send(message)).outcome for message in messages] == ["handled"] * 3

        assert world.names(messages[0].order_id) == EFFECTS
        await assert_undone_once(shop, world, messages[0].order_id)


@pytest.mark.parametrize(
    ("applied", "lasting", "message_id"),
    [(False, False, None), (False, True, "m"), (True, True, "m"), (True, True, None)],
    ids=["refused, no id", "outage", "applied before an outage", "applied before an outage, no id"],
)
async def test_a_store_fault_raises_and_redelivery_takes_effect_once(
    start, world, applied, lasting, message_id
):
    shop, raised = await start(HookedSaga, tap=(tap := FaultAtWrite(applied, lasting))), 0

    for messages in each_write(tap):
        for message in messages:
            try:
                await shop.send(message, message_id)
            except StoreError:
                tap.down, raised = False, raised + 1
                assert (await shop.send(message, message_id)).outcome in ("handled", "duplicate")
            tap.down = False

        await assert_undone_once(shop, world, messages[0].order_id)
    assert raised > len(EFFECTS)


async def test_a_lost_reply_is_recognised_even_after_another_process_has_written(start, shop, world):
    async def overtaken(operation, call):
        answer = await call()
        if operation in WRITES and world.names() == ["reserve"]:
            await shop.send(Paid())
            raise ConnectionError
        return answer

    result = await (await start(tap=overtaken)).send(Placed())

    assert (result.outcome, (await shop.view()).data.done) == ("handled", ["reserve", "charge"])


async def test_one_sagas_store_fault_is_not_hidden_by_anothers_refusal(start):
    """A consumer dead-letters an invalid message, which the other saga still needs."""

    class Uncorrelated(AuditSaga):
        correlate_by = None

    shop = await start(Uncorrelated, OrderSaga, tap=(outage := Outage()))
    outage.down = True

    with pytest.raises(StoreError):
        await shop.process(Placed(), SagaContext(message_id="m-1"))


async def test_no_handler_runs_for_a_message_that_could_not_be_stored(start, world):
    shop = await start(tap=(outage := Outage()))
    outage.down = True

    with pytest.raises(StoreError, match="ConnectionError") as raised:
        await shop.send(Placed(), "m-1")

    assert world.calls == []
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


async def test_a_retry_policy_does_not_catch_a_store_fault(start, world, clock):
    shop = await start(redecorated("charge", handles(retry=Retry(5))), tap=(outage := Outage()))
    world.script("charge", lambda saga: setattr(outage, "down", True) or 1 / 0)
    await shop.send(Placed())

    with pytest.raises(StoreError):
        await shop.send(Paid(), "m-1")
    outage.down = False
    clock.advance(1)  # The pause of its retry.

    assert world.names() == ["reserve", "charge"]
    assert (await shop.send(Paid(), "m-1")).data.done == ["reserve", "charge"]


async def test_a_store_fault_that_a_handler_meets_in_another_saga_does_not_reject_it(start, world):
    shop, unreachable = await start(), await start(tap=(outage := Outage()))
    outage.down = True
    world.script("reserve", lambda saga: unreachable.send(Paid(order_id="o-2"), "m-1"))

    result = await shop.send(Placed())

    assert (result.outcome, result.state, type(result.error)) == ("parked", "pending", StoreError)


@pytest.mark.parametrize(("applied", "outcome"), [(True, "duplicate"), (False, "parked")])
async def test_with_no_id_a_message_that_met_an_outage_while_being_parked_is_parked_once(
    start, world, applied, outcome
):
    shop = await start(tap=(tap := FaultAtWrite(applied, lasting=True)))
    await shop.send(Paid(note=1))
    tap.countdown = 1
    with pytest.raises(StoreError):
        await shop.send(Paid(note=2))
    tap.down = False

    assert (await shop.send(Paid(note=2))).outcome == outcome
    assert (await shop.send(Paid(note=2))).outcome == "parked", "a new message, as the last call returned"
    await shop.send(Placed())
    assert [call.message.note for call in world.calls_of("charge")] == [1, 2, 2]
