"""One test for each way in which the .NET library goes wrong, named for what happens here."""

import asyncio
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from chronicle_py import InvalidMessage, SagaBusy
from tests.engine.orders import Cancelled, Noted, Paid, Placed, Shipped, Shop, names, statuses
from tests.engine.processes import KILLED, die, exit_code
from tests.engine.tapping import WRITES, tapped
from tests.servers import make_store
from tests.support import eventually


class PaidInFull(Paid):
    amount: Decimal


async def test_an_ordinary_exception_ends_exactly_as_reject_does(shop, world):
    error = KeyError("sku")
    world.script("note", error, lambda saga: saga.reject(error))

    for order_id in "raised", "rejected":
        result = await shop.send_all(*(kind(order_id=order_id) for kind in (Placed, Paid, Noted)))

        assert (result.outcome, result.state, result.error) == ("handled", "rejected", error)
        assert world.names(order_id) == result.data.done == ["reserve", "charge", "note", "refund", "release"]


async def test_each_compensation_is_awaited_in_order_and_its_error_is_reported(start, world):
    reported, error = [], OSError("bank is down")
    shop = await start(on_compensation_error=lambda effect, error: reported.append((effect.name, error)))

    async def fail_slowly(saga):
        for _ in range(20):
            await asyncio.sleep(0)
        if "release" not in world.names():
            raise error

    world.script("refund", fail_slowly)
    result = await shop.send_all(Placed(), Paid(), Cancelled())

    assert reported == [(each.name, each.error) for each in result.compensation_errors] == [("Paid", error)]
    assert names(result.compensated) == ["Placed"]


async def test_undo_order_comes_from_a_sequence_number(shop, world, clock):
    await shop.send(Placed())
    for number, seconds in enumerate([0, 0, 5, -60]):
        clock.advance(seconds)
        await shop.send(Paid(note=number))

    await shop.send(Cancelled())

    assert [call.message.note for call in world.calls[-5:]] == [3, 2, 1, 0, None]


async def die_at_the_first_write_after_the_handler(spec, ledger):
    async def tap(operation, call):
        answer = await call()
        if operation in WRITES and ledger.names():
            die()
        return answer

    async with Shop(ledger, store=tapped(make_store(spec), tap)) as shop:
        await shop.send(Placed())


async def test_no_crash_leaves_state_and_log_disagreeing(durable_spec, survivor, ledger, children):
    assert await children.run(die_at_the_first_write_after_the_handler, durable_spec, ledger) == KILLED

    view = await survivor.view()
    assert (view.data.done, statuses(view)) == (["reserve"], [("Placed", "succeeded")])


async def test_a_message_that_arrives_before_the_start_is_parked_and_then_handled(shop, world):
    assert (await shop.send(Paid())).outcome == "parked"
    await shop.send(Placed())

    assert world.names() == ["reserve", "charge"]


async def test_completed_is_final(shop, world):
    await shop.send_all(Placed(), Shipped())

    later = [await shop.send(kind()) for kind in (Placed, Paid, Shipped, Cancelled)]

    assert {(result.outcome, result.state) for result in later} == {("ignored", "completed")}
    assert world.names() == ["reserve", "ship"]


async def hold_the_lock(spec, ledger, go_on):
    ledger.script("reserve", lambda saga: eventually(go_on.exists))
    async with Shop(ledger, store=make_store(spec)) as shop:
        await shop.send(Placed())


async def test_the_lock_covers_every_process_on_the_store(durable_spec, ledger, children, tmp_path):
    child = children.start(hold_the_lock, durable_spec, ledger, tmp_path / "go on")
    await eventually(ledger.names)

    async with Shop(ledger, store=make_store(durable_spec), lock_timeout=0) as shop:
        with pytest.raises(SagaBusy):
            await shop.send(Paid())
        (tmp_path / "go on").touch()
        assert await exit_code(child) == 0

        assert (await shop.send(Paid())).data.done == ["reserve", "charge"]


async def test_a_logged_message_comes_back_equal_or_is_refused_up_front(start, world):
    shop, paid = await start(), PaidInFull(amount=Decimal("19.90"))
    await shop.send_all(Placed(), paid)
    with pytest.raises(InvalidMessage, match="note"):
        await shop.send(Paid(note=datetime.now(UTC)))

    await (await start()).send(Cancelled())

    assert [call.message for call in world.calls_of("refund")] == [paid]
