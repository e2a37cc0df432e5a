"""What a visit leaves behind when it is cut short, starts over, or ends."""

import asyncio
import gc

import pytest

from chronicle_py import SagaContext, StoreError, TransientError, compensates, handles
from chronicle_py.runtime.visit import Visit
from tests.engine.orders import (
    Cancelled,
    Noted,
    OrderMessage,
    OrderSaga,
    Paid,
    Placed,
    Shipped,
    redecorated,
)


@pytest.mark.parametrize("cut", ["cancel", "stop"])
async def test_a_task_group_that_fails_as_it_is_cancelled_does_not_reject(start, shop, world, cut):
    leaving, reached = await start(), asyncio.Event()

    async def call_the_bank():
        try:
            reached.set()
            await asyncio.Event().wait()
        finally:
            raise RuntimeError("The connection is closed")

    async def in_a_group(saga):
        async with asyncio.TaskGroup() as group:
            group.create_task(call_the_bank())

    world.script("charge", in_a_group)
    await leaving.send(Placed())
    sending = asyncio.ensure_future(leaving.send(Paid(), "paid"))
    await reached.wait()

    if cut == "cancel":
        sending.cancel()
    else:
        await leaving.stop(grace=0)
    with pytest.raises(asyncio.CancelledError if cut == "cancel" else StoreError):
        await sending

    assert (await shop.send(Paid(), "paid")).state == "pending"
    assert world.names() == ["reserve", "charge", "charge"]


async def test_a_task_group_whose_task_fails_after_its_own_timeout_rejects(shop, world):
    async def call_the_bank():
        try:
            async with asyncio.timeout(0):
                await asyncio.Event().wait()
        except TimeoutError:
            raise RuntimeError("No answer") from None

    async def in_a_group(saga):
        async with asyncio.TaskGroup() as group:
            group.create_task(call_the_bank())

    world.script("charge", in_a_group)

    assert (await asyncio.ensure_future(shop.send_all(Placed(), Paid()))).state == "rejected"


async def test_sagas_that_each_start_the_next_in_a_task_do_not_pile_up(shop, world, clock):
    sendings, last = [], asyncio.Event()

    def start_the_next(saga):
        if len(sendings) == 40:
            return last.set()
        return sendings.append(asyncio.ensure_future(shop.send(Placed(order_id=str(len(sendings))))))

    world.always("reserve", start_the_next)
    await shop.send(Placed())
    await last.wait()
    await asyncio.gather(*sendings)
    del sendings[:-1]
    await asyncio.sleep(0)
    gc.collect()

    ours = [each for each in gc.get_objects() if type(each) is Visit and each.engine.clock is clock]
    assert len(ours) < 5


async def test_a_submitted_duplicate_of_an_interrupted_message_counts_as_no_attempt(shop, world, clock):
    world.script("reserve", lambda saga: saga.schedule(Noted(), after=1))
    world.script("charge", TransientError())
    await shop.send(Placed())
    await shop.send(Paid(), "paid")
    await shop.submit(Paid(), SagaContext(message_id="paid"))
    clock.advance(seconds=2)

    await shop.send(Shipped())

    assert [context.attempt for context in world.contexts("charge")] == [1, 2]


class Refunded(OrderMessage): ...


async def test_a_submitted_confirmation_outlives_a_failed_read_of_the_log(start, world):
    saga, faults = redecorated("refund", compensates(confirmed_by=Refunded)), [ConnectionError()]
    shop = await start(saga)
    await shop.send_all(Placed(), Paid(), Noted(note="x" * 5000), Cancelled())
    for message in Noted(note="x" * 1_100_000), Noted(note="y" * 1_100_000), Refunded():
        await shop.submit(message)

    async def fail_once(operation, call):
        answer = await call()
        if faults and operation == "read" and answer and answer[0] and isinstance(answer[0], list):
            raise faults.pop()
        return answer

    with pytest.raises(StoreError):
        await (await start(saga, tap=fail_once)).run_due()
    await shop.run_due()

    assert (await shop.view()).state == "rejected"


async def test_a_business_value_that_fails_on_a_wrong_guess_is_not_logged(start, caplog):
    class Valued(OrderSaga):
        name = "OrderSaga"

        @handles(pure=True)
        async def note(self, message: Noted): ...

        def business_value(self):
            return self.data.done.index("charge")

    one, other = await start(Valued), await start(Valued)
    await one.send(Placed())
    await other.send(Paid())
    assert "business_value that failed" in caplog.text
    caplog.clear()

    await one.send(Noted())

    assert not caplog.text
