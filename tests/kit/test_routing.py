"""Submitted messages, associations, fan-outs and pure handlers, in the harness and under `explore`."""

import re
from collections import Counter
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, SagaUsageError, Step, compensates, handles, starts
from chronicle_py.testing import SagaHarness, explore, sleep


class Opened(BaseModel):
    id: str
    customer: int = 7


class Closed(BaseModel):
    customer: int = 7


class Paid(BaseModel):
    id: str


class Receipt(BaseModel):
    id: str


class Book(Step[None]): ...


class Seen(BaseModel):
    names: list[str] = []


class Cart(Saga[Seen]):
    correlate_by = "id"
    publishes = (Receipt,)

    def __init__(self, keys):
        self.keys = keys

    @starts
    async def open(self, message: Opened):
        self.data.names.append("opened")
        self.associate("customer", message.customer)

    @handles(associated_by="customer")
    async def close(self, message: Closed, context: SagaContext):
        self.keys.add((self.id, context.effect_key))
        self.data.names.append("closed")

    @handles(pure=True)
    async def pay(self, message: Paid):
        await self.run(Book())
        self.data.names.append("paid")
        self.publish(Receipt(id=self.id))

    @handles
    async def book(self, step: Book, context: SagaContext) -> None:
        self.keys.add(("book", context.effect_key))

    @compensates
    async def unbook(self, step: Book): ...


class Ledger(Saga[Seen]):
    correlate_by = "id"

    @starts(pure=True)
    async def note(self, message: Paid | Receipt):
        self.data.names.append(type(message).__name__)


def build(keys, saga):
    return Cart(keys) if saga is Cart else saga()


@pytest.fixture
async def harness():
    async with SagaHarness([Cart, Ledger], factory=lambda saga: build(set(), saga)) as harness:
        yield harness


async def test_what_is_submitted_is_handled_once_and_in_order(harness):
    for message in Opened(id="a"), Paid(id="a"), Paid(id="a"), Closed():
        await harness.submit(message, SagaContext(message_id="m"))
    assert (await harness.inspect(Cart, "a")).data.names == ["opened", "paid", "closed"]
    assert (await harness.inspect(Ledger, "a")).data.names == ["Paid", "Receipt"]


async def test_a_message_waits_in_a_placeholder_until_a_saga_associates(harness):
    [result] = await harness.send(Closed())
    assert result.outcome == "parked"
    began = harness.now
    view = await harness.wait(Cart, result.saga_id)
    assert ([each.reason for each in view.attention], harness.now - began) == (
        ["undeliverable"],
        timedelta(7),
    )
    await harness.send(Opened(id="a"))
    assert (await harness.inspect(Cart, "a")).data.names == ["opened", "closed"]
    assert [each.saga_id for each in await harness.run(harness.coordinator.find())] == ["a"]


async def test_wait_says_when_nothing_more_is_due(harness):
    await harness.submit(Opened(id="a"))
    with pytest.raises(TimeoutError, match="'a' is still pending, and nothing more is due"):
        await harness.wait(Cart, "a")


async def test_mail_that_was_put_off_is_delivered_when_its_time_comes(harness, monkeypatch):
    monkeypatch.setattr("chronicle_py.rules.admission.MAX_PARKED", 1)
    await harness.submit(Paid(id="a"))
    await harness.submit(Paid(id="a"))
    await harness.advance(10)
    await harness.send(Opened(id="a"))
    assert await harness.settle()
    assert (await harness.inspect(Cart, "a")).data.names == ["opened", "paid", "paid"]


@pytest.mark.parametrize("submit", [False, True])
async def test_a_fan_out_by_association_reaches_each_saga_once_whichever_write_fails(submit):
    def check(keys, view):
        assert view.data.names == ["opened", "closed"]
        assert Counter(saga_id for saga_id, _ in keys) == {"a": 1, "b": 1}

    story = [Opened(id="a"), Opened(id="b"), Closed()]
    faults = ["crash_before", "crash_after", "lost_reply", "duplicate"]
    options = {"world": set, "check": check, "publisher": lambda *_: None, "faults": faults, "depth": 1}
    report = await explore(Cart, story, submit=submit, **options)
    assert report.complete and report.runs > 30


@pytest.mark.parametrize("submit", [False, True])
async def test_a_message_that_races_its_association_is_handled_once(submit):
    def check(keys, view):
        assert (view.saga_id, view.data.names, len(keys)) == ("a", ["opened", "closed"], 1)

    options = {"world": set, "check": check, "publisher": lambda *_: None, "depth": 1}
    assert (await explore(Cart, [Closed(), Opened(id="a")], submit=submit, **options)).complete


@pytest.mark.parametrize("submit", [False, True])
async def test_pure_handlers_of_several_sagas_commit_once(submit):
    checked = Counter()

    def check(keys, view):
        checked[view.saga] += 1
        assert (
            sorted(view.data.names) == {"Cart": ["opened", "paid"], "Ledger": ["Paid", "Receipt"]}[view.saga]
        )
        assert len(keys) == 1

    story = [Opened(id="a"), Paid(id="a")]
    report = await explore([Cart, Ledger], story, world=set, check=check, submit=submit, depth=1)
    assert report.complete
    assert checked == {"Cart": report.runs, "Ledger": report.runs}


async def test_the_factory_for_a_list_of_sagas_is_told_which_to_build():
    @asynccontextmanager
    async def factory(keys, saga):
        await sleep(1)
        yield build(keys, saga)
        keys.add(saga.name)

    def check(keys, view):
        assert {"Cart", "Ledger"} < keys

    story = [Opened(id="a"), Paid(id="a")]
    options = {"faults": ["crash_after"], "depth": 1}
    assert (await explore([Cart, Ledger], story, world=set, check=check, factory=factory, **options)).complete


async def test_a_factory_that_fails_is_not_taken_for_a_transient_error():
    async def factory(keys):
        raise LookupError("no such service")

    with pytest.raises(LookupError, match="no such service"):
        await explore(Ledger, [Paid(id="a")], world=set, check=print, factory=factory)


async def test_a_submitted_message_that_no_saga_takes_is_named():
    with pytest.raises(SagaUsageError, match="does not handle message 1"):
        await explore(Ledger, [Closed()], world=set, check=print, submit=True)


@pytest.mark.parametrize("submit", [False, True])
async def test_it_explains_a_resolve_id_that_raises(submit):
    class ByTable(Saga):
        def __init__(self, table):
            self.table = table

        def resolve_id(self, message, context):
            return message.id if isinstance(message, Opened) else self.table[message.customer]

        @starts
        async def open(self, message: Opened):
            self.table[message.customer] = self.id

        @handles
        async def close(self, message: Closed): ...

    options = {"world": dict, "check": lambda *_: None, "faults": ["swap"], "submit": submit}
    with pytest.raises(AssertionError) as caught:
        await explore(ByTable, [Opened(id="a"), Closed()], **options)
    words = r'swapped.*message 2, Closed, was refused with KeyError: 7.*`resolve_id`.*replay="swap:1"'
    assert re.search(words, str(caught.value), re.DOTALL)
    assert isinstance(caught.value.__cause__, KeyError)
