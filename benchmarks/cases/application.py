"""Submitted messages, associations and pure handlers."""

from collections.abc import Awaitable, Callable
from functools import partial
from uuid import uuid4

from pydantic import BaseModel

from benchmarks.cases.interfaces import OrderInSteps
from benchmarks.cases.support import Errand, Request, run_errands, send
from benchmarks.orders import OrderPlaced, OrderSaga, PaymentDue, ShipmentDue, deliveries, run_order
from benchmarks.workload import Figures, Order, Stopwatch, for_each, measure, require
from chronicle_py import Saga, SagaContext, SagaCoordinator, SagaState, handles, open_store, starts
from chronicle_py.stored import links
from chronicle_py.stored.storage import Storage

WARM_UP = 500


async def submitted(url: str, count: int = 6000) -> Figures:
    """64 callers submit one-message sagas. The time runs until every saga has completed."""

    async def submit_all(count: int) -> Figures:
        def submit(_: int) -> Awaitable[None]:
            return coordinator.submit(Request(key=uuid4().hex), SagaContext(message_id=uuid4().hex))

        stopwatch = Stopwatch()
        await for_each(range(count), submit)
        await coordinator.run_due()
        return stopwatch.per(count)

    async with SagaCoordinator([Errand], store=url) as coordinator:
        await run_errands(coordinator, WARM_UP)
        await submit_all(WARM_UP)
        before = await run_errands(coordinator, count // 2)
        figures = await submit_all(count)
        after = await run_errands(coordinator, count // 2)
        completed = await coordinator.purge(older_than=0, forget=True)
        require("Completed sagas", completed, 2 * (WARM_UP + count // 2) + count)
    return figures | {"process_rate": 2e6 / (before["us"] + after["us"])}


class Subscribed(Request):
    topic: str


class Direct(Request): ...


class Broadcast(BaseModel):
    topic: str


class Subscription(Saga):
    correlate_by = "key"

    @starts
    async def subscribe(self, message: Subscribed) -> None:
        self.associate("topic", message.topic)

    @handles
    async def by_id(self, message: Direct) -> None: ...

    @handles(associated_by="topic")
    async def by_topic(self, message: Broadcast) -> None: ...


async def _fill_index(url: str, count: int) -> None:
    """With the entries of sagas that have ten associations each, and that no message is for."""
    await (store := open_store(url)).open()
    storage = Storage(store)
    try:
        await for_each(
            range(count // 10),
            lambda _: links.add(storage, uuid4().hex, [uuid4().hex[:24] for _ in range(10)]),
            in_flight=100,
        )
    finally:
        await storage.close()


async def associated(url: str, among: int = 1_000_000, count: int = 3000) -> Figures:
    """Messages by id and by association, in turns. Each turn's coordinator remembers none of the sagas."""
    await _fill_index(url, among)
    keys = [uuid4().hex for _ in range(count)]

    async def turn(message_for: Callable[[str], BaseModel]) -> float:
        async def deliver(number: int) -> None:
            result = await send(coordinator, message_for(keys[number]))
            require("The result", (result.saga_id, result.outcome), (keys[number], "handled"))

        async with SagaCoordinator([Subscription], store=url) as coordinator:
            return (await for_each(range(count), deliver))["us"]

    await turn(lambda key: Subscribed(key=key, topic=key))
    by_id = by_topic = 0.0
    for _ in range(2):
        by_id += await turn(lambda key: Direct(key=key))
        by_topic += await turn(lambda key: Broadcast(topic=key))
    return {"rate": 2e6 / by_topic, "by_id_rate": 2e6 / by_id}


async def fan_out(url: str, sagas: int = 10_000) -> Figures:
    """One message for a value that many sagas have."""
    async with SagaCoordinator([Subscription], store=url) as coordinator:
        await for_each(range(sagas), lambda _: send(coordinator, Subscribed(key=uuid4().hex, topic="all")))
    async with SagaCoordinator([Subscription], store=url) as coordinator:
        stopwatch = Stopwatch()
        results = await coordinator.process(Broadcast(topic="all"), SagaContext(message_id="1"))
        figures = stopwatch.per(sagas)
    require("Sagas reached", len({each.saga_id for each in results if each.outcome == "handled"}), sagas)
    return figures


class PureOrder(OrderSaga):
    """The ledger only checks that each handler ran once, which holds where one process has the saga."""

    @starts(pure=True)
    async def reserve(self, message: OrderPlaced) -> None:
        await super().reserve(message)

    @handles(pure=True)
    async def charge(self, message: PaymentDue) -> None:
        await super().charge(message)

    @handles(pure=True)
    async def ship(self, message: ShipmentDue) -> None:
        await super().ship(message)


async def pure(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """The order saga as three messages with pure handlers."""
    async with SagaCoordinator([PureOrder], store=url) as coordinator:
        return await measure(partial(run_order, coordinator), in_flight, seconds)


class PureOrderInSteps(OrderInSteps):
    @starts(pure=True)
    async def fulfil(self, message: OrderPlaced) -> None:
        await super().fulfil(message)


async def pure_steps(url: str, seconds: float, in_flight: int = 1) -> Figures:
    """The order saga as three steps under a pure handler."""

    async def run(order: Order) -> bool:
        [result] = await coordinator.process(*next(deliveries(order)))
        return result.state is SagaState.COMPLETED

    async with SagaCoordinator([PureOrderInSteps], store=url) as coordinator:
        return await measure(run, in_flight, seconds)
