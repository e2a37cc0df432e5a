"""An application for the command and the dashboard. Its bank is a folder, which processes share."""

import os
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel

from chronicle_py import (
    Retry,
    Saga,
    SagaContext,
    SagaCoordinator,
    compensates,
    handles,
    starts,
)


class Message(BaseModel):
    order_id: str


class OrderPlaced(Message):
    comment: str = ""
    expires_in: float | None = None


class PaymentDue(Message):
    amount: float


class OrderShipped(Message):
    pass


class OrderCancelled(Message):
    reason: str = "the customer cancelled"


class Order(BaseModel):
    amount: float = 0
    comment: str = ""


class Bank:
    def __init__(self, folder):
        self._outage = Path(folder, "outage")
        self._refunds = Path(folder, "refunds")

    def go_down(self, why="the bank is down"):
        self._outage.write_bytes(why.encode())

    def come_back(self):
        self._outage.unlink()

    def refund(self, amount):
        if self._outage.exists():
            raise ConnectionError(self._outage.read_bytes().decode())
        with self._refunds.open("a") as refunds:
            print(amount, file=refunds)

    @property
    def refunds(self):
        return [*map(float, self._refunds.read_text().split())] if self._refunds.exists() else []


class OrderSaga(Saga[Order]):
    correlate_by = "order_id"

    def __init__(self, bank):
        self.bank = bank

    @starts
    async def reserve(self, message: OrderPlaced):
        self.data.comment = message.comment
        if message.expires_in is not None:
            self.schedule(OrderCancelled(order_id=self.id), after=timedelta(seconds=message.expires_in))

    @compensates(service="stock")
    async def release(self, message: OrderPlaced):
        pass

    @handles
    async def charge(self, message: PaymentDue):
        self.data.amount = message.amount

    @compensates(service="payments", retry=Retry(attempts=1))
    async def refund(self, message: PaymentDue):
        self.bank.refund(message.amount)

    @handles
    async def shipped(self, message: OrderShipped):
        self.complete()

    @handles
    async def cancelled(self, message: OrderCancelled):
        self.reject(message.reason)

    def business_value(self):
        return self.data.amount


def coordinator_for(store, bank, sagas=(OrderSaga,), **options):
    return SagaCoordinator(sagas, store=store, factory=lambda saga: saga(bank), **options)


def create():
    """For `--app`, in the test's own folder."""
    return coordinator_for("sqlite:///shop.db", Bank(os.getcwd()))


async def create_later():
    return create()


async def pay(coordinator, order_id, amount=60, then=None, **placed):
    """`then` is the message that ends the order, if any."""
    ending = [then(order_id=order_id)] if isinstance(then, type) else [then] if then else []
    for message in (
        OrderPlaced(order_id=order_id, **placed),
        PaymentDue(order_id=order_id, amount=amount),
        *ending,
    ):
        await coordinator.process(message, SagaContext(message_id=type(message).__name__))
