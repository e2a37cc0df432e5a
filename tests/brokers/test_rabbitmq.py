import asyncio
import json
import struct
from datetime import UTC, datetime

import pytest
from aiormq import spec
from faststream.rabbit import QueueType, RabbitQueue

from chronicle_py import SagaContext, SagaDefinitionError, UnreadableSaga
from chronicle_py.brokers import Unroutable
from chronicle_py.brokers.rabbitmq import bind, publisher
from tests.brokers.buses import RabbitBus
from tests.brokers.shop import Größe, Placed
from tests.servers import Proxy
from tests.support import eventually

ORDER = Placed(order_id="1", amount=1)


@pytest.fixture
def kind():
    return "rabbitmq"


class WithNoId(spec.Basic.Properties):
    """Resists the id that aiormq would give it."""

    message_id = property(lambda self: None, lambda self, value: None)


async def send(bus, properties, route=None, exchange="", message=ORDER):
    channel, body = await bus.channel.get_underlay_channel(), message.model_dump_json().encode()
    await channel.basic_publish(body, exchange=exchange, routing_key=route or bus.name, properties=properties)


async def test_a_postponed_message_keeps_its_route_and_its_lack_of_an_id(bus, world):
    world.faults = {"1": UnreadableSaga("newer")}
    async with (
        world.coordinator() as coordinator,
        bus.bound(coordinator, exchange=bus.name, types={"order.placed": Placed}),
    ):
        await send(bus, WithNoId(), "order.placed", bus.name)
        await eventually(lambda: world.offered)
        world.faults = {}
        await world.has_done(1)
    assert set(world.offered) == {("1", None)}


async def test_an_exchange_routes_the_types_that_the_sagas_take_and_no_others(bus, world):
    async with world.coordinator() as coordinator, bus.broker() as broker:
        publish = publisher(broker, exchange=bus.name)
        with pytest.raises(Unroutable, match="no exchange"):
            await publish(ORDER, SagaContext())
        async with bus.bind(coordinator, broker, exchange=bus.name):
            await publish(ORDER, SagaContext())
            await publish(Größe(order_id="1"), SagaContext())
            with pytest.raises(Unroutable, match="no queue for the key 'dict'"):
                await publish({}, SagaContext())
            await world.has_done(2)


async def test_two_unroutable_sends_with_one_id_both_fail(bus):
    async with bus.broker() as broker:
        publish = bus.publisher(broker)
        sends = [publish(ORDER, SagaContext(message_id="m")) for _ in range(2)]
        assert [type(end) for end in await asyncio.gather(*sends, return_exceptions=True)] == [Unroutable] * 2


async def test_a_quorum_queue_does_not_drop_a_message_during_an_outage(bus, world):
    world.store.down = True
    queue = RabbitQueue(bus.name, QueueType.QUORUM, arguments={"x-delivery-limit": 1})
    async with world.coordinator() as coordinator, bus.broker() as broker, bind(coordinator, broker, queue):
        await bus.send_model(ORDER)
        await eventually(lambda: len(world.offered) >= 3)
        world.store.down = False
        await world.has_done(1)


async def test_a_dead_letter_does_not_expire_and_survives_the_loss_of_its_queue(bus, world):
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=1):
        await bus.channel.queue_delete(f"{bus.name}.dead")
        await send(bus, spec.Basic.Properties(message_type="Unknown", expiration="60000", message_id="m"))
        await bus.send_model(ORDER)
        await world.has_done(1)
    letter = await (await bus.channel.get_queue(f"{bus.name}.dead")).get(no_ack=True)
    assert (letter.type, letter.message_id, letter.expiration, letter.delivery_mode) == (
        "Unknown",
        "m",
        None,
        2,
    )
    assert json.loads(letter.body) == ORDER.model_dump()


async def test_consuming_goes_on_after_the_queue_is_deleted(bus, world):
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await bus.channel.queue_delete(bus.name)
        await bus.channel.declare_queue(bus.name, durable=True)
        await bus.send_model(ORDER)
        await world.has_done(1)


async def test_messages_with_no_id_take_effect_once_across_a_cut(bus, server, world):
    """Two are under way, and the third has been fetched ahead."""
    world.gate.clear()
    with Proxy(server.port) as proxy:
        behind = RabbitBus(proxy.reroute(bus.url), bus.name)
        async with (
            world.coordinator() as coordinator,
            behind.broker() as broker,
            behind.bind(coordinator, broker, concurrency=2),
        ):
            for name in "012":
                await send(bus, WithNoId(message_type="Placed"), message=Placed(order_id=name, amount=1))
            await eventually(lambda: len(world.entered) == 2)
            await bus.backlog()  # A round trip, for the third to arrive.
            proxy.cut_after(b"cut here")
            with pytest.raises(ConnectionError):
                await publisher(broker, "cut here")(ORDER, SagaContext())
            await eventually(lambda: len(world.offered) == 4)
            world.gate.set()
            await world.has_done(3)
    assert (sorted(world.orders), len(world.offered)) == (["0", "1", "2"], 5)
    await bus.is_left_with(0)


async def test_handlers_may_outlast_the_consumer_timeout(bus, world):
    world.gate.clear()
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await bus.send_model(Placed(order_id="2", amount=1), "with an id")
        await send(bus, WithNoId(message_type="Placed"))
        await eventually(lambda: len(world.offered) >= 3, "the redelivery of the one with no id")
        world.gate.set()
        await world.has_done(2)
    assert sorted((message.order_id, context.attempt) for message, context in world.done) == [
        ("1", 2),
        ("2", 1),
    ]
    await bus.is_left_with(0)


