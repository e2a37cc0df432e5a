"""A factory may be async, or give a context manager."""

import threading
from contextlib import asynccontextmanager, contextmanager

import pytest

from chronicle_py import MemoryStore, Saga, SagaCoordinator, Step, compensates, handles, starts
from tests.application.accounts import Noted, Opened, pass_time
from tests.engine.tapping import tapped


class Fetch(Step[None]): ...


class Job(Saga):
    correlate_by = "account"

    def __init__(self, events):
        self.events = events

    @starts
    async def begin(self, message: Opened) -> None:
        self.events.append("begin")
        if message.then == "step":
            await self.run(Fetch())
        if message.then == "raise":
            raise ValueError("broken")

    @compensates
    async def undo(self, message: Opened) -> None:
        self.events.append("undo")

    @handles
    async def fetch(self, step: Fetch) -> None:
        self.events.append("fetch")

    @handles
    def note(self, message: Noted) -> None:
        self.events.append(threading.get_ident())


def scope(kind, events, on_leaving=None):
    """A factory that notes when its scope is entered and left."""

    @contextmanager
    def plain(saga):
        events.append("enter")
        try:
            yield saga(events)
        except ValueError:
            events.append("swallow")
        events.append("leave")
        if on_leaving:
            raise on_leaving.pop()

    @asynccontextmanager
    async def asynchronous(saga):
        with plain(saga) as instance:
            yield instance

    async def awaited(saga):
        return asynchronous(saga)

    return {"plain": plain, "async": asynchronous, "awaited": awaited}[kind]


every_scope = pytest.mark.parametrize("kind", ["plain", "async", "awaited"])


def coordinator(factory, store="memory://", **options):
    return SagaCoordinator([Job], store=store, factory=factory, worker=False, **options)


async def test_an_async_factory_builds_the_saga():
    events = []

    async def factory(saga):
        return saga(events)

    async with coordinator(factory) as app:
        [result] = await app.process(Opened())

    assert (result.outcome, events) == ("handled", ["begin"])


@every_scope
async def test_a_scope_is_left_before_the_end_is_recorded(kind):
    events = []

    async def tap(operation, call):
        events.append(operation)
        return await call()

    async with coordinator(scope(kind, events), tapped(MemoryStore(), tap)) as app:
        await app.process(Opened())

    assert events == ["commit", "enter", "begin", "leave", "commit"]


@every_scope
async def test_each_step_and_undo_has_a_scope_of_its_own(kind):
    async with coordinator(scope(kind, events := [])) as app:
        await app.process(Opened(then="step"))
        await app.reject(Job, "a", "no")

    assert " ".join(events) == "enter begin enter fetch leave leave enter undo leave"


@every_scope
async def test_an_error_in_leaving_is_the_calls_error(kind):
    async with coordinator(scope(kind, events := [], [error := KeyError("commit failed")])) as app:
        [result] = await app.process(Opened())

    assert (result.state, result.error) == ("rejected", error)
    assert events.count("undo") == 1


@every_scope
async def test_an_outage_in_leaving_has_the_handler_run_again(kind, clock):
    async with coordinator(scope(kind, events := [], [ConnectionError()]), clock=clock) as app:
        await app.submit(Opened())
        await pass_time(app, clock, minutes=1, times=2)

        assert (await app.inspect(Job, "a")).state == "pending"
    assert events == ["enter", "begin", "leave"] * 2


@every_scope
async def test_a_scope_cannot_swallow_the_handlers_error(kind):
    async with coordinator(scope(kind, events := [])) as app:
        [result] = await app.process(Opened(then="raise"))

    assert (result.state, str(result.error), events[2]) == ("rejected", "broken", "swallow")


async def test_a_plain_handler_shares_its_thread_with_a_plain_scope():
    threads = []

    @contextmanager
    def factory(saga):
        threads.append(threading.get_ident())
        yield saga(threads)
        threads.append(threading.get_ident())

    async with coordinator(factory) as app:
        await app.process(Opened())
        threads.clear()
        await app.process(Noted())

    assert threads == [threads[0]] * 3 != [threading.get_ident()] * 3


async def test_a_factory_that_fails_rejects_nothing(clock):
    events, failures = [], [KeyError("no session")]

    @asynccontextmanager
    async def factory(saga):
        if failures:
            raise failures.pop()
        yield saga(events)

    async with coordinator(factory, clock=clock) as app:
        [result] = await app.process(Opened())
        await pass_time(app, clock, minutes=1)

    assert (result.state, events) == ("pending", ["begin"])
