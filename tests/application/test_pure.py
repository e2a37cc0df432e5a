"""A handler that touches nothing outside costs one write, and exactly one of its runs counts."""

import asyncio
import logging

import pytest
from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, SagaUsageError, Step, compensates, handles, starts
from tests.application.accounts import Notes, Reminder, on_memory, pass_time, with_id
from tests.engine.tapping import Meter
from tests.support import eventually


class Added(BaseModel):
    cart: str = "c"
    text: str = ""
    then: str = ""
    steps: int = 0


class Paid(Added): ...


class Announced(BaseModel):
    text: str


class Fetch(Step[int]):
    number: int


class Cart(Saga[Notes]):
    correlate_by = "cart"
    publishes = (Announced,)

    def __init__(self, world):
        self.world = world

    @starts(pure=True)
    async def add(self, message: Added, context: SagaContext) -> list[str]:
        await self.world.call(self.id, message.text, "")
        if message.then == "be first":
            assert self.data.texts == []
        if message.then == "be second":
            assert len(self.data.texts) == 1
        self.data.texts.append(message.text)
        for number in range(message.steps):
            await self.run(Fetch(number=number))
        match message.then:
            case "publish":
                self.publish(Announced(text=" ".join(self.data.texts)))
            case "schedule":
                self.schedule(Reminder(), after=10)
            case "associate":
                self.associate("card", "visa")
            case "complete" | "reject":
                getattr(self, message.then)()
            case "read key":
                self.data.texts.append(context.effect_key)
        return self.data.texts

    @handles(pure=True)
    async def paid(self, message: Paid) -> None: ...

    @compensates(late=True)
    async def refund(self, message: Paid, context: SagaContext) -> None:
        await self.world.call(self.id, f"refund {message.text}", context.effect_key)

    @handles
    async def fetch(self, step: Fetch, context: SagaContext) -> int:
        await self.world.call(self.id, f"fetch {step.number}", context.effect_key)
        return step.number

    @handles(pure=True)
    async def remind(self, message: Reminder) -> None:
        self.data.texts.append("reminder")


@pytest.fixture
def sent():
    return []


@pytest.fixture
def carts(start, sent):
    async def publish(message, context):
        sent.append(message.text)

    return lambda **options: start(Cart, publisher=publish, **options)


def record_writes(meter):
    """A log in a database of its own is appended to as well."""
    return sum(operation in ("commit", "write") for operation in meter.operations)


@pytest.mark.parametrize(
    ("asks", "writes"),
    [
        ({}, 1),
        ({"then": "publish"}, 1),
        ({"then": "schedule"}, 1),
        ({"then": "complete"}, 1),
        ({"then": "reject"}, 1),
        ({"steps": 1}, 2),
        ({"steps": 3, "then": "complete"}, 4),
        ({"then": "associate"}, 3),  # Then the index is written, and that is noted.
    ],
    ids=str,
)
async def test_what_it_costs(start, store_spec, asks, writes):
    gate = asyncio.Event()

    async def publish(message, context):
        await gate.wait()

    app = await start(Cart, publisher=publish, tap=(meter := Meter()))
    await app.process(Added(cart="old"), with_id("1"))
    counts = []
    for cart in "new", "old":
        meter.operations.clear()
        await app.process(Added(cart=cart, **asks), with_id("2"))
        counts.append(record_writes(meter))
    gate.set()

    assert counts == [writes, writes]


@on_memory
async def test_a_message_with_no_id_and_a_timer_cost_one_write_each(carts, clock):
    app = await carts(tap=(meter := Meter()))
    await app.process(Added(then="schedule"))
    await pass_time(app, clock, minutes=1)

    assert record_writes(meter) == 2


async def test_nothing_is_seen_of_a_run_on_a_wrong_guess(carts, sent, world, caplog):
    one, two = await carts(), await carts()
    await one.process(Added(text="1"))

    with caplog.at_level(logging.WARNING):
        [raised_at_first] = await two.process(Added(text="2", then="be second"))
        [published_twice] = await one.process(Added(text="3", then="publish"))
    await one.run_due()

    assert [text for _, text in world.calls] == ["1", "2", "2", "3", "3"]
    assert (raised_at_first.state, raised_at_first.error) == ("pending", None)
    assert (published_twice.value, sent, caplog.messages) == (["1", "2", "3"], ["1 2 3"], [])


async def test_no_step_runs_on_a_wrong_guess(carts, world):
    one, two = await carts(), await carts()
    await one.process(Added(steps=1), with_id("1"))

    [result] = await two.process(Added(steps=1), with_id("1"))

    assert (result.outcome, result.value) == ("duplicate", None)
    assert world.calls.count(("c", "fetch 0")) == 1


async def test_of_two_processes_that_run_it_at_once_one_commits(carts, sent, world):
    apps = await carts(), await carts()
    gate = world.gates["1"] = asyncio.Event()
    both = asyncio.gather(*(app.process(Added(text="1", then="publish"), with_id("1")) for app in apps))
    await eventually(lambda: len(world.calls) == 2)

    gate.set()

    assert sorted(result.outcome for [result] in await both) == ["duplicate", "handled"]
    await asyncio.gather(*(app.run_due() for app in apps))
    assert ((await apps[0].inspect(Cart, "c")).data.texts, sent) == (["1"], ["1"])


async def test_contending_processes_lose_no_change(carts):
    apps, numbers = [await carts(), await carts()], [f"{number:02}" for number in range(40)]

    await asyncio.gather(*(apps[int(each) % 2].process(Added(text=each), with_id(each)) for each in numbers))
    again = await asyncio.gather(*(apps[0].process(Added(text=each), with_id(each)) for each in numbers))

    assert sorted((await apps[0].inspect(Cart, "c")).data.texts) == numbers
    assert {result.outcome for [result] in again} == {"duplicate"}


@on_memory
async def test_its_own_exception_rejects_as_any_handlers_does(carts):
    app = await carts()
    await app.process(Added())

    [result] = await app.process(Added(then="be first"))

    assert (result.state, type(result.error)) == ("rejected", AssertionError)


@on_memory
async def test_reading_the_effect_key_is_an_error(carts):
    [result] = await (await carts()).process(Added(then="read key"))

    assert isinstance(result.error, SagaUsageError)
    assert "pure" in str(result.error)


async def test_its_undo_is_owed_as_any_other(carts, world):
    app = await carts()
    for message in Added(), Paid(text="in time"), Added(then="reject"), Paid(text="late"):
        await app.process(message)

    assert [text for _, text in world.calls if text] == ["refund in time", "refund late"]


async def test_a_reject_from_another_process_beats_a_run_that_has_not_committed(carts, world):
    app, operator = await carts(), await carts()
    await app.process(Added())
    gate = world.gates["1"] = asyncio.Event()
    call = asyncio.create_task(app.process(Added(text="1", then="complete")))
    await eventually(lambda: len(world.calls) == 2)

    await operator.reject(Cart, "c", "no")
    gate.set()

    [result] = await call
    assert (result.outcome, result.state) == ("ignored", "rejected")
