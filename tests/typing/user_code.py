"""What a user's type checker sees. Under --strict, each `type: ignore` must silence a real error."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar, assert_type

from pydantic import BaseModel

from chronicle_py import (
    Retry,
    Saga,
    SagaContext,
    SagaCoordinator,
    SagaResult,
    SagaState,
    SagaView,
    Step,
    compensates,
    formerly,
    handles,
    starts,
)


@formerly("Created")
class Placed(BaseModel):
    order_id: str


@dataclass
class Paid:
    order_id: str


class Receipt(BaseModel):
    charge_id: str


class OrderData(BaseModel):
    cents: int = 0


class Charge(Step[Receipt]):
    cents: int


class Notify(Step[None]): ...


class OrderSaga(Saga[OrderData]):
    name = "Order"
    correlate_by = "order_id"
    publishes = (Paid,)
    transient = (ConnectionError, TimeoutError)

    def __init__(self, gateway: str) -> None:
        self.gateway = gateway

    @starts
    async def place(self, message: Placed, context: SagaContext) -> int:
        assert_type(self.data, OrderData)
        assert_type(self.id, str)
        assert_type(self.state, SagaState)
        assert_type(context.effect_key, str)
        self.data = OrderData()
        self.data = Receipt(charge_id="c")  # type: ignore[assignment]
        self.data.euros = 1  # type: ignore[attr-defined]
        context.attempt = 2  # type: ignore[misc]
        cents: int | None = context.metadata.get("cents")
        if cents is None:
            self.reject("never returns, and so narrows")
        return cents

    @handles(retry=Retry(3, timedelta(seconds=1), on=OSError), timeout=5, no_effect=(KeyError,))
    def pay(self, message: Paid) -> Receipt:
        return Receipt(charge_id="c")

    @compensates(after=[Placed], late=True)
    async def refund(self, message: Paid, context: SagaContext, result: Receipt | None) -> bool:
        return True

    async def steps_are_inferred(self, flag: bool) -> None:
        assert_type(await self.run(Charge(cents=1)), Receipt)
        assert_type(await self.run(Notify()), None)
        assert_type(await self.run(Charge(cents=1), optional=True), Receipt | None)
        assert_type(await self.run(Charge(cents=1), optional=flag), Receipt | None)
        assert_type(await self.run_all([Charge(cents=n) for n in range(3)], limit=2), list[Receipt])
        assert_type(await self.run_all(Charge(cents=n) for n in range(3)), list[Receipt])
        await self.run(Placed(order_id="not a step"))  # type: ignore[call-overload]


async def decorated_methods_keep_their_signatures(saga: OrderSaga, context: SagaContext) -> None:
    assert_type(await saga.place(message=Placed(order_id="a"), context=context), int)
    assert_type(saga.pay(Paid("a")), Receipt)
    assert_type(await saga.refund(Paid("a"), context, result=None), bool)
    await saga.place(Paid("a"), context)  # type: ignore[arg-type]
    saga.pay()  # type: ignore[call-arg]
    await saga.refund(Paid("a"), context, "receipt")  # type: ignore[arg-type]


handles(retries=3)  # type: ignore[call-overload]
handles(if_missing="drop")  # type: ignore[call-overload]
starts(after_completion=True)  # type: ignore[call-overload]
Placed(order="a")  # type: ignore[call-arg]


class PlainMethods(Saga):
    @starts
    def place(self, message: Placed) -> None:
        assert_type(self.data, None)

    def resolve_id(self, message: Placed, context: SagaContext) -> str:
        return message.order_id

    def on_completed(self, context: SagaContext) -> None: ...
    def on_rejected(self, context: SagaContext) -> None: ...
    def on_compensated(self, context: SagaContext) -> None: ...


class AsyncMethods(Saga):
    async def resolve_id(self, message: Placed | Paid, context: SagaContext) -> int | None:
        return None

    async def on_completed(self, context: SagaContext) -> None:
        await super().on_completed(context)

    async def on_rejected(self, context: SagaContext) -> None:
        assert_type(context.error, Exception | None)

    async def on_compensated(self, context: SagaContext) -> None: ...


class WrongMethods(Saga):
    def resolve_id(self, message: Placed, context: SagaContext) -> float:  # type: ignore[override]
        return 1.5

    async def on_completed(self, context: int) -> None: ...  # type: ignore[override]


TData = TypeVar("TData", bound=OrderData)


class Base(Saga[TData]):
    def total(self) -> int:
        return self.data.cents


class GiftData(OrderData): ...


class GiftSaga(Base[GiftData]):
    def look(self) -> None:
        assert_type(self.data, GiftData)


async def coordinate(
    plain: Callable[[Placed, SagaContext], None], awaited: Callable[[Placed, SagaContext], Awaitable[None]]
) -> None:
    async with SagaCoordinator(
        [OrderSaga, PlainMethods, GiftSaga], store="memory://", factory=lambda saga: saga("gateway")
    ) as coordinator:
        context = SagaContext(saga_id=7, message_id="m-1", metadata={"tenant": "acme"})
        results = await coordinator.process(Paid("a"), context, on_completed=plain, on_rejected=awaited)
        assert_type(results, list[SagaResult])
        assert_type(await coordinator.inspect(OrderSaga, 7), SagaView[OrderData] | None)
        assert_type(await coordinator.wait("Order", "a", timeout=timedelta(seconds=1)), SagaView)
    SagaCoordinator([OrderSaga])  # type: ignore[call-arg]
