import asyncio

import pytest
from faststream.redis import RedisBroker, StreamSub

from chronicle_py import SagaContext
from tests.brokers.shop import Placed

ORDER = Placed(order_id="Zoë", amount=5)


@pytest.fixture
def kind():
    return "redis"


@pytest.mark.parametrize(
    "options",
    [
        "",
        "?protocol=2",
        "?protocol=3",
        "?legacy_responses=false",
        "?legacy_responses=false&protocol=3",
        "?decode_responses=true&protocol=2",
        "?decode_responses=true&protocol=3",
        "?decode_responses=true&legacy_responses=false",
    ],
)
async def test_each_form_of_entry_gives_the_same_message(bus, world, options):
    broker = RedisBroker(bus.url + options, logger=None)
    # With so long a wait, no entry that was misread can arrive by being claimed.
    async with world.coordinator() as coordinator, broker, bus.bind(coordinator, broker, ack_wait=3600):
        await broker.publish(ORDER, stream=bus.name, headers={"type": "Placed"})
        await bus.send(ORDER.model_dump_json().encode(), {"type": "Placed"})
        await bus.client.xadd(bus.name, {"type": "Placed", "order_id": "Zoë", "amount": 5})
        await world.has_done(3)
    assert [message for message, _ in world.done] == [ORDER] * 3


async def test_a_faststream_subscriber_reads_what_is_published(bus):
    received, broker = asyncio.Queue(), bus.broker()

    @broker.subscriber(stream=StreamSub(bus.name, group="others", consumer="one"))
    async def consume(message: Placed):
        received.put_nowait(message)

    async with broker:
        await broker.start()
        await bus.publisher(broker)(ORDER, SagaContext(message_id="m"))
        assert await received.get() == ORDER


@pytest.mark.parametrize("options", ["", "?decode_responses=true"])
async def test_entries_that_a_dead_consumer_left_pending_are_claimed(bus, world, options):
    bus.url += options
    await bus.client.xgroup_create(bus.name, "sagas", mkstream=True)
    for number in range(20):
        await bus.send_model(Placed(order_id=str(number), amount=1))
    [(_, entries)] = await bus.client.xreadgroup("sagas", "dead", {bus.name: ">"})
    await bus.client.xdel(bus.name, entries[0][0])
    async with world.coordinator() as coordinator, bus.bound(coordinator, ack_wait=0.2, concurrency=4):
        await world.has_done(19)
    assert sorted(map(int, world.orders)) == [*range(1, 20)]
    await bus.is_left_with(0)


async def test_a_replayed_dead_letter_keeps_its_id(bus, world):
    async with world.coordinator() as coordinator:
        async with bus.bound(coordinator, concurrency=1):
            await bus.client.xadd(bus.name, {"type": "order.placed", "order_id": "1", "amount": 5})
            await bus.send_model(ORDER)
            await world.has_done(1)
        [(_, fields)] = await bus.client.xrange(f"{bus.name}.dead")
        async with bus.bound(coordinator, types={"order.placed": Placed}, concurrency=1):
            for _ in range(2):
                await bus.client.xadd(bus.name, fields)
            await bus.send_model(ORDER)
            await world.has_done(3)
    assert world.orders == ["Zoë", "1", "Zoë"]


async def test_consuming_goes_on_after_the_stream_is_deleted(bus, world):
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await bus.client.delete(bus.name)
        await bus.send_model(ORDER)
        await world.has_done(1)
