"""How each stored rental came about. A story's name is its rental's id."""

from contextlib import suppress
from unittest.mock import patch

from chronicle_py import CompensationRejected, Saga, SagaBusy, StoreError, TransientError, starts
from tests.formats import rentals as r

DOWN = TransientError("down")


async def finished(desk):
    await desk.send(r.Booked, announcements=1, remind_after=[5])
    await desk.wait(seconds=10)
    await desk.send(r.Charged, r.Prepared, r.Returned)
    await desk.act("assign", "finance")


async def long(desk):
    await desk.send(r.Booked, remind_after=[86400])
    await desk.send(r.Charged, *[r.Noted] * 17)


async def early(desk):
    await desk.send(r.Noted)


async def no_id(desk):
    await desk.coordinator.process(r.Booked(rental=desk.id))
    await desk.die_in("charge", desk.coordinator.process(r.Charged(rental=desk.id)))


async def dead_in_a_handler(desk):
    await desk.send(r.Booked)
    await desk.die_in("charge", desk.send(r.Charged))


async def dead_in_a_step(desk):
    desk.faults["fit roof box"] = ValueError("none left")
    await desk.send(r.Booked)
    await desk.die_in("fit seat", desk.send(r.Prepared))


async def dead_in_an_undo(desk):
    await desk.send(r.Booked, r.Insured, r.Charged)
    await desk.die_in("refund charge-1", desk.send(r.Cancelled))


async def dead_in_a_hook(desk):
    await desk.die_in("on_completed", desk.send(r.Booked, r.Returned))


async def dead_in_a_send(desk):
    await desk.die_in("announce 2", desk.send(r.Booked, announcements=2))


async def hook_failing(desk):
    desk.faults["on_rejected"] = DOWN
    await desk.send(r.Booked, r.Cancelled)


async def hook_set_aside(desk):
    desk.faults["on_completed"] = DOWN
    await desk.send(r.Booked, r.Returned)
    await desk.act("accept", 5)


async def steps_changed(desk):
    desk.faults["fit seat"] = DOWN
    await desk.send(r.Booked, r.Prepared)
    desk.world.prepares = False
    await desk.wait(seconds=10)


async def step_rejected(desk):
    desk.faults["fit seat"] = r.Declined()
    await desk.send(r.Booked, r.Prepared)


async def no_effect(desk):
    desk.faults["charge"] = r.Declined("no funds")
    await desk.send(r.Booked, r.Charged)


async def result_unknown(desk):
    desk.faults["insure"] = ValueError("garbled answer")
    await desk.send(r.Booked, r.Insured)


async def with_a_person(desk):
    desk.faults["refund charge-1"] = CompensationRejected("the card is closed")
    await desk.send(r.Booked, r.Charged)
    await desk.act("reject", "fraud")


async def reopened(desk):
    await with_a_person(desk)
    desk.faults["refund charge-1"] = DOWN
    await desk.act("retry")


async def settled_by_hand(desk):
    desk.faults["refund charge-1"] = desk.faults["cancel policy 42"] = CompensationRejected("too late")
    await desk.send(r.Booked, r.Charged, r.Insured, r.Cancelled)
    await desk.act("resolve", 3)
    await desk.act("accept", 5)


async def awaiting(desk):
    await desk.send(r.Booked)
    await desk.send(r.Deposited, deposit="d1")
    await desk.send(r.Cancelled)


async def confirmed(desk):
    await awaiting(desk)
    await desk.send(r.DepositRepaid, deposit="another")
    await desk.send(r.DepositRepaid, deposit="d1")


async def refused(desk):
    await awaiting(desk)
    await desk.send(r.DepositKept, deposit="d1")


async def late(desk):
    desk.faults["return tip"] = DOWN
    await desk.send(r.Booked, r.Cancelled, r.Charged, r.Tipped)


async def doubted(desk):
    await desk.send(r.Booked)
    stalled = await desk.die_in("charge", desk.send(r.Charged))
    desk.clock.advance(seconds=40)
    async with desk.another_process() as other:
        await other.reject(r.Rental, desk.id, "gave up")
    desk.faults["refund None"] = DOWN
    desk.faults["charge"].set()
    with suppress(SagaBusy):
        await stalled


async def unreadable(desk):
    class Rental(Saga[r.Data]):
        correlate_by = "rental"

        def __init__(self, world): ...

        @starts
        async def book(self, message: r.Booked): ...

    desk.faults["charge"] = DOWN
    await desk.send(r.Booked, r.Charged)
    desk.clock.advance(seconds=10)
    async with desk.another_process(Rental) as lacking_the_handler:
        await lacking_the_handler.run_due()


async def purged(desk):
    await desk.send(r.Booked, r.Returned)
    await desk.purge()


async def purged_after_rejection(desk):
    await desk.send(r.Booked, r.Charged, r.Cancelled)
    await desk.purge()


async def half_purged(desk):
    with patch.object(desk.store.log, "delete", side_effect=OSError), suppress(StoreError):
        await purged(desk)


async def handler_stuck(desk):
    desk.faults["charge"] = r.Closed("closed")
    await desk.send(r.Booked, r.Charged, r.Noted)
    await desk.wait(minutes=5, times=3)


async def hook_stuck(desk):
    desk.faults["on_completed"] = ValueError("no such template")
    await desk.send(r.Booked, r.Returned)
    await desk.wait(minutes=4, times=4)


async def outbox_stuck(desk):
    desk.faults["announce 2"] = DOWN
    await desk.send(r.Booked, announcements=4)
    await desk.wait(minutes=4, times=4)
    await desk.act("accept", 4)
    await desk.wait()


async def undo_exhausted(desk):
    desk.faults["refund charge-1"] = ValueError("bad request")
    await desk.send(r.Booked, r.Charged, r.Cancelled)
    await desk.wait(minutes=1, times=20)


async def unconfirmed(desk):
    await awaiting(desk)
    await desk.wait(days=7)


async def never_started(desk):
    await desk.send(r.Noted)
    await desk.wait(days=7)


MINUTE, DAY = 60, 86400
_QUICK = [
    *(finished, long, early, no_id, dead_in_a_handler, dead_in_a_step, dead_in_an_undo, dead_in_a_hook),
    *(dead_in_a_send, hook_failing, hook_set_aside, steps_changed, step_rejected, no_effect, result_unknown),
    *(with_a_person, reopened, settled_by_hand, awaiting, confirmed, refused, late, doubted, unreadable),
    *(purged, purged_after_rejection, half_purged),
]
STORIES = (
    dict.fromkeys(_QUICK, MINUTE)
    | dict.fromkeys([handler_stuck, hook_stuck, outbox_stuck, undo_exhausted], 30 * MINUTE)
    | dict.fromkeys([unconfirmed, never_started], 8 * DAY)
)
"""Each story, and the seconds within which it ends."""
