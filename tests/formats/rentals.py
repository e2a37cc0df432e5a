"""A saga that can get into every situation that a store has to keep."""

import asyncio
from collections import defaultdict
from contextlib import nullcontext
from decimal import Decimal

from pydantic import BaseModel

from chronicle_py import (
    Saga,
    SagaContext,
    SagaCoordinator,
    Step,
    TransientError,
    compensates,
    handles,
    starts,
)


class Message(BaseModel):
    rental: str


class Booked(Message):
    price: Decimal = Decimal("19.90")
    announcements: int = 0
    remind_after: list[int] = []


class Charged(Message): ...


class Insured(Message): ...


class Tipped(Message): ...


class Prepared(Message): ...


class Noted(Message): ...


class Reminder(Message): ...


class Returned(Message): ...


class Cancelled(Message): ...


class Announced(Message):
    number: int


class Deposited(Message):
    deposit: str


class DepositRepaid(Message):
    deposit: str


class DepositKept(Message):
    deposit: str


class Fit(Step[str]):
    part: str


class Data(BaseModel):
    price: Decimal = Decimal(0)
    notes: int = 0


class Closed(TransientError):
    """The service turned the call away, so it had no effect."""


class Declined(Exception): ...


class World:
    """Notes the calls that succeed. A fault is an exception to raise, or an event to wait for."""

    def __init__(self):
        self.faults = {}
        self.calls = defaultdict(list)
        self.held_up = asyncio.Event()
        self.prepares = True

    async def call(self, name, context):
        fault = self.faults.get(name)
        if isinstance(fault, asyncio.Event):
            self.held_up.set()
            await fault.wait()
        elif fault is not None:
            raise fault
        self.calls[context.saga_id].append((name, context))

    async def publish(self, message, context):
        await self.call(f"announce {message.number}", context)

    def current_trace(self):
        return "trace-1"

    def watch(self, activity):
        return nullcontext()


class Rental(Saga[Data]):
    correlate_by = "rental"
    publishes = (Announced,)

    def __init__(self, world):
        self.world = world

    def business_value(self):
        return self.data.price

    @starts
    async def book(self, message: Booked):
        self.data.price = message.price
        for number in range(1, message.announcements + 1):
            self.publish(Announced(rental=self.id, number=number), metadata={"number": number})
        for seconds in message.remind_after:
            self.schedule(Reminder(rental=self.id), after=seconds)

    @handles(no_effect=(Closed, Declined))
    async def charge(self, message: Charged, context: SagaContext) -> str:
        await self.world.call("charge", context)
        return "charge-1"

    @compensates(service="payments")
    async def refund(self, message: Charged, context: SagaContext, result: str | None) -> str:
        await self.world.call(f"refund {result}", context)
        return "refund-1"

    @handles
    async def insure(self, message: Insured, context: SagaContext) -> int:
        await self.world.call("insure", context)
        return 42

    @compensates
    async def cancel_policy(self, message: Insured, context: SagaContext, result: int):
        await self.world.call(f"cancel policy {result}", context)

    @handles
    async def tip(self, message: Tipped): ...

    @compensates(late=True)
    async def return_tip(self, message: Tipped, context: SagaContext):
        await self.world.call("return tip", context)

    @handles(dedupe_by="deposit")
    async def take_deposit(self, message: Deposited): ...

    @compensates(confirmed_by=DepositRepaid, failed_by=DepositKept, match="deposit")
    async def repay_deposit(self, message: Deposited, context: SagaContext):
        await self.world.call("repay deposit", context)

    @handles
    async def prepare(self, message: Prepared):
        if self.world.prepares:
            await self.run(Fit(part="roof box"), optional=True)
            await self.run_all([Fit(part="chains"), Fit(part="seat")], limit=1)

    @handles
    async def fit(self, step: Fit, context: SagaContext) -> str:
        try:
            await self.world.call(f"fit {step.part}", context)
        except Declined:
            self.reject(f"no {step.part}")
        return f"fitted {step.part}"

    @compensates
    async def remove(self, step: Fit, context: SagaContext, result: str | None):
        await self.world.call(f"remove {step.part}", context)

    @handles
    async def note(self, message: Noted):
        self.data.notes += 1

    @handles
    async def remind(self, message: Reminder, context: SagaContext):
        await self.world.call("remind", context)

    @handles
    async def take_back(self, message: Returned):
        self.complete()

    @handles
    async def cancel(self, message: Cancelled):
        self.reject("cancelled")

    async def on_completed(self, context):
        await self.world.call("on_completed", context)

    async def on_rejected(self, context):
        await self.world.call("on_rejected", context)

    async def on_compensated(self, context):
        await self.world.call("on_compensated", context)


def rental_coordinator(store, world, clock, saga=Rental):
    return SagaCoordinator(
        [saga],
        store=store,
        factory=lambda saga: saga(world),
        publisher=world.publish,
        observer=world,
        worker=False,
        clock=clock,
    )
