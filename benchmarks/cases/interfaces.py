"""The order saga through each of the other ways to use the library."""

import time
from functools import partial
from statistics import quantiles

from benchmarks.orders import (
    OrderData,
    OrderPlaced,
    OrderSaga,
    PaymentDue,
    ShipmentDue,
    deliveries,
    run_order,
)
from benchmarks.workload import WARM_UP_SHARE, Figures, Order, drive, ledger, measure, measure_in_threads
from chronicle_py import (
    BlockingCoordinator,
    Saga,
    SagaCoordinator,
    SagaState,
    SagaStore,
    Step,
    compensates,
    handles,
    open_store,
    starts,
)


class OrderStep(Step[None]):
    order_id: int
    amount: int
    items: list[str]


class Reserve(OrderStep): ...


class Charge(OrderStep): ...


class Ship(OrderStep): ...


class OrderInSteps(Saga[OrderData]):
    correlate_by = "order_id"

    @starts
    async def fulfil(self, message: OrderPlaced) -> None:
        for action, step in ("reserve", Reserve), ("charge", Charge), ("ship", Ship):
            await self.run(step(order_id=message.order_id, amount=message.amount, items=message.items))
            self.data.done.append(action)
        self.complete()

    @handles
    async def reserve(self, step: Reserve) -> None:
        ledger.perform("reserve", step.order_id)

    @compensates
    async def release(self, step: Reserve) -> None:
        ledger.perform("release", step.order_id)

    @handles
    async def charge(self, step: Charge) -> None:
        ledger.perform("charge", step.order_id)

    @compensates
    async def refund(self, step: Charge) -> None:
        ledger.perform("refund", step.order_id)

    @handles
    async def ship(self, step: Ship) -> None:
        ledger.perform("ship", step.order_id)


class OrderInThreads(Saga[OrderData]):
    correlate_by = "order_id"

    @starts
    def reserve(self, message: OrderPlaced) -> None:
        ledger.perform("reserve", message.order_id)
        self.data.done.append("reserve")

    @compensates
    def release(self, message: OrderPlaced) -> None:
        ledger.perform("release", message.order_id)

    @handles
    def charge(self, message: PaymentDue) -> None:
        ledger.perform("charge", message.order_id)
        self.data.done.append("charge")

    @compensates
    def refund(self, message: PaymentDue) -> None:
        ledger.perform("refund", message.order_id)

    @handles
    def ship(self, message: ShipmentDue) -> None:
        ledger.perform("ship", message.order_id)
        self.data.done.append("ship")
        self.complete()


async def steps(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """One message, whose handler runs three steps."""

    async def run(order: Order) -> bool:
        [result] = await coordinator.process(*next(deliveries(order)))
        return result.state is SagaState.COMPLETED

    async with SagaCoordinator([OrderInSteps], store=url) as coordinator:
        return await measure(run, in_flight, seconds)


async def plain_handlers(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """Handlers and compensations that are plain `def`."""
    async with SagaCoordinator([OrderInThreads], store=url) as coordinator:
        return await measure(partial(run_order, coordinator), in_flight, seconds)


def blocking(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """`BlockingCoordinator`, with a thread for each saga in flight."""

    def run(order: Order) -> bool:
        for message, context in deliveries(order):
            [result] = coordinator.process(message, context)
        return result.state is SagaState.COMPLETED

    with BlockingCoordinator([OrderSaga], store=url) as coordinator:
        return measure_in_threads(run, in_flight, seconds)


async def two_part(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """A repository and a log on separate connections, which can't commit as one."""
    store = SagaStore(open_store(url).repository, open_store(url).log)
    async with SagaCoordinator([OrderSaga], store=store) as coordinator:
        return await measure(partial(run_order, coordinator), in_flight, seconds)


async def timed_order(coordinator: SagaCoordinator, waits_ms: list[float], order: Order) -> bool:
    for message, context in deliveries(order):
        started = time.perf_counter()
        [result] = await coordinator.process(message, context)
        waits_ms.append((time.perf_counter() - started) * 1000)
    return result.state is SagaState.COMPLETED


async def latency(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """How long a call of `process` takes, counting those that undo an order."""
    waits_ms: list[float] = []
    async with SagaCoordinator([OrderSaga], store=url) as coordinator:
        await drive(partial(run_order, coordinator), in_flight, seconds * WARM_UP_SHARE)
        await drive(partial(timed_order, coordinator, waits_ms), in_flight, seconds)
    ledger.check()
    percentiles = quantiles(waits_ms, n=100)
    return {"p50_ms": percentiles[49], "p99_ms": percentiles[98]}