class FromAnotherClient(spec.Basic.Properties):
    """Sends field types that pamqp reads and doesn't write: a string that is not UTF-8, and a double."""

    def encode_property(self, name, value):
        if name != "headers":
            return super().encode_property(name, value)
        binary = b"S" + struct.pack(">I", 2) + b"\xff\xfe"
        table = b"\x05trace" + binary + b"\x04hopsA" + struct.pack(">I", len(binary)) + binary
        table += b"\x04sentd" + struct.pack(">d", 1798801234.567) + b"\x04halfd" + struct.pack(">d", 0.5)
        table += b"\x04hugeF" + struct.pack(">I", 11) + b"\x01nd" + struct.pack(">d", 1e300)
        return struct.pack(">I", len(table)) + table


async def test_a_dead_letter_keeps_binary_and_double_headers_and_blocks_nothing(bus, world):
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=1):
        await send(bus, FromAnotherClient(message_type="Unknown", headers={"replaced": True}))
        await bus.send_model(ORDER)
        await world.has_done(1)
    [letter] = await bus.dead_letters()
    assert (letter.headers["trace"], letter.headers["hops"]) == (b"\xff\xfe", [b"\xff\xfe"])
    assert (float(letter.headers["sent"]), float(letter.headers["huge"]["n"])) == (1798801234.567, 1e300)
    assert letter.headers["half"] == 0.5


class WithBinaryIdsAndNanoseconds(spec.Basic.Properties):
    def encode_property(self, name, value):
        nanoseconds = struct.pack(">Q", 1798801234_567890123)
        if name == "message_id":
            return bytes([len(value) // 2]) + bytes.fromhex(value)
        if name == "headers":
            return struct.pack(">I", 12) + b"\x02atT" + nanoseconds
        return nanoseconds if name == "timestamp" else super().encode_property(name, value)


async def test_binary_ids_and_nanoseconds_block_nothing_and_ids_stay_distinct(bus, world):
    sent = datetime.fromtimestamp(1798801234, UTC)
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=1):
        for name, identity in ("Unknown", "ff" * 200), ("Placed", "ff"), ("Placed", "ff"), ("Placed", "fe"):
            properties = {"message_type": name, "message_id": identity, "timestamp": sent, "headers": {}}
            await send(bus, WithBinaryIdsAndNanoseconds(**properties))
        await world.has_done(2)
    assert [context.message_id for _, context in world.done] == ["\\xff", "\\xfe"]
    [letter] = await bus.dead_letters()
    assert letter.headers["at"] == sent


@pytest.mark.parametrize("by_name", [False, True])
async def test_a_stream_is_refused(bus, world, by_name):
    stream = RabbitQueue(bus.name, QueueType.STREAM, arguments={"x-max-length-bytes": 10**6})
    if by_name:
        await bus.channel.declare_queue(bus.name, durable=True, arguments=stream.arguments)
    async with bus.broker() as broker:
        with pytest.raises(SagaDefinitionError, match="is a stream"):
            await bind(world.coordinator(), broker, bus.name if by_name else stream).start()


@pytest.mark.parametrize(
    ("arguments", "passing"),
    [({"x-queue-type": "quorum"}, 1), ({"x-single-active-consumer": True}, 0)],
    ids=str,
)
async def test_a_hung_saga_keeps_its_order_on_other_kinds_of_queue(bus, world, arguments, passing):
    world.gated = "1"
    world.gate.clear()
    await bus.channel.declare_queue(bus.name, durable=True, arguments=arguments)
    await bus.send_in_order([Placed(order_id="1", amount=amount) for amount in range(60)])
    await bus.send_model(Placed(order_id="other", amount=60))

    async def has_a_standby():
        return (await bus.channel.declare_queue(bus.name, passive=True)).declaration_result.consumer_count > 1

    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=4):
        await eventually((lambda: world.done) if passing else has_a_standby)
        world.gate.set()
        await world.has_done(61)
    assert [message.amount for message, _ in world.done] == [60] * passing + [*range(61 - passing)]
    await bus.is_left_with(0)


async def test_a_quorum_queue_takes_waiting_messages_back_in_order(bus, world):
    world.gated = "1"
    world.gate.clear()
    await bus.channel.declare_queue(bus.name, durable=True, arguments={"x-queue-type": "quorum"})
    await bus.send_in_order([Placed(order_id="1", amount=amount) for amount in range(60)])
    async with world.coordinator(worker=False) as coordinator:
        for passed in 1, 2:  # The second time, they have been returned once, and are moved.
            await bus.send_model(Placed(order_id="other", amount=0))
            async with bus.bound(coordinator, concurrency=8) as binding:
                await world.has_done(passed)
                await binding.stop(grace=0)
        world.gate.set()
        async with bus.bound(coordinator, concurrency=8):
            await world.has_done(62)
    assert [message.amount for message, _ in world.done[2:]] == [*range(60)]


async def test_a_message_that_a_quorum_queue_keeps_taking_back_starts_its_count_afresh(bus, world):
    queue = await bus.channel.declare_queue(bus.name, durable=True, arguments={"x-queue-type": "quorum"})
    await bus.send_model(ORDER)
    for _ in range(10):
        await (await eventually(lambda: queue.get(fail=False))).nack()
    counts = []

    def decode(delivery):
        counts.append(int(delivery.headers.get("x-delivery-count", 0)))
        return delivery.body

    async with world.coordinator() as coordinator, bus.bound(coordinator, decode=decode):
        await world.has_done(1)
    assert counts == [0]
    await bus.is_left_with(0)
