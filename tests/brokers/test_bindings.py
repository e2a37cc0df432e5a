"""What every binding promises, on the real brokers."""

import asyncio
import json
from contextvars import ContextVar, copy_context

import pytest

from chronicle_py import InboxFull, SagaContext, SagaState, SagaUsageError, UnreadableSaga
from chronicle_py.brokers import Unroutable
from tests.brokers.shop import Größe, Order, Paid, Placed
from tests.support import eventually


def order(order_id, amount=1):
    return Placed(order_id=str(order_id), amount=amount)


async def test_every_outcome_is_acknowledged(bus, world):
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await bus.send_model(order("handled"), "m1")
        await bus.send_model(order("handled"), "m1")
        await bus.send_model(order("rejected", -1))
        await bus.send_model(order("rejected"))
        await bus.send_model(Paid(order_id="parked"))
        await eventually(lambda: len(world.offered) == 5)
    assert world.orders == ["handled"]
    await bus.is_left_with(0)
    assert await bus.dead_letters() == []


async def test_equal_messages_with_no_id_are_both_handled(bus, world):
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        for _ in range(2):
            await bus.send(b'{"order_id": "1", "amount": 5}', {"type": "Placed", "correlation_id": "same"})
        await world.has_done(2)
    assert len({context.message_id for _, context in world.done}) == 2


async def test_a_saga_gets_its_messages_in_the_order_sent(bus, world):
    async with world.coordinator() as coordinator:
        await bus.declare(coordinator)
        for amount in range(40):
            await bus.send_model(order("1", amount))
        async with bus.bound(coordinator, concurrency=8):
            await world.has_done(40)
    assert [message.amount for message, _ in world.done] == [*range(40)]


async def test_deliveries_run_side_by_side_up_to_the_bound(bus, world):
    world.gate.clear()
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=4):
        for number in range(10):
            await bus.send_model(order(number))
        await eventually(lambda: len(world.entered) >= 4)
        await bus.backlog()  # A round trip, in which more could have come.
        assert len(world.offered) == 4
        world.gate.set()
        await world.has_done(10)


async def test_bad_messages_become_dead_letters_and_block_nothing(bus, world):
    bad = {
        b"{not json": ("Placed", "Invalid JSON"),
        b'{"order_id": "\xe9"}': ("Placed", "not valid utf-8"),
        b'{"order_id": "1", "amount": "4111-secret"}': ("Placed", "amount: Input should be"),
        b'{"order_id": "1"}': ("os.system", "Unknown type 'os.system'"),
        b'{"amount": 1}': ("Placed", "has no id"),
        b"": ("Placed", "no valid Placed"),
    }
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=1):
        for body, (name, _) in bad.items():
            await bus.send(body, {"type": name}, "one id for all")
        await bus.send_model(order("good"))
        await world.has_done(1)
    letters = await bus.dead_letters()
    assert [letter.body for letter in letters] == [*bad]
    for body, headers in letters:
        assert headers["type"] == bad[body][0]
        assert bad[body][1] in headers["chronicle-reason"]
        assert "secret" not in headers["chronicle-reason"]
        assert headers["chronicle-route"] == bus.name
    await bus.is_left_with(0)


@pytest.mark.parametrize("fault", [InboxFull("full"), UnreadableSaga("newer")], ids=repr)
async def test_messages_that_must_wait_come_again_and_let_others_pass(bus, world, fault):
    world.faults = {"a": fault, "b": fault, "c": fault}
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=2):
        for name in "abcd":
            await bus.send_model(order(name))
        await world.has_done(1)
        world.faults = {}
        await world.has_done(4)
    assert sorted(world.orders) == [*"abcd"]
    assert len(set(world.offered)) == 4 < len(world.offered), "each came again under the id it had"
    await bus.is_left_with(0)
    assert await bus.dead_letters() == []


async def test_a_store_outage_loses_nothing(bus, world):
    world.store.down = True
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        await bus.send_model(order("1"))
        await eventually(lambda: len(world.offered) >= 2)
        world.store.down = False
        await world.has_done(1)
    assert world.orders == ["1"]
    await bus.is_left_with(0)


