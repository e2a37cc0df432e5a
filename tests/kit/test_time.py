import asyncio
import time
from datetime import timedelta

import pytest
from pydantic import BaseModel

from chronicle_py import Retry, Saga, SagaUsageError, handles, starts
from chronicle_py.testing import SagaHarness, sleep
from tests.kit.shop import OrderPlaced, OrderSaga


class Job(BaseModel):
    id: str = "j"


class Every(Job):
    seconds: float


class Later(Job):
    seconds: float


class Flaky(Job): ...


class Slow(Job):
    seconds: float | None


class Threaded(Job): ...


class Jobs(Saga):
    correlate_by = "id"

    @starts
    async def repeat(self, message: Every):
        self.schedule(message, after=message.seconds)

    @starts
    async def later(self, message: Later):
        self.schedule(Flaky(id=self.id), after=message.seconds)

    @starts(retry=Retry(attempts=3, delay=timedelta(hours=1), max_delay=timedelta(days=1)))
    async def flaky(self, message: Flaky):
        raise OSError

    @starts(timeout=600)
    async def slow(self, message: Slow):
        await (asyncio.Event().wait() if message.seconds is None else sleep(message.seconds))

    @starts(timeout=600)
    def threaded(self, message: Threaded):
        time.sleep(0.02)

    @handles
    async def nothing(self, message: Job): ...


async def starts_of(harness, saga_id):
    effects = (await harness.inspect(Jobs, saga_id)).effects
    return [(each.started_at - effects[0].started_at).total_seconds() for each in effects]


async def test_a_timer_fires_at_its_time_and_not_before(harness):
    await harness.send(OrderPlaced())
    await harness.advance(timedelta(days=3, milliseconds=-1))
    assert (await harness.inspect(OrderSaga, "o-1")).state == "pending"
    await harness.advance(milliseconds=1)
    assert (await harness.inspect(OrderSaga, "o-1")).state == "rejected"


async def test_advancing_stops_at_each_due_moment_in_order():
    async with SagaHarness(Jobs) as harness:
        await harness.send(Every(id="a", seconds=3))
        await harness.send(Every(id="b", seconds=5))
        await harness.advance(13)
        assert "".join(each.message.id for each in harness.attempts) == "ab" + "abaaba"
        assert await starts_of(harness, "a") == [0, 3, 6, 9, 12]
        assert not await harness.settle(moments=5)


async def test_retry_pauses_pass_on_the_fake_clock():
    async with SagaHarness(Jobs) as harness:
        began = harness.now
        [result] = await harness.send(Flaky())
        assert (result.outcome, harness.now) == ("parked", began)
        assert await harness.settle()
        view = await harness.inspect(Jobs, "j")
        assert (view.state, harness.now - began) == ("rejected", timedelta(hours=3))


async def test_advancing_can_end_inside_a_retry_pause():
    async with SagaHarness(Jobs) as harness:
        began = harness.now
        await harness.send(Later(seconds=5))
        await harness.advance(hours=2)
        assert [each.context.attempt for each in harness.attempts if each.name == "Flaky"] == [1, 2]
        assert harness.now - began == timedelta(hours=2)
        await harness.advance(hours=2)
        assert (await harness.inspect(Jobs, "j")).state == "rejected"


async def test_a_timer_fires_on_time_while_another_saga_pauses():
    async with SagaHarness(Jobs) as harness:
        await harness.send(Later(seconds=5))
        await harness.send(Every(id="a", seconds=1000))
        await harness.advance(3000)
        assert await starts_of(harness, "a") == [0, 1000, 2000, 3000]


@pytest.mark.parametrize(
    ("takes", "state", "passed"), [(599, "pending", 599), (601, "rejected", 600), (None, "rejected", 600)]
)
async def test_timeouts_follow_the_fake_clock(takes, state, passed):
    async with SagaHarness(Jobs, patience=0.05) as harness:
        began = harness.now
        [result] = await harness.send(Slow(seconds=takes))
        assert (result.state, (harness.now - began).total_seconds()) == (state, passed)
        assert isinstance(result.error, TimeoutError) == (state == "rejected")


async def test_the_clock_waits_for_a_handler_in_a_thread():
    async with SagaHarness(Jobs, patience=60) as harness:
        began = harness.now
        [result] = await harness.send(Threaded())
        assert (result.state, harness.now) == ("pending", began)


async def test_sleep_needs_a_harness():
    with pytest.raises(SagaUsageError, match="SagaHarness"):
        await sleep(1)
