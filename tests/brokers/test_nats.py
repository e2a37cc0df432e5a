import json
from contextlib import suppress

import pytest
from faststream.nats import NatsBroker
from nats.errors import Error
from nats.js.api import AckPolicy

from chronicle_py import SagaContext, SagaDefinitionError
from chronicle_py.brokers import Unroutable
from chronicle_py.brokers.nats import bind, publisher
from tests.brokers.buses import NatsBus
from tests.brokers.shop import Placed
from tests.servers import free_port
from tests.servers.nats import NatsServer
from tests.support import eventually

ORDER = Placed(order_id="1", amount=1)


@pytest.fixture
def kind():
    return "nats"


async def test_a_wildcard_on_an_existing_stream_takes_types_from_subjects(bus, world):
    await bus.jetstream.add_stream(name=f"{bus.name}-own", subjects=[f"{bus.name}.>"])
    await bus.jetstream.publish(
        f"{bus.name}.Placed", ORDER.model_dump_json().encode(), headers={"Status": "new"}
    )
    async with (
        world.coordinator() as coordinator,
        bus.broker() as broker,
        bind(coordinator, broker, f"{bus.name}.*", durable=bus.name),
    ):
        await publisher(broker, bus.name + ".{type}")(ORDER, SagaContext(message_id="m"))
        await world.has_done(2)


@pytest.mark.parametrize(
    "config",
    [
        {"max_deliver": 3},
        {"ack_policy": AckPolicy.ALL},
        {"deliver_subject": "pushed"},
        {"headers_only": True},
    ],
)
async def test_a_consumer_that_could_lose_messages_is_refused(bus, world, config):
    await bus.jetstream.add_stream(name=bus.name, subjects=[bus.name])
    await bus.jetstream.add_consumer(bus.name, durable_name=bus.name, **config)
    with pytest.raises(SagaDefinitionError, match="could lose messages"):
        await bus.declare(world.coordinator())


async def test_dead_letters_may_not_feed_the_binding(bus, world):
    with pytest.raises(SagaDefinitionError, match="a subject outside"):
        bind(world.coordinator(), bus.broker(), "shop.>", durable="sagas", dead_letter="shop.dead")


async def test_a_dead_letter_at_the_size_limit_is_kept_whole(bus, world):
    body = b"x" * bus.client.max_payload
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=1):
        await bus.send(body, {})
        await bus.send_model(ORDER)
        await world.has_done(1)
    letters = await bus.dead_letters()
    assert [letter.headers["chronicle-part"] for letter in letters] == ["1/2", "2/2"]
    assert b"".join(letter.body for letter in letters) == body


async def test_a_message_too_large_to_send_is_refused(bus):
    async with bus.broker() as broker:
        with pytest.raises(Unroutable, match="max_payload"):
            await bus.publisher(broker)(
                Placed(order_id="x" * (bus.client.max_payload - 50), amount=1), SagaContext()
            )


async def test_a_stream_that_is_made_again_gives_new_ids(bus, world):
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await bus.send_model(ORDER)
        await eventually(lambda: world.done)
        await bus.jetstream.delete_stream(bus.name)
        await bus.jetstream.add_stream(name=bus.name, subjects=[bus.name])
        await bus.send_model(ORDER)
        await world.has_done(2)


async def test_a_wildcard_over_two_streams_is_refused_rather_than_half_consumed(bus, world):
    for part in "orders", "payments":
        await bus.jetstream.add_stream(name=f"{bus.name}-{part}", subjects=[f"{bus.name}.{part}.>"])
    async with bus.broker() as broker:
        with pytest.raises(SagaDefinitionError, match=f"{bus.name}-orders, {bus.name}-payments"):
            await bind(world.coordinator(), broker, f"{bus.name}.>", durable=bus.name).start()


@pytest.mark.parametrize("limit", [{"max_batch": 2}, {"max_expires": 200_000_000}])
async def test_pulls_keep_to_the_limits_of_an_existing_consumer(bus, world, limit):
    await bus.jetstream.add_stream(name=bus.name, subjects=[bus.name])
    config = {"durable_name": bus.name, "ack_policy": "explicit", **limit}
    await bus.client.request(
        f"$JS.API.CONSUMER.DURABLE.CREATE.{bus.name}.{bus.name}",
        json.dumps({"stream_name": bus.name, "config": config}).encode(),
    )
    for _ in range(5):
        await bus.send_model(ORDER)
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await world.has_done(5)


async def test_consuming_and_publishing_go_on_after_the_server_sends_an_error(bus, world):
    async with world.coordinator() as coordinator, bus.broker() as broker, bus.bind(coordinator, broker):
        client = await broker.connect()
        await client.publish("x" * 5000)  # Over max_control_line, so the server hangs up with an error.
        await eventually(lambda: client.last_error or client.stats["reconnects"])
        await bus.send_model(ORDER)
        await world.has_done(1)
        await bus.publisher(broker)(ORDER, SagaContext())
        await world.has_done(2)


@pytest.mark.parametrize("options", [{"domain": "hub"}, {"prefix": "$JS.hub.API"}], ids=str)
async def test_streams_are_made_and_read_in_the_domain_that_the_broker_names(world, options):
    door = f"127.0.0.1:{free_port()}"
    with (
        NatsServer(f'jetstream {{domain: hub}}\nleafnodes {{listen: "{door}"}}') as hub,
        NatsServer(f'jetstream {{domain: leaf}}\nleafnodes {{remotes: [{{url: "nats://{door}"}}]}}') as leaf,
    ):
        async with (
            NatsBus(hub.url) as at_hub,
            NatsBus(leaf.url) as at_leaf,
            world.coordinator() as coordinator,
            NatsBroker(leaf.url, logger=None, js_options=options) as broker,
        ):
            await eventually(lambda: answers(at_leaf.client.jetstream(domain="hub")))
            async with at_hub.bind(coordinator, broker, concurrency=1):
                await at_hub.send(b"not json", {"type": "Placed"})
                await at_hub.publisher(broker)(ORDER, SagaContext())
                await world.has_done(1)
            await at_hub.is_left_with(0)
            assert len(await at_hub.dead_letters()) == 1
            assert await at_leaf.jetstream.streams_info() == []


async def answers(jetstream):
    with suppress(Error):
        return await jetstream.account_info()
    return None
