"""Kafka's offsets, rebalances and records."""

import asyncio
import json

import pytest
from aiokafka import AIOKafkaProducer

from chronicle_py import SagaContext, SagaDefinitionError, UnreadableSaga
from chronicle_py.brokers import Unroutable, kafka_group
from chronicle_py.brokers.kafka import bind
from chronicle_py.brokers.kafka_offsets import Progress
from tests.brokers.shop import Paid, Placed, World
from tests.support import eventually


@pytest.fixture
def kind():
    return "kafka"


def order(order_id, amount=1):
    return Placed(order_id=str(order_id), amount=amount)


async def has_committed(bus, offset):
    async def reached():
        return (await bus.committed())[0].offset == offset

    await eventually(reached, f"a commit of {offset}")


async def send_to_each_partition(bus, message):
    for partition in range(bus.PARTITIONS):
        bus.partition = partition
        await bus.send_model(message(partition))


async def test_an_offset_is_committed_only_when_all_before_it_are_done(bus, world):
    world.gated = "slow"
    world.gate.clear()
    await bus.send_in_order([order(name) for name in ("a", "b", "slow", "c", "d")])
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await bus.is_left_with(1)
        assert (await bus.committed())[0] == (2, "chronicle 2 3-5")
        world.gate.set()
        await has_committed(bus, 5)


async def test_after_a_stuck_message_the_next_consumer_repeats_nothing_that_was_finished(bus, world):
    world.faults = {"stuck": UnreadableSaga("newer")}
    await bus.send_in_order([order(name) for name in ("stuck", *range(300), "stuck", *range(300, 350))])
    async with world.coordinator() as coordinator:
        async with bus.bound(coordinator):
            await bus.is_left_with(2)
        for faults, name in (world.faults, "first"), ({}, "second"):
            world.faults, world.offered = faults, []
            await bus.send_model(order(name))
            async with bus.bound(coordinator, concurrency=4):
                await eventually(lambda name=name: name in world.orders)
                await bus.is_left_with(2 if faults else 0)
            assert {order_id for order_id, _ in world.offered} == {"stuck", name}
    assert world.orders.count("stuck") == 2
    await has_committed(bus, 354)


def test_a_note_fits_in_what_a_broker_keeps_and_claims_only_what_is_finished():
    progress, successor = Progress(), Progress()
    progress.unfinished = dict.fromkeys(2**62 + number**2 for number in range(500))
    progress.next = 2**62 + 500**2
    offset, note = progress.to_commit()
    assert offset == 2**62 and len(note) < 4096
    successor.read_note(offset, note)
    assert [successor.end_of_done(each) for each in progress.unfinished] == [None] * 500
    assert successor.end_of_done(progress.next - 1) == progress.next


@pytest.mark.parametrize("note", [None, "host-1", "chronicle 7 8-20", "chronicle 5 8-x"])
def test_a_note_of_another_program_or_offset_skips_nothing(note):
    progress = Progress()
    progress.read_note(5, note)
    assert progress.end_of_done(9) is None


async def test_a_crowded_partition_is_held_back_while_the_others_go_on(bus, world, monkeypatch):
    monkeypatch.setattr(kafka_group, "MOST_WAITING", 20)
    monkeypatch.setattr("chronicle_py.brokers.lanes.MOST_WAITING", 20)
    world.gated = "hung"
    world.gate.clear()
    await bus.send_in_order([order("hung", amount) for amount in range(100)])
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=4):
        await eventually(lambda: world.entered)
        bus.partition = 1
        await bus.send_in_order([order(number) for number in range(30)])
        await world.has_done(30)
        world.gate.set()
        await world.has_done(130)
    assert [message.amount for message, _ in world.done[30:]] == [*range(100)]


async def test_a_rebalance_hands_partitions_over_in_order_and_interrupts_no_handler(bus, world):
    second = World()
    second.store, second.done = world.store, world.done
    world.gate.clear()
    for amount in range(10):
        await send_to_each_partition(bus, lambda partition, amount=amount: order(partition, amount))
    async with (
        world.coordinator() as one,
        second.coordinator(lock_timeout=0.05) as other,
        bus.bound(one),
    ):
        await eventually(lambda: len(world.entered) == 4)
        async with bus.bound(other):
            await eventually(lambda: len({name for name, _ in second.offered}) == 2, "the handover")
            await send_to_each_partition(bus, lambda partition: Paid(order_id=f"probe {partition}"))
            await eventually(lambda: sum("probe" in name for name, _ in world.offered) >= 2)
            world.gate.set()
            await world.has_done(40)
            await bus.is_left_with(0)
            assert {message.order_id for message in second.entered} == {
                message.order_id for message in world.entered[:4]
            } - {message.order_id for message in world.entered[4:]}
        await send_to_each_partition(bus, lambda partition: order(partition, 10))
        await world.has_done(44)
    for name in "0123":
        mine = [
            (message.amount, context.attempt) for message, context in world.done if message.order_id == name
        ]
        assert mine == [(amount, 1) for amount in range(11)]
    await bus.is_left_with(0)


