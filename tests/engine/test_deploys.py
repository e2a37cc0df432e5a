"""Renames, and old and new code side by side on one store."""

from dataclasses import dataclass, field

import pytest
from pydantic import BaseModel, Field, create_model, model_validator

from chronicle_py import (
    ChronicleError,
    InvalidMessage,
    Saga,
    TransientError,
    compensates,
    formerly,
    handles,
    starts,
)
from tests.engine.orders import (
    Cancelled,
    Noted,
    OrderData,
    OrderMessage,
    OrderSaga,
    Paid,
    Placed,
    let_time_pass,
)


def release(data=OrderData, charges=Paid, refunds=True):
    """One version of a saga that is stored as OrderSaga."""

    class Checkout(Saga[data]):
        name = "OrderSaga"
        correlate_by = "order_id"

        def __init__(self, world):
            self.world = world

        @starts
        async def begin(self, message: Placed | Noted, context):
            await self.world.act(self, "begin", message, context)

        @handles
        async def cancel(self, message: Cancelled):
            self.reject("cancelled")

        if charges:

            @handles
            async def charge(self, message: charges, context):
                await self.world.act(self, "charge", message, context)

        if charges and refunds:

            @compensates
            async def refund(self, message: charges, context):
                await self.world.act(self, "refund", message, context)

    return Checkout


def data_with(**fields):
    return create_model("OrderData", __base__=OrderData, **fields)


def drawn(value):
    """A factory's value is no default, so no code may drop it."""
    return Field(default_factory=lambda: value)


class Address(BaseModel):
    town: str = "Oslo"


class FullAddress(Address):
    postcode: str = drawn("0150")


@dataclass
class PlainData:
    done: list[str] = field(default_factory=list)


MISMATCHES = {
    "a field it would drop": (release(data_with(coupon=(str, drawn("SAVE")))), release(), "coupon"),
    "a field that a dataclass would drop": (
        release(data_with(extra=(str, drawn("gift")))),
        release(PlainData),
        "extra",
    ),
    "a nested field it would drop": (
        release(data_with(to=(list[FullAddress], [FullAddress()]))),
        release(data_with(to=(list[Address], []))),
        "postcode",
    ),
    "a field it cannot read": (
        release(data_with(total=(str, "ten"))),
        release(data_with(total=(int, 0))),
        "total",
    ),
    "a logged type": (release(), release(charges=None), "Paid"),
    "an undo": (release(), release(refunds=False), "Paid"),
}
mismatched = pytest.mark.parametrize(("new", "old", "cause"), MISMATCHES.values(), ids=MISMATCHES)


@mismatched
async def test_code_that_cannot_read_a_saga_names_the_cause_and_changes_nothing(
    start, world, new, old, cause
):
    new, old = await start(new), await start(old)
    await new.send_all(Placed(), Paid())
    before = await new.view()

    for call in old.send(Noted()), old.send(Cancelled(), "m-3"), old.reject("OrderSaga", "o-1", "stop"):
        with pytest.raises(ChronicleError, match=cause) as raised:
            await call
        assert not isinstance(raised.value, InvalidMessage), "a consumer would dead-letter the message"

    assert await new.view() == before
    assert (await new.send(Cancelled(), "m-3")).data.done == ["begin", "charge", "refund"]


@mismatched
async def test_a_worker_that_cannot_read_a_saga_shows_why_and_leaves_it_to_others(
    start, world, clock, new, old, cause
):
    new, old = await start(new), await start(old)
    world.script("charge", TransientError())
    await new.send_all(Placed(), Paid())

    await let_time_pass(old, clock, minutes=2)
    [listed] = await old.find()
    assert (listed.state, cause in str(listed.error)) == ("pending", True)
    assert world.names() == ["begin", "charge"]
    await new.run_due()

    [listed] = await new.find()
    assert (listed.error, listed.needs_attention) == (None, False)
    assert (await new.view()).data.done == ["begin", "charge"]


