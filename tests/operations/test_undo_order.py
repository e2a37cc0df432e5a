"""`after` holds an undo until others are settled."""

import pytest

from chronicle_py import CompensationRejected, SagaContext, SagaCoordinator, SagaDefinitionError, compensates
from tests.operations.shop import Book, Cancel, Charge, Order, Placed, RefundAccepted, RefundConfirmed, names


class CarrierLast(Order):
    @compensates(after=[Charge])
    async def unbook(self, message: Book, context: SagaContext) -> None:
        await self.world.undo("carrier", context)


class Chain(CarrierLast):
    @compensates(after=[Placed])
    async def refund(self, message: Charge, context: SagaContext) -> None:
        await self.world.undo(message.payment, context)


class ReleaseOnceConfirmed(RefundConfirmed):
    @compensates(after=[Charge])
    async def release(self, message: Placed, context: SagaContext) -> None:
        await self.world.undo("stock", context)


async def test_after_overrides_the_reverse_order_within_one_call(rig, world):
    app = await rig.start(Chain)
    result = await app.send(Placed(), Charge(), Book(), Cancel())
    assert world.tried("undo") == ["undo stock", "undo p1", "undo carrier"]
    assert (result.state, names(result.compensated)) == ("rejected", ["Placed", "Charge", "Book"])


async def test_an_undo_waits_for_every_effect_of_the_type_and_holds_up_no_other(rig, world):
    app = await rig.start(CarrierLast)
    world.fail("undo p1", times=1)
    result = await app.send(Placed(), Charge(), Charge(payment="p2"), Book(), Cancel())
    assert world.standing == ["carrier", "p1"]
    assert names(result.compensation_errors) == ["Charge"]
    held = await app.effect("Book")
    assert (held.compensation, held.compensation_attempts) == ("compensation_pending", 0)

    assert (await app.after(1)).state == "rejected"
    assert world.tried("undo") == ["undo p2", "undo p1", "undo stock", "undo p1", "undo carrier"]


async def test_an_undo_does_not_wait_for_a_message_that_never_came(rig, world):
    app = await rig.start(CarrierLast)
    assert (await app.send(Placed(), Book(), Cancel())).state == "rejected"
    assert world.standing == []


async def test_an_undo_stays_held_until_a_person_settles_the_other(rig, world):
    app = await rig.start(CarrierLast)
    world.fail("undo p1", CompensationRejected("the card is closed"))
    await app.send(Placed(), Charge(), Book(), Cancel())
    [case] = (await app.after(days=1)).attention
    assert world.standing == ["carrier", "p1"]

    assert (await app.accept(CarrierLast, "1", case.sequence)).state == "rejected"
    assert world.standing == ["p1"]


async def test_a_requested_undo_frees_others_only_once_it_is_confirmed(rig, world):
    app = await rig.start(ReleaseOnceConfirmed)
    await app.send(Placed(), Charge(), Cancel())
    assert world.standing == ["stock"]
    assert (await app.send(RefundAccepted())).state == "rejected"
    assert world.standing == []


@pytest.mark.parametrize("awaited", [Book, Placed], ids=["through others", "on itself"])
def test_a_cycle_is_a_definition_error(awaited):
    class Circular(Chain):
        @compensates(after=[awaited])
        async def release(self, message: Placed) -> None: ...

    with pytest.raises(SagaDefinitionError, match="Placed"):
        SagaCoordinator([Circular], store="memory://", factory=print, publisher=print)
