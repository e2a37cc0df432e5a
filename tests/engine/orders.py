"""An order saga whose methods record their calls in an outside world, and misbehave on request."""

import asyncio
import inspect
import itertools
from functools import wraps
from typing import Any, NamedTuple

from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, SagaCoordinator, compensates, handles, starts


class OrderMessage(BaseModel):
    order_id: str = "o-1"
    note: Any = None


class Placed(OrderMessage): ...


class Paid(OrderMessage): ...


class Noted(OrderMessage): ...


class Shipped(OrderMessage): ...


class Cancelled(OrderMessage): ...


class Receipt(BaseModel):
    charge_id: str


class OrderData(BaseModel):
    done: list[str] = []
    extra: Any = None


class Call(NamedTuple):
    name: str
    message: Any
    context: SagaContext
    result: Any
    done_before: list[str]


class World:
    """A behaviour is an exception to raise, or a function of the saga."""

    def __init__(self):
        self.calls = []
        self._scripts = {}

    def script(self, name, *behaviours):
        """One behaviour for each of the method's next calls."""
        self._scripts[name] = iter(behaviours)

    def always(self, name, behaviour):
        self._scripts[name] = itertools.repeat(behaviour)

    def gate(self, name):
        self.script(name, gate := Gate())
        return gate

    def record(self, call):
        self.calls.append(call)

    def names(self, order_id=None):
        return [call.name for call in self.calls if order_id in (None, call.context.saga_id)]

    def contexts(self, name):
        return [call.context for call in self.calls_of(name)]

    def calls_of(self, name):
        return [call for call in self.calls if call.name == name]

    def notes(self):
        return [call.message.note for call in self.calls_of("note")]

    def effects(self, order_id):
        """What services that honour idempotency keys have done."""
        own = (call for call in self.calls if call.context.saga_id == order_id)
        return list({call.context.effect_key: call.name for call in own}.values())

    async def act(self, saga, name, message, context, result=None):
        self.record(Call(name, message, context, result, list(saga.data.done)))
        saga.data.done.append(name)
        await asyncio.sleep(0)
        behaviour = next(self._scripts.get(name, iter(())), None)
        if isinstance(behaviour, BaseException):
            raise behaviour
        value = behaviour and behaviour(saga)
        return await value if inspect.isawaitable(value) else value


class Gate:
    """A behaviour that holds a method until the test lets it go."""

    def __init__(self):
        self.reached, self.opened = asyncio.Event(), asyncio.Event()

    async def __call__(self, saga):
        self.reached.set()
        await self.opened.wait()

    async def hold(self, call):
        """Start the call, and return its task once it is held here."""
        task = asyncio.ensure_future(call)
        await self.reached.wait()
        return task

    async def cancel(self, call):
        task = await self.hold(call)
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()


class OrderSaga(Saga[OrderData]):
    correlate_by = "order_id"

    def __init__(self, world):
        self.world = world

    @starts
    async def reserve(self, message: Placed, context: SagaContext) -> None:
        await self.world.act(self, "reserve", message, context)

    @compensates
    async def release(self, message: Placed, context: SagaContext) -> None:
        await self.world.act(self, "release", message, context)

    @handles
    async def charge(self, message: Paid, context: SagaContext) -> Receipt:
        return await self.world.act(self, "charge", message, context) or Receipt(charge_id=context.effect_key)

    @compensates
    async def refund(self, message: Paid, context: SagaContext, result: Receipt | None):
        return await self.world.act(self, "refund", message, context, result)

    @handles
    async def note(self, message: Noted, context: SagaContext):
        return await self.world.act(self, "note", message, context)

    @handles
    async def ship(self, message: Shipped, context: SagaContext) -> None:
        self.complete()
        await self.world.act(self, "ship", message, context)

    @handles
    async def cancel(self, message: Cancelled, context: SagaContext) -> None:
        await self.world.act(self, "cancel", message, context)
        self.reject("cancelled")


class HookedSaga(OrderSaga):
    name = "OrderSaga"

    async def on_completed(self, context):
        await self.world.act(self, "on_completed", None, context)

    async def on_rejected(self, context):
        await self.world.act(self, "on_rejected", None, context)

    async def on_compensated(self, context):
        await self.world.act(self, "on_compensated", None, context)


class AuditSaga(OrderSaga):
    """A second saga that takes the same messages."""


def redecorated(method, decorator, base=OrderSaga):
    """The order saga, with other options on one method."""
    original = getattr(base, method)

    @wraps(original, updated=())
    async def override(*arguments):
        return await original(*arguments)

    return type("OrderSaga", (base,), {method: decorator(override)})


class Shop(SagaCoordinator):
    """A coordinator with no worker unless asked, whose sagas act on one world."""

    def __init__(self, world, *sagas, **options):
        defaults = {"factory": lambda saga: saga(world), "worker": False}
        super().__init__(sagas or [OrderSaga], **defaults | options)

    async def send(self, message, message_id=None, **hooks):
        [result] = await self.process(message, SagaContext(message_id=message_id), **hooks)
        return result

    async def send_all(self, *messages):
        """Returns the last result."""
        return [await self.send(message) for message in messages][-1]

    async def view(self, order_id="o-1"):
        return await self.inspect("OrderSaga", order_id)


def names(effects):
    return [effect.name for effect in effects]


def statuses(view):
    return [(effect.name, effect.status) for effect in view.effects]


async def let_time_pass(shop, clock, minutes):
    for _ in range(minutes):
        clock.advance(minutes=1)
        await shop.run_due()