async def test_consumers_that_come_and_go_under_load_handle_each_message_once_and_in_order(bus, world):
    bus.partition, rounds = None, 0

    async def keep_sending():
        nonlocal rounds
        while not enough.is_set():
            await asyncio.gather(*(bus.send_model(order(name, rounds)) for name in range(12)))
            rounds += 1
            await asyncio.sleep(0.02)

    enough = asyncio.Event()
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        sending = asyncio.create_task(keep_sending())
        for _ in range(2):
            visitor = World()
            visitor.store, visitor.done = world.store, world.done
            async with visitor.coordinator() as other, bus.bound(other):
                await eventually(lambda visitor=visitor: visitor.entered)
        enough.set()
        await sending
        await bus.is_left_with(0)
    for name in map(str, range(12)):
        assert [message.amount for message, _ in world.done if message.order_id == name] == [*range(rounds)]


async def test_a_slow_handler_does_not_get_its_consumer_evicted(bus, world):
    world.gate.clear()
    await bus.send_in_order([order(number) for number in range(5)])
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=1) as binding:
        await eventually(lambda: world.entered)
        membership = binding._member._consumer._coordinator
        member_id = membership.member_id
        await asyncio.sleep(bus.session_timeout * 1.6)  # The broker's own clock has to pass the timeout.
        world.gate.set()
        await has_committed(bus, 5)
        assert membership.member_id == member_id
    assert len(world.offered) == 5


async def test_ids_come_from_the_header_or_the_place_and_tombstones_are_passed_over(bus, world):
    await bus.send_model(order("1"), "given")
    await bus.send(None, {"type": "Placed"}, key=b"1")
    await bus.send_model(order("1"))
    await bus.client.send_and_wait(bus.name, None, b"1", 0, headers=[("empty", None)])
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await has_committed(bus, 4)
    [given, placed] = (context.message_id for _, context in world.done)
    assert given == "given" and placed.startswith(f"{bus.name}/0/2/")
    assert await bus.dead_letters() == []


async def test_a_cloudevent_with_no_data_is_no_tombstone(bus, world):
    headers = {"ce_specversion": "1.0", "ce_type": "Placed", "ce_source": "/shop", "ce_id": "7"}
    await bus.send(None, headers, key=b"1")
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await has_committed(bus, 1)
    [letter] = await bus.dead_letters()
    assert letter.body == b"" and "amount" in letter.headers["chronicle-reason"]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
async def test_compressed_batches_are_read(bus, world, codec):
    async with AIOKafkaProducer(bootstrap_servers=bus.url, compression_type=codec) as producer:
        body = order("1").model_dump_json().encode()
        await producer.send_and_wait(bus.name, body, headers=[("type", b"Placed")])
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await world.has_done(1)


async def test_a_replayed_dead_letter_keeps_its_key_headers_and_id(bus, world):
    headers = [("type", b"order.placed"), ("hop", b"\xff"), ("hop", None)]
    await bus.client.send_and_wait(
        bus.name, order("1").model_dump_json().encode(), b"key", 0, headers=headers
    )
    async with world.coordinator() as coordinator:
        async with bus.bound(coordinator):
            await bus.is_left_with(0)
        [letter] = await bus.records(f"{bus.name}.dead")
        assert (letter.key, [*letter.headers[:3]]) == (b"key", headers)
        for _ in range(2):
            await bus.client.send_and_wait(bus.name, letter.value, letter.key, headers=[*letter.headers])
        async with bus.bound(coordinator, types={"order.placed": Placed}):
            await bus.is_left_with(0)
    [(_, context)] = world.done
    assert context.message_id.startswith(f"{bus.name}/0/0/")


async def test_a_dead_letter_over_the_size_limit_is_kept_whole_in_parts(bus, world):
    body = bytes(range(256)) * 40
    await bus.send(body, {}, key=b"key")
    async with (
        world.coordinator() as coordinator,
        bus.broker(max_request_size=len(body)) as broker,
        bus.bind(coordinator, broker),
    ):
        await bus.is_left_with(0)
        with pytest.raises(Unroutable, match="max_request_size"):
            await bus.publisher(broker)(order("x" * len(body)), SagaContext())
    letters = await bus.dead_letters()
    assert [letter.headers["chronicle-part"] for letter in letters] == ["1/2", "2/2"]
    assert b"".join(letter.body for letter in letters) == body


async def test_publishing_is_keyed_idempotent_and_waits_for_all_replicas(bus, monkeypatch):
    made, original = [], AIOKafkaProducer.start

    async def start(producer):
        made.append(producer)
        await original(producer)

    monkeypatch.setattr(AIOKafkaProducer, "start", start)
    publish = bus.publisher(bus.broker(acks=0, value_serializer=json.dumps))
    for amount in range(8):
        await publish(order("ü", amount), SagaContext(saga_id="ü", message_id=amount))
    records = await bus.records()
    assert len({(record.key.decode(), record.partition) for record in records}) == 1
    assert (records[0].key.decode(), json.loads(records[0].value)) == ("ü", {"order_id": "ü", "amount": 0})
    [producer] = made
    assert producer._sender._acks == -1 and producer._txn_manager.has_pid()


@pytest.mark.parametrize(
    ("topic", "options", "words"),
    [
        ("orders/eu", {}, "A topic's name"),
        ("orders", {"dead_letter": "orders"}, "another topic"),
        ("orders", {"group": None}, "group must be"),
        ("orders", {"session_timeout": 0}, "session_timeout must be"),
    ],
)
async def test_wrong_arguments_are_refused(bus, world, topic, options, words):
    with pytest.raises(SagaDefinitionError, match=words):
        bind(world.coordinator(), bus.broker(), topic, **{"group": "sagas"} | options)
