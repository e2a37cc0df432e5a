"""One saga's messages, and what users' code raises, don't stop a binding's other work."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from chronicle_py import InboxFull, Saga, SagaBusy, handles, starts
from chronicle_py.brokers import lanes
from tests.brokers.buses import BUSES
from tests.brokers.shop import Order, Paid, Placed, World
from tests.support import eventually


def order(order_id, amount=1):
    return Placed(order_id=str(order_id), amount=amount)


def amounts(world, order_id):
    return [message.amount for message, _ in world.done if message.order_id == order_id]


def hang(world, order_id):
    world.gated = order_id
    world.gate.clear()


async def test_3000_messages_for_a_hung_saga_stop_no_other_and_keep_their_order(bus, world):
    hang(world, "hung")
    async with world.coordinator(lock_timeout=0.1) as coordinator:
        await bus.declare(coordinator)
        await bus.send_in_order([order("hung", amount) for amount in range(3000)])
        await bus.send_in_order([order(number) for number in range(20)])
        async with bus.bound(coordinator):
            await world.has_done(20)
            world.gate.set()
            await world.has_done(3020)
    assert amounts(world, "hung") == [*range(3000)]
    await bus.is_left_with(0)
    assert await bus.dead_letters() == []


async def test_messages_that_wait_for_a_hung_saga_go_to_the_next_consumer_in_order(bus, world):
    hang(world, "hung")
    async with world.coordinator(worker=False) as coordinator:
        await bus.declare(coordinator)
        await bus.send_in_order([*(order("hung", amount) for amount in range(60)), order("other")])
        async with bus.bound(coordinator, concurrency=8) as binding:
            await world.has_done(1)
            await binding.stop(grace=0)
        world.gate.set()
        async with bus.bound(coordinator, concurrency=8):
            await world.has_done(61)
    assert amounts(world, "hung") == [*range(60)]


async def test_messages_for_a_saga_that_is_hung_in_another_process_keep_their_order(bus, world):
    hang(world, "hung")
    async with world.coordinator() as elsewhere, world.coordinator(lock_timeout=0.01) as coordinator:
        first = asyncio.create_task(elsewhere.process(order("hung", 0)))
        await eventually(lambda: world.entered)
        async with bus.bound(coordinator, concurrency=4):
            await bus.send_in_order([*(order("hung", amount) for amount in range(1, 30)), order("other")])
            await world.has_done(1)
            await eventually(lambda: len(world.offered) >= 4, "a second try")
            world.gate.set()
            await world.has_done(31)
        await first
    assert amounts(world, "hung") == [*range(30)]


@pytest.mark.parametrize("fault", [SagaBusy("busy"), InboxFull("full")], ids=repr)
async def test_a_refused_message_is_not_overtaken_in_its_saga(bus, world, fault):
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=2):
        await coordinator.process(order("1", 0))
        world.faults = {"1": fault}
        await bus.send_in_order([order("1", 1), order("1", 2), order("other")])
        await world.has_done(2)
        world.faults = {}
        await bus.send_model(order("1", 3))
        await world.has_done(5)
    assert amounts(world, "1") == [0, 1, 2, 3]


class Scanned(BaseModel):
    order_id: str
    amount: int


class Parcel(Saga):
    correlate_by = "order_id"

    def __init__(self, world):
        self.world = world

    @starts
    async def pay(self, message: Paid): ...

    @handles
    async def scan(self, message: Scanned):
        self.world.done.append((message, None))


@pytest.mark.parametrize("kind", ["nats"])
async def test_a_start_gets_past_the_messages_that_its_full_inbox_refuses(bus, world):
    async with world.coordinator([Parcel]) as coordinator, bus.bound(coordinator):
        scans = [Scanned(order_id="1", amount=amount) for amount in range(1005)]
        await bus.send_in_order([*scans, Paid(order_id="1")])
        await world.has_done(1005)
    assert amounts(world, "1") == [*range(1005)]


@pytest.mark.parametrize("kind", ["nats"])
async def test_a_saga_that_sees_every_order_does_not_have_them_take_turns(bus, world):
    class Tally(Saga):
        def __init__(self, world): ...

        def resolve_id(self, message, context):
            return "all"

        @starts
        async def count(self, message: Placed): ...

    world.gate.clear()
    async with world.coordinator([Order, Tally]) as coordinator, bus.bound(coordinator, concurrency=8):
        await bus.send_in_order([*map(order, range(20)), Paid(order_id="other")])
        await eventually(lambda: coordinator.inspect("Order", "other"))
        await eventually(lambda: len(world.entered) == 6)
        world.gate.set()
        await world.has_done(20)


@pytest.mark.parametrize("limit", [("MOST_WAITING", 20), ("MOST_WAITING_BYTES", 600)], ids=str)
async def test_past_the_limit_on_waiting_messages_no_more_are_fetched(bus, world, monkeypatch, limit):
    monkeypatch.setattr(lanes, *limit)
    hang(world, "hung")
    seen = []

    def decode(delivery):
        seen.append(delivery)
        return delivery.body

    async with world.coordinator() as coordinator:
        await bus.declare(coordinator)
        await bus.send_in_order([order("hung", amount) for amount in range(100)])
        async with bus.bound(coordinator, concurrency=4, decode=decode):
            await eventually(lambda: len(seen) >= 20)
            for _ in range(20):
                await bus.backlog()  # Round trips, in which more could have come.
            assert len(seen) <= 26
            world.gate.set()
            await world.has_done(100)
    assert amounts(world, "hung") == [*range(100)]


class Strange(BaseException): ...


@pytest.mark.parametrize("place", ["decode", "process"])
def test_nothing_that_users_code_raises_ends_the_consumer(kind, server, place):
    """Off the main thread, where SystemExit can't be a signal handler's."""
    errors = SystemExit(1), KeyboardInterrupt(), asyncio.CancelledError(), Strange()
    faults = {str(number): error for number, error in enumerate(errors)}

    def decode(delivery):
        message = Placed.model_validate_json(delivery.body)
        if place == "decode" and message.order_id in faults:
            raise faults[message.order_id]
        return message

    async def consume():
        world = World()
        world.faults = faults if place == "process" else {}
        async with (
            BUSES[kind](server.url) as bus,
            world.coordinator() as coordinator,
            bus.bound(coordinator, decode=decode),
        ):
            await bus.send_in_order([order(name) for name in (*faults, "good")])
            await world.has_done(1)
            faults.clear()
            await world.has_done(5)
            await bus.is_left_with(0)
        return world.orders

    with ThreadPoolExecutor() as thread:
        assert sorted(thread.submit(asyncio.run, consume()).result()) == [*"0123", "good"]


async def test_a_message_whose_task_is_cancelled_by_users_code_comes_again(bus, world):
    cancelled = []

    async def decode(delivery):
        if not cancelled:
            cancelled.append(asyncio.current_task().cancel())
            await asyncio.sleep(0)
        return delivery.body

    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=1, decode=decode):
        await bus.send_in_order([order("1"), order("2")])
        await world.has_done(2)
    await bus.is_left_with(0)
