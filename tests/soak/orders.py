"""The saga under load: four messages, three steps, a timer and an outbox."""

import asyncio
from dataclasses import dataclass

from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, Step, compensates, handles, starts

FATES = ("ship", "cancel", "ship", "decline", "ship", "expire", "ship", "sell_out")
ITEMS = 3


def fate_of(order):
    return FATES[order % len(FATES)]


class NoAnswer(Exception): ...


@dataclass
class OrderMessage:
    order: int


class Placed(OrderMessage): ...


class Paid(OrderMessage): ...


class Packed(OrderMessage): ...


class Closed(OrderMessage): ...


class Deadline(OrderMessage): ...


class Accepted(OrderMessage): ...


class Ended(OrderMessage): ...


class Reserve(Step[str]):
    item: int


MESSAGES = {each.__name__: each for each in (Placed, Paid, Packed, Closed)}
EFFECTS = {"Paid", "Packed", "Deadline", *(f"item {item}" for item in range(ITEMS))}


class Progress(BaseModel):
    milestones: list[str] = []


class Order(Saga[Progress]):
    name = "Order"
    correlate_by = "order"
    publishes = (Accepted, Ended)

    def __init__(self, ledger):
        self.ledger = ledger

    @property
    def fate(self):
        return fate_of(int(self.id))

    async def apply(self, effect, context, fails=False):
        # A repeat that fails at once leaves the effect to a stalled first attempt, which may land too late.
        if fails and context.attempt > 1:
            await self.ledger("refuse", int(self.id), effect)
        else:
            await asyncio.sleep(0.005)
            await self.ledger("apply", int(self.id), effect, context.effect_key, context.attempt)
        if fails:
            raise NoAnswer(effect)
        return context.effect_key

    async def undo(self, effect, context, result):
        keys = context.effect_key, context.attempt, result or context.forward_key
        await self.ledger("undo", int(self.id), effect, *keys, result is not None)

    def reach(self, message):
        self.data.milestones.append(type(message).__name__)
        if len(self.data.milestones) == 4:
            self.publish(Ended(message.order))
            self.complete()

    @starts
    async def place(self, message: Placed):
        await self.run(Reserve(item=0))
        await self.run_all([Reserve(item=item) for item in range(1, ITEMS)])
        self.schedule(Deadline(message.order), after=0.2)
        self.publish(Accepted(message.order))

    @compensates(late=False, recheck=None)
    async def apologise(self, message: Placed):
        if "Ended" not in self.data.milestones:
            self.data.milestones.append("Ended")
            self.publish(Ended(message.order))

    @handles
    async def reserve(self, step: Reserve, context: SagaContext) -> str:
        return await self.apply(f"item {step.item}", context, (self.fate, step.item) == ("sell_out", 2))

    @compensates(recheck=1)
    async def release(self, step: Reserve, context: SagaContext, result: str | None):
        await self.undo(f"item {step.item}", context, result)

    @handles
    async def post(self, message: Paid | Packed | Deadline, context: SagaContext) -> str:
        effect = type(message).__name__
        key = await self.apply(effect, context, (self.fate, effect) == ("decline", "Paid"))
        if (self.fate, effect) == ("expire", "Deadline"):
            self.reject("expired")
        self.reach(message)
        return key

    @compensates(late=False, recheck=1)
    async def reverse(self, message: Paid | Packed | Deadline, context: SagaContext, result: str | None):
        await self.undo(type(message).__name__, context, result)

    @handles
    async def close(self, message: Closed):
        if self.fate == "cancel":
            self.reject("cancelled")
        self.reach(message)