async def test_old_code_notices_a_field_that_new_code_added_since_its_own_last_write(start):
    new, old = await start(release(data_with(coupon=(str, drawn("SAVE"))))), await start(release())
    await old.send(Placed())
    await new.send(Paid())

    with pytest.raises(ChronicleError, match="coupon"):
        await old.send(Noted())
    assert (await new.view()).data.coupon == "SAVE"


async def test_code_that_cannot_read_a_logged_message_leaves_its_undo_to_code_that_can(start, world, clock):
    stricter = create_model("Paid", __base__=OrderMessage, currency=str)
    able, unable = await start(release()), await start(release(charges=stricter))
    await able.send_all(Placed(), Paid())

    with pytest.raises(ChronicleError, match="currency"):
        await unable.send(Cancelled(), "m-3")
    await able.send(Cancelled(), "m-3")

    assert ((await able.view()).state, world.names()) == ("rejected", ["begin", "charge", "refund"])


async def test_code_that_knows_a_parked_messages_type_but_lacks_its_handler_leaves_it_parked(start, world):
    class OnlyPublishes(release(charges=None)):
        name = "OrderSaga"
        publishes = (Paid,)

    new, old = await start(release(refunds=False)), await start(OnlyPublishes, publisher=print)
    await new.send(Paid())

    with pytest.raises(ChronicleError, match="Paid"):
        await old.send(Placed(), "m-1")

    assert (await new.send(Placed(), "m-1")).data.done == ["begin", "charge"]


async def test_a_before_validator_upgrades_stored_data(start):
    class Upgraded(OrderData):
        cents: int = 0

        @model_validator(mode="before")
        @classmethod
        def upgrade(cls, stored):
            if "euros" in stored:
                stored["cents"] = stored.pop("euros") * 100
            return stored

    await (await start(release(data_with(euros=(int, 5))))).send(Placed())

    result = await (await start(release(Upgraded))).send_all(Noted(), Noted())

    assert result.data == Upgraded(done=["begin"] * 3, cents=500)


async def test_a_saga_and_a_message_may_be_renamed_and_moved(start, world):
    @formerly("Paid")
    class PaymentCaptured(OrderMessage): ...

    before, after = await start(release()), await start(release(charges=PaymentCaptured))
    await before.send(Placed())
    await before.send(Paid(note="old"), "m-2")

    assert (await after.send(PaymentCaptured(), "m-2")).outcome == "duplicate"
    assert (await after.reject(OrderSaga, "o-1", "look")).state == "rejected"
    assert world.calls_of("refund")[0].message == PaymentCaptured(note="old")
    assert after.message_types["Paid"] is after.message_types["PaymentCaptured"] is PaymentCaptured


async def test_an_undo_added_by_a_deploy_covers_effects_from_before_it(start, world):
    await (await start(release(refunds=False))).send_all(Placed(), Paid())

    assert (await (await start(release())).send(Cancelled())).data.done == ["begin", "charge", "refund"]


async def test_an_undo_that_a_rollback_takes_away_half_done_goes_to_a_person(start, world, clock):
    old, new = await start(release(refunds=False)), await start(release())
    await old.send_all(Placed(), Paid())
    world.script("refund", OSError())
    await new.send(Cancelled())

    await let_time_pass(old, clock, minutes=1)

    [case] = (await old.view()).attention
    assert (case.reason, case.name, type(case.error).__name__) == ("undo_failed", "Paid", "UnreadableSaga")
    assert (await new.retry("OrderSaga", "o-1")).state == "rejected"


async def test_code_that_lacks_an_interrupted_messages_handler_names_it_and_leaves_it(start, world):
    class OnlyPublishes(release(charges=None)):
        name = "OrderSaga"
        publishes = (Paid,)

    new, old = await start(release(refunds=False)), await start(OnlyPublishes, publisher=print)
    world.script("charge", TransientError())
    await new.send_all(Placed(), Paid())

    with pytest.raises(ChronicleError, match="OrderSaga has an interrupted Paid"):
        await old.send(Noted(), "m-3")

    assert (await new.send(Noted(), "m-3")).data.done == ["begin", "charge", "begin"]
