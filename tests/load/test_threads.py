"""Waiting for a thread is not running, and no function can keep the threads from another."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from chronicle_py import BlockingCoordinator, Saga, SagaContext, StoreError, handles, starts
from tests.load.rig import Arm, Go, Next, Out, Part, in_memory, send, send_each
from tests.support import eventually

pytestmark = in_memory


def plain(service, **options):
    class Plain(Saga):
        correlate_by = "id"

        @starts(**options)
        def go(self, message: Go, context: SagaContext) -> None:
            service.call_blocking(self.id if context.attempt == 1 else f"{self.id} again")
            self.complete()

        @starts
        def arm(self, message: Arm) -> None:
            self.complete()

        @starts
        def hang(self, message: Next) -> None:
            service.call_blocking(self.id)

    return Plain


async def until_waiting(coordinator, count):
    threads = coordinator._engine().threads
    await eventually(lambda: sum(map(len, threads._waiting.values())) == count, f"{count} waiting")


async def test_the_wait_for_a_thread_counts_towards_no_timeout_and_no_attempt(start, service, clock):
    coordinator = await start(plain(service, timeout=1.6), threads=2)
    calls = send_each(coordinator, Go, 8)
    for wave in range(0, 8, 2):
        await service.has_begun(wave + 2)
        clock.advance(1)
        for name in service.began[wave : wave + 2]:
            service.let_go(name)
    assert {result.state for result in await calls} == {"completed"}
    assert (sorted(service.began), service.peak) == (list("01234567"), 2)


@pytest.mark.parametrize("through", ["a step", "another saga"])
async def test_nor_does_it_count_for_the_handler_that_waits_for_the_call(start, service, clock, through):
    class Outer(Saga):
        correlate_by = "id"

        @starts(timeout=10)
        async def out(self, message: Out) -> None:
            await send(coordinator, Next(id=self.id))
            self.complete()

    class Stepping(Saga):
        correlate_by = "id"

        @starts(timeout=10)
        async def out(self, message: Out) -> None:
            await self.run(Part())
            self.complete()

        @handles
        def part(self, step: Part) -> None:
            service.call_blocking(self.id)

    coordinator = await start(plain(service), Stepping if through == "a step" else Outer, threads=1)
    first = asyncio.create_task(send(coordinator, Out(id="first")))
    await service.has_begun(1)
    second = asyncio.create_task(send(coordinator, Out(id="second")))
    await until_waiting(coordinator, 1)
    clock.advance(9)
    service.let_go("first")
    await first
    await service.has_begun(2)
    clock.advance(9)
    for _ in range(20):
        await asyncio.sleep(0)
    service.open()
    assert (await second).state == "completed"


async def test_what_waits_when_the_grace_ends_never_starts(start, service):
    coordinator = await start(saga := plain(service), threads=2)
    calls = [asyncio.create_task(send(coordinator, Go(id=str(number)))) for number in range(10)]
    await service.has_begun(2)
    await until_waiting(coordinator, 8)
    stopping = asyncio.create_task(coordinator.stop(grace=0))
    await eventually(lambda: sum(call.done() for call in calls) >= 8)
    service.open()
    await stopping
    assert {type(error) for error in await asyncio.gather(*calls, return_exceptions=True)} == {StoreError}
    assert len(service.began) == 2
    assert len(await (await start(saga, worker=False)).find(saga)) == 2


async def test_cancelled_callers_leave_every_thread_behind(start, service):
    coordinator = await start(plain(service), threads=2, worker=False)
    calls = [asyncio.create_task(send(coordinator, Go(id=f"old {number}"))) for number in range(6)]
    await service.has_begun(2)
    for call in calls:
        call.cancel()
    await asyncio.wait(calls)
    later = send_each(coordinator, Go, 3)
    await eventually(lambda: len(coordinator._engine().visits) == 5)
    for name in service.began[:]:
        service.let_go(name)
    await service.has_begun(4)
    service.open()
    await later
    assert (sorted(service.began[2:]), service.peak) == (list("012"), 2)


async def test_a_handler_gets_a_thread_although_another_hangs_in_all_of_them(start, service):
    coordinator = await start(plain(service), threads=2)
    hung = send_each(coordinator, Next, 5)
    await service.has_begun(2)
    others = await asyncio.gather(*(send(coordinator, Arm(id=id)) for id in "abc"))
    assert {result.state for result in others} == {"completed"}
    service.open()
    await hung
    assert service.peak == 2


def test_handlers_that_fill_the_threads_can_all_call_other_sagas(store):
    everyone_is_in = Barrier(3, timeout=60)

    class Outer(Saga):
        correlate_by = "id"

        @starts
        def go(self, message: Go) -> None:
            if self.id != "inner":
                everyone_is_in.wait()
                coordinator.process(Go(id="inner"), SagaContext(message_id=self.id))
                self.complete()

    with (
        BlockingCoordinator([Outer], store=store, threads=3) as coordinator,
        ThreadPoolExecutor(3) as callers,
    ):
        results = callers.map(lambda id: coordinator.process(Go(id=id), SagaContext(message_id="go")), "abc")
        assert [result.state for [result] in results] == ["completed"] * 3
