"""Ordinary code in unusual corners must neither refund a good order nor strand a charge."""

import asyncio
import threading
import uuid
from datetime import datetime
from decimal import Decimal
from typing import Generic, NoReturn, TypeVar
from zoneinfo import ZoneInfo

import pytest
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from chronicle_py import (
    CompensationRejected,
    InvalidMessage,
    MemoryStore,
    Retry,
    Saga,
    SagaCoordinator,
    SagaDefinitionError,
    SagaUsageError,
    Step,
    StoreError,
    compensates,
    handles,
    starts,
)
from tests.support import ManualClock

T = TypeVar("T")


class Start(BaseModel):
    id: str = "1"


class Next(BaseModel):
    id: str = "1"


class Look(Step): ...


class Charging(Saga):
    correlate_by = "id"

    def __init__(self, money):
        self.money = money

    @starts
    async def charge(self, message: Start):
        self.money.append("charge")

    @compensates
    async def refund(self, message: Start):
        self.money.append("refund")


def running(saga, money, store="memory://", **options):
    return SagaCoordinator([saga], store=store, factory=lambda kind: kind(money), worker=False, **options)


async def fail_in_a_task_group(error):
    async def fail():
        raise error

    async with asyncio.TaskGroup() as group:
        group.create_task(fail())


async def test_a_handler_that_calls_its_stopping_coordinator_is_parked_not_rejected():
    entered, stopping, money = asyncio.Event(), asyncio.Event(), []

    class Order(Charging):
        @handles
        async def ship(self, message: Next):
            entered.set()
            await stopping.wait()
            await coordinator.inspect(Order, "other")

    async with running(Order, money) as coordinator:
        await coordinator.process(Start())
        call = asyncio.create_task(coordinator.process(Next()))
        await entered.wait()
        stopping.set()
    [result] = await call
    assert (result.outcome, result.state, money) == ("parked", "pending", ["charge"])


async def test_an_error_in_the_clean_up_after_a_cancellation_is_no_rejection():
    entered, money = asyncio.Event(), []

    class Order(Charging):
        @handles
        async def ship(self, message: Next):
            try:
                entered.set()
                await asyncio.Event().wait()
            finally:
                raise ConnectionError("rollback failed")

    async with running(Order, money) as coordinator:
        await coordinator.process(Start())
        call = asyncio.create_task(coordinator.process(Next()))
        await entered.wait()
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        assert ((await coordinator.inspect(Order, "1")).state, money) == ("pending", ["charge"])


async def test_a_stalled_charge_that_lands_while_its_coordinator_stops_is_undone(store):
    entered, land, money = threading.Event(), threading.Event(), []

    class Order(Charging):
        def charge(self, message: Start):
            entered.set()
            land.wait()
            self.money.append("charge")

    later = ManualClock()
    later.advance(60)
    async with running(Order, money, store) as stalled, running(Order, money, store, clock=later) as other:
        call = asyncio.create_task(stalled.process(Start()))
        await asyncio.to_thread(entered.wait)
        await other.reject(Order, "1", "too slow")
        stop = asyncio.create_task(stalled.stop(grace=0))
        with pytest.raises(StoreError):
            await call
        land.set()
        await stop
        await other.run_due()
    assert money == ["refund", "charge", "refund"]


async def test_misused_steps_do_not_unwind_a_completed_saga():
    class Order(Charging):
        async def charge(self, message: Start):
            self.complete()

        @handles(after_completion=True)
        async def review(self, message: Next):
            await asyncio.gather(self.run(Look()), return_exceptions=True)

        @handles
        async def look(self, step: Look): ...

    async with running(Order, money := []) as coordinator:
        await coordinator.process(Start())
        [result] = await coordinator.process(Next())
    assert (result.state, type(result.error), money) == ("completed", SagaUsageError, [])


async def test_a_step_may_read_data_that_has_gained_a_random_default():
    def version(data):
        class Order(Charging, Saga[data]):
            @handles
            async def ship(self, message: Next):
                await self.run(Look())

            @handles
            async def look(self, step: Look):
                assert self.data.token

        return Order

    store, money = MemoryStore(), []
    async with running(version(create_model("Data")), money, store) as old:
        await old.process(Start())
    grown = create_model("Data", token=(uuid.UUID, Field(default_factory=uuid.uuid4)))
    async with running(version(grown), money, store) as new:
        [result] = await new.process(Next())
    assert (result.error, money) == (None, ["charge"])


