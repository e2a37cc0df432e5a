"""An application for the command and the dashboard. Its bank is a folder, which processes share."""

import asyncio
import os
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel

from chronicle_py import (
    AesCipher,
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
    """It honours idempotency keys: a key that it has seen moves no money."""

    def __init__(self, folder):
        self._outage = Path(folder, "outage")
        self._hanging = Path(folder, "hanging")
        self._calls = Path(folder, "refunds")

    def go_down(self, why="the bank is down"):
        self._outage.write_bytes(why.encode())

    def hang(self):
        self._hanging.touch()

    def come_back(self):
        self._outage.unlink(missing_ok=True)
        self._hanging.unlink(missing_ok=True)

    async def refund(self, amount, key):
        while self._hanging.exists():
            await asyncio.sleep(0.01)
        if self._outage.exists():
            raise ConnectionError(self._outage.read_bytes().decode())
        with self._calls.open("a") as calls:
            print(key, amount, file=calls)

    @property
    def calls(self):
        return [*map(str.split, self._calls.read_text().splitlines())] if self._calls.exists() else []

    @property
    def refunds(self):
        return [*map(float, dict(self.calls).values())]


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
        self.associate("amount", int(message.amount))

    @compensates(service="payments", retry=Retry(attempts=1))
    async def refund(self, message: PaymentDue, context: SagaContext):
        await self.bank.refund(message.amount, context.effect_key)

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


def cipher():
    return AesCipher([bytes(32)])


def create_encrypted():
    return coordinator_for("sqlite:///shop.db", Bank(os.getcwd()), cipher=cipher())


async def create_later():
    return create()


async def pay(coordinator, order_id, amount=60, then=None, **placed):
    """`amount` may be a list, of instalments. `then` is the message that ends the order, if any."""
    ending = [then(order_id=order_id)] if isinstance(then, type) else [then] if then else []
    amounts = amount if isinstance(amount, list) else [amount]
    payments = [PaymentDue(order_id=order_id, amount=each) for each in amounts]
    for number, message in enumerate([OrderPlaced(order_id=order_id, **placed), *payments, *ending]):
        await coordinator.process(message, SagaContext(message_id=f"{type(message).__name__}-{number}"))
