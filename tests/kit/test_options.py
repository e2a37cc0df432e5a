"""The coordinator's options and limits, on the fake clock."""

import asyncio
import threading
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta

import pytest
from pydantic import BaseModel

from chronicle_py import AesCipher, Saga, SagaContext, Step, Throttle, compensates, handles, starts
from chronicle_py.testing import SagaHarness, explore, sleep
from tests.kit.shop import OrderPlaced, OrderSaga, PaymentDue, ShipmentFailed


class Job(BaseModel):
    id: str = "j"
    takes: float = 0


class Slow(Job): ...


class Paced(Job): ...


class Narrow(Job): ...


class Plain(Job): ...


class Doomed(Job): ...


class Batch(Job): ...


class Chain(Job):
    links: int


class Part(Step[None]):
    number: int


class Jobs(Saga):
    correlate_by = "id"

    def __init__(self, notes):
        self.notes = notes

    @starts
    async def slow(self, message: Slow):
        await sleep(message.takes)
        self.complete()

    @starts(throttle=Throttle("paced", rate=2, per=100))
    async def paced(self, message: Paced):
        self.complete()

    @starts(throttle=Throttle("narrow", concurrency=1))
    async def narrow(self, message: Narrow):
        await self.slow(message)

    @starts
    def plain(self, message: Plain):
        self.notes.append(threading.get_ident())

    @starts
    async def chain(self, message: Chain):
        if message.links:
            self.schedule(Chain(id=self.id, links=message.links - 1), after=0)
        else:
            self.complete()

    @starts
    async def batch(self, message: Batch):
        for number in range(2):
            await self.run(Part(number=number))
        await self.run_all([Part(number=number) for number in range(2, 5)])
        self.complete()

    @handles(throttle=Throttle("parts", concurrency=2, rate=2, per=100))
    async def part(self, step: Part, context: SagaContext) -> None:
        await sleep(10)
        self.notes.append(step.number)

    @starts
    async def doomed(self, message: Doomed):
        self.reject()

    @compensates
    async def undo(self, message: Doomed):
        self.notes.append("undone")

    async def on_rejected(self, context):
        await sleep(3600 if context.attempt == 1 else 0)


@pytest.fixture
def notes():
    return []


@pytest.fixture
def make(notes):
    return lambda **options: SagaHarness(Jobs, **{"factory": lambda saga: saga(notes)} | options)


async def seconds_until_done(harness, ids):
    began = harness.now
    assert await harness.settle()
    views = [await harness.inspect(Jobs, each) for each in ids]
    assert {each.state for each in views} == {"completed"}
    return sorted((each.since - began).total_seconds() for each in views)


async def test_a_throttles_rate_follows_the_fake_clock(make):
    async with make() as harness:
        outcomes = [(await harness.send(Paced(id=each)))[0].outcome for each in "abcde"]
        assert outcomes == ["handled"] * 2 + ["parked"] * 3
        assert [each // 100 for each in await seconds_until_done(harness, "abcde")] == [0, 0, 1, 1, 2]


async def test_a_throttles_concurrency_follows_the_fake_clock(make):
    async with make() as harness:
        for each in "abc":
            await harness.submit(Narrow(id=each, takes=100))
        assert await seconds_until_done(harness, "abc") == [100, 200, 300]


async def test_a_dead_process_gives_back_its_share_of_a_throttle(make):
    async with make() as harness:
        await harness.submit(Narrow(takes=100))
        await harness.restart()
        assert await seconds_until_done(harness, "j") == [100]


async def test_throttled_steps_are_explored():
    def check(notes, view):
        assert (view.state, set(notes)) == ("completed", {0, 1, 2, 3, 4})

    assert (await explore(Jobs, [Batch()], world=list, check=check, depth=1)).complete


async def test_concurrency_limits_what_the_worker_runs_at_once(make):
    async with make(concurrency=2) as harness:
        for each in "abcde":
            await harness.submit(Slow(id=each, takes=10))
        assert await seconds_until_done(harness, "abcde") == [10, 10, 20, 20, 30]


async def test_threads_limits_the_threads(make, notes):
    async with make(threads=1, patience=60) as harness:
        calls = [harness.coordinator.process(Plain(id=each)) for each in "abcde"]
        await harness.run(asyncio.wait_for(asyncio.gather(*calls), None))
        assert (len(notes), len(set(notes))) == (5, 1)


async def test_work_that_waits_for_the_clock_holds_up_no_other(make):
    async with make() as harness:
        await harness.submit(Slow(takes=100))
        await harness.submit(Chain(id="c", links=3))
        assert (await harness.inspect(Jobs, "c")).state == "completed"


async def test_a_long_call_is_overdue_after_a_quarter_of_an_hour_and_a_person_is_told(make):
    told = []

    async def on_attention(summary):
        told.append((harness.now, summary.attention[0].reason))

    async with make(on_attention=on_attention) as harness:
        began = harness.now
        await harness.submit(Slow(takes=3600))
        await harness.advance(minutes=14)
        assert told == []
        await harness.advance(minutes=30)
        assert told == [(began + timedelta(minutes=15), "overdue")]
        await harness.advance(minutes=16)
        view = await harness.inspect(Jobs, "j")
        assert (view.state, view.needs_attention) == ("completed", False)


async def test_a_hook_gets_a_minute_before_the_undos_go_on(make, notes):
    async with make() as harness:
        await harness.submit(Doomed())
        await harness.advance(59)
        assert notes == []
        await harness.advance(1)
        assert notes == ["undone"]


async def test_reject_stops_a_handler_between_its_steps(make, notes):
    async with make() as harness:
        await harness.submit(Batch())
        view = await harness.run(harness.coordinator.reject(Jobs, "j", "cancelled"))
        assert (view.state, notes) == ("rejected", [0])


@pytest.mark.parametrize("kind", ["async", "async scope", "plain scope"])
async def test_each_kind_of_factory_works(make, notes, kind):
    async def slowly(saga):
        await sleep(5)
        return saga(notes)

    @asynccontextmanager
    async def async_scope(saga):
        yield saga(notes)
        await sleep(5)
        notes.append("left")

    @contextmanager
    def plain_scope(saga):
        yield saga(notes)
        notes.append("left")

    factory = {"async": slowly, "async scope": async_scope, "plain scope": plain_scope}[kind]
    async with make(factory=factory) as harness:
        await harness.submit(Slow(takes=10))
        assert await seconds_until_done(harness, "j") == [10 if kind == "plain scope" else 15]
        assert notes == ([] if kind == "async" else ["left"])


async def test_a_cipher_seals_what_is_stored_across_a_restart(shop):
    sealed = []

    class Telling(AesCipher):
        def encrypt(self, plain, context):
            sealed.append(plain)
            return super().encrypt(plain, context)

    errors = []
    options = {"cipher": Telling([b"k" * 32]), "on_compensation_error": lambda _, error: errors.append(error)}
    async with SagaHarness(OrderSaga, factory=lambda saga: saga(shop), **options) as harness:
        harness.fail_undo(PaymentDue, times=1)
        for message in OrderPlaced(), PaymentDue(), ShipmentFailed():
            await harness.send(message)
        await harness.crash()
        assert (await harness.inspect(OrderSaga, "o-1")).effects[0].message == OrderPlaced()
        await harness.restart()
        assert (await harness.wait(OrderSaga, "o-1")).state == "rejected"
        assert (shop.balance, len(errors)) == (0, 1)
        assert any(b'"order_id"' in each for each in sealed)
