"""Forks a consumer for each line of input, and prints its pid. Arguments: KIND URL NAME STORE LEDGER."""

import asyncio
import os
import sys

from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, SagaCoordinator, compensates, handles, starts
from tests.brokers.buses import BUSES


class Placed(BaseModel):
    order_id: int


class PaymentDue(Placed): ...


class ShipmentDue(Placed): ...


class Order(Saga):
    correlate_by = "order_id"
    publishes = (PaymentDue, ShipmentDue)

    async def perform(self, action, context):
        with open(sys.argv[-1], "a") as ledger:
            ledger.write(f"{self.id} {action} {context.effect_key}\n")
        await asyncio.sleep(0.02)  # So that kills find handlers under way.

    @starts
    async def reserve(self, message: Placed, context: SagaContext):
        await self.perform("reserve", context)
        self.publish(PaymentDue(order_id=message.order_id))

    @compensates
    async def release(self, message: Placed, context: SagaContext):
        await self.perform("release", context)

    @handles
    async def charge(self, message: PaymentDue, context: SagaContext):
        await self.perform("charge", context)
        self.publish(ShipmentDue(order_id=message.order_id))

    @compensates
    async def refund(self, message: PaymentDue, context: SagaContext):
        await self.perform("refund", context)

    @handles
    async def ship(self, message: ShipmentDue, context: SagaContext):
        if message.order_id % 5 == 0:
            self.reject("out of range")
        await self.perform("ship", context)
        self.complete()


async def consume(kind, url, name, store, _ledger):
    bus, parent = BUSES[kind](url, name), os.getppid()
    async with (
        bus.broker() as broker,
        SagaCoordinator([Order], store=store, publisher=bus.publisher(broker), lease=1) as coordinator,
        bus.bind(coordinator, broker, ack_wait=1, concurrency=16),
    ):
        print(os.getpid(), flush=True)
        while os.getppid() == parent:
            await asyncio.sleep(0.05)


if __name__ == "__main__":
    for _ in sys.stdin:
        if os.fork() == 0:
            asyncio.run(consume(*sys.argv[1:]))
            os._exit(0)
