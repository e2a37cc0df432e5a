"""Something else goes wrong while a saga is being undone. Crashes are of real processes."""

from chronicle_py import SagaContext, compensates
from tests.operations.cases import Announces
from tests.operations.rig import LEASE
from tests.operations.shop import (
    Book,
    Cancel,
    Charge,
    Order,
    Placed,
    RefundAccepted,
    RefundConfirmed,
    Shipped,
)
from tests.operations.test_timers import Timed


async def test_a_crash_after_the_refund_was_accepted_repeats_it_under_its_key(durable_rig, world):
    assert durable_rig.in_child(Order, Placed(), Charge(), Cancel(), kill_after="undo p1")
    app = await durable_rig.start(Order)
    view, refund = await app.after(LEASE - 1), await app.effect("Charge")
    assert (view.state, refund.compensation, refund.in_doubt) == (
        "compensating",
        "compensation_pending",
        True,
    )

    view, refund = await app.after(2), await app.effect("Charge")
    assert (view.state, view.data.lines, world.standing) == ("rejected", ["refunded p1"], [])
    key = refund.compensation_key
    assert [(call.key, call.attempt) for call in world.calls("undo p1")] == [(key, 1), (key, 2)]
    assert (refund.evidence, refund.compensation_attempts, refund.in_doubt) == ("re-p1", 2, False)


async def test_restarts_halfway_through_the_walk_go_on_backwards_only(durable_rig, world, clock):
    messages = Placed(), Charge(), Charge(payment="p2"), Book(), Cancel()
    assert durable_rig.in_child(Order, *messages, kill_after="undo p2")
    clock.advance(LEASE + 1)
    assert durable_rig.in_child(Order, kill_after="undo stock")
    view = await (await durable_rig.recover(Order)).view()

    assert world.tried() == [
        *("stock", "p1", "p2", "carrier"),
        *("undo carrier", "undo p2"),
        *("undo p2", "undo p1", "undo stock"),
        "undo stock",
    ]
    assert (view.state, view.data.lines, world.standing) == ("rejected", ["refunded p2", "refunded p1"], [])
    assert [each.compensation_attempts for each in view.effects] == [2, 1, 2, 1, 0]


async def test_a_release_that_is_delivered_twice_frees_the_stock_once(rig, world):
    app = await rig.start(Order)
    world.fail("undo stock", ConnectionResetError(), times=1, landed=True)
    await app.send(Placed(id="neighbour"), Placed())
    outcomes = [(await app.send(Cancel(), message_id=id)).outcome for id in ("a", "a", "b")]
    assert outcomes == ["handled", "duplicate", "ignored"]

    assert (await app.after(1)).state == "rejected"
    assert (len(world.calls("undo")), len(world.applied("undo")), world.standing) == (2, 1, ["stock"])
    release = await app.effect("Placed")
    assert {call.undoes for call in world.calls("undo")} == {release.effect_key}
    assert (release.compensation, release.compensation_attempts) == ("compensated", 2)


class Reconciles(Order):
    @compensates
    async def unbook(self, message: Book, context: SagaContext) -> str:
        if context.attempt > 1 and "carrier" not in self.world.standing:
            return "found cancelled"
        await self.world.undo("carrier", context)
        return "cancelled"


async def test_a_cancellation_answered_with_unknown_is_reconciled_and_not_repeated(rig, world):
    app = await rig.start(Reconciles)
    world.fail("undo carrier", LookupError("unknown"), landed=True)
    await app.send(Placed(), Book(), Cancel())
    assert [each.name for each in (await app.stats()).in_doubt] == ["Book"]

    assert ((await app.after(1)).state, world.standing) == ("rejected", [])
    assert world.tried("undo carrier") == ["undo carrier"]
    assert ((await app.effect("Book")).evidence, (await app.stats()).in_doubt) == ("found cancelled", [])


async def test_a_confirmation_settles_a_refund_whose_process_died_before_recording_it(
    durable_rig, world, clock
):
    assert durable_rig.in_child(RefundConfirmed, Placed(), Charge(), Cancel(), kill_after="undo p1")
    clock.advance(LEASE + 1)
    app = await durable_rig.start(RefundConfirmed)
    assert (await app.send(RefundAccepted())).state == "rejected"
    assert (world.tried("undo"), world.standing) == (["undo p1", "undo stock"], [])


async def test_an_operator_can_settle_an_effect_whose_process_died_undoing_it(durable_rig, world, clock):
    assert durable_rig.in_child(Order, Placed(), Charge(), Cancel(), kill_after="undo p1")
    clock.advance(LEASE + 1)
    app = await durable_rig.start(Order)
    await app.assign(Order, "1", "on-call")
    assert (await app.resolve(Order, "1", (await app.effect("Charge")).sequence)).state == "rejected"
    assert (world.tried("undo"), world.standing) == (["undo p1", "undo stock"], [])


async def test_a_broker_that_is_down_for_a_whole_restart_loses_nothing(durable_rig, world):
    world.fail("send first")
    assert durable_rig.in_child(Announces, Placed(), Shipped(), kill_after="send first")
    restarted = await durable_rig.recover(Announces)
    unsent = (await restarted.after(60)).unsent
    await restarted.stop()
    assert (world.sent, len(world.calls("send"))) == ([], 3)

    world.mend()
    view = await (await durable_rig.recover(Announces)).view()
    assert (world.sent, view.unsent, view.needs_attention) == (["first", "second"], [], False)
    assert {call.key for call in world.calls("send")} == {each.message_id for each in unsent}


async def test_a_crash_after_a_send_repeats_it_under_the_same_id(durable_rig, world):
    assert durable_rig.in_child(Announces, Placed(), Shipped(), kill_after="send first")
    await durable_rig.recover(Announces)
    assert world.sent == ["first", "first", "second"]
    assert [call.name for call in world.applied("send")] == ["send first", "send second"]


async def test_a_timer_whose_process_dies_takes_effect_once(durable_rig, world, clock):
    await (await durable_rig.start(Timed)).send(Placed())
    clock.advance(hours=1)
    assert durable_rig.in_child(Timed, kill_after="expiry 1")
    app = await durable_rig.recover(Timed)
    assert ((await app.view()).state, (await app.effect("Expired")).attempts) == ("rejected", 2)
    assert world.standing == ["expiry 1"]
