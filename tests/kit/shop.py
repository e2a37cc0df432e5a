"""An order saga that is right, and the fake shop that it calls."""

from datetime import timedelta

from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, compensates, handles, starts

PRICE = 4999


class OrderMessage(BaseModel):
    order_id: str = "o-1"


class OrderPlaced(OrderMessage): ...


class PaymentDue(OrderMessage): ...


class OrderShipped(OrderMessage): ...


class ShipmentFailed(OrderMessage): ...


class OrderExpired(OrderMessage): ...


class OrderCancelled(OrderMessage): ...


class FakeShop:
    def __init__(self):
        self.balance = 0
        self.charges = set()
        self.refunds = set()

    def charge(self, key):
        if key not in self.charges:
            self.charges.add(key)
            self.balance += PRICE

    def refund(self, key):
        if key not in self.refunds:
            self.refunds.add(key)
            self.balance -= PRICE


class OrderSaga(Saga):
    correlate_by = "order_id"
    publishes = (OrderCancelled,)

    def __init__(self, shop):
        self.shop = shop

    @starts
    async def place(self, message: OrderPlaced):
        self.schedule(OrderExpired(order_id=self.id), after=timedelta(days=3))

    @compensates
    async def cancel(self, message: OrderPlaced):
        self.publish(OrderCancelled(order_id=self.id))

    @handles
    async def charge(self, message: PaymentDue, context: SagaContext):
        self.shop.charge(context.effect_key)

    @compensates
    async def refund(self, message: PaymentDue, context: SagaContext):
        if context.forward_key in self.shop.charges:
            self.shop.refund(context.effect_key)

    @handles
    async def shipped(self, message: OrderShipped):
        self.complete()

    @handles
    async def give_up(self, message: ShipmentFailed | OrderExpired):
        self.reject(type(message).__name__)
