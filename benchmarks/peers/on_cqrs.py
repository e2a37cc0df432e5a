"""python-cqrs: a saga of three steps, on its storage in memory."""

from dataclasses import dataclass
from typing import Any

from cqrs.handlers.saga import SagaStepHandler, SagaStepResult
from cqrs.saga.models import SagaContext
from cqrs.saga.saga import Saga
from cqrs.saga.storage.memory import MemorySagaStorage

from benchmarks.workload import Figures, Order, OutOfRange, ledger, measure


@dataclass
class OrderContext(SagaContext):
    order_id: int
    amount: int
    items: list[str]


def step(action: str, undo: str | None) -> type[SagaStepHandler[OrderContext, None]]:
    class Handler(SagaStepHandler[OrderContext, None]):
        async def act(self, context: OrderContext) -> SagaStepResult[OrderContext, None]:
            ledger.perform(action, context.order_id)
            return SagaStepResult(response=None, step_type=Handler)

        async def compensate(self, context: OrderContext) -> None:
            if undo:
                ledger.perform(undo, context.order_id)

    Handler.__name__ = action  # Its log tells steps apart by name.
    return Handler


class Fulfilment(Saga[OrderContext]):
    steps = [step("reserve", "release"), step("charge", "refund"), step("ship", None)]  # noqa: RUF012


class Container:
    async def resolve(self, kind: type) -> Any:
        return kind()


async def python_cqrs(url: str, seconds: float, in_flight: int = 1) -> Figures:
    """The order saga on python-cqrs, in memory."""
    saga, storage = Fulfilment(), MemorySagaStorage()
    container: Any = Container()

    async def fulfil(order: Order) -> bool:
        try:
            async with saga.transaction(OrderContext(**order), container, storage) as transaction:
                async for _ in transaction:
                    pass
        except OutOfRange:
            return False
        return True

    return await measure(fulfil, in_flight, seconds)