async def test_a_shutdown_hands_unfinished_messages_to_the_next_consumer(bus, world):
    world.gate.clear()
    async with world.coordinator(worker=False) as coordinator:
        async with bus.bound(coordinator, ack_wait=600) as binding:
            await bus.send_model(order("1"))
            await eventually(lambda: world.entered)
            await binding.stop(grace=0)
        await bus.is_left_with(1)
        world.gate.set()
        async with bus.bound(coordinator, ack_wait=600):
            await world.has_done(1)
    assert [context.attempt for _, context in world.done] == [2]
    await bus.is_left_with(0)


async def test_a_clean_restart_keeps_a_sagas_messages_in_order(bus, world):
    world.gate.clear()
    async with world.coordinator(worker=False) as coordinator:
        await bus.declare(coordinator)
        for amount in range(12):
            await bus.send_model(order("1", amount))
        async with bus.bound(coordinator, concurrency=4) as binding:
            await eventually(lambda: world.entered)
            await bus.backlog()  # A round trip, in which the next ones are fetched ahead.
            asyncio.get_running_loop().call_soon(world.gate.set)
            await binding.stop()
        async with bus.bound(coordinator, concurrency=4):
            await world.has_done(12)
    assert [message.amount for message, _ in world.done] == [*range(12)]


async def test_a_task_factory_may_set_context_variables(bus, world):
    scope, loop = ContextVar("scope"), asyncio.get_running_loop()

    def traced(loop, work, context=None, **options):
        context = copy_context() if context is None else context
        context.run(scope.set, object())
        return asyncio.Task(work, loop=loop, context=context, **options)

    async with world.coordinator() as coordinator, bus.bound(coordinator):
        loop.set_task_factory(traced)
        try:
            await bus.send_model(order("1"))
            await world.has_done(1)
        finally:
            loop.set_task_factory(None)
    assert world.orders == ["1"]


async def test_a_shutdown_hands_back_what_was_fetched_ahead(bus, world):
    world.gate.clear()
    async with world.coordinator(worker=False) as coordinator:
        await bus.declare(coordinator)
        for number in range(6):
            await bus.send_model(order(number))
        async with bus.bound(coordinator, ack_wait=600, concurrency=4) as binding:
            await eventually(lambda: len(world.entered) == 4)
            await binding.stop(grace=0)
        assert len(world.offered) == 4
        world.gate.set()
        async with bus.bound(coordinator, ack_wait=600):
            await world.has_done(6)
    assert sorted(world.orders) == [*"012345"]
    await bus.is_left_with(0)


async def test_a_context_variable_that_a_handler_sets_does_not_reach_the_next_message(bus, world):
    tenant, inherited = ContextVar("tenant", default=None), []

    class Leaky(Order):
        async def place(self, message: Placed, context: SagaContext):
            inherited.append(tenant.get())
            tenant.set(message.order_id)
            await super().place(message, context)

    async with world.coordinator([Leaky]) as coordinator:
        await bus.declare(coordinator)
        for number in range(12):
            await bus.send_model(order(number))
        async with bus.bound(coordinator, concurrency=4):
            await world.has_done(12)
    assert inherited == [None] * 12


async def test_a_shutdown_lets_running_handlers_finish(bus, world):
    world.gate.clear()
    async with world.coordinator() as coordinator, bus.bound(coordinator) as binding:
        await bus.send_model(order("1"))
        await eventually(lambda: world.entered)
        asyncio.get_running_loop().call_soon(world.gate.set)
        await binding.stop()
    assert [context.attempt for _, context in world.done] == [1]
    await bus.is_left_with(0)


@pytest.mark.parametrize("kind", ["nats", "redis"])
async def test_a_handler_may_outlast_the_ack_wait(bus, world):
    world.gate.clear()
    async with (
        world.coordinator() as coordinator,
        bus.bound(coordinator, ack_wait=1),
        bus.bound(coordinator, ack_wait=1),
    ):
        await bus.send_model(order("1"))
        await eventually(lambda: world.entered)
        await asyncio.sleep(1.8)  # The broker's own clock has to pass the ack wait.
        world.gate.set()
        await world.has_done(1)
    assert len(world.offered) == 1
    await bus.is_left_with(0)


