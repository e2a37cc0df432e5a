"""One handler at a time for a saga."""

import asyncio
import threading

import pytest

from chronicle_py import ChronicleError, SagaBusy, SagaContext, handles
from tests.engine.orders import (
    AuditSaga,
    Cancelled,
    Gate,
    HookedSaga,
    Noted,
    OrderSaga,
    Paid,
    Placed,
    Shipped,
)
from tests.support import eventually


class ThreadedSaga(OrderSaga):
    name = "OrderSaga"

    @handles
    def charge(self, message: Paid, context: SagaContext) -> None:
        self.world.in_thread.set()
        assert self.world.leave_thread.wait(60)


@pytest.fixture
def threaded(world):
    world.in_thread, world.leave_thread = threading.Event(), threading.Event()
    yield ThreadedSaga
    world.leave_thread.set()


async def outlast_leases(shop, clock, lease):
    """Move on by three leases, slowly enough for a live holder to renew its own."""

    async def is_renewed():
        return (await shop.view()).wake_at.timestamp() > clock.now() + lease * 0.9

    for _ in range(5):
        clock.advance(lease * 0.6)
        await eventually(is_renewed, "the lease's renewal")


async def test_messages_for_one_saga_are_handled_one_at_a_time_in_order_of_arrival(shop, world):
    await asyncio.gather(shop.send(Placed()), *(shop.send(Noted(note=n)) for n in range(20)))

    assert world.notes() == list(range(20))
    assert [len(call.done_before) for call in world.calls] == list(range(21))


async def test_an_async_resolve_id_keeps_the_order_of_arrival(start, world):
    class LooksUp(OrderSaga):
        async def resolve_id(self, message, context):
            for _ in range(20 if message.note == "slow lookup" else 0):
                await asyncio.sleep(0)
            return message.order_id

    shop = await start(LooksUp)
    await shop.send(Placed())

    await asyncio.gather(shop.send(Noted(note="slow lookup")), shop.send(Noted(note="quick lookup")))

    assert world.notes() == ["slow lookup", "quick lookup"]


async def test_a_busy_saga_does_not_hold_up_another(shop, world):
    gate = world.gate("reserve")
    held = await gate.hold(shop.send(Placed()))

    assert (await shop.send(Placed(order_id="o-2"))).outcome == "handled"
    gate.opened.set()
    await held


async def test_a_caller_that_waits_too_long_gets_saga_busy_and_leaves_no_trace(start, world):
    holder, other = await start(lock_timeout=0.02), await start(lock_timeout=0.02)
    gate = world.gate("reserve")
    held = await gate.hold(holder.send(Placed()))

    for shop in holder, other:
        with pytest.raises(SagaBusy, match="lock_timeout"):
            await shop.send(Paid(), "m-2")
    gate.opened.set()
    await held

    assert world.names() == ["reserve"]
    assert (await holder.send(Paid(), "m-2")).outcome == "handled"


async def test_a_caller_cancelled_in_the_queue_does_not_block_those_behind_it(shop, world):
    gate = world.gate("reserve")
    held = await gate.hold(shop.send(Placed()))
    queued = [asyncio.create_task(shop.send(Noted(note=n))) for n in range(3)]
    await asyncio.sleep(0)

    queued[1].cancel()
    gate.opened.set()
    await asyncio.wait([held, *queued])

    assert world.notes() == [0, 2]


async def test_a_live_handler_keeps_the_lock_for_many_leases(start, world, clock):
    holder, other = await start(lease=0.06), await start(lock_timeout=0)
    gate = world.gate("reserve")
    held = await gate.hold(holder.send(Placed()))

    await outlast_leases(other, clock, 0.06)
    await other.run_due()
    with pytest.raises(SagaBusy):
        await other.send(Paid())
    gate.opened.set()

    assert (await held).outcome == "handled"
    assert world.names() == ["reserve"]


async def test_a_thread_keeps_the_lock_after_its_caller_is_cancelled(start, world, clock, threaded):
    holder, other = await start(threaded, lease=0.06, lock_timeout=0), await start(threaded, lock_timeout=0)
    await holder.send(Placed())
    sending = asyncio.create_task(holder.send(Paid()))
    await eventually(world.in_thread.is_set)

    sending.cancel()
    await asyncio.wait([sending])
    await outlast_leases(other, clock, 0.06)

    for shop in holder, other:
        with pytest.raises(SagaBusy):
            await shop.send(Cancelled(), "m-3")
    assert (await other.reject(threaded, "o-1", "too slow")).state == "pending"
    assert world.names() == ["reserve"]
    world.leave_thread.set()
    assert (await (await start(threaded)).send(Noted())).state == "rejected"
    assert world.names() == ["reserve", "refund", "release"]


