import asyncio

import pytest
from pydantic import BaseModel

from chronicle_py import Saga, Step, handles, starts
from chronicle_py.testing import Crashed, SagaHarness, explore, sleep
from tests.kit.shop import PRICE, OrderCancelled, OrderPlaced, OrderSaga, PaymentDue, ShipmentFailed


class Trip(BaseModel):
    id: str = "t"


class Wait(Trip): ...


class Doze(Trip): ...


class Book(Step[None]):
    night: int


class Desk:
    def __init__(self):
        self.calls = []
        self.entered = asyncio.Event()
        self.open = asyncio.Event()


class Travel(Saga):
    correlate_by = "id"

    def __init__(self, desk):
        self.desk = desk

    @starts
    async def plan(self, message: Trip):
        try:
            await self.run(Book(night=0))
            await self.run_all([Book(night=1), Book(night=2)])
        except BaseException:
            self.desk.calls.append("tidied up")
            raise
        self.complete()

    @handles
    async def book(self, step: Book) -> None:
        await asyncio.sleep(0)
        self.desk.calls.append(step.night)

    @starts
    async def wait(self, message: Wait | Doze):
        self.desk.entered.set()
        await (self.desk.open.wait() if isinstance(message, Wait) else sleep(10))
        self.desk.calls.append("went on")


async def test_an_undo_that_crashes_twice_runs_again_under_its_key(harness, shop):
    harness.crash_in_undo(PaymentDue, times=2)
    await harness.send(OrderPlaced())
    await harness.send(PaymentDue())
    with pytest.raises(Crashed):
        await harness.send(ShipmentFailed())
    assert (await harness.inspect(OrderSaga, "o-1")).state == "compensating"
    with pytest.raises(Crashed):
        await harness.restart()
    assert harness.published == []
    await harness.restart()
    undos = [each.context for each in harness.attempts if (each.kind, each.name) == ("undo", "PaymentDue")]
    assert [each.attempt for each in undos] == [1, 2, 3]
    assert len({each.effect_key for each in undos}) == 1
    assert (shop.balance, harness.published) == (0, [OrderCancelled()])


async def test_a_dead_process_takes_no_message_and_fires_no_timer(harness, shop):
    await harness.send(OrderPlaced())
    await harness.send(PaymentDue())
    await harness.crash()
    with pytest.raises(Crashed):
        await harness.send(ShipmentFailed())
    await harness.advance(days=4)
    assert shop.balance == PRICE
    before = harness.now
    await harness.restart()
    assert (shop.balance, harness.now) == (0, before)


@pytest.mark.parametrize("message", [Wait(), Doze()])
async def test_a_handler_that_a_crash_cut_short_never_goes_on(message):
    desk = Desk()
    async with SagaHarness(Travel, factory=lambda saga: saga(desk)) as harness:
        sending = asyncio.create_task(harness.send(message))
        await desk.entered.wait()
        await harness.crash()
        desk.open.set()
        with pytest.raises(Crashed):
            await sending
        await harness.advance(20)
        assert desk.calls == []
        assert (await harness.inspect(Travel, "t")).effects[0].status == "running"
        await harness.restart()
        await harness.settle()
        assert desk.calls == ["went on"]


async def test_a_crash_at_any_write_runs_no_except_block():
    repeats = []

    def check(desk, view):
        assert (view.state, set(desk.calls)) == ("completed", {0, 1, 2})
        repeats.append(len(desk.calls) - 3)

    await explore(Travel, [Trip()], world=Desk, check=check, faults=["crash_before", "crash_after"])
    assert max(repeats) == 4


async def test_leaving_the_harness_leaves_no_task_behind():
    before = asyncio.all_tasks()
    async with SagaHarness(Travel, factory=lambda saga: saga(Desk())) as harness:
        harness.crash_in(Book)
        with pytest.raises(Crashed):
            await harness.send(Trip())
    assert asyncio.all_tasks() == before


async def test_a_send_that_was_answered_before_a_crash_returns(shop):
    class Apology(Saga):
        correlate_by = "order_id"

        @starts
        async def write(self, message: OrderCancelled): ...

    sagas = {OrderSaga: lambda: OrderSaga(shop), Apology: Apology}
    async with SagaHarness(sagas, factory=lambda saga: sagas[saga]()) as harness:
        harness.crash_in(OrderCancelled)
        await harness.send(OrderPlaced())
        [result] = await harness.send(ShipmentFailed())
        assert result.state == "rejected"
        with pytest.raises(Crashed):
            await harness.send(PaymentDue())
        await harness.restart()
        assert harness.published == [OrderCancelled()]
