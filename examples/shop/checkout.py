"""The saga: reserve the stock, charge the card, and wait for the provider's word."""

from datetime import timedelta

from pydantic import BaseModel
from sqlalchemy import update
from sqlalchemy.ext.asyncio import AsyncSession

from chronicle_py import Saga, SagaContext, Step, Throttle, compensates, handles, starts
from chronicle_py.sql import once
from examples.shop.payments import Payments
from examples.shop.tables import Order, Product

provider = Throttle("payments", concurrency=4, rate=20)


class OrderPlaced(BaseModel):
    order_id: str
    sku: str
    quantity: int
    cents: int


class ChargeSettled(BaseModel):
    """The provider's webhook, which knows nothing of orders."""

    event_id: str
    charge_id: str
    succeeded: bool


class PaymentOverdue(BaseModel): ...


class Reserve(Step[None]):
    sku: str
    quantity: int


class Charge(Step[str]):
    cents: int


class Checkout(Saga):
    correlate_by = "order_id"

    def __init__(self, session: AsyncSession, payments: Payments) -> None:
        self.session, self.payments = session, payments

    @starts(dedupe_by="order_id")
    async def place(self, order: OrderPlaced) -> None:
        await self.run(Reserve(sku=order.sku, quantity=order.quantity))
        charge_id = await self.run(Charge(cents=order.cents))
        self.associate("charge_id", charge_id)
        self.schedule(PaymentOverdue(), after=timedelta(minutes=30))
        await self.update_order(charge_id=charge_id)

    @handles
    async def reserve(self, step: Reserve, context: SagaContext) -> None:
        if await once(self.session, context) and await self.add_stock(step.sku, -step.quantity) < 0:
            self.reject("out of stock")  # It raises, so the session rolls back.

    @compensates
    async def release(self, step: Reserve, context: SagaContext) -> None:
        if await once(self.session, context):
            await self.add_stock(step.sku, step.quantity)

    @handles(throttle=provider)
    async def charge(self, step: Charge, context: SagaContext) -> str:
        return await self.payments.charge(self.id, step.cents, context.effect_key)

    @compensates(throttle=provider)
    async def refund(self, step: Charge, context: SagaContext) -> None:
        await self.payments.refund(context.forward_key, context.effect_key)

    @handles(associated_by="charge_id", dedupe_by="event_id", pure=True)
    async def settle(self, event: ChargeSettled) -> None:
        if not event.succeeded:
            self.reject("the card was declined")
        self.complete()

    @handles(pure=True)
    async def give_up(self, timer: PaymentOverdue) -> None:
        self.reject("the provider never answered")

    async def on_completed(self, context: SagaContext) -> None:
        await self.update_order(status="paid")

    async def on_compensated(self, context: SagaContext) -> None:
        await self.update_order(status="cancelled")

    async def update_order(self, **values: str) -> None:
        await self.session.execute(update(Order).filter_by(id=self.id).values(values))

    async def add_stock(self, sku: str, units: int) -> int:
        change = update(Product).filter_by(sku=sku).values(stock=Product.stock + units)
        return (await self.session.execute(change.returning(Product.stock))).scalar_one()
