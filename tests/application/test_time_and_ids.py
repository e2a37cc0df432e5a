"""Timers by time and by key, `self.now`, a handler's value, and dotted paths."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from pydantic import BaseModel

from chronicle_py import (
    InvalidMessage,
    Saga,
    SagaCoordinator,
    SagaDefinitionError,
    SagaUsageError,
    handles,
    starts,
)
from tests.application.accounts import Opened, on_memory, pass_time, with_id


class Rang(BaseModel):
    label: str


@pytest.fixture
async def alarms(start):
    """`await alarms.do(action)` calls `action(saga)` in a handler, and gives the result."""

    class Alarms(Saga):
        correlate_by = "account"

        @starts
        async def act(self, message: Opened) -> object:
            return app.action(self)

        @handles
        async def ring(self, message: Rang) -> None:
            app.rung.append(message.label)

    async def do(action):
        app.action = action
        [result] = await app.process(Opened())
        return result

    app = await start(Alarms, factory=None)
    app.rung, app.do = [], do
    return app


async def test_a_timer_fires_at_a_time_in_any_zone(alarms, clock):
    at = datetime.fromtimestamp(clock.now() + 60, timezone(timedelta(hours=9)))
    await alarms.do(lambda saga: saga.schedule(Rang(label="1"), at=at))

    await pass_time(alarms, clock, seconds=59)
    assert alarms.rung == []
    await pass_time(alarms, clock, seconds=1)
    assert alarms.rung == ["1"]


@on_memory
@pytest.mark.parametrize(
    "when",
    [{"after": -1}, {"after": timedelta(days=-1)}, {"at": datetime(1900, 1, 1, tzinfo=UTC)}],
    ids=str,
)
async def test_a_time_that_has_passed_counts_as_now(alarms, when):
    result = await alarms.do(lambda saga: saga.schedule(Rang(label="1"), **when))
    await alarms.run_due()

    assert (result.state, alarms.rung) == ("pending", ["1"])


@on_memory
@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ({"at": datetime(2100, 1, 1)}, "time zone"),
        ({"at": 5}, "datetime"),
        ({}, "either"),
        ({"after": 1, "at": datetime(2100, 1, 1, tzinfo=UTC)}, "either"),
        ({"after": float("nan")}, "after"),
        ({"after": 1, "key": ""}, "key"),
    ],
    ids=str,
)
async def test_a_bad_time_is_refused(alarms, when, cause):
    result = await alarms.do(lambda saga: saga.schedule(Rang(label="1"), **when))

    assert isinstance(result.error, SagaUsageError)
    assert cause in str(result.error)


async def test_a_key_replaces_or_cancels_one_timer_of_several(alarms, clock):
    def set_four(saga):
        for key in 1, 2, 3, None:
            saga.schedule(Rang(label="replaced at once"), after=5, key=3)
            saga.schedule(Rang(label=f"first {key}"), after=10, key=key)
        saga.schedule(Rang(label="first 3"), after=10, key=3)

    await alarms.do(set_four)
    await alarms.do(lambda saga: saga.schedule(Rang(label="second 1"), after=20, key="1"))
    await alarms.do(lambda saga: saga.unschedule(key=2) or saga.unschedule(key="unknown"))
    await pass_time(alarms, clock, minutes=1)

    assert alarms.rung == ["first None", "first 3", "second 1"]


async def test_now_follows_the_clock_and_is_the_same_on_every_attempt(alarms, clock):
    began, seen = datetime.fromtimestamp(clock.now(), UTC), []

    def flaky(saga):
        seen.append(saga.now)
        if len(seen) < 3:
            raise ConnectionError

    await alarms.do(flaky)
    await pass_time(alarms, clock, minutes=1, times=2)
    await alarms.do(flaky)

    assert seen == [began] * 3 + [began + timedelta(minutes=2)]
    assert seen[0].tzinfo is UTC


@on_memory
async def test_the_result_has_what_the_handler_returned(alarms):
    assert (await alarms.do(lambda saga: {"total": 7})).value == {"total": 7}

    values = [(await alarms.process(Opened(), with_id("1")))[0].value for _ in range(2)]

    assert values == [{"total": 7}, None]


class Cart(BaseModel):
    id: int


class Event(BaseModel):
    cart: Cart | None = None
    body: dict[str, str] = {}


@pytest.mark.parametrize("path", ["cart.id", "body.cart"])
async def test_correlate_by_takes_a_dotted_path(path):
    class Checkout(Saga):
        correlate_by = path

        @starts
        async def begin(self, message: Event) -> None: ...

    async with SagaCoordinator([Checkout], store="memory://") as app:
        [result] = await app.process(Event(cart=Cart(id=7), body={"cart": "7"}))
        with pytest.raises(InvalidMessage, match="no id"):
            await app.process(Event())

    assert result.saga_id == "7"


@pytest.mark.parametrize("option", [{"correlate_by": "basket.id"}, {"associated_by": "basket"}], ids=str)
def test_a_field_that_the_message_lacks_is_a_definition_error(option):
    class Checkout(Saga):
        correlate_by = "account"

        @starts
        async def begin(self, message: Opened) -> None: ...

        @handles(**option)
        async def pay(self, message: Event) -> None: ...

    with pytest.raises(SagaDefinitionError, match="basket"):
        SagaCoordinator([Checkout], store="memory://")
