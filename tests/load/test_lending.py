"""A throttled call that waits for other calls can't keep them from its own throttle."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from chronicle_py import BlockingCoordinator, Saga, SagaContext, Throttle, handles, starts
from tests.engine.tapping import Meter
from tests.load.rig import Go, Next, Out, Part, in_memory, send, send_each, until_waiting
from tests.support import eventually

ONE = Throttle("one", concurrency=1)


@in_memory
async def test_a_handler_lends_its_permit_to_its_steps_and_to_other_sagas_and_then_waits_for_it(start):
    inside, peak = 0, 0

    async def call():
        nonlocal inside, peak
        inside += 1
        peak = max(peak, inside)
        for _ in range(5):
            await asyncio.sleep(0)
        inside -= 1

    class Outer(Saga):
        correlate_by = "id"

        @starts(throttle=ONE)
        async def go(self, message: Go) -> None:
            await call()
            await self.run(Part())
            await call()
            await self.run_all([Part(number=1), Part(number=2)])
            await call()
            await asyncio.gather(*(send(coordinator, Out(id=f"{self.id} {each}")) for each in "ab"))
            await call()
            self.complete()

        @handles(throttle=ONE)
        async def part(self, step: Part) -> None:
            await call()

    class Inner(Saga):
        correlate_by = "id"

        @starts(throttle=ONE)
        async def out(self, message: Out) -> None:
            await call()
            self.complete()

    coordinator = await start(Outer, Inner)
    assert {result.state for result in await send_each(coordinator, Go, 10)} == {"completed"}
    assert len(await coordinator.find(Inner, state="completed")) == 20
    assert peak == 1


@in_memory
async def test_a_handler_that_stops_waiting_for_a_saga_holds_its_permit_again(start, service):
    class Outer(Saga):
        correlate_by = "id"

        @starts(throttle=ONE)
        async def go(self, message: Go) -> None:
            if self.id == "impatient":
                inner = asyncio.create_task(send(coordinator, Out(id="slow")))
                await service.has_begun(1)
                inner.cancel()
                await asyncio.wait([inner])
            await service.call(self.id)

    class Inner(Saga):
        correlate_by = "id"

        @starts
        async def out(self, message: Out) -> None:
            await service.call(self.id)

    coordinator = await start(Outer, Inner)
    first = asyncio.create_task(send(coordinator, Go(id="impatient")))
    await service.has_begun(2)
    second = asyncio.create_task(send(coordinator, Go(id="next")))
    await until_waiting(coordinator, ONE, 1)
    assert service.began == ["slow", "impatient"]
    service.open()
    await asyncio.gather(first, second)


def test_plain_handlers_that_wait_for_their_permits_leave_its_holder_a_thread(store_spec, store):
    class Outer(Saga):
        correlate_by = "id"

        @starts(throttle=ONE)
        def go(self, message: Go) -> None:
            coordinator.process(Out(id=self.id), SagaContext(message_id="out"))
            self.complete()

    class Inner(Saga):
        correlate_by = "id"

        @starts(throttle=ONE)
        def out(self, message: Out) -> None:
            self.complete()

    def run(id):
        coordinator.process(Go(id=id), SagaContext(message_id="go"))
        return {coordinator.wait(saga, id, timeout=60).state for saga in (Outer, Inner)}

    with (
        BlockingCoordinator([Outer, Inner], store=store, threads=1) as coordinator,
        ThreadPoolExecutor(6) as callers,
    ):
        assert list(callers.map(run, "abcdef")) == [{"completed"}] * 6


async def test_a_caller_holds_no_permit_while_another_process_has_the_saga(start, service):
    class Order(Saga):
        correlate_by = "id"

        @starts
        async def go(self, message: Go) -> None:
            await service.call("before the step")
            await self.run(Part())

        @handles(throttle=ONE)
        async def part(self, step: Part) -> None:
            await service.call("step")

        @starts(throttle=ONE)
        async def more(self, message: Next) -> None:
            await service.call("more")

    holder, other = (
        await start(Order),
        await start(Order, tap=(meter := Meter()), worker=False, lock_timeout=600),
    )
    holding = asyncio.create_task(send(holder, Go(id="a")))
    await service.has_begun(1)
    guessing = asyncio.create_task(send(other, Next(id="a")))
    await eventually(lambda: meter.operations.count("read") > 4)
    service.open()
    await asyncio.wait_for(asyncio.gather(holding, guessing), 60)
    assert service.began == ["before the step", "step", "more"]
