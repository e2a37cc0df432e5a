"""Which sagas a message reaches, in which handler, and under which id."""

import asyncio
from typing import Any
from uuid import UUID

import pytest
from pydantic import BaseModel

from chronicle_py import InvalidMessage, Saga, SagaBusy, SagaContext, handles, starts
from tests.engine.orders import (
    AuditSaga,
    Noted,
    OrderData,
    OrderMessage,
    OrderSaga,
    Paid,
    Placed,
    Receipt,
    Shipped,
    Shop,
)

GUID = "6f9619ff-8b86-d011-b42d-00c04fc964ff"


class PaidByCard(Paid):
    last_digits: str = "4242"


class Keyed(BaseModel):
    key: Any = None
    other: str = "from the decorator"


class Rekeyed(Keyed): ...


class KeyedSaga(Saga):
    correlate_by = "key"

    @starts
    async def begin(self, message: Keyed): ...

    @starts(correlate_by="other")
    async def begin_otherwise(self, message: Rekeyed): ...

    @starts
    async def begin_with_no_field(self, message: Receipt): ...


@pytest.fixture
async def keyed():
    async with Shop(None, KeyedSaga, store="memory://", factory=None) as shop:
        yield shop


async def test_a_message_goes_once_to_the_handler_of_its_most_specific_type(start):
    class Layered(Saga[OrderData]):
        correlate_by = "order_id"

        @starts
        async def anything(self, message: OrderMessage):
            self.data.done.append(f"anything {type(message).__name__}")

        @handles
        async def either(self, message: Paid | Shipped):
            self.data.done.append(f"either {type(message).__name__}")

    result = await (await start(Layered, factory=None)).send_all(Noted(), Paid(), PaidByCard(), Shipped())

    assert result.data.done == ["anything Noted", "either Paid", "either PaidByCard", "either Shipped"]


async def test_a_model_that_no_saga_handles_gives_no_results(shop):
    assert await shop.process(Receipt(charge_id="c")) == []
    assert await shop.process(OrderMessage()) == []
    assert await shop.saga_names() == []


@pytest.mark.parametrize("raw", [{"key": "a"}, '{"key": "a"}', b"{}", None, Keyed, [Keyed()]], ids=repr)
async def test_what_is_not_a_model_is_refused(keyed, raw):
    with pytest.raises(InvalidMessage, match="model"):
        await keyed.process(raw, SagaContext(saga_id="a"))


async def test_sagas_take_a_message_side_by_side_each_with_a_copy_of_its_own(start, world):
    both = asyncio.Barrier(2)
    world.always("reserve", lambda saga: both.wait())
    message = Placed(note=[])

    results = await (await start(OrderSaga, AuditSaga)).process(message)
    one, other = (call.message for call in world.calls)
    one.note.append("changed")

    assert [(each.saga, each.outcome) for each in results] == [
        ("OrderSaga", "handled"),
        ("AuditSaga", "handled"),
    ]
    assert other == message == Placed(note=[])


async def test_one_sagas_rejection_leaves_the_other_alone(start, world):
    world.always("reserve", lambda saga: saga.name == "OrderSaga" and saga.reject("no stock"))

    results = await (await start(OrderSaga, AuditSaga)).process(Placed())

    assert [(each.state, each.data.done) for each in results] == [
        ("rejected", ["reserve", "release"]),
        ("pending", ["reserve"]),
    ]


async def test_every_other_saga_finishes_before_one_sagas_error_is_raised(start):
    class Lost(OrderSaga):
        def resolve_id(self, message, context):
            raise LookupError("no such order")

    shop = await start(Lost, OrderSaga)

    with pytest.raises(LookupError):
        await shop.process(Placed())
    assert (await shop.view()).data.done == ["reserve"]


async def test_the_id_comes_from_the_decorators_field_then_the_classs_then_the_context(keyed):
    context = SagaContext(saga_id="from the context")
    messages = Rekeyed(key="from the class"), Keyed(key="from the class"), Receipt(charge_id="c")

    ids = [(await keyed.process(message, context))[0].saga_id for message in messages]

    assert ids == ["from the decorator", "from the class", "from the context"]


@pytest.mark.parametrize(
    ("given", "text"),
    [
        (0, "0"),
        (-42, "-42"),
        (UUID(GUID), GUID),
        (GUID.upper(), GUID),
        ("Order-A", "Order-A"),
        ("007", "007"),
    ],
    ids=repr,
)
async def test_an_id_becomes_text(keyed, given, text):
    [result] = await keyed.process(Receipt(charge_id="c"), SagaContext(saga_id=given))

    assert result.saga_id == text
    assert (await keyed.inspect(KeyedSaga, given)).saga_id == text
    assert (await keyed.inspect("KeyedSaga", text)).state == "pending"


@pytest.mark.parametrize("key", [None, "", "  ", 1.5, True, ["a"]], ids=repr)
async def test_no_id_is_invented(keyed, key):
    with pytest.raises(InvalidMessage, match=r"\bid\b"):
        await keyed.process(Keyed(key=key))

    assert await keyed.saga_names() == []


async def test_ids_that_look_alike_or_like_syntax_are_different_sagas(shop):
    ids = ["a", "A", "a ", "a\0", "é", "e\u0301", "a:b", "{a}", "$a.b", "a'; --", "%", "*", "a\nb", "🧾"]

    for order_id in ids:
        await shop.send(Placed(order_id=order_id), "m-1")

    views = [await shop.view(order_id) for order_id in ids]
    assert [(view.saga_id, view.data.done) for view in views] == [(each, ["reserve"]) for each in ids]


class PlainResolver(OrderSaga):
    def resolve_id(self, message, context):
        return f"{context.metadata['tenant']}/{super().resolve_id(message, context)}"


class AsyncResolver(PlainResolver):
    async def resolve_id(self, message, context):
        await asyncio.sleep(0)
        return super().resolve_id(message, context)


@pytest.mark.parametrize("saga", [PlainResolver, AsyncResolver])
async def test_resolve_id_overrides_correlate_by(world, saga):
    async with Shop(world, saga, store="memory://") as shop:
        [result] = await shop.process(Placed(), SagaContext(metadata={"tenant": "acme"}))

    assert result.saga_id == world.contexts("reserve")[0].saga_id == "acme/o-1"


async def test_a_saga_that_is_busy_does_not_cut_short_the_wait_for_another(start, world):
    holder, shop = await start(), await start(OrderSaga, AuditSaga, lock_timeout=0.01)
    gate = world.gate("reserve")
    held = await gate.hold(holder.send(Placed()))
    world.script("reserve", lambda saga: asyncio.sleep(0.1))

    with pytest.raises(SagaBusy):
        await shop.process(Placed(), SagaContext(message_id="m-2"))

    assert (await shop.inspect(AuditSaga, "o-1")).data.done == ["reserve"]
    gate.opened.set()
    await held
