"""A small saga whose handlers tests can watch and hold up."""

import asyncio

from pydantic import BaseModel

from chronicle_py import MemoryStore, Saga, SagaContext, SagaCoordinator, StoreError, handles, starts
from tests.support import eventually


class Placed(BaseModel):
    order_id: str | None = None
    amount: int


class Paid(BaseModel):
    order_id: str


class Größe(BaseModel):
    order_id: str


class Order(Saga):
    correlate_by = "order_id"
    publishes = (Größe,)

    def __init__(self, world):
        self.world = world

    @starts
    async def place(self, message: Placed, context: SagaContext):
        self.world.entered.append(message)
        if self.world.gated in (None, message.order_id):
            await self.world.gate.wait()
        if message.amount < 0:
            raise ValueError("a negative amount")
        self.world.done.append((message, context))

    @handles
    async def pay(self, message: Paid):
        self.publish(Größe(order_id=self.id), metadata={"tenant": "Zoë\r\n", "tags": [1, None]})

    @handles
    async def measure(self, message: Größe, context: SagaContext):
        self.world.done.append((message, context))
        self.complete()


class FailingStore(MemoryStore):
    down = False

    async def commit(self, *arguments):
        if self.down:
            raise StoreError("the store is down")
        return await super().commit(*arguments)


class WatchedCoordinator(SagaCoordinator):
    async def process(self, message, context=None, **hooks):
        self.world.offered.append((message.order_id, context and context.message_id))
        if fault := self.world.faults.get(message.order_id):
            raise fault
        return await super().process(message, context, **hooks)


class World:
    def __init__(self):
        self.offered, self.entered, self.done, self.faults = [], [], [], {}
        self.store = FailingStore()
        self.gate = asyncio.Event()
        self.gate.set()
        self.gated = None
        """The one order that the gate holds, if not all."""

    def coordinator(self, sagas=(Order,), **options):
        coordinator = WatchedCoordinator(sagas, store=self.store, factory=lambda saga: saga(self), **options)
        coordinator.world = self
        return coordinator

    @property
    def orders(self):
        return [message.order_id for message, _ in self.done]

    async def has_done(self, count):
        await eventually(lambda: len(self.done) >= count, f"{count} handled messages")