async def test_the_outbox_arrives_with_its_id_and_context(bus, world):
    async with (
        bus.broker() as broker,
        world.coordinator(publisher=bus.publisher(broker)) as coordinator,
        bus.bind(coordinator, broker),
    ):
        await coordinator.process(order("ü"))
        await coordinator.process(Paid(order_id="ü"))
        assert (await coordinator.wait("Order", "ü", timeout=30)).state is SagaState.COMPLETED
        for _ in range(2):
            await bus.publisher(broker)(order("2"), SagaContext("one key", message_id="sent twice"))
        await bus.publisher(broker)(order("3"), SagaContext("one key"))
        await world.has_done(4)
    assert world.orders == ["ü", "ü", "2", "3"]
    message, context = world.done[1]
    assert (message, context.originator) == (Größe(order_id="ü"), "Order")
    assert context.metadata == {"tenant": "Zoë\r\n", "tags": [1, None]}
    assert world.done[2][1].message_id == "sent twice"


@pytest.mark.parametrize("kind", ["rabbitmq", "nats", "redis"])
async def test_a_message_that_nothing_routes_stays_in_the_outbox(bus, world):
    async with bus.broker() as broker, world.coordinator(publisher=bus.publisher(broker)) as coordinator:
        with pytest.raises(Unroutable, match=bus.name):
            await bus.publisher(broker)(order("1"), SagaContext(message_id="m"))
        await coordinator.process(order("1"))
        await coordinator.process(Paid(order_id="1"))
        await coordinator.run_due()
        assert len((await coordinator.inspect("Order", "1")).unsent) == 1
        async with bus.bind(coordinator, broker):
            await coordinator.retry("Order", "1")
            await world.has_done(2)


async def test_a_burst_of_sends_shares_a_broker_that_was_not_yet_connected(bus, world):
    async with world.coordinator() as coordinator, bus.bound(coordinator):
        broker = bus.broker()
        publish = bus.publisher(broker)
        await asyncio.gather(*(publish(order(n), SagaContext(message_id=n)) for n in range(300)))
        await broker.stop()
        await world.has_done(300)
    assert len(set(world.orders)) == 300


async def test_a_binding_starts_once_and_can_start_again(bus, world):
    async with world.coordinator() as coordinator, bus.bound(coordinator) as binding:
        with pytest.raises(SagaUsageError, match="already started"):
            await binding.start()
        await binding.stop()
        await bus.send_model(order("1"))
        await binding.start()
        await world.has_done(1)


async def test_later_acknowledgements_do_not_cover_an_unfinished_delivery(bus, world):
    world.gate.clear()
    async with world.coordinator(worker=False) as coordinator, bus.bound(coordinator) as binding:
        await bus.send_model(Paid(order_id="before"))
        await bus.send_model(order("slow"))
        for number in range(5):
            await bus.send_model(Paid(order_id=str(number)))
        await eventually(lambda: coordinator.inspect("Order", "4"))
        await binding.stop(grace=0.1)
    await bus.is_left_with(1)


async def test_the_options_of_the_intake_apply(bus, world):
    def decode(delivery):
        return {"order_id": "1", "amount": json.loads(delivery.body)["cents"]}

    options = {"unknown": "ignore", "headers": ["tenant"], "decode": decode}
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=1, **options):
        await bus.send(b"{}", {"type": "Strange"})
        await bus.send(b'{"cents": 5}', {"type": "Placed", "tenant": "acme"})
        await world.has_done(1)
    [(message, context)] = world.done
    assert (message, context.metadata) == (order("1", 5), {"tenant": "acme"})
    await bus.is_left_with(0)
    assert await bus.dead_letters() == []


def start_eagerly(loop, work, **options):
    """As `asyncio.eager_task_factory`, which Python 3.11 lacks: a task takes its first step at once."""
    task, creator = asyncio.Task(work, loop=loop, **options), asyncio.current_task()
    if creator is not None:
        asyncio.tasks._leave_task(loop, creator)
    loop._ready.pop()._run()
    if creator is not None:
        asyncio.tasks._enter_task(loop, creator)
    return task


async def test_tasks_may_start_eagerly(bus, world):
    loop = asyncio.get_running_loop()
    async with world.coordinator() as coordinator, bus.bound(coordinator, concurrency=2):
        loop.set_task_factory(getattr(asyncio, "eager_task_factory", start_eagerly))
        try:
            for number in range(8):
                await bus.send_model(order(number))
                await world.has_done(number + 1)
                await bus.is_left_with(0)
        finally:
            loop.set_task_factory(None)
