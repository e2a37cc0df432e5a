"""The ways in which users may write a saga."""

import threading
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Generic, TypeVar

import pytest
from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, compensates, handles, starts
from tests.engine.orders import Cancelled, Noted, OrderData, OrderSaga, Paid, Placed, Receipt, World

TData = TypeVar("TData", bound=OrderData)
T = TypeVar("T")


async def test_a_plain_saga_has_no_data_and_needs_no_context(start):
    seen = []

    class Plain(Saga):
        correlate_by = "order_id"

        @starts
        async def begin(self, message: Placed):
            seen.append((self.id, self.state, self.data))
            self.complete()
            seen.append("complete returned")

    result = await (await start(Plain, factory=None)).send(Placed())

    assert seen == [("o-1", "pending", None), "complete returned"]
    assert (result.saga, result.saga_id, result.outcome) == ("Plain", "o-1", "handled")
    assert (result.state, result.data, result.error, result.failed) == ("completed", None, None, None)


async def test_any_of_several_start_handlers_creates_the_saga(start):
    class EitherWay(OrderSaga):
        @starts
        async def note(self, message: Noted, context: SagaContext):
            await super().note(message, context)

    shop = await start(EitherWay)

    assert (await shop.send(Noted(order_id="a"))).data.done == ["note"]
    assert (await shop.send(Placed(order_id="b"))).data.done == ["reserve"]


async def test_handlers_are_inherited_and_an_override_runs_in_their_place(start, world):
    class Refunds:
        async def refund(self, message: Paid, context: SagaContext, result: Receipt | None):
            await self.world.act(self, "voucher", message, context)

    class Child(Refunds, OrderSaga): ...

    result = await (await start(Child)).send_all(Placed(), Paid(), Cancelled())

    assert result.saga == "Child"
    assert world.names() == ["reserve", "charge", "cancel", "voucher", "release"]


async def test_the_data_type_is_found_through_generic_base_classes(start):
    class Richer(OrderData):
        points: int = 7

    class Base(Saga[TData], Generic[T, TData]):
        correlate_by = "order_id"

        @handles
        async def note(self, message: Noted):
            self.data.done.append("note")

    class Middle(Base[int, TData]): ...

    class Leaf(Middle[Richer]):
        @starts
        async def begin(self, message: Placed): ...

    result = await (await start(Leaf, factory=None)).send_all(Placed(), Noted())

    assert result.data == Richer(done=["note"])


async def test_each_message_gets_a_fresh_instance_from_the_factory(start, world):
    instances = []
    world.always("note", instances.append)
    shop = await start()

    await shop.send_all(Placed(), Noted(), Noted())

    assert instances[0] is not instances[1]
    assert [saga.world for saga in instances] == [world, world]


@pytest.mark.parametrize("slots", [False, True])
async def test_a_saga_may_be_a_dataclass_that_a_container_builds_by_class(start, world, slots):
    @dataclass(slots=slots)
    class Injected(OrderSaga):
        world: World

    container = {Injected: lambda: Injected(world)}
    shop = await start(Injected, factory=lambda saga: container[saga]())

    result = await shop.send(Placed())

    assert (result.outcome, result.error, world.names()) == ("handled", None, ["reserve"])


async def test_a_failing_factory_neither_rejects_the_saga_nor_loses_the_message(start, world, clock):
    broken, healthy = await start(factory=lambda saga: 1 / 0), await start()
    await healthy.send(Placed())

    result = await broken.send(Paid())
    clock.advance(minutes=1)
    await healthy.run_due()

    assert (result.outcome, type(result.error)) == ("parked", ZeroDivisionError)
    assert (await healthy.view()).data.done == ["reserve", "charge"]


async def test_plain_methods_run_in_threads_and_see_the_callers_context_variables(start):
    tenant, seen = ContextVar("tenant"), []

    def look(name):
        seen.append((name, threading.current_thread() is threading.main_thread(), tenant.get()))

    class Blocking(Saga[OrderData]):
        correlate_by = "order_id"

        @starts
        def begin(self, message: Placed):
            look("begin")
            self.data.done.append("begin")
            self.reject("no stock")

        @compensates
        def undo(self, message: Placed):
            look("undo")

        def on_rejected(self, context):
            look("on_rejected")

    tenant.set("acme")
    result = await (await start(Blocking, factory=None)).send(Placed())

    assert seen == [("begin", False, "acme"), ("on_rejected", False, "acme"), ("undo", False, "acme")]
    assert (result.state, result.data.done) == ("rejected", ["begin"])


async def test_an_async_handler_behind_a_plain_wrapper_is_awaited(start, world):
    def traced(method):
        @wraps(method)
        def wrapper(*arguments):
            return method(*arguments)

        return wrapper

    class Traced(OrderSaga):
        @starts
        @traced
        async def reserve(self, message: Placed, context: SagaContext) -> None:
            await super().reserve(message, context)

    assert (await (await start(Traced)).send(Placed())).data.done == ["reserve"]


async def test_messages_data_and_results_may_be_dataclasses(start):
    @dataclass(frozen=True, slots=True)
    class Book:
        trip: int
        seats: tuple[str, ...]

    @dataclass
    class Ticket:
        seats: tuple[str, ...]

    @dataclass
    class Trip:
        tickets: list[Ticket] = field(default_factory=list)

    undone = []

    class TripSaga(Saga[Trip]):
        correlate_by = "trip"

        @starts
        async def book(self, message: Book) -> Ticket:
            self.data.tickets.append(Ticket(message.seats))
            return Ticket(message.seats)

        @compensates
        async def unbook(self, message: Book, result: Ticket):
            undone.append((message, result, self.data))

    shop = await start(TripSaga, factory=None)
    await shop.send(Book(7, ("1A",)))
    await shop.reject(TripSaga, 7, "storm")

    assert undone == [(Book(7, ("1A",)), Ticket(("1A",)), Trip([Ticket(("1A",))]))]


async def test_a_generic_message_is_told_apart_by_its_parameter(start):
    class Envelope(BaseModel, Generic[T]):
        order_id: str = "o-1"
        body: T

    class Mail(Saga[OrderData]):
        correlate_by = "order_id"

        @starts
        async def number(self, message: Envelope[int]):
            self.data.done.append("number")

        @handles
        async def receipt(self, message: Envelope[Receipt]):
            self.data.done.append(message.body.charge_id)

    shop = await start(Mail, factory=None)
    result = await shop.send_all(Envelope[Receipt](body=Receipt(charge_id="c")), Envelope[int](body=1))

    assert result.data.done == ["number", "c"]


async def test_data_can_be_replaced_whole_and_is_never_shared_between_sagas(shop, world):
    world.script("reserve", lambda saga: setattr(saga, "data", OrderData(extra=1)))

    assert (await shop.send(Placed(order_id="a"))).data == OrderData(extra=1)
    assert (await shop.send(Placed(order_id="b"))).data == OrderData(done=["reserve"])