async def test_a_thread_keeps_the_lock_while_its_coordinator_stops(start, world, clock, threaded):
    holder, other = await start(threaded, lease=0.06), await start(threaded, lock_timeout=0)
    await holder.send(Placed())
    sending = asyncio.create_task(holder.send(Paid()))
    await eventually(world.in_thread.is_set)

    stopping = asyncio.create_task(holder.stop(grace=0))
    await asyncio.wait([stopping], timeout=0.1)
    assert not stopping.done(), "the store was closed under a thread that still needs its lease"
    await outlast_leases(other, clock, 0.06)
    with pytest.raises(SagaBusy):
        await other.send(Cancelled())

    world.leave_thread.set()
    await asyncio.gather(stopping, sending, return_exceptions=True)


async def test_nothing_is_undone_while_a_timed_out_thread_still_runs(start, world, threaded):
    class Impatient(OrderSaga):
        @handles(timeout=0.01)
        def charge(self, message: Paid, context: SagaContext) -> None:
            threaded.charge(self, message, context)

    shop = await start(Impatient)
    await shop.send(Placed())
    sending = asyncio.create_task(shop.send(Paid()))
    await eventually(world.in_thread.is_set)

    await asyncio.wait([sending], timeout=0.05)
    assert world.names() == ["reserve"]
    world.leave_thread.set()

    assert isinstance((await sending).error, TimeoutError)
    assert world.names() == ["reserve", "refund", "release"]


@pytest.mark.parametrize("place", ["cancel", "on_rejected", "release", "on_compensated"])
async def test_process_from_inside_the_same_saga_raises_at_once(start, world, place):
    shop, second, errors = await start(HookedSaga), await start(HookedSaga), []

    async def reenter(saga):
        calls = shop.send(Noted()), second.send(Noted()), asyncio.create_task(shop.send(Noted()))
        errors.extend(await asyncio.gather(*calls, return_exceptions=True))

    world.script(place, reenter)
    result = await shop.send_all(Placed(), Cancelled())

    assert [isinstance(error, ChronicleError) and "inside" in str(error) for error in errors] == [True] * 3
    assert (result.state, world.notes()) == ("rejected", [])


async def test_process_from_inside_the_callers_hook_raises_at_once(shop):
    async def reenter(message, context):
        await shop.send(Noted())

    await shop.send(Placed())

    with pytest.raises(ChronicleError, match="inside"):
        await shop.send(Shipped(), on_completed=reenter)


async def test_a_handler_may_call_another_saga_but_not_come_back_to_its_own_through_it(shop, world):
    world.script("ship", lambda saga: shop.send(Placed(order_id="o-2")))
    world.script("reserve", None, lambda saga: shop.send(Paid()))

    result = await shop.send_all(Placed(), Shipped())

    assert result.state == "completed"
    assert "inside" in str((await shop.view("o-2")).error)


class GatedLookup(OrderSaga):
    async def resolve_id(self, message, context):
        if message.note == "slow":
            await self.world.lookup(self)
        return message.order_id if message.note != "broken" else 1 / 0


async def test_a_failed_lookup_neither_blocks_later_messages_nor_lets_them_overtake(start, world):
    shop, world.lookup = await start(GatedLookup), Gate()
    await shop.send(Placed())
    slow = await world.lookup.hold(shop.send(Noted(note="slow")))
    with pytest.raises(ZeroDivisionError):
        await shop.send(Noted(note="broken"))

    later = asyncio.create_task(shop.send(Noted(note="later")))
    await shop.view()
    world.lookup.opened.set()
    await asyncio.gather(slow, later)

    assert world.notes() == ["slow", "later"]


async def test_a_slow_lookup_does_not_hold_up_another_saga_class(start, world):
    class Other(GatedLookup):
        async def resolve_id(self, message, context):
            return message.order_id

    shop, world.lookup = await start(GatedLookup, Other), Gate()
    slow = await world.lookup.hold(shop.process(Placed(note="slow")))

    await world.gate("reserve").reached.wait()

    slow.cancel()
    await asyncio.wait([slow])
    assert await shop.inspect(GatedLookup, "o-1") is None


async def test_a_call_for_two_sagas_that_is_cancelled_at_once_leaves_neither_locked(start):
    shop = await start(OrderSaga, AuditSaga, lock_timeout=5)
    sending = asyncio.create_task(shop.process(Placed()))
    asyncio.get_running_loop().call_soon(sending.cancel)
    await asyncio.wait([sending])

    assert [each.outcome for each in await shop.process(Placed())] == ["handled"] * 2


async def test_a_call_that_comes_back_to_its_own_saga_is_refused_and_still_reaches_the_other(start, world):
    shop = await start(OrderSaga, AuditSaga)
    world.script("reserve", lambda saga: shop.process(Noted()))

    own, _ = await shop.process(Placed())

    assert (own.state, (await shop.inspect(AuditSaga, "o-1")).data.done) == ("rejected", ["reserve", "note"])
    assert "from inside its own handler" in str(own.error)