async def test_a_publisher_whose_future_is_cancelled_counts_as_failing():
    class Order(Charging):
        publishes = (Next,)

        async def charge(self, message: Start):
            self.publish(Next())

    async def publisher(message, context):
        raise asyncio.CancelledError

    async with running(Order, [], publisher=publisher, clock=(clock := ManualClock())) as coordinator:
        await coordinator.process(Start())
        for _ in range(20):
            await coordinator.run_due()
            clock.advance(60)
        assert [each.reason for each in (await coordinator.inspect(Order, "1")).attention] == [
            "publish_failing"
        ]


def test_an_undo_that_a_decorator_or_a_namesake_hides_is_a_definition_error():
    class Wrapped(Charging):
        @handles
        async def ship(self, message: Next): ...

        @(lambda method: lambda *arguments: method(*arguments))
        @compensates
        async def recall(self, message: Next): ...

    class Overloaded(Saga):
        @starts
        async def handle(self, message: Next): ...

        @starts
        async def handle(self, message: Start): ...  # noqa: F811

    for saga, name in (Wrapped, "recall"), (Overloaded, "handle"):
        with pytest.raises(SagaDefinitionError, match=f"{name} would never be called"):
            running(saga, [])


async def test_open_strict_and_zoned_messages_come_back_as_they_went_in():
    class Odd(Next):
        model_config = ConfigDict(extra="allow", strict=True)
        total: Decimal
        at: datetime

        @model_validator(mode="before")
        @classmethod
        def upgrade(cls, stored):
            return stored

    class Order(Charging):
        @handles
        async def odd(self, message: Odd):
            self.money.append((message.total, message.at.isoformat(), message.model_extra))

    repeated_hour = datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Oslo"))
    async with running(Order, money := []) as coordinator:
        await coordinator.process(Odd(total=Decimal("1.50"), at=repeated_hour))
        await coordinator.process(Start())
    assert money == ["charge", (Decimal("1.50"), "2027-10-31T02:30:00+01:00", {})]


async def test_a_lookup_that_hangs_does_not_hold_up_other_sagas_for_good():
    class Order(Charging):
        async def resolve_id(self, message, context):
            return await asyncio.Event().wait() if message.id == "hangs" else message.id

    async with running(Order, money := [], lock_timeout=0.01) as coordinator:
        hanging = asyncio.create_task(coordinator.process(Start(id="hangs")))
        await asyncio.create_task(coordinator.process(Start()))
        hanging.cancel()
        await asyncio.wait([hanging])
    assert money == ["charge"]


async def test_errors_from_a_task_group_count_as_what_they_hold():
    class Order(Charging):
        @handles(retry=Retry(3, 0, on=ConnectionError))
        async def ship(self, message: Next) -> NoReturn:
            self.money.append("ship")
            await fail_in_a_task_group(ConnectionError())

        async def refund(self, message: Start):
            await fail_in_a_task_group(CompensationRejected("spent"))

    async with running(Order, money := []) as coordinator:
        await coordinator.process(Start())
        [result] = await coordinator.process(Next())
    assert money == ["charge", "ship", "ship", "ship"]
    assert [each.compensation for each in result.compensation_errors] == ["compensation_rejected"]


async def test_a_generic_message_without_its_arguments_is_refused_not_dropped():
    class Envelope(Next, Generic[T]):
        body: T

    class Order(Charging):
        @handles
        async def open(self, message: Envelope[int]): ...

    async with running(Order, []) as coordinator:
        with pytest.raises(InvalidMessage, match=r"Envelope\[int\]"):
            await coordinator.process(Envelope(body=1))


class Drawn(BaseModel):
    token: uuid.UUID = Field(default_factory=uuid.uuid4)


class SetAfterwards(BaseModel):
    token: uuid.UUID | None = None

    def model_post_init(self, context):
        self.token = self.token or uuid.uuid4()


@pytest.mark.parametrize("data", [Drawn, SetAfterwards])
async def test_each_saga_draws_its_own_defaults(data):
    class Order(Charging, Saga[data]): ...

    async with running(Order, []) as coordinator:
        results = [await coordinator.process(Start(id=each)) for each in "aba"]
    first, second, again = (result.data.token for [result] in results)
    assert first == again != second
