"""The order saga on Chronicle, as three messages."""

from collections.abc import Iterator
from functools import partial

from pydantic import BaseModel

from benchmarks.workload import Figures, Order, ledger, measure
from chronicle_py import Saga, SagaContext, SagaCoordinator, SagaState, compensates, handles, starts


class OrderMessage(BaseModel):
    order_id: int
    amount: int
    items: list[str]


class OrderPlaced(OrderMessage): ...


class PaymentDue(OrderMessage): ...


class ShipmentDue(OrderMessage): ...


class OrderData(BaseModel):
    done: list[str] = []


class OrderSaga(Saga[OrderData]):
    correlate_by = "order_id"

    @starts
    async def reserve(self, message: OrderPlaced) -> None:
        ledger.perform("reserve", message.order_id)
        self.data.done.append("reserve")

    @compensates
    async def release(self, message: OrderPlaced) -> None:
        ledger.perform("release", message.order_id)

    @handles
    async def charge(self, message: PaymentDue) -> None:
        ledger.perform("charge", message.order_id)
        self.data.done.append("charge")

    @compensates
    async def refund(self, message: PaymentDue) -> None:
        ledger.perform("refund", message.order_id)

    @handles
    async def ship(self, message: ShipmentDue) -> None:
        ledger.perform("ship", message.order_id)
        self.data.done.append("ship")
        self.complete()


def deliveries(order: Order) -> Iterator[tuple[OrderMessage, SagaContext]]:
    for number, kind in enumerate((OrderPlaced, PaymentDue, ShipmentDue)):
        yield kind(**order), SagaContext(message_id=f"{order['order_id']}-{number}")


async def run_order(coordinator: SagaCoordinator, order: Order) -> bool:
    for message, context in deliveries(order):
        [result] = await coordinator.process(message, context)
    return result.state is SagaState.COMPLETED


async def chronicle(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """The order saga through `process`, with message ids and default settings."""
    async with SagaCoordinator([OrderSaga], store=url) as coordinator:
        return await measure(partial(run_order, coordinator), in_flight, seconds)
